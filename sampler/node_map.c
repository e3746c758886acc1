#include "sampler/node_map.h"

#include "base/random.h"

enum { AHEAD = 128 };

typedef struct {
    uint32_t value, slot;
} hash_entry;

typedef struct {
    void *entries;
    uint32_t base;
    unsigned bits; /* of a hash table's size */
} view;

static unsigned hash_bits(size_t distinct) {
    return gw_bit_width(distinct + distinct / 2 + 1);
}

static bool prefers_dense(uint64_t num_slots, size_t distinct) {
    return num_slots * sizeof(uint32_t) <= 2 * sizeof(hash_entry) << hash_bits(distinct);
}

size_t gw_node_map_bytes(uint64_t num_slots, size_t distinct) {
    return prefers_dense(num_slots, distinct) ? num_slots * sizeof(uint32_t)
                                              : sizeof(hash_entry) << hash_bits(distinct);
}

GW_SPECIALISED uint32_t *home_of(view map, bool dense, uint32_t slot) {
    return dense ? (uint32_t *)map.entries + slot
                 : &((hash_entry *)map.entries)[slot * GW_GOLDEN >> (64 - map.bits)].value;
}

/* The value for slot, which is below base if the slot is new. */
GW_SPECIALISED uint32_t *claim(view map, bool dense, uint32_t slot) {
    if (dense)
        return home_of(map, dense, slot);
    hash_entry *entries = map.entries, *entry = (hash_entry *)home_of(map, dense, slot);
    while (GW_UNLIKELY((entry->value >= map.base) & (entry->slot != slot)))
        entry = &entries[(size_t)(entry - entries + 1) & (((size_t)1 << map.bits) - 1)];
    entry->slot = slot;
    return &entry->value;
}

GW_SPECIALISED size_t relabel(view map, bool dense, uint32_t *slots, size_t count,
                              uint32_t *sources, size_t num_sources) {
    /* Backwards, so that a repeated seed keeps its first position. */
    for (size_t i = count; i-- > 0;) {
        __builtin_prefetch(home_of(map, dense, slots[gw_minus(i, AHEAD)]), 1);
        *claim(map, dense, slots[i]) = map.base + (uint32_t)i;
    }
    for (size_t e = 0; e < num_sources; e++) {
        if (e + AHEAD < num_sources)
            __builtin_prefetch(home_of(map, dense, sources[e + AHEAD]), 1);
        /* Whether a slot is new is a coin toss, so nothing here branches on it. */
        uint32_t slot = sources[e], *value = claim(map, dense, slot);
        uint32_t position = (uint32_t)gw_min(*value - map.base, count);
        *value = map.base + position;
        sources[e] = position;
        slots[count] = slot;
        count += position == count;
    }
    return count;
}

gw_status gw_node_map_relabel(gw_node_map *map, uint64_t num_slots, uint32_t *slots, size_t *count,
                              uint32_t *sources, size_t num_sources, gw_error *err) {
    size_t most = *count + gw_min(num_sources, num_slots);
    bool dense = map->dense || prefers_dense(num_slots, most);
    size_t bytes = dense ? num_slots * sizeof(uint32_t) : gw_node_map_bytes(num_slots, most);
    if (dense != map->dense || bytes > map->entries.bytes || map->base + most >= UINT32_MAX ||
        !map->entries.data) {
        GW_TRY(gw_buffer_zeros(&map->entries, bytes, 1, err));
        map->dense = dense;
        map->base = 1;
    }
    view current = {map->entries.data, map->base, hash_bits(most)};
    *count = dense ? relabel(current, true, slots, *count, sources, num_sources)
                   : relabel(current, false, slots, *count, sources, num_sources);
    map->base += (uint32_t)*count;
    return GW_OK;
}

void gw_node_map_free(gw_node_map *map) {
    gw_buffer_free(&map->entries);
}

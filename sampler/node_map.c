#include "sampler/node_map.h"

#include <string.h>

#include "base/random.h"

enum { AHEAD = 128 };

typedef enum { DENSE, HASHED, HASHED_BY_TREE } mode;

typedef struct {
    uint32_t value, slot;
} hash_entry;

typedef struct {
    void *entries;
    uint32_t base;
    unsigned bits;
    uint32_t *slots, *trees;
    const uint32_t *regions; /* where each tree's begins */
} view;

static unsigned hash_bits(size_t distinct) {
    return gw_bit_width(distinct + distinct / 2 + 1);
}

static bool prefers_dense(uint64_t num_slots, size_t distinct) {
    return num_slots * sizeof(uint32_t) <= 2 * sizeof(hash_entry) << hash_bits(distinct);
}

size_t gw_node_map_bytes(uint64_t num_slots, size_t distinct, bool disjoint) {
    return !disjoint && prefers_dense(num_slots, distinct)
               ? num_slots * sizeof(uint32_t)
               : sizeof(hash_entry) << hash_bits(distinct);
}

GW_SPECIALISED uint32_t *home_of(view map, mode kind, const uint32_t *slots, const uint32_t *trees,
                                 size_t i) {
    if (kind == DENSE)
        return (uint32_t *)map.entries + slots[i];
    uint64_t hash = slots[i] * GW_GOLDEN;
    if (kind == HASHED)
        return &((hash_entry *)map.entries)[hash >> (64 - map.bits)].value;
    const uint32_t *region = map.regions + trees[i];
    return &((hash_entry *)map.entries)[region[0] + ((hash >> 32) * (region[1] - region[0]) >> 32)]
                .value;
}

/* The value for node i, which is below base if the node is new. */
GW_SPECIALISED uint32_t *claim(view map, mode kind, const uint32_t *slots, const uint32_t *trees,
                               size_t i) {
    if (kind == DENSE)
        return home_of(map, kind, slots, trees, i);
    hash_entry *entries = map.entries, *entry = (hash_entry *)home_of(map, kind, slots, trees, i);
    while (GW_UNLIKELY(kind == HASHED ? (entry->value >= map.base) & (entry->slot != slots[i])
                                      : entry->value >= map.base &&
                                            (entry->slot != slots[i] ||
                                             map.trees[entry->value - map.base] != trees[i])))
        entry = &entries[(size_t)(entry - entries + 1) & (((size_t)1 << map.bits) - 1)];
    entry->slot = slots[i];
    return &entry->value;
}

/* Backwards, so that a repeated seed keeps its first position. */
GW_SPECIALISED void enter(view map, mode kind, size_t count) {
    for (size_t i = count; i-- > 0;) {
        __builtin_prefetch(home_of(map, kind, map.slots, map.trees, gw_minus(i, AHEAD)), 1);
        *claim(map, kind, map.slots, map.trees, i) = map.base + (uint32_t)i;
    }
}

GW_SPECIALISED size_t relabel(view map, mode kind, size_t count, uint32_t *sources,
                              const uint32_t *trees, size_t num_sources) {
    for (size_t e = 0; e < num_sources; e++) {
        if (e + AHEAD < num_sources)
            __builtin_prefetch(home_of(map, kind, sources, trees, e + AHEAD), 1);
        /* Whether a slot is new is a coin toss, so nothing here branches on it. */
        uint32_t slot = sources[e], *value = claim(map, kind, sources, trees, e);
        uint32_t position = (uint32_t)gw_min(*value - map.base, count);
        *value = map.base + position;
        sources[e] = position;
        map.slots[count] = slot;
        if (kind == HASHED_BY_TREE)
            map.trees[count] = trees[e];
        count += position == count;
    }
    return count;
}

static view view_of(const gw_node_map *map) {
    return (view){map->dense ? map->array.data : map->table.data,
                  map->dense ? map->array_base : map->table_base,
                  map->bits,
                  map->nodes->slots.data,
                  map->nodes->trees.data,
                  map->regions};
}

gw_status gw_node_map_open(gw_node_map *map, gw_sampled_nodes *nodes, uint64_t num_slots,
                           size_t edges, uint32_t *regions, size_t trees, gw_error *err) {
    bool disjoint = regions;
    size_t most = nodes->count + (disjoint ? edges : gw_min(edges, num_slots));
    GW_TRY(gw_subgraph_check_size(most, err));
    GW_TRY(gw_buffer_grow(&nodes->slots, most + 1, sizeof(uint32_t), err));
    if (disjoint)
        GW_TRY(gw_buffer_grow(&nodes->trees, most + 1, sizeof(uint32_t), err));
    size_t array_bytes = num_slots * sizeof(uint32_t);
    map->nodes = nodes;
    map->regions = regions;
    map->dense = !disjoint && (array_bytes <= map->array.bytes || prefers_dense(num_slots, most));
    map->bits = hash_bits(most);
    for (uint64_t tree = 1, reached = 0; disjoint && tree <= trees; tree++)
        regions[tree] = (uint32_t)((reached += regions[tree]) * ((1ULL << map->bits) - 1) / most);
    gw_buffer *entries = map->dense ? &map->array : &map->table;
    uint32_t *base = map->dense ? &map->array_base : &map->table_base;
    size_t bytes = map->dense ? array_bytes : sizeof(hash_entry) << map->bits;
    if (bytes > entries->bytes || *base + most >= UINT32_MAX || !entries->data) {
        if (map->dense) /* The earlier hops' table will not be needed again. */
            gw_buffer_free(&map->table);
        gw_buffer_free(entries);
        GW_TRY(gw_buffer_reserve(entries, bytes, 1, err));
        /* A fresh page that is read first faults twice, and the second interrupts every core. */
        memset(entries->data, 0, entries->bytes);
        *base = 1;
    }
    if (map->dense)
        enter(view_of(map), DENSE, nodes->count);
    else if (disjoint)
        enter(view_of(map), HASHED_BY_TREE, nodes->count);
    else
        enter(view_of(map), HASHED, nodes->count);
    return GW_OK;
}

void gw_node_map_relabel(gw_node_map *map, uint32_t *sources, const uint32_t *trees, size_t count) {
    view at = view_of(map);
    size_t nodes = map->nodes->count;
    map->nodes->count = map->dense     ? relabel(at, DENSE, nodes, sources, NULL, count)
                        : map->regions ? relabel(at, HASHED_BY_TREE, nodes, sources, trees, count)
                                       : relabel(at, HASHED, nodes, sources, NULL, count);
}

void gw_node_map_close(gw_node_map *map) {
    *(map->dense ? &map->array_base : &map->table_base) += (uint32_t)map->nodes->count;
}

void gw_node_map_free(gw_node_map *map) {
    gw_buffer_free(&map->array);
    gw_buffer_free(&map->table);
}

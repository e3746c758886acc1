#include "base/interner.h"

#include <string.h>
#include <xxhash.h>

enum { AHEAD = 32, FEW = 24, UNIT = _Alignof(gw_interned) };

gw_key gw_key_of(const void *text, size_t length) {
    return (gw_key){text, (uint32_t)length, (uint32_t)XXH3_64bits(text, length)};
}

static gw_interned *string_at(const gw_interner *set, uint64_t entry) {
    return (gw_interned *)((char *)set->strings.data + ((uint32_t)entry - 1UL) * UNIT);
}

static size_t bytes_for(size_t length) {
    return gw_round_up(sizeof(gw_interned) + length, UNIT);
}

static gw_status make_room(gw_interner *set, size_t more, gw_error *err) {
    if (set->mask && (set->count + more) * 3 <= set->mask * 2)
        return GW_OK;
    GW_SCOPED(gw_buffer) old = set->table;
    size_t old_size = set->mask ? set->mask + 1 : 0;
    size_t size = (size_t)1 << gw_bit_width((set->count + more) * 3 / 2 + 8);
    set->table = (gw_buffer){0};
    set->mask = 0;
    GW_TRY(gw_buffer_zeros(&set->table, size, sizeof(uint64_t), err));
    set->mask = size - 1;
    uint64_t *table = set->table.data;
    for (size_t i = 0; i < old_size; i++) {
        uint64_t entry = ((uint64_t *)old.data)[i], at = entry >> 32;
        while (entry && table[at & set->mask])
            at++;
        table[at & set->mask] |= entry;
    }
    return GW_OK;
}

/* The first entry that is free or has this hash. */
static uint64_t *probe(const gw_interner *set, uint32_t hash, size_t at) {
    uint64_t *table = set->table.data;
    while (table[at & set->mask] && table[at & set->mask] >> 32 != hash)
        at++;
    return &table[at & set->mask];
}

GW_SPECIALISED uint64_t difference(const char *a, const char *b, size_t at, size_t size) {
    uint64_t left = 0, right = 0;
    memcpy(&left, a + at, size);
    memcpy(&right, b + at, size);
    return left ^ right;
}

/* For an id of usual length, a call to memcmp takes as long as the rest of its lookup. */
static bool is_key(const gw_interned *string, gw_key key) {
    const char *a = string->text, *b = key.text;
    size_t length = key.length;
    if (string->length != length)
        return false;
    if (length < 4)
        return memcmp(a, b, length) == 0;
    if (length < 8)
        return !(difference(a, b, 0, 4) | difference(a, b, length - 4, 4));
    uint64_t differing = difference(a, b, length - 8, 8);
    for (size_t at = 0; at + 8 < length; at += 8)
        differing |= difference(a, b, at, 8);
    return !differing;
}

static gw_status add_one(gw_interner *set, gw_key key, gw_interned **out, gw_error *err) {
    uint64_t *entry = probe(set, key.hash, key.hash), *table = set->table.data;
    for (; *entry; entry = probe(set, key.hash, (size_t)(entry - table) + 1)) {
        *out = string_at(set, *entry);
        if (is_key(*out, key))
            return GW_OK;
    }
    if (set->bytes / UNIT >= UINT32_MAX) {
        gw_fail(err, GW_ERANGE, "%zu strings are past the limit of 16 GiB", set->count);
        return GW_ERANGE;
    }
    GW_TRY(gw_buffer_grow(&set->strings, set->bytes + bytes_for(key.length), 1, err));
    *entry = (uint64_t)key.hash << 32 | (set->bytes / UNIT + 1);
    *out = string_at(set, *entry);
    **out = (gw_interned){(uint32_t)set->count++, key.length & (GW_MAX_INTERNED * 2 - 1)};
    memcpy((*out)->text, key.text, key.length);
    set->bytes += bytes_for(key.length);
    return GW_OK;
}

gw_status gw_interner_add(gw_interner *set, const gw_key *keys, size_t count, bool mark,
                          uint64_t *numbers, gw_error *err) {
    GW_TRY(make_room(set, count, err));
    for (size_t i = 0; i < count; i++) {
        if (i + 2 * AHEAD < count) {
            __builtin_prefetch((uint64_t *)set->table.data +
                               (keys[i + 2 * AHEAD].hash & set->mask));
            uint64_t coming = *probe(set, keys[i + AHEAD].hash, keys[i + AHEAD].hash);
            if (coming) {
                __builtin_prefetch(string_at(set, coming));
                __builtin_prefetch(string_at(set, coming)->text + keys[i + AHEAD].length);
            }
        }
        gw_interned *string = NULL;
        GW_TRY(add_one(set, keys[i], &string, err));
        if (mark && !string->marked)
            string->marked = true;
        numbers[i] = string->number;
    }
    return GW_OK;
}

static bool comes_before(const gw_interned *a, const gw_interned *b) {
    int order = memcmp(a->text, b->text, gw_min(a->length, b->length));
    return order < 0 || (order == 0 && a->length < b->length);
}

static void sort_few(const gw_interner *set, gw_record *records, size_t count) {
    for (size_t i = 1; i < count; i++) {
        gw_record moved = records[i];
        size_t at = i;
        for (; at > 0 &&
               comes_before(string_at(set, moved.value), string_at(set, records[at - 1].value));
             at--)
            records[at] = records[at - 1];
        records[at] = moved;
    }
}

/* Sorts by the eight bytes from depth on, and then each run that shares those by the next eight. */
static void sort_strings(const gw_interner *set, gw_record *records, gw_record *spare, size_t count,
                         size_t depth) {
    if (count <= FEW) {
        sort_few(set, records, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(string_at(set, records[gw_min(i + AHEAD, count - 1)].value));
        const gw_interned *string = string_at(set, records[i].value);
        uint64_t word = 0;
        if (depth < string->length)
            memcpy(&word, string->text + depth, gw_min(string->length - depth, sizeof word));
        records[i].key = __builtin_bswap64(word);
    }
    if (gw_sort_records(records, spare, count) != records)
        memcpy(records, spare, count * sizeof *records);
    for (size_t begin = 0, end = 1; begin < count; begin = end++) {
        while (end < count && records[end].key == records[begin].key)
            end++;
        if (end - begin > 1)
            sort_strings(set, records + begin, spare, end - begin, depth + sizeof(uint64_t));
    }
}

gw_status gw_interner_drain(gw_interner *set, gw_interned_fn visit, void *context, gw_error *err) {
    GW_SCOPED(gw_buffer) space = {0};
    gw_buffer_free(&set->table);
    GW_TRY(gw_buffer_reserve(&space, set->count, 2 * sizeof(gw_record), err));
    gw_record *records = space.data;
    for (size_t i = 0, place = 1; i < set->count; i++) {
        records[i].value = place;
        place += bytes_for(string_at(set, place)->length) / UNIT;
    }
    sort_strings(set, records, records + set->count, set->count, 0);
    gw_buffer_trim(&space, set->count * sizeof *records);
    for (size_t i = 0; i < set->count; i++) {
        __builtin_prefetch(string_at(set, records[gw_min(i + AHEAD, set->count - 1)].value));
        GW_TRY(visit(context, string_at(set, records[i].value), err));
    }
    gw_interner_free(set);
    return GW_OK;
}

void gw_interner_free(gw_interner *set) {
    gw_buffer_free(&set->strings);
    gw_buffer_free(&set->table);
    *set = (gw_interner){0};
}

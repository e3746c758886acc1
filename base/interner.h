/* A set of byte strings in memory, numbered in the order in which they first came. */
#pragma once

#include "base/buffer.h"
#include "base/sort.h"

#define GW_MAX_INTERNED ((size_t)1 << 30) /* bytes in one string */

/* A string to look up. */
typedef struct {
    const char *text;
    uint32_t length, hash;
} gw_key;

gw_key gw_key_of(const void *text, size_t length);

typedef struct {
    uint32_t number;
    uint32_t length : 31, marked : 1;
    char text[];
} gw_interned;

/* Starts as {0}. */
typedef struct {
    gw_buffer strings; /* gw_interned, one after another */
    gw_buffer table;   /* uint64: hash << 32 | place in strings, in fours of bytes, + 1 */
    size_t count, bytes, mask;
} gw_interner;

/* Gives each key's number, adding those that are new, and marks them if asked to. */
gw_status gw_interner_add(gw_interner *set, const gw_key *keys, size_t count, bool mark,
                          uint64_t *numbers, gw_error *err);

/* The most that it takes, sorting included. */
static inline size_t gw_interner_memory(const gw_interner *set) {
    return set->bytes + set->count * 2 * sizeof(gw_record);
}

typedef gw_status (*gw_interned_fn)(void *context, const gw_interned *string, gw_error *err);

/* Visits the strings in bytewise order, and empties the set. No string may equal another with
 * zeros added. */
gw_status gw_interner_drain(gw_interner *set, gw_interned_fn visit, void *context, gw_error *err);

void gw_interner_free(gw_interner *set);

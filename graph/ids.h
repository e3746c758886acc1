/* Sparse ids. A node's index is the rank of its id. */
#pragma once

#include "base/buffer.h"

/* The index of id among ascending ids, or -1. If ids is NULL, they are 0 to count - 1. */
int64_t gw_ids_index(const int64_t *ids, size_t count, int64_t id);

/* The same in about two memory accesses. Starts as {0}. */
typedef struct {
    gw_buffer ids; /* int64, ascending */
    size_t count;
    gw_buffer starts; /* uint32: the first index whose (id - ids[0]) >> shift is this or more */
    unsigned shift;
} gw_id_map;

#define GW_ID_MAP_BYTES_PER_ID 14

gw_status gw_id_map_append(gw_id_map *map, int64_t id, gw_error *err);
gw_status gw_id_map_seal(gw_id_map *map, gw_error *err);
void gw_id_map_free(gw_id_map *map);

/* Replaces each id by its index, or by -1. */
void gw_id_map_translate(const gw_id_map *map, int64_t *ids, size_t count);

/* Finds each slot's position in a subgraph. An array over all slots is fastest; where that would
 * dwarf the batch, a hash table is used. */
#pragma once

#include "base/buffer.h"

/* Starts as {0}. It keeps only memory between calls, so one map can serve many subgraphs. */
typedef struct {
    gw_buffer entries;
    bool dense;
    uint32_t base; /* entries hold base + position, so raising base empties the map */
} gw_node_map;

/* The most that a map takes for so many distinct slots. */
size_t gw_node_map_bytes(uint64_t num_slots, size_t distinct);

/* Replaces each of sources by its first position in slots, to which new ones are appended. slots
 * needs room for one more than it can end up with. */
gw_status gw_node_map_relabel(gw_node_map *map, uint64_t num_slots, uint32_t *slots, size_t *count,
                              uint32_t *sources, size_t num_sources, gw_error *err);

void gw_node_map_free(gw_node_map *map);

/* Finds each slot's position in a subgraph. An array over all slots is fastest; where that would
 * dwarf the batch, or each seed's tree has its own copy of a node, a hash table is used. */
#pragma once

#include "sampler/subgraph.h"

/* Starts as {0}. It keeps only memory between uses, so one map can serve many subgraphs. */
typedef struct {
    gw_buffer array, table;
    /* Entries hold base + position, so raising base empties the map. */
    uint32_t array_base, table_base;

    gw_sampled_nodes *nodes;
    const uint32_t *regions;
    bool dense;
    unsigned bits; /* of the table's size */
} gw_node_map;

/* The most that a map takes for so many distinct nodes. */
size_t gw_node_map_bytes(uint64_t num_slots, size_t distinct, bool disjoint);

/* Enters the nodes, and makes room among them for those of so many more edges.
 *
 * regions is NULL unless the subgraph is disjoint. Then it has the most nodes that each of the
 * trees can reach, after a 0, and is the map's until it is closed. Each tree gets a region of the
 * table to itself: edges come tree by tree, so the table is then read in order. */
gw_status gw_node_map_open(gw_node_map *map, gw_sampled_nodes *nodes, uint64_t num_slots,
                           size_t edges, uint32_t *regions, size_t trees, gw_error *err);

/* Replaces each of sources by its first position among the nodes, to which new ones are appended.
 * If disjoint, trees gives each one's tree. */
void gw_node_map_relabel(gw_node_map *map, uint32_t *sources, const uint32_t *trees, size_t count);

void gw_node_map_close(gw_node_map *map);
void gw_node_map_free(gw_node_map *map);

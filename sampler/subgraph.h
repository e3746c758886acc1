/* A sampled subgraph in its compact form: slots, and 32-bit positions among them. */
#pragma once

#include "base/buffer.h"

typedef struct {
    size_t count;
    bool numbered;                  /* slots holds their indices already */
    uint32_t ends[GW_MAX_HOPS + 1]; /* of the seeds, then of each hop's new nodes */
    gw_buffer slots;                /* uint32 [count] */
    gw_buffer trees;                /* uint32 [count] if disjoint: the seed that each grew from */
} gw_sampled_nodes;

typedef struct {
    size_t count, rows;
    bool merged;        /* not by hop: every node has one row */
    size_t value_bytes; /* of each edge */
    gw_buffer sources;  /* uint32 [count]: positions among the source type's nodes */
    gw_buffer row_ends; /* uint32 [rows + 1]: 0, then where each expanded node's edges end */
    gw_buffer values;   /* edge ids and tensors, one array after another */
    gw_buffer places;   /* uint64 [count]: in the CSR, until the values have been read */
} gw_sampled_edges;

/* Starts as {0}, and keeps its memory from one batch to the next. */
typedef struct {
    int hops;
    bool resampled; /* each hop expanded all nodes so far */
    bool disjoint;
    gw_sampled_nodes *nodes;
    gw_sampled_edges *edges;
    size_t num_node_types, num_edge_types;
} gw_subgraph;

/* Empties the subgraph. The numbers of types must stay the same. */
gw_status gw_subgraph_start(gw_subgraph *subgraph, size_t node_types, size_t edge_types,
                            gw_error *err);
void gw_subgraph_free(gw_subgraph *subgraph);

/* Gives it the counts of another, and room for its parts. */
gw_status gw_subgraph_shape_like(gw_subgraph *subgraph, const gw_subgraph *model, gw_error *err);

/* Refuses a subgraph whose positions would not fit their 32 bits. */
gw_status gw_subgraph_check_size(uint64_t nodes_and_edges, gw_error *err);

/* The position of the first node that a hop expands. The last is before ends[hop]. */
static inline size_t gw_subgraph_frontier(const gw_subgraph *subgraph, size_t type, int hop) {
    return hop == 0 || subgraph->resampled ? 0 : subgraph->nodes[type].ends[hop - 1];
}

/* The buffers and how much of each is in use, for moving a subgraph elsewhere. */
typedef struct {
    gw_buffer *buffer;
    size_t bytes;
} gw_subgraph_part;

size_t gw_subgraph_parts(const gw_subgraph *subgraph);
gw_subgraph_part gw_subgraph_part_at(const gw_subgraph *subgraph, size_t part);

/* Writes PyG's edge_index, [2][count], and where each hop's edges end, [hops + 1]. */
void gw_subgraph_expand(const gw_subgraph *subgraph, size_t type, size_t destination,
                        int64_t *edge_index, int64_t *offsets);

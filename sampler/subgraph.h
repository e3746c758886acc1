/* A sampled subgraph in its compact form: slots, and 32-bit positions among them. */
#pragma once

#include "base/buffer.h"

typedef struct {
    int hops;
    bool resampled;       /* each hop expanded all nodes so far */
    size_t edge_id_bytes; /* 0 without edge ids */
    size_t nodes, edges, rows;
    uint32_t node_ends[GW_MAX_HOPS + 1]; /* of the seeds, then of each hop's new nodes */
} gw_subgraph_shape;

/* Starts as {0}, and keeps its memory from one batch to the next. */
typedef struct {
    gw_subgraph_shape shape;
    gw_buffer slots;    /* uint32 [nodes] */
    gw_buffer sources;  /* uint32 [edges]: positions in slots */
    gw_buffer row_ends; /* uint32 [rows + 1]: 0, then where each expanded node's edges end */
    gw_buffer edge_ids; /* [edges] */
} gw_subgraph;

/* Empties the subgraph and makes room for the seeds, which the caller writes to slots. */
gw_status gw_subgraph_start(gw_subgraph *subgraph, size_t seeds, bool resampled,
                            size_t edge_id_bytes, gw_error *err);
void gw_subgraph_free(gw_subgraph *subgraph);

/* The position of the first node that a hop expands. The last is before node_ends[hop]. */
static inline size_t gw_subgraph_frontier(const gw_subgraph_shape *shape, int hop) {
    return hop == 0 || shape->resampled ? 0 : shape->node_ends[hop - 1];
}

/* The buffers and how much of each is in use, for moving a subgraph elsewhere. */
typedef struct {
    gw_buffer *buffer;
    size_t bytes;
} gw_subgraph_part;

enum { GW_SUBGRAPH_PARTS = 4 };
gw_subgraph_part gw_subgraph_part_at(gw_subgraph *subgraph, int part);

/* Writes PyG's edge_index, [2][edges], and where each hop's edges end, [hops + 1]. */
void gw_subgraph_expand(const gw_subgraph *subgraph, int64_t *edge_index, int64_t *edge_offsets);

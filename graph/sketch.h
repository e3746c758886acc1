/* A thinned, undirected copy of the graph for clustering: a random handful of each node's
 * neighbours. It stays in memory if it fits, and is streamed from a temporary file if not. */
#pragma once

#include "graph/edges.h"

enum { GW_SKETCH_DEGREE = 16, GW_SKETCH_MAX_DEGREE = 2 * GW_SKETCH_DEGREE };

/* Starts as {0}. */
typedef struct {
    uint64_t num_nodes, entries;
    gw_buffer degrees;   /* uint8 by node: the neighbours kept */
    gw_buffer ranks;     /* uint8 by node: grows with the true degree, as gw_bit_width does */
    gw_buffer neighbors; /* uint32, node after node; or in file */
    gw_file file;
} gw_sketch;

gw_status gw_sketch_build(const gw_edges *edges, size_t memory, const char *directory,
                          gw_task *task, gw_sketch *sketch, gw_error *err);
void gw_sketch_free(gw_sketch *sketch);

/* The rows of consecutive nodes. Start with {0} and call gw_sketch_next until count is 0. */
typedef struct {
    uint64_t first, count;
    const uint32_t *neighbors;
    const uint32_t *offsets; /* [count + 1] into neighbors */
    uint64_t position;
    gw_buffer offset_space, neighbor_space;
} gw_sketch_rows;

gw_status gw_sketch_next(const gw_sketch *sketch, size_t most, gw_sketch_rows *rows, gw_error *err);
void gw_sketch_rows_free(gw_sketch_rows *rows);

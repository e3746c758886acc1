/* The input's edges, as pairs of node indices that can be read again and again. */
#pragma once

#include "base/task.h"
#include "graph/ids.h"
#include "io/source.h"

typedef struct {
    uint32_t source, destination;
} gw_edge;

/* Starts as {0}. */
typedef struct {
    gw_source pairs; /* ids, shaped (M, 2) */
    uint64_t num_nodes;
    const gw_id_map *ids; /* NULL if the ids are indices */
    const char *why;      /* where num_nodes came from, for messages */
} gw_edges;

/* Accepts (2, M) and (M, 2). */
gw_status gw_edges_open_array(gw_edges *edges, const gw_input *input, gw_error *err);
void gw_edges_free(gw_edges *edges);

typedef struct {
    size_t first, count; /* rows of the input */
    int64_t *ids;        /* [count][2] */
    gw_edge *edges;      /* [count] */
    int thread;
} gw_edge_block;

enum { GW_EDGE_BLOCK = 8192 };

typedef gw_status (*gw_edge_block_fn)(void *context, const gw_edge_block *block, gw_error *err);

/* Visits the blocks in parallel. An id that is no node is an error. */
gw_status gw_edges_scan(const gw_edges *edges, gw_task *task, const char *stage,
                        gw_edge_block_fn visit, void *context, gw_error *err);

/* Sums to zero over a graph if each edge is listed as often as its reverse; otherwise, with a
 * chance of 2^-64. */
uint64_t gw_edges_asymmetry(const gw_edge *edges, size_t count);

/* Finds the ids that occur, in ascending order. */
gw_status gw_edges_collect_ids(const gw_edges *edges, size_t memory, const char *directory,
                               gw_task *task, gw_id_map *ids, gw_error *err);

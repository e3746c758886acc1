/* The input's edges, as pairs of node indices that can be read again and again. */
#pragma once

#include "base/task.h"
#include "io/source.h"

typedef struct {
    uint32_t source, destination;
} gw_edge;

/* One side of a list of edges. */
typedef struct {
    const gw_source *nodes;
    uint64_t count;  /* of the nodes of its type */
    const char *why; /* where count came from, for messages */
    uint32_t base;   /* added to each, where several types are numbered as one graph */
} gw_edge_ends;

typedef struct gw_edges {
    gw_edge_ends ends[2];
    uint64_t num_nodes;          /* of that one graph */
    const struct gw_edges *next; /* its further edges */
} gw_edges;

size_t gw_edges_count(const gw_edges *edges);

typedef struct {
    size_t first, count; /* rows of the input */
    gw_edge *edges;      /* [count] */
    int thread;
} gw_edge_block;

typedef gw_status (*gw_edge_block_fn)(void *context, const gw_edge_block *block, gw_error *err);

/* Visits the blocks in parallel. An index that is no node is an error. */
gw_status gw_edges_scan(const gw_edges *edges, gw_task *task, const char *stage,
                        gw_edge_block_fn visit, void *context, gw_error *err);

/* Sums to zero over a graph if each edge is listed as often as its reverse; otherwise, with a
 * chance of 2^-64. */
uint64_t gw_edges_asymmetry(const gw_edge *edges, size_t count);

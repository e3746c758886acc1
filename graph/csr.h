/* The stored graph: in-edges in compressed sparse rows.
 *
 * Everything on disk is in slot order. A node's slot is its place in the layout, and its index is
 * the number that users know. Row s lists the sources of the edges into slot s, ascending. */
#pragma once

#include "base/rank_set.h"
#include "graph/edges.h"
#include "graph/order.h"
#include "io/array_file.h"

typedef struct {
    gw_array_file offsets;   /* uint64 [nodes + 1] */
    gw_array_file neighbors; /* uint32 [edges], slots */
    gw_array_file edge_ids;  /* uint32 or uint64 [edges], rows of the input */
    bool directed;
    int64_t cut_edges, max_degree, repeats, self_loops;
    int64_t degree_bins[GW_DEGREE_BINS];
} gw_csr;

static inline uint64_t gw_csr_edges(const gw_csr *csr) {
    return (uint64_t)csr->neighbors.array.shape[0];
}

typedef struct {
    const gw_edges *edges;
    const gw_layout *layout;
    bool undirected;
    const gw_file *directory;
    const char *prefix; /* of the three new files' names */
    size_t memory;
    gw_rank_set *reached; /* gets the slots that have in-edges */
} gw_csr_options;

gw_status gw_csr_build(gw_csr_options options, gw_task *task, gw_csr *csr, gw_error *err);

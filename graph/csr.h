/* The stored graph: in-edges in compressed sparse rows.
 *
 * Everything on disk is in slot order. A node's slot is its place in the layout, and its index is
 * the number that users know. Row s lists the sources of the edges into slot s, ascending. */
#pragma once

#include "base/rank_set.h"
#include "io/array_file.h"

typedef struct {
    gw_array_file offsets;   /* uint64 [nodes + 1] */
    gw_array_file neighbors; /* uint32 [edges], slots */
    gw_array_file edge_ids;  /* uint32 or uint64 [edges], rows of the input */
    int64_t input_rows;
    bool directed;
    int64_t cut_edges, max_degree, repeats, self_loops;
    int64_t degree_bins[GW_DEGREE_BINS];
} gw_csr;

static inline uint64_t gw_csr_edges(const gw_csr *csr) {
    return (uint64_t)csr->neighbors.array.shape[0];
}

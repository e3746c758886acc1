/* Sorting a list of edges into a CSR. */
#pragma once

#include "graph/csr_writer.h"
#include "graph/edges.h"

typedef struct {
    const gw_edges *edges;
    const uint32_t *slots[2]; /* by index, of each end's type; NULL if they are the indices */
    bool mirror;              /* add each edge's reverse */
    bool merge;               /* keep only the first edge of each ordered pair */
} gw_csr_options;

gw_status gw_csr_build(gw_csr_options options, gw_csr_target target, gw_csr *csr, gw_error *err);

/* A stored CSR's edges as a list again, in the order of their rows in the input. */
#pragma once

#include "graph/csr_scan.h"

/* Starts as {0}. */
typedef struct {
    gw_source pairs;     /* int64 [count][2]: node indices */
    gw_source edge_ids;  /* int64 */
    gw_source positions; /* in the CSR */
} gw_edge_listing;

typedef struct {
    const uint32_t *indices[2]; /* by slot, of each end's type; NULL if they are the slots */
    gw_csr_block_fn choose;     /* optional. It sees indices in place of slots. */
    void *context;
    bool once;                /* leave out an edge's generated reverse */
    bool edge_ids, positions; /* list these too */
} gw_listing_options;

gw_status gw_list_edges(gw_csr_target target, const gw_csr *csr, gw_listing_options options,
                        gw_edge_listing *listing, gw_error *err);
void gw_edge_listing_free(gw_edge_listing *listing);

/* Reading a stored CSR from front to back, and copying some of its edges. */
#pragma once

#include "graph/csr_writer.h"

enum { GW_CSR_BLOCK = 4096 };

typedef struct {
    size_t first, count;                                       /* positions in the CSR */
    int64_t sources[GW_CSR_BLOCK], destinations[GW_CSR_BLOCK]; /* slots */
    int64_t edge_ids[GW_CSR_BLOCK];
    bool chosen[GW_CSR_BLOCK]; /* for the visitor to set */
} gw_csr_block;

typedef gw_status (*gw_csr_block_fn)(void *context, gw_csr_block *block, gw_error *err);

/* Visits the blocks in order, on one thread, having checked their slots against target's. */
gw_status gw_csr_scan(gw_csr_target target, const gw_csr *csr, const char *stage,
                      gw_csr_block_fn visit, void *context, gw_error *err);

/* Writes a new CSR of the edges that choose marks, and lists their old positions in kept. */
gw_status gw_csr_filter(gw_csr_target target, const gw_csr *csr, gw_csr_block_fn choose,
                        void *context, gw_csr *out, gw_source *kept, gw_error *err);

/* Merging an undirected graph's repeats when its edges have attributes. */
#pragma once

#include "datasets/staging.h"

/* Replaces the CSR by one without the edges that equal an earlier one in both ends and in every
 * staged tensor of the type listed. */
gw_status gw_keep_distinct_edges(gw_staging *staging, gw_csr_target target, size_t listed,
                                 gw_csr *csr, gw_error *err);

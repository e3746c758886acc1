/* Held-out edges are hidden by not being in the CSR that samplers see. A second CSR has them all.
 */
#pragma once

#include "datasets/staging.h"

/* Takes the split's edges and their reverses out of the visible CSRs. */
gw_status gw_hide_split(gw_staging *staging, size_t type, const gw_named_array *split,
                        gw_error *err);

/* Shows every edge again. */
void gw_hide_nothing(gw_edge_type *type);

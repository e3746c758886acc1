/* Putting staged tensors into a manifest's lists. */
#pragma once

#include "datasets/staging.h"

/* Writes the rows that picks names, or all, in place of any tensor of that name in list. */
gw_status gw_write_tensor(gw_staging *staging, const gw_staged *tensor, const gw_source *picks,
                          gw_named_arrays *list, gw_error *err);

/* Stages a tensor that is stored, without adding it to the staging's list. */
gw_status gw_staged_of_stored(const gw_staging *staging, const gw_named_array *stored,
                              gw_staged *tensor, gw_error *err);

/* Writes those rows of each tensor in stored to list. */
gw_status gw_copy_edge_tensors(gw_staging *staging, size_t type, gw_named_arrays stored,
                               const gw_source *picks, gw_named_arrays *list, gw_error *err);

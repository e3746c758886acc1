/* Sampling one batch at a time on the calling thread: for serving, and for the planner's trial. */
#pragma once

#include "loader/job.h"

/* Starts with its recipe. */
typedef struct {
    const gw_recipe *recipe;
    gw_job job;
    gw_node_map map;
    gw_sweep *sweep;
} gw_single;

/* Reads through the mappings if they fit the budget, and otherwise marks the recipe as swept. */
gw_status gw_single_open(gw_single *single, gw_error *err);

/* Samples the started job. */
gw_status gw_single_sample(gw_single *single, gw_error *err);

void gw_single_free(gw_single *single);

/* What one gw_store_batch leaves for the next: faulting its buffers in takes as long as using them.
 */
typedef struct gw_workbench gw_workbench;

/* Accepts NULL. */
void gw_workbench_destroy(gw_workbench *bench);

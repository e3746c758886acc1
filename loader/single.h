/* Sampling one batch at a time on the calling thread: for serving, and for the planner's trial. */
#pragma once

#include "loader/job.h"

/* Starts as {0}. */
typedef struct {
    gw_recipe recipe;
    gw_job job;
    gw_node_map map;
    gw_sweep *sweep;
} gw_single;

/* After the recipe is set: reads through the mappings if the store fits the budget. */
gw_status gw_single_open(gw_single *single, gw_error *err);

/* Samples the started job. */
gw_status gw_single_sample(gw_single *single, gw_error *err);

void gw_single_free(gw_single *single);

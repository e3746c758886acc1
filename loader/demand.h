/* What one batch of a loader needs, from a bound or from a short trial. */
#pragma once

#include "loader/layout.h"
#include "loader/seeds.h"

typedef struct {
    int64_t batches;
    gw_sizes sizes; /* with a margin, like all below */
    size_t nodes, expanded;
    size_t fixed;     /* bytes for the seeds and the caller's own work */
    size_t batch;     /* a batch as handed out */
    size_t packed;    /* its subgraph */
    size_t job;       /* that, while it is being sampled from memory */
    size_t swept_job; /* or from disk */
    size_t carried;   /* what of the job is not packed */
    size_t keys;      /* a list of rows to sweep for it */
    size_t map;       /* a thread's node map */
} gw_demand;

enum { GW_ORDERED_AHEAD = 2 }; /* of the jobs that wait for the window */

/* Adds what exchanging takes, once the recipe is divided. */
void gw_demand_add_exchange(const gw_recipe *recipe, gw_demand *demand);

gw_status gw_demand_estimate(const gw_recipe *recipe, const gw_seeds *seeds,
                             const gw_loader_options *options, gw_demand *demand, gw_error *err);

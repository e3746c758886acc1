/* A batch in the making, and the sampling of several together. */
#pragma once

#include "io/spool.h"
#include "loader/recipe.h"
#include "sampler/hop.h"

/* Starts as {0}, and may be used for one batch after another. */
typedef struct gw_job {
    int64_t number;
    gw_random random;
    gw_subgraph subgraph;
    gw_hop hop;
    gw_rider rider;
    char *targets[2]; /* of the rider, while it collects topology */
    gw_stream stream; /* in a window: the subgraph, then the rows as they are swept */
    struct gw_job *next;
} gw_job;

/* Makes room for the seeds, which the caller writes to the subgraph's slots. */
gw_status gw_job_start(gw_job *job, const gw_recipe *recipe, int64_t epoch, int64_t number,
                       size_t seeds, gw_error *err);
void gw_job_free(gw_job *job);

typedef struct {
    const gw_recipe *recipe;
    gw_task *task;     /* its team shares the jobs, if there are several */
    gw_node_map *maps; /* one for each thread of that team */
    gw_sweep *sweep;   /* for topology that is not resident */
    gw_job *const *jobs;
    size_t count;
} gw_job_group;

/* Moves all the jobs through the graph hop by hop, so that they share each sweep. */
gw_status gw_job_group_sample(gw_job_group group, gw_error *err);

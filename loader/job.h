/* A batch in the making. */
#pragma once

#include "io/spool.h"
#include "loader/recipe.h"
#include "sampler/group.h"

/* Starts as {0}, and may be used for one batch after another. */
typedef struct gw_job {
    gw_sample sample; /* first, so that a list of jobs is one of samples */
    int64_t number;

    /* In a window: */
    gw_rider *riders; /* by node type */
    gw_stream stream; /* the subgraph, then the rows as they are swept */
    size_t first_type,
        first_rows; /* where it boarded, and its rows from there to that type's end */
    struct gw_job *next;
} gw_job;

/* The input starts as number * size, and so on. */
gw_status gw_job_start(gw_job *job, const gw_recipe *recipe, int64_t epoch, int64_t number,
                       size_t size, gw_error *err);
void gw_job_free(gw_job *job);

size_t gw_batch_size(const gw_store *store, const gw_loader_options *options);

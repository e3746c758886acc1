/* A batch in the making. */
#pragma once

#include "features/hot_rows.h"
#include "io/spool.h"
#include "loader/recipe.h"
#include "sampler/group.h"

/* The rows of one type that all ranks want from this one, for their batches of one number. */
typedef struct {
    gw_buffer rows; /* uint32, among this rank's own */
    gw_buffer tags; /* uint32: the place in its batch times the number of ranks, plus the rank */
    size_t count;
} gw_orders;

/* Starts as {0}, and may be used for one batch after another. */
typedef struct gw_job {
    gw_sample sample; /* first, so that a list of jobs is one of samples */
    int64_t number;

    /* In a window: */
    gw_rider *riders; /* by node type */
    gw_stream stream; /* the subgraph, then the rows as they are swept */
    size_t first_type,
        first_rows;      /* where it boarded, and its rows from there to that type's end */
    gw_orders *orders;   /* by node type, where ranks share their sweeps */
    gw_spool *own_spool; /* of such a job that is too large for the window */
    gw_stream early;     /* the start of its stream, if that was cut off to be sent ahead */
    size_t early_rows, cut_tick;
    struct gw_job *next;
} gw_job;

/* The input starts as number * size, and so on. */
gw_status gw_job_start(gw_job *job, const gw_recipe *recipe, int64_t epoch, int64_t number,
                       size_t size, gw_error *err);
void gw_job_free(gw_job *job);
void gw_job_destroy(gw_job *job); /* one that came from gw_new */

/* The rows that this rank has to sweep for the job, or find among its hot rows. */
gw_wanted_rows gw_job_swept_rows(const gw_job *job, const gw_recipe *recipe, size_t type);

size_t gw_batch_size(const gw_store *store, const gw_loader_options *options);

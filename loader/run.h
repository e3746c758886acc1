/* The making of an epoch's batches, from some batch on, by the library's threads. */
#pragma once

#include "loader/queue.h"
#include "loader/replay.h"

typedef struct {
    _Atomic double sampling, gathering, idle; /* seconds */
    gw_traffic topology, rows, lone;          /* by the sampler, the window and the assembler */
    gw_traffic written, sent;
    atomic_size_t hot_bytes, window_bytes, window_batches;
} gw_counters;

/* What a worker samples with in memory. It is kept between epochs, to save page faults. */
typedef struct {
    gw_job job;
    gw_node_map map;
} gw_desk;

/* Empties a buffer of them. */
void gw_desks_free(gw_buffer *desks);

typedef struct gw_run gw_run;
struct gw_run {
    const gw_recipe *recipe;
    const gw_demand *demand;
    const gw_loader_plan *plan;
    gw_seeds *seeds;
    gw_ledger *ledger;
    gw_lease *lease;
    gw_replay *replay;    /* NULL unless batches are to be kept */
    struct gw_line *line; /* the caller's, where ranks share their sweeps */
    gw_counters *counters;
    gw_buffer *desks; /* the caller's */
    int64_t epoch, first;
    int64_t sampled_epoch; /* the epoch whose batches these are: 0 when replaying */
    gw_task task;
    gw_queue queue;
};

/* The two ways to make batches. Each returns when all are queued, or the run has failed. */
void gw_run_in_memory(gw_run *run);
void gw_run_swept(gw_run *run);

/* Stops the whole run. The first cause is the one reported. */
static inline void gw_run_fail(gw_run *run, const gw_error *cause) {
    gw_queue_close(&run->queue, cause);
    run->task.canceled = true;
}

static inline void gw_run_deliver(gw_run *run, gw_batch *batch) {
    batch->epoch = run->epoch;
    batch->padding = gw_seeds_pad(run->seeds, batch->number);
    gw_queue_put(&run->queue, batch);
}

/* Adds the time since *mark, over the threads that share the stage, to total, and moves the mark.
 */
static inline void gw_run_lap(_Atomic double *total, double *mark, int threads) {
    double now = gw_now();
    *total += (now - *mark) / threads;
    *mark = now;
}

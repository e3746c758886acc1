/* Long jobs: their threads, progress and cancellation.
 *
 * A thread that has led an OpenMP team hangs in its next team after fork. So jobs run on
 * threads that the library started, which no child inherits. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"

struct gw_task {
    size_t memory;
    int threads;
    atomic_bool canceled;
    _Atomic(const char *) stage;
    _Atomic int64_t done, total;
};

/* Starts a thread that leaves the host program's signals to the host's threads. */
gw_status gw_thread_start(pthread_t *thread, void *(*main)(void *), void *argument, gw_error *err);
gw_status gw_thread_start_on(const cpu_set_t *cpus, pthread_t *thread, void *(*main)(void *),
                             void *argument, gw_error *err);

/* A deadline for pthread_cond_clockwait and its kin, on CLOCK_MONOTONIC. */
struct timespec gw_deadline(int milliseconds);

gw_status gw_task_check(const gw_task *task, gw_error *err);

typedef gw_status (*gw_step_fn)(void *context, size_t item, int thread, gw_error *err);

typedef struct {
    const char *stage; /* shown as progress, if given */
    size_t count;
    gw_step_fn work;   /* optional: for each item, in parallel */
    gw_step_fn finish; /* optional: after work, on the same thread, one item at a time in order */
    void *context;
    size_t units; /* what progress counts up to, in place of count: rows, say */
} gw_loop;

/* Runs the loop on the task's team. Of several failures it reports the lowest item's. */
gw_status gw_task_loop(gw_task *task, gw_loop loop, gw_error *err);

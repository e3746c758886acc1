/* Finished batches on their way from the library's threads to the caller, in order. */
#pragma once

#include "loader/pool.h"

/* Guarded by the pool's lock. Starts with the first four fields set. */
typedef struct {
    gw_pool *pool;
    size_t buffers;
    int64_t next; /* the number that the caller gets next */
    size_t taken; /* by the loader's caller, in this run and earlier ones */
    gw_pooled_batch *ready;
    pthread_cond_t arrived;
    bool wanted; /* the caller has asked for next */
    bool closed;
    gw_error failure;
} gw_queue;

/* Blocks until the batch with this number may take a buffer. Fails once the queue is closed. */
gw_status gw_queue_await_turn(gw_queue *queue, int64_t number, gw_error *err);

void gw_queue_put(gw_queue *queue, gw_batch *batch);

/* Wakes everyone. The caller still gets the batches that are ready in order, then this error. */
void gw_queue_close(gw_queue *queue, const gw_error *cause);

/* Fails with the cause, once the queue is closed. */
gw_status gw_queue_check(gw_queue *queue, gw_error *err);

/* Waits for the next batch. If out is given, takes it. */
gw_status gw_queue_get(gw_queue *queue, int timeout_ms, bool *ready, gw_batch **out, gw_error *err);

/* Releases the batches that were never taken. */
void gw_queue_free(gw_queue *queue);

/* The memory of batches. A pool lives until its owner and all its batches have let go. */
#pragma once

#include <pthread.h>

#include "loader/layout.h"

/* Batches that the caller keeps beyond these are the caller's memory, and hold nothing up. */
enum { GW_BATCHES_IN_HAND = 2 };

typedef struct gw_pool gw_pool;

typedef struct gw_pooled_batch {
    gw_batch batch;
    gw_pool *pool;
    gw_buffer block;
    size_t used_bytes;
    bool handed_out;
    bool pinned; /* its block, by the caller */
    struct gw_pooled_batch *next;
} gw_pooled_batch;

struct gw_pool {
    /* The queue waits on these too: a release can make room for the next batch. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_size_t handed_out;

    size_t users, in_use, num_spare, capacity;
    gw_pooled_batch *spare;
    pid_t process;
    gw_allocator allocator;
};

gw_status gw_pool_create(gw_allocator allocator, gw_pool **out, gw_error *err);

/* Released blocks are kept for reuse while no more than capacity exist. */
void gw_pool_set_capacity(gw_pool *pool, size_t capacity);

void gw_pool_leave(gw_pool *pool);

/* A batch with its counts set and its arrays laid out but not filled. */
gw_status gw_pool_take(gw_pool *pool, const gw_recipe *recipe, const gw_sizes *sizes,
                       gw_batch **out, gw_error *err);

static inline gw_pooled_batch *gw_pooled(gw_batch *batch) {
    return (gw_pooled_batch *)batch;
}

#include "loader/pool.h"

#include <stdlib.h>
#include <unistd.h>

gw_status gw_pool_create(gw_allocator allocator, gw_pool **out, gw_error *err) {
    gw_pool *pool = *out = gw_new(1, sizeof *pool, err);
    if (!pool)
        return GW_ENOMEM;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    pool->users = 1;
    pool->process = getpid();
    pool->allocator = allocator;
    return GW_OK;
}

/* Pinned blocks that wait to be unpinned, each beginning with its entry. Like their being pinned,
 * this is a matter of the whole process. */
typedef struct retired {
    gw_buffer block;
    struct retired *next;
} retired;

static _Atomic(retired *) retired_blocks;

static void retire(gw_buffer block) {
    retired *entry = block.data;
    *entry = (retired){block, retired_blocks};
    while (!atomic_compare_exchange_weak(&retired_blocks, &entry->next, entry))
        continue;
}

void gw_batch_unpin_retired(void (*unpin)(void *block)) {
    for (retired *next = atomic_exchange(&retired_blocks, NULL); next;) {
        retired entry = *next;
        unpin(entry.block.data);
        gw_buffer_free(&entry.block);
        next = entry.next;
    }
}

void *gw_batch_block_to_pin(gw_batch *batch, size_t *bytes) {
    gw_pooled_batch *pooled = gw_pooled(batch);
    /* A small block shares its pages with others. */
    if (pooled->pinned || pooled->pool->allocator.allocate || pooled->block.bytes < GW_BUFFER_PAGED)
        return NULL;
    pooled->pinned = true;
    *bytes = pooled->block.bytes;
    return pooled->block.data;
}

static void free_block(gw_allocator allocator, gw_pooled_batch *pooled) {
    gw_buffer *block = &pooled->block;
    if (pooled->pinned)
        retire(*block);
    else if (!allocator.release)
        gw_buffer_free(block);
    else if (block->data)
        allocator.release(allocator.context, block->data, block->bytes);
    *block = (gw_buffer){0};
    pooled->pinned = false;
}

static gw_status allocate_block(gw_allocator allocator, gw_buffer *block, size_t bytes,
                                gw_error *err) {
    if (!allocator.allocate)
        return gw_buffer_reserve(block, bytes, 1, err);
    *block = (gw_buffer){allocator.allocate(allocator.context, bytes), bytes};
    if (!block->data)
        return gw_fail(err, GW_ENOMEM, "the allocator has no block of %zu bytes", bytes);
    if ((uintptr_t)block->data % GW_CACHE_LINE != 0)
        return gw_fail(err, GW_EINVAL, "the allocator's block at %p is not 64-byte aligned",
                       block->data);
    return GW_OK;
}

static void discard(gw_pooled_batch *pooled) {
    free_block(pooled->pool->allocator, pooled);
    free(pooled);
}

/* Unlocks the pool, and frees what it should no longer keep. */
static void settle(gw_pool *pool, bool leaving) {
    gw_pooled_batch *surplus = NULL;
    for (; pool->spare && pool->in_use + pool->num_spare > pool->capacity; pool->num_spare--) {
        gw_pooled_batch *pooled = pool->spare;
        pool->spare = pooled->next;
        pooled->next = surplus;
        surplus = pooled;
    }
    gw_allocator allocator = pool->allocator;
    bool last = leaving && --pool->users == 0;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (gw_pooled_batch *next; surplus; surplus = next) {
        next = surplus->next;
        free_block(allocator, surplus);
        free(surplus);
    }
    if (last)
        free(pool);
}

void gw_pool_set_capacity(gw_pool *pool, size_t capacity) {
    pthread_mutex_lock(&pool->lock);
    pool->capacity = capacity;
    settle(pool, false);
}

void gw_pool_leave(gw_pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->capacity = 0;
    settle(pool, true);
}

void gw_batch_release(gw_batch *batch) {
    if (!batch)
        return;
    gw_pooled_batch *pooled = gw_pooled(batch);
    gw_pool *pool = pooled->pool;
    if (pool->process != getpid()) { /* The lock may have been held at the fork. */
        discard(pooled);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->handed_out -= pooled->handed_out;
    pool->in_use--;
    pool->num_spare++;
    pooled->next = pool->spare;
    pool->spare = pooled;
    settle(pool, true);
}

/* With room for the next batches, which will be of about this size. A huge page is faulted in
 * several times faster than its small ones, so where the budget is ample there are only those. */
static size_t block_bytes(const gw_pool *pool, const gw_store_info *info, size_t bytes) {
    bool huge = !pool->allocator.allocate && bytes >= GW_HUGE_PAGE &&
                info->memory / (size_t)info->threads >= 256 * GW_HUGE_PAGE;
    return gw_round_up(bytes + bytes / 8, huge ? GW_HUGE_PAGE : GW_CACHE_LINE);
}

gw_status gw_pool_take(gw_pool *pool, const gw_recipe *recipe, const gw_sizes *sizes,
                       gw_batch **out, gw_error *err) {
    pthread_mutex_lock(&pool->lock);
    gw_pooled_batch *pooled = pool->spare;
    if (pooled) {
        pool->spare = pooled->next;
        pool->num_spare--;
    } else {
        pooled = gw_new(1, sizeof *pooled, err);
    }
    pool->users += pooled != NULL;
    pool->in_use += pooled != NULL;
    pthread_mutex_unlock(&pool->lock);
    if (!pooled)
        return GW_ENOMEM;
    pooled->pool = pool;
    pooled->handed_out = false;
    size_t bytes = pooled->used_bytes = gw_batch_bytes(recipe, sizes);
    if (bytes > pooled->block.bytes) {
        free_block(pool->allocator, pooled);
        gw_status status = allocate_block(pool->allocator, &pooled->block,
                                          block_bytes(pool, &recipe->store->info, bytes), err);
        if (status != GW_OK) {
            free_block(pool->allocator, pooled);
            gw_batch_release(&pooled->batch);
            return status;
        }
    }
    gw_batch_lay_out(recipe, sizes, pooled->block.data, &pooled->batch);
    *out = &pooled->batch;
    return GW_OK;
}

#include "loader/pool.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

gw_status gw_pool_create(const gw_recipe *recipe, gw_pool **out, gw_error *err) {
    gw_pool *pool = *out = gw_new(1, sizeof *pool, err);
    if (!pool)
        return GW_ENOMEM;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    pool->users = 1;
    pool->process = getpid();
    pool->allocator = recipe->allocator;
    for (size_t t = 0; t < recipe->num_tensors; t++)
        memcpy(pool->names[t], recipe->tensors[t].name, sizeof(gw_name));
    return GW_OK;
}

static void free_block(gw_allocator allocator, gw_buffer *block) {
    if (!allocator.release)
        gw_buffer_free(block);
    else if (block->data)
        allocator.release(allocator.context, block->data, block->bytes);
    *block = (gw_buffer){0};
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
    free_block(pooled->pool->allocator, &pooled->block);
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
        free_block(allocator, &surplus->block);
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

typedef struct {
    char *block; /* NULL to measure */
    size_t used;
} carver;

static void *carve(carver *from, size_t count, size_t item_bytes) {
    size_t start = from->used;
    from->used += gw_round_up(count * item_bytes, GW_CACHE_LINE);
    return from->block ? from->block + start : NULL;
}

static size_t lay_out(const gw_recipe *recipe, carver from, gw_batch *batch) {
    size_t nodes = (size_t)batch->num_nodes, edges = (size_t)batch->num_edges;
    batch->input_id = carve(&from, (size_t)batch->batch_size, sizeof(int64_t));
    batch->n_id = carve(&from, nodes, sizeof(int64_t));
    batch->ids = recipe->has_ids ? carve(&from, nodes, sizeof(int64_t)) : NULL;
    batch->edge_index = carve(&from, 2 * edges, sizeof(int64_t));
    batch->e_id = gw_recipe_edge_id_bytes(recipe) ? carve(&from, edges, sizeof(int64_t)) : NULL;
    for (size_t t = 0; t < recipe->num_tensors; t++) {
        gw_array *array = &batch->tensors[t].array;
        *array = recipe->tensors[t].row;
        array->shape[0] = batch->num_nodes;
        array->data = carve(&from, nodes, gw_array_row_bytes(array));
    }
    return gw_max(from.used, GW_CACHE_LINE);
}

static gw_batch empty_batch(size_t seeds, size_t nodes, size_t edges, gw_tensor *tensors) {
    return (gw_batch){.batch_size = (int64_t)seeds,
                      .num_nodes = (int64_t)nodes,
                      .num_edges = (int64_t)edges,
                      .tensors = tensors};
}

size_t gw_batch_bytes(const gw_recipe *recipe, size_t seeds, size_t nodes, size_t edges) {
    gw_tensor tensors[GW_MAX_TENSORS];
    gw_batch batch = empty_batch(seeds, nodes, edges, tensors);
    return lay_out(recipe, (carver){0}, &batch);
}

gw_status gw_pool_take(gw_pool *pool, const gw_recipe *recipe, size_t seeds, size_t nodes,
                       size_t edges, gw_batch **out, gw_error *err) {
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
    size_t bytes = pooled->used_bytes = gw_batch_bytes(recipe, seeds, nodes, edges);
    if (bytes > pooled->block.bytes) {
        free_block(pool->allocator, &pooled->block);
        /* With room for the next batches, which will be of about this size. */
        gw_status status = allocate_block(pool->allocator, &pooled->block,
                                          gw_round_up(bytes + bytes / 8, GW_CACHE_LINE), err);
        if (status != GW_OK) {
            free_block(pool->allocator, &pooled->block);
            gw_batch_release(&pooled->batch);
            return status;
        }
    }
    pooled->batch = empty_batch(seeds, nodes, edges, pooled->tensors);
    pooled->batch.num_tensors = recipe->num_tensors;
    for (size_t t = 0; t < recipe->num_tensors; t++)
        pooled->tensors[t].name = pool->names[t];
    lay_out(recipe, (carver){.block = pooled->block.data}, &pooled->batch);
    *out = &pooled->batch;
    return GW_OK;
}

#include "loader/queue.h"

#include <errno.h>

/* A new loader works one more batch ahead for each that is taken. Faulting in all its buffers at
 * once would delay the first batch, which may be the only one wanted. */
static bool has_turn(const gw_queue *queue, int64_t number) {
    size_t ahead = (size_t)(number - queue->next);
    return (ahead < queue->taken &&
            ahead + gw_min(queue->pool->handed_out, GW_BATCHES_IN_HAND) < queue->buffers) ||
           (ahead == 0 && queue->wanted);
}

gw_status gw_queue_await_turn(gw_queue *queue, int64_t number, gw_error *err) {
    gw_pool *pool = queue->pool;
    pthread_mutex_lock(&pool->lock);
    while (!queue->closed && !has_turn(queue, number))
        pthread_cond_wait(&pool->changed, &pool->lock);
    bool closed = queue->closed;
    pthread_mutex_unlock(&pool->lock);
    return closed ? gw_fail_canceled(err) : GW_OK;
}

void gw_queue_put(gw_queue *queue, gw_batch *batch) {
    pthread_mutex_lock(&queue->pool->lock);
    gw_pooled_batch **link = &queue->ready;
    while (*link && (*link)->batch.number < batch->number)
        link = &(*link)->next;
    gw_pooled(batch)->next = *link;
    *link = gw_pooled(batch);
    if (batch->number == queue->next)
        pthread_cond_signal(&queue->arrived);
    pthread_mutex_unlock(&queue->pool->lock);
}

void gw_queue_close(gw_queue *queue, const gw_error *cause) {
    pthread_mutex_lock(&queue->pool->lock);
    if (!queue->closed)
        queue->failure = *cause;
    queue->closed = true;
    pthread_cond_broadcast(&queue->pool->changed);
    pthread_cond_signal(&queue->arrived);
    pthread_mutex_unlock(&queue->pool->lock);
}

gw_status gw_queue_check(gw_queue *queue, gw_error *err) {
    pthread_mutex_lock(&queue->pool->lock);
    gw_status status = queue->closed ? gw_fail_with(err, &queue->failure) : GW_OK;
    pthread_mutex_unlock(&queue->pool->lock);
    return status;
}

static bool next_is_ready(const gw_queue *queue) {
    return queue->ready && queue->ready->batch.number == queue->next;
}

gw_status gw_queue_get(gw_queue *queue, int timeout_ms, bool *ready, gw_batch **out,
                       gw_error *err) {
    gw_pool *pool = queue->pool;
    struct timespec deadline = gw_deadline(timeout_ms);
    pthread_mutex_lock(&pool->lock);
    if (!next_is_ready(queue) && !has_turn(queue, queue->next))
        pthread_cond_broadcast(&pool->changed);
    queue->wanted = true;
    while (!next_is_ready(queue) && !queue->closed &&
           pthread_cond_clockwait(&queue->arrived, &pool->lock, CLOCK_MONOTONIC, &deadline) !=
               ETIMEDOUT)
        continue;
    *ready = next_is_ready(queue);
    if (*ready && out) {
        *out = &queue->ready->batch;
        queue->ready->handed_out = true;
        queue->ready = queue->ready->next;
        queue->next++;
        queue->wanted = false;
        pool->handed_out++;
        if (queue->taken++ < queue->buffers || pool->handed_out > GW_BATCHES_IN_HAND)
            pthread_cond_broadcast(&pool->changed);
    }
    gw_status status = *ready ? GW_OK : gw_fail_with(err, &queue->failure);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

void gw_queue_free(gw_queue *queue) {
    for (gw_pooled_batch *next; queue->ready; queue->ready = next) {
        next = queue->ready->next;
        gw_batch_release(&queue->ready->batch);
    }
}

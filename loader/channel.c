#include "loader/channel.h"

static void announce_and_unlock(gw_channel *channel) {
    pthread_cond_broadcast(&channel->changed);
    pthread_mutex_unlock(&channel->lock);
}

void gw_channel_push_all(gw_channel *channel, gw_job *const *jobs, size_t count) {
    pthread_mutex_lock(&channel->lock);
    for (size_t j = 0; j < count; j++) {
        jobs[j]->next = NULL;
        *(channel->first ? &channel->last->next : &channel->first) = jobs[j];
        channel->last = jobs[j];
        channel->end = jobs[j]->number + 1;
    }
    channel->length += count;
    announce_and_unlock(channel);
}

void gw_channel_push(gw_channel *channel, gw_job *job) {
    gw_channel_push_all(channel, &job, 1);
}

static gw_job *first_free(const gw_channel *channel) {
    return channel->first && channel->first->number < channel->limit ? channel->first : NULL;
}

static gw_job *peek(gw_channel *channel, bool patient) {
    pthread_mutex_lock(&channel->lock);
    while (!(patient || !channel->hurried ? first_free(channel) : channel->first) &&
           !channel->closed)
        pthread_cond_wait(&channel->changed, &channel->lock);
    gw_job *job = first_free(channel);
    pthread_mutex_unlock(&channel->lock);
    return job;
}

gw_job *gw_channel_peek(gw_channel *channel) {
    return peek(channel, true);
}

gw_job *gw_channel_peek_unless_hurried(gw_channel *channel) {
    return peek(channel, false);
}

void gw_channel_hurry(gw_channel *channel, bool hurried) {
    pthread_mutex_lock(&channel->lock);
    channel->hurried = hurried;
    announce_and_unlock(channel);
}

size_t gw_channel_length(gw_channel *channel) {
    pthread_mutex_lock(&channel->lock);
    size_t length = channel->length;
    pthread_mutex_unlock(&channel->lock);
    return length;
}

void gw_channel_list_held(gw_channel *channel, gw_job **jobs, size_t count) {
    pthread_mutex_lock(&channel->lock);
    size_t listed = 0;
    for (gw_job *job = channel->first; job && listed < count; job = job->next)
        if (job->number >= channel->limit)
            jobs[listed++] = job;
    pthread_mutex_unlock(&channel->lock);
}

void gw_channel_set_limit(gw_channel *channel, int64_t limit) {
    pthread_mutex_lock(&channel->lock);
    channel->limit = limit;
    announce_and_unlock(channel);
}

int64_t gw_channel_await_job(gw_channel *channel, int64_t number, int timeout_ms) {
    struct timespec deadline = gw_deadline(timeout_ms);
    pthread_mutex_lock(&channel->lock);
    while (channel->end <= number && !channel->closed && timeout_ms > 0 &&
           pthread_cond_clockwait(&channel->changed, &channel->lock, CLOCK_MONOTONIC, &deadline) ==
               0)
        continue;
    int64_t end = channel->end;
    pthread_mutex_unlock(&channel->lock);
    return end;
}

gw_job *gw_channel_pop(gw_channel *channel) {
    gw_job *job = gw_channel_peek(channel);
    if (job) {
        pthread_mutex_lock(&channel->lock);
        channel->first = job->next;
        channel->length--;
        announce_and_unlock(channel);
    }
    return job;
}

void gw_channel_await_length(gw_channel *channel, size_t length) {
    pthread_mutex_lock(&channel->lock);
    while (channel->length > length && !channel->closed)
        pthread_cond_wait(&channel->changed, &channel->lock);
    pthread_mutex_unlock(&channel->lock);
}

void gw_channel_close(gw_channel *channel) {
    pthread_mutex_lock(&channel->lock);
    channel->closed = true;
    announce_and_unlock(channel);
}

void gw_channel_free(gw_channel *channel) {
    channel->limit = INT64_MAX;
    while (channel->first)
        gw_job_destroy(gw_channel_pop(channel));
}

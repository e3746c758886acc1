#include "loader/channel.h"

#include <stdlib.h>

static void announce_and_unlock(gw_channel *channel) {
    pthread_cond_broadcast(&channel->changed);
    pthread_mutex_unlock(&channel->lock);
}

void gw_channel_push(gw_channel *channel, gw_job *job) {
    job->next = NULL;
    pthread_mutex_lock(&channel->lock);
    *(channel->first ? &channel->last->next : &channel->first) = job;
    channel->last = job;
    channel->length++;
    announce_and_unlock(channel);
}

gw_job *gw_channel_peek(gw_channel *channel) {
    pthread_mutex_lock(&channel->lock);
    while (!channel->first && !channel->closed)
        pthread_cond_wait(&channel->changed, &channel->lock);
    gw_job *job = channel->first;
    pthread_mutex_unlock(&channel->lock);
    return job;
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
    while (channel->first)
        gw_job_destroy(gw_channel_pop(channel));
}

void gw_job_destroy(gw_job *job) {
    if (job)
        gw_job_free(job);
    free(job);
}

/* Jobs passed from one thread to the next, in order. */
#pragma once

#include "loader/job.h"

/* Starts as GW_CHANNEL. It owns the jobs in it, which come from gw_new. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    gw_job *first, *last;
    size_t length;
    bool closed;
} gw_channel;

#define GW_CHANNEL                                                                                 \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER }

void gw_channel_push(gw_channel *channel, gw_job *job);

/* The first job, left in place. Waits for one; NULL if the channel is closed and empty. */
gw_job *gw_channel_peek(gw_channel *channel);
gw_job *gw_channel_pop(gw_channel *channel);

/* Waits until at most so many jobs are left, or the channel is closed. */
void gw_channel_await_length(gw_channel *channel, size_t length);

void gw_channel_close(gw_channel *channel);
void gw_channel_free(gw_channel *channel);

void gw_job_destroy(gw_job *job);

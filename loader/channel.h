/* Jobs passed from one thread to the next, in order. */
#pragma once

#include "loader/job.h"

/* Starts as GW_CHANNEL. It owns the jobs in it, which come from gw_new. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    gw_job *first, *last;
    size_t length;
    int64_t end;   /* the number after that of the latest job to come */
    int64_t limit; /* jobs from this number on are held back */
    bool closed, hurried;
} gw_channel;

#define GW_CHANNEL                                                                                 \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .limit = INT64_MAX }

void gw_channel_push(gw_channel *channel, gw_job *job);
void gw_channel_push_all(gw_channel *channel, gw_job *const *jobs, size_t count);

/* The first job, left in place. Waits for one; NULL if the channel is closed and empty. */
gw_job *gw_channel_peek(gw_channel *channel);
gw_job *gw_channel_pop(gw_channel *channel);

/* As gw_channel_peek, but while the channel is hurried, it gives NULL for a job that is held back.
 */
gw_job *gw_channel_peek_unless_hurried(gw_channel *channel);
void gw_channel_hurry(gw_channel *channel, bool hurried);

size_t gw_channel_length(gw_channel *channel);

/* The first so many of the jobs that are held back. Only who sets the limit may touch them. */
void gw_channel_list_held(gw_channel *channel, gw_job **jobs, size_t count);
void gw_channel_set_limit(gw_channel *channel, int64_t limit);

/* Waits at most so long for the job of this number to have come. Returns end. */
int64_t gw_channel_await_job(gw_channel *channel, int64_t number, int timeout_ms);

/* Waits until at most so many jobs are left, or the channel is closed. */
void gw_channel_await_length(gw_channel *channel, size_t length);

void gw_channel_close(gw_channel *channel);
void gw_channel_free(gw_channel *channel);

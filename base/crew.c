#include "base/crew.h"

#include <sched.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/task.h"

enum { MAX_BRIEF_HELPERS = 15 };

typedef struct shared_loop {
    size_t count, grain;
    gw_piece_fn piece;
    void *context;
    atomic_size_t next;
    int helpers;
    struct shared_loop *older;
} shared_loop;

struct gw_crew {
    pthread_mutex_t lock;
    pthread_cond_t changed, job_done;
    shared_loop *newest, job;
    bool dismissed;
    int threads;
    pthread_t leader;
};

static _Thread_local gw_crew *own_crew;

static void take_pieces(shared_loop *loop) {
    for (size_t first; (first = atomic_fetch_add(&loop->next, loop->grain)) < loop->count;)
        loop->piece(loop->context, first, gw_min(first + loop->grain, loop->count));
}

static void post(gw_crew *crew, shared_loop *loop) {
    loop->older = crew->newest;
    crew->newest = loop;
    pthread_cond_broadcast(&crew->changed);
}

static void withdraw(gw_crew *crew, const shared_loop *loop) {
    shared_loop **link = &crew->newest;
    while (*link != loop)
        link = &(*link)->older;
    *link = loop->older;
}

/* With the lock: helps the oldest loop that is newer than own, or sleeps. An older one may hold
 * long pieces, which would keep own's poster from going on. */
static void help_or_sleep(gw_crew *crew, const shared_loop *own) {
    shared_loop *chosen = NULL;
    for (shared_loop *loop = crew->newest; loop != own; loop = loop->older)
        chosen = loop->next < loop->count ? loop : chosen;
    if (!chosen) {
        pthread_cond_wait(&crew->changed, &crew->lock);
        return;
    }
    chosen->helpers++;
    pthread_mutex_unlock(&crew->lock);
    take_pieces(chosen);
    pthread_mutex_lock(&crew->lock);
    if (--chosen->helpers == 0)
        pthread_cond_broadcast(chosen == &crew->job ? &crew->job_done : &crew->changed);
}

static void *lead(void *argument) {
    gw_crew *crew = argument;
#pragma omp parallel num_threads(crew->threads)
    {
        own_crew = crew;
        pthread_mutex_lock(&crew->lock);
        while (!crew->dismissed)
            help_or_sleep(crew, NULL);
        pthread_mutex_unlock(&crew->lock);
        own_crew = NULL; /* The runtime may lend this thread to another team. */
    }
    return NULL;
}

gw_status gw_crew_create(int threads, gw_crew **out, gw_error *err) {
    gw_crew *crew = gw_new(1, sizeof *crew, err);
    if (!crew)
        return GW_ENOMEM;
    *crew = (gw_crew){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER,
                      .threads = threads};
    gw_status status = gw_thread_start(&crew->leader, lead, crew, err);
    if (status == GW_OK)
        *out = crew;
    else
        free(crew);
    return status;
}

void gw_crew_destroy(gw_crew *crew) {
    if (!crew)
        return;
    pthread_mutex_lock(&crew->lock);
    crew->dismissed = true;
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
    pthread_join(crew->leader, NULL);
    free(crew);
}

void gw_crew_start(gw_crew *crew, gw_piece_fn job, void *context) {
    pthread_mutex_lock(&crew->lock);
    crew->job = (shared_loop){1, 1, job, context};
    post(crew, &crew->job);
    pthread_mutex_unlock(&crew->lock);
}

void gw_crew_wait(gw_crew *crew) {
    pthread_mutex_lock(&crew->lock);
    while (crew->job.next == 0 || crew->job.helpers > 0)
        pthread_cond_wait(&crew->job_done, &crew->lock);
    withdraw(crew, &crew->job);
    pthread_mutex_unlock(&crew->lock);
}

void gw_share(size_t count, size_t grain, gw_piece_fn piece, void *context) {
    gw_crew *crew = own_crew;
    shared_loop loop = {count, grain, piece, context};
    if (!crew || count <= grain) {
        take_pieces(&loop);
        return;
    }
    pthread_mutex_lock(&crew->lock);
    post(crew, &loop);
    pthread_mutex_unlock(&crew->lock);
    take_pieces(&loop);
    pthread_mutex_lock(&crew->lock);
    while (loop.helpers > 0)
        help_or_sleep(crew, &loop);
    withdraw(crew, &loop);
    pthread_mutex_unlock(&crew->lock);
}

static void *help_briefly(void *loop) {
    take_pieces(loop);
    return NULL;
}

/* A new thread tends to wait on its creator's CPU. An OpenMP team then spins there for some 10 ms,
 * so these are plain threads, and start elsewhere. */
void gw_share_briefly(size_t threads, size_t count, size_t grain, gw_piece_fn piece,
                      void *context) {
    shared_loop loop = {count, grain, piece, context};
    pthread_t helpers[MAX_BRIEF_HELPERS];
    size_t started = 0;
    cpu_set_t others = {0};
    threads = gw_min(gw_min(threads, gw_ceil_div(count, grain)), MAX_BRIEF_HELPERS + 1);
    if (threads > 1 && sched_getaffinity(0, sizeof others, &others) == 0)
        CPU_CLR((size_t)sched_getcpu(), &others);
    while (started + 1 < threads &&
           gw_thread_start_on(CPU_COUNT(&others) ? &others : NULL, &helpers[started], help_briefly,
                              &loop, NULL) == GW_OK)
        started++;
    take_pieces(&loop);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}

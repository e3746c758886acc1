#include "base/crew.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/task.h"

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
    bool dismissed, is_team, uses_openmp;
    size_t limit, started, idle; /* of the members */
    size_t num_threads;          /* that the crew has started itself */
    pthread_t threads[GW_MAX_THREADS];
    cpu_set_t cpus;
    pid_t process;
};

static _Thread_local gw_crew *own_crew;
static _Thread_local bool in_team;

static void take_pieces(shared_loop *loop) {
    for (size_t first; (first = atomic_fetch_add(&loop->next, loop->grain)) < loop->count;)
        loop->piece(loop->context, first, gw_min(first + loop->grain, loop->count));
}

static void *serve(void *crew);
static void *lead_the_rest(void *crew);

static gw_status start_member(gw_crew *crew, gw_error *err) {
    if (crew->started == 0 && sched_getaffinity(0, sizeof crew->cpus, &crew->cpus) != 0)
        CPU_ZERO(&crew->cpus);
    cpu_set_t others = crew->cpus;
    CPU_CLR((size_t)sched_getcpu(), &others);
    size_t count = crew->uses_openmp && crew->started > 0 ? crew->limit - 1 : 1;
    GW_TRY(gw_thread_start_on(CPU_COUNT(&others) ? &others : NULL,
                              &crew->threads[crew->num_threads], count > 1 ? lead_the_rest : serve,
                              crew, err));
    crew->num_threads++;
    crew->started += count;
    crew->idle += count;
    return GW_OK;
}

/* With the lock, for a loop that the caller is about to work on. Each new member calls the next. */
static void call_for_help(gw_crew *crew, const shared_loop *loop) {
    if (crew->idle == 0 && crew->started < crew->limit && loop->next + loop->grain < loop->count)
        start_member(crew, NULL);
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
    crew->idle -= !own;
    chosen->helpers++;
    call_for_help(crew, chosen);
    pthread_mutex_unlock(&crew->lock);
    take_pieces(chosen);
    pthread_mutex_lock(&crew->lock);
    crew->idle += !own;
    if (--chosen->helpers == 0)
        pthread_cond_broadcast(chosen == &crew->job ? &crew->job_done : &crew->changed);
}

static void *serve(void *argument) {
    gw_crew *crew = argument;
    if (CPU_COUNT(&crew->cpus))
        sched_setaffinity(0, sizeof crew->cpus, &crew->cpus);
    in_team = crew->is_team;
    own_crew = in_team ? NULL : crew;
    pthread_mutex_lock(&crew->lock);
    while (!crew->dismissed)
        help_or_sleep(crew, NULL);
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

static void *lead_the_rest(void *argument) {
    gw_crew *crew = argument;
    if (CPU_COUNT(&crew->cpus)) /* The team inherits them. */
        sched_setaffinity(0, sizeof crew->cpus, &crew->cpus);
#pragma omp parallel num_threads((int)crew->limit - 1)
    serve(crew);
    pthread_mutex_lock(&crew->lock); /* A race detector does not see the team's barrier. */
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

static gw_crew *new_crew(size_t limit, gw_error *err) {
    gw_crew *crew = gw_new(1, sizeof *crew, err);
    if (crew)
        *crew = (gw_crew){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                          PTHREAD_COND_INITIALIZER, .limit = limit, .process = getpid()};
    return crew;
}

gw_status gw_crew_create(int threads, gw_crew **out, gw_error *err) {
    gw_crew *crew = new_crew((size_t)threads, err);
    if (!crew)
        return GW_ENOMEM;
    crew->uses_openmp = true;
    pthread_mutex_lock(&crew->lock);
    gw_status status = start_member(crew, err);
    pthread_mutex_unlock(&crew->lock);
    if (status == GW_OK)
        *out = crew;
    else
        free(crew);
    return status;
}

void gw_crew_destroy(gw_crew *crew) {
    if (crew && crew->process == getpid()) {
        pthread_mutex_lock(&crew->lock);
        crew->dismissed = true;
        pthread_cond_broadcast(&crew->changed);
        pthread_mutex_unlock(&crew->lock);
        for (size_t thread = 0; thread < crew->num_threads; thread++)
            pthread_join(crew->threads[thread], NULL);
    }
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

static void share_with(gw_crew *crew, shared_loop *loop) {
    if (!crew || loop->count <= loop->grain) {
        take_pieces(loop);
        return;
    }
    pthread_mutex_lock(&crew->lock);
    post(crew, loop);
    call_for_help(crew, loop);
    pthread_mutex_unlock(&crew->lock);
    take_pieces(loop);
    pthread_mutex_lock(&crew->lock);
    while (loop->helpers > 0)
        help_or_sleep(crew, loop);
    withdraw(crew, loop);
    pthread_mutex_unlock(&crew->lock);
}

void gw_share(size_t count, size_t grain, gw_piece_fn piece, void *context) {
    share_with(own_crew, &(shared_loop){count, grain, piece, context});
}

gw_crew *gw_crew_renew(gw_crew *crew, int threads) {
    if (crew && crew->process == getpid())
        return crew;
    free(crew);
    return new_crew((size_t)threads - 1, NULL);
}

void gw_crew_share(gw_crew *crew, size_t count, size_t grain, gw_piece_fn piece, void *context) {
    gw_crew *before = own_crew;
    own_crew = crew;
    gw_share(count, grain, piece, context);
    own_crew = before;
}

static pthread_key_t team_key;
static bool has_team_key;

static void end_team(void *team) {
    gw_crew_destroy(team);
}

static void create_team_key(void) {
    has_team_key = pthread_key_create(&team_key, end_team) == 0;
}

static bool can_have_team(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_team_key);
    return has_team_key;
}

void gw_dismiss_team(void) {
    if (in_team || !can_have_team())
        return;
    gw_crew_destroy(pthread_getspecific(team_key));
    pthread_setspecific(team_key, NULL);
}

static gw_crew *find_team(void) {
    if (!can_have_team())
        return NULL;
    gw_crew *team = gw_crew_renew(pthread_getspecific(team_key), 1);
    if (pthread_setspecific(team_key, team) != 0) {
        free(team);
        return NULL;
    }
    if (team && team->started == 0)
        team->is_team = true;
    return team;
}

void gw_share_in_team(size_t threads, gw_piece_fn piece, void *context) {
    gw_crew *team = threads > 1 && !in_team ? find_team() : NULL, *crew = own_crew;
    if (!team) {
        take_pieces(&(shared_loop){threads, 1, piece, context});
        return;
    }
    team->limit = gw_max(team->limit, threads - 1);
    in_team = true;
    own_crew = NULL;
    share_with(team, &(shared_loop){threads, 1, piece, context});
    own_crew = crew;
    in_team = false;
}

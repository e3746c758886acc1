#include "base/task.h"

#include <errno.h>
#include <signal.h>

#include "base/common.h"
#include "base/crew.h"
#include "base/machine.h"

enum { PROGRESS_MS = 50 };

gw_status gw_thread_start_on(const cpu_set_t *cpus, pthread_t *thread, void *(*main)(void *),
                             void *argument, gw_error *err) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (cpus)
        pthread_attr_setaffinity_np(&attributes, sizeof *cpus, cpus);
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGPROF);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int code = pthread_create(thread, &attributes, main, argument);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return code ? gw_fail_errno(err, code, "graphwell", "start a thread") : GW_OK;
}

gw_status gw_thread_start(pthread_t *thread, void *(*main)(void *), void *argument, gw_error *err) {
    return gw_thread_start_on(NULL, thread, main, argument, err);
}

struct timespec gw_deadline(int milliseconds) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    long nanoseconds = time.tv_nsec + milliseconds % 1000 * 1000000L;
    time.tv_sec += milliseconds / 1000 + nanoseconds / 1000000000;
    time.tv_nsec = nanoseconds % 1000000000;
    return time;
}

gw_status gw_task_check(const gw_task *task, gw_error *err) {
    return task->canceled ? gw_fail_canceled(err) : GW_OK;
}

gw_status gw_task_report(gw_task *task, const char *stage, int64_t done, int64_t total,
                         gw_error *err) {
    task->done = done;
    task->total = total;
    task->stage = stage;
    return gw_task_check(task, err);
}

typedef struct {
    gw_task task;
    gw_job_fn job;
    void *argument;
    gw_error *err;
    gw_status status;
} running_job;

static void *run_job(void *argument) {
    running_job *running = argument;
    running->status = running->job(&running->task, running->argument, running->err);
    return NULL;
}

gw_status gw_task_run(const gw_resources *resources, gw_job_fn job, void *argument, gw_error *err) {
    gw_resources given = resources ? *resources : (gw_resources){0};
    GW_TRY(gw_machine_defaults(&given.memory, &given.threads, err));
    running_job running = {{.memory = given.memory, .threads = given.threads, .stage = "starting"},
                           .job = job,
                           .argument = argument,
                           .err = err};
    gw_task *task = &running.task;
    pthread_t thread;
    GW_TRY(gw_thread_start(&thread, run_job, &running, err));
    while (given.progress && !task->canceled) {
        struct timespec deadline = gw_deadline(PROGRESS_MS);
        if (pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline) != ETIMEDOUT)
            return running.status;
        task->canceled =
            !given.progress(given.progress_context, task->stage, task->done, task->total);
    }
    pthread_join(thread, NULL);
    return running.status;
}

typedef struct {
    gw_task *task;
    gw_loop loop;
    int64_t units; /* of progress, for each item */
    atomic_size_t unclaimed, failed_item;
    size_t finished;
    gw_error failure;
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
} running_loop;

static void run_step(running_loop *running, gw_step_fn step, size_t item, int thread) {
    if (!step || item >= running->failed_item)
        return;
    gw_error error;
    error.message[0] = '\0'; /* A caller's callback may fail without saying why. */
    error.status =
        gw_task_check(running->task, &error) ?: step(running->loop.context, item, thread, &error);
    if (error.status == GW_OK)
        return;
    pthread_mutex_lock(&running->lock);
    if (item < running->failed_item) {
        running->failed_item = item;
        running->failure = error;
    }
    pthread_mutex_unlock(&running->lock);
}

static void finish_in_turn(running_loop *running, size_t item, int thread) {
    pthread_mutex_lock(&running->lock);
    while (running->finished != item)
        pthread_cond_wait(&running->turn_passed, &running->lock);
    pthread_mutex_unlock(&running->lock);
    run_step(running, running->loop.finish, item, thread);
    pthread_mutex_lock(&running->lock);
    running->finished++;
    pthread_cond_broadcast(&running->turn_passed);
    pthread_mutex_unlock(&running->lock);
}

static void take_items(void *context, size_t thread, size_t end) {
    (void)end;
    running_loop *running = context;
    for (size_t item; (item = running->unclaimed++) < running->loop.count;) {
        run_step(running, running->loop.work, item, (int)thread);
        if (running->loop.finish)
            finish_in_turn(running, item, (int)thread);
        running->task->done += running->units;
    }
}

gw_status gw_task_loop(gw_task *task, gw_loop loop, gw_error *err) {
    running_loop running = {task, loop, .failed_item = SIZE_MAX, .lock = PTHREAD_MUTEX_INITIALIZER,
                            .turn_passed = PTHREAD_COND_INITIALIZER};
    if (loop.stage) {
        running.units = (int64_t)gw_ceil_div(gw_max(loop.units, 1), gw_max(loop.count, 1));
        GW_TRY(gw_task_report(task, loop.stage, 0, running.units * (int64_t)loop.count, err));
    }
    gw_share_in_team(gw_clamp((size_t)task->threads, 1, loop.count), take_items, &running);
    return gw_fail_with(err, &running.failure);
}

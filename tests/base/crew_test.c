#include "base/crew.h"

#include <sched.h>

#include "base/task.h"
#include "tests/support/support.h"

SUITE(crew);

enum { THREADS = 4, ITEMS = 200 };

typedef struct {
    atomic_int arrived, inside[THREADS], faults, visits[ITEMS];
    size_t finished;
    cpu_set_t cpus;
} tally;

/* Returns only if all run at once. */
static void meet(void *context, size_t first, size_t end) {
    (void)first, (void)end;
    tally *seen = context;
    cpu_set_t own;
    seen->faults += sched_getaffinity(0, sizeof own, &own) != 0 || !CPU_EQUAL(&own, &seen->cpus);
    for (seen->arrived++; seen->arrived < THREADS;)
        sched_yield();
}

static void call_meeting(void *context, size_t first, size_t end) {
    (void)first, (void)end;
    gw_share(THREADS, 1, meet, context);
}

Test(crew, every_kind_grows_to_its_size_and_keeps_the_callers_cpus) {
    tally seen = {0};
    cr_assert_eq(sched_getaffinity(0, sizeof seen.cpus, &seen.cpus), 0);
    gw_crew *crew;
    OK(gw_crew_create(THREADS, &crew, &err));
    gw_crew_start(crew, call_meeting, &seen);
    gw_crew_wait(crew);
    gw_crew_destroy(crew);
    cr_assert_eq(atomic_exchange(&seen.arrived, 0), THREADS);
    crew = gw_crew_renew(NULL, THREADS);
    gw_crew_share(crew, 1, 1, call_meeting, &seen);
    gw_crew_destroy(crew);
    cr_assert_eq(atomic_exchange(&seen.arrived, 0), THREADS);
    gw_share_in_team(THREADS, meet, &seen);
    cr_assert_eq(seen.arrived, THREADS);
    cr_assert_eq(seen.faults, 0);
}

static gw_status visit(void *context, size_t item, int thread, gw_error *error) {
    (void)error;
    tally *seen = context;
    seen->faults += seen->inside[thread]++ != 0;
    seen->visits[item]++;
    sched_yield();
    return GW_OK;
}

static gw_status leave(void *context, size_t item, int thread, gw_error *error) {
    (void)error;
    tally *seen = context;
    seen->faults += seen->finished++ != item || seen->visits[item] != 1;
    seen->faults += --seen->inside[thread] != 0;
    return GW_OK;
}

Test(crew, a_loop_finishes_in_order_and_lends_no_thread_number_twice) {
    for (int threads = THREADS; threads >= 1; threads--) {
        tally seen = {0};
        gw_loop loop = {.count = ITEMS, visit, leave, &seen};
        OK(gw_task_loop(&(gw_task){.threads = threads}, loop, &err));
        cr_assert_eq(seen.finished, ITEMS);
        cr_assert_eq(seen.faults, 0);
    }
}

static gw_status fail_in_silence(void *context, size_t item, int thread, gw_error *error) {
    (void)context, (void)item, (void)thread;
    error->status = GW_OK;
    return GW_EIO;
}

Test(crew, a_step_fails_by_its_status_alone) {
    gw_loop loop = {.count = 3, fail_in_silence};
    cr_assert_eq(gw_task_loop(&(gw_task){.threads = 2}, loop, &err), GW_EIO);
}

/* Everything fits in memory. Each worker takes whole batches. A thread with no batch to take waits
 * at the team's barrier, where it helps the others through their tasks. */
#include <omp.h>

#include "loader/assemble.h"
#include "loader/run.h"

static gw_status make_batches(gw_run *run, _Atomic int64_t *unclaimed, gw_error *err) {
    GW_SCOPED(gw_job) job = {0};
    GW_SCOPED(gw_node_map) map = {0};
    GW_SCOPED(gw_assembler) assembler = {run->recipe, .pool = run->queue.pool};
    gw_job_group group = {run->recipe, &run->task, &map, .jobs = (gw_job *[]){&job}, .count = 1};
    int workers = run->plan->workers;
    double mark = gw_now();
    for (int64_t number; (number = (*unclaimed)++) < run->seeds->batches;) {
        gw_batch *batch;
        GW_TRY(gw_seeds_start_job(run->seeds, run->recipe, number, &job, err));
        GW_TRY(gw_job_group_sample(group, err));
        gw_run_lap(&run->counters->sampling, &mark, workers);
        GW_TRY(gw_queue_await_turn(&run->queue, number, err));
        gw_run_lap(&run->counters->idle, &mark, workers);
        GW_TRY(gw_assemble(&assembler, &job, &batch, err));
        gw_run_lap(&run->counters->gathering, &mark, workers);
        gw_run_deliver(run, batch);
    }
    return GW_OK;
}

void gw_run_in_memory(gw_run *run) {
    _Atomic int64_t unclaimed = run->first;
#pragma omp parallel num_threads(run->task.threads)
    {
        gw_error error;
        if (omp_get_thread_num() < run->plan->workers &&
            make_batches(run, &unclaimed, &error) != GW_OK)
            gw_run_fail(run, &error);
    }
}

/* Everything fits in memory. Each worker takes whole batches, and a thread with none to take helps
 * the others with theirs. */
#include "base/crew.h"
#include "loader/assemble.h"
#include "loader/run.h"

static gw_status make_batches(gw_run *run, _Atomic int64_t *unclaimed, gw_error *err) {
    GW_SCOPED(gw_job) job = {0};
    GW_SCOPED(gw_node_map) map = {0};
    GW_SCOPED(gw_assembler) assembler = {run->recipe, .pool = run->queue.pool};
    gw_group group = {&run->recipe->scheme, &run->task, &map,
                      .samples = (gw_sample *[]){&job.sample}, .count = 1};
    int workers = run->plan->workers;
    double mark = gw_now();
    for (int64_t number; (number = (*unclaimed)++) < run->seeds->batches;) {
        gw_batch *batch;
        GW_TRY(gw_seeds_start_job(run->seeds, run->recipe, number, &job, err));
        GW_TRY(gw_group_sample(group, err));
        gw_run_lap(&run->counters->sampling, &mark, workers);
        GW_TRY(gw_queue_await_turn(&run->queue, number, err));
        gw_run_lap(&run->counters->idle, &mark, workers);
        GW_TRY(gw_assemble(&assembler, &job, &batch, err));
        gw_run_lap(&run->counters->gathering, &mark, workers);
        gw_run_deliver(run, batch);
    }
    return GW_OK;
}

typedef struct {
    gw_run *run;
    _Atomic int64_t unclaimed;
} workshop;

static void work(void *context, size_t first, size_t end) {
    (void)first, (void)end;
    workshop *shop = context;
    gw_error error;
    if (make_batches(shop->run, &shop->unclaimed, &error) != GW_OK)
        gw_run_fail(shop->run, &error);
}

void gw_run_in_memory(gw_run *run) {
    size_t workers = gw_min((size_t)run->plan->workers, (size_t)(run->seeds->batches - run->first));
    gw_share(workers, 1, work, &(workshop){run, run->first});
}

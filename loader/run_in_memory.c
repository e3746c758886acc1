/* Everything fits in memory. Each worker takes whole batches, and a thread with none to take helps
 * the others with theirs. */
#include "base/crew.h"
#include "loader/assemble.h"
#include "loader/run.h"

static void clear_desk(gw_desk *desk) {
    gw_job_free(&desk->job);
    gw_node_map_free(&desk->map);
    *desk = (gw_desk){0};
}

void gw_desks_free(gw_buffer *desks) {
    for (size_t d = 0; d < desks->bytes / sizeof(gw_desk); d++)
        clear_desk((gw_desk *)desks->data + d);
    gw_buffer_free(desks);
}

static gw_status make_batches(gw_run *run, gw_desk *desk, _Atomic int64_t *unclaimed,
                              gw_error *err) {
    GW_SCOPED(gw_assembler) assembler = {run->recipe, .pool = run->queue.pool};
    gw_group group = {&run->recipe->scheme, &run->task, &desk->map,
                      .samples = (gw_sample *[]){&desk->job.sample}, .count = 1};
    int workers = run->plan->workers;
    double mark = gw_now();
    for (int64_t number; (number = (*unclaimed)++) < run->seeds->batches;) {
        gw_batch *batch;
        GW_TRY(gw_seeds_start_job(run->seeds, run->recipe, number, &desk->job, err));
        GW_TRY(gw_group_sample(group, err));
        gw_run_lap(&run->counters->sampling, &mark, workers);
        GW_TRY(gw_queue_await_turn(&run->queue, number, err));
        gw_run_lap(&run->counters->idle, &mark, workers);
        GW_TRY(gw_assemble(&assembler, &desk->job, &batch, err));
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
    (void)end;
    workshop *shop = context;
    gw_desk *desk = (gw_desk *)shop->run->desks->data + first;
    gw_error error;
    if (make_batches(shop->run, desk, &shop->unclaimed, &error) != GW_OK) {
        gw_run_fail(shop->run, &error);
        clear_desk(desk);
    }
}

void gw_run_in_memory(gw_run *run) {
    size_t workers = gw_min((size_t)run->plan->workers, (size_t)(run->seeds->batches - run->first));
    gw_error error;
    if (!run->desks->data &&
        gw_buffer_zeros(run->desks, (size_t)run->task.threads, sizeof(gw_desk), &error) != GW_OK)
        gw_run_fail(run, &error);
    else
        gw_share(workers, 1, work, &(workshop){run, run->first});
}

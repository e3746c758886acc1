/* The store does not fit in memory. Three threads work in a line:
 *
 *   sampler -> window -> assembler -> the caller's queue
 *
 * The first batch goes ahead alone, straight to the assembler, so that it waits for no window.
 * Where ranks share their sweeps, loader/trade.h takes the assembler's place. */
#include "loader/assemble.h"
#include "loader/line.h"

static void stop(gw_line *self, const gw_error *cause) {
    gw_run_fail(self->run, cause);
    gw_channel_close(&self->sampled);
    gw_channel_close(&self->swept);
    pthread_mutex_lock(&self->lock);
    if (self->window.spool)
        gw_spool_cancel(self->window.spool);
    pthread_mutex_unlock(&self->lock);
}

static bool shares_sweeps(const gw_run *run) {
    return run->line != NULL;
}

static gw_status create_sweep(const gw_run *run, size_t memory, gw_traffic *counters,
                              gw_sweep **out, gw_error *err) {
    gw_sweep_options options = {gw_store_reads_directly(run->recipe->store), memory, &run->task,
                                counters};
    return gw_sweep_create(options, out, err);
}

/* ---- The sampler ---- */

static gw_status list_rows(void *context, size_t item, int thread, gw_error *err) {
    (void)thread;
    gw_line *self = context;
    gw_job *job = ((gw_job **)self->group.data)[item];
    gw_sample_rest(&job->sample);
    return !shares_sweeps(self->run) && self->window.spool
               ? gw_job_list_rows(job, self->run->recipe, self->window.hot, err)
               : GW_OK;
}

static bool goes_alone(const gw_line *self, int64_t number) {
    return number == self->first && !shares_sweeps(self->run);
}

static gw_status sample_group(gw_line *self, int64_t first, size_t count, gw_error *err) {
    gw_run *run = self->run;
    gw_job **jobs = self->group.data;
    for (size_t j = 0; j < count; j++) {
        if (!(jobs[j] = gw_new(1, sizeof(gw_job), err)))
            return GW_ENOMEM;
        self->group_count++;
        GW_TRY(gw_seeds_start_job(run->seeds, run->recipe, first + (int64_t)j, jobs[j], err));
    }
    gw_group group = {&run->recipe->scheme,
                      &run->task,
                      self->maps.data,
                      self->topology_sweep,
                      run->plan->sweep_bytes,
                      self->group.data,
                      count};
    GW_TRY(gw_group_sample(group, err));
    if (first == self->first + 1 && !shares_sweeps(run))
        GW_TRY(gw_line_plan_window(self, jobs, count, err));
    gw_loop loop = {.count = count, .work = list_rows, .context = self};
    GW_TRY(gw_task_loop(&run->task, loop, err));
    gw_channel_push_all(goes_alone(self, first) ? &self->swept : &self->sampled, jobs, count);
    self->group_count = 0;
    return GW_OK;
}

static gw_status sample_epoch(gw_line *self, gw_error *err) {
    gw_run *run = self->run;
    size_t most = run->plan->group;
    GW_TRY(create_sweep(run, run->plan->sweep_bytes, &run->counters->topology,
                        &self->topology_sweep, err));
    GW_TRY(gw_buffer_reserve(&self->group, most, sizeof(void *), err));
    for (int64_t first = self->first; first < run->seeds->batches;) {
        /* Groups of equal size, since a small last one would cost a whole sweep. */
        size_t left = (size_t)(run->seeds->batches - first);
        size_t count = goes_alone(self, first) ? 1 : gw_ceil_div(left, gw_ceil_div(left, most));
        gw_channel_await_length(&self->sampled, most / GW_GROUP_OVERLAP);
        double mark = gw_now() - run->counters->topology.seconds;
        GW_TRY(sample_group(self, first, count, err));
        mark += run->counters->topology.seconds;
        gw_run_lap(&run->counters->sampling, &mark, 1);
        first += (int64_t)count;
    }
    return GW_OK;
}

static void *run_sampler(void *argument) {
    gw_line *self = argument;
    gw_error error;
    if (sample_epoch(self, &error) != GW_OK)
        stop(self, &error);
    if (!shares_sweeps(self->run))
        gw_channel_close(&self->sampled);
    return NULL;
}

/* ---- The window ---- */

static gw_status sweep_epoch(gw_line *self, gw_error *err) {
    gw_window *window = &self->window;
    if (!gw_channel_peek(&self->sampled))
        return GW_OK;
    gw_channel_await_length(&self->swept, 0); /* The first batch has the disk to itself. */
    GW_TRY(create_sweep(self->run, self->run->plan->window_sweep_bytes, &self->run->counters->rows,
                        &window->sweep, err));
    return gw_window_run(window, err);
}

static void *run_window(void *argument) {
    gw_line *self = argument;
    gw_error error;
    if (sweep_epoch(self, &error) != GW_OK)
        stop(self, &error);
    return NULL;
}

/* ---- The assembler ---- */

static gw_status assemble_next(gw_line *self, gw_assembler *assembler, gw_job *job,
                               gw_batch **batch, gw_error *err) {
    gw_run *run = self->run;
    if (job->number > self->first)
        assembler->hot = self->window.hot;
    GW_TRY(gw_assemble(assembler, job, batch, err));
    gw_job_destroy(gw_channel_pop(&self->swept));
    gw_status status =
        run->replay ? gw_replay_save(run->replay, run->ledger, *batch, &run->counters->written, err)
                    : GW_OK;
    if (status != GW_OK)
        gw_batch_release(*batch);
    return status;
}

static gw_status assemble_epoch(gw_line *self, gw_assembler *assembler, gw_error *err) {
    gw_run *run = self->run;
    gw_counters *counters = run->counters;
    GW_TRY(create_sweep(run, run->plan->sweep_bytes, &counters->lone, &self->lone_sweep, err));
    assembler->sweep = self->lone_sweep;
    GW_TRY(gw_line_open_intake(self, &assembler->intake, err));
    for (int64_t number = run->first; number < run->seeds->batches; number++) {
        gw_batch *batch;
        double mark = gw_now();
        GW_TRY(gw_queue_await_turn(&run->queue, number, err));
        gw_run_lap(&counters->idle, &mark, 1);
        if (number < self->first) {
            GW_TRY(gw_replay_load(run->replay, run->queue.pool, run->recipe, number, &batch, err));
            gw_traffic_add(&counters->lone, gw_pooled(batch)->used_bytes, mark);
        } else {
            gw_job *job = gw_channel_peek(&self->swept);
            if (!job)
                return gw_fail_canceled(err);
            mark = gw_now() - counters->lone.seconds;
            GW_TRY(assemble_next(self, assembler, job, &batch, err));
            mark += counters->lone.seconds;
            gw_run_lap(&counters->gathering, &mark, 1);
        }
        gw_run_deliver(run, batch);
    }
    return GW_OK;
}

static gw_status run_line(gw_line *self, pthread_t *threads, int *started, gw_error *err) {
    gw_run *run = self->run;
    GW_TRY(gw_buffer_zeros(&self->maps, (size_t)run->task.threads, sizeof(gw_node_map), err));
    void *(*const mains[])(void *) = {run_sampler, run_window};
    for (; *started < (int)GW_COUNT(mains); ++*started)
        GW_TRY(gw_thread_start(&threads[*started], mains[*started], self, err));
    if (shares_sweeps(run)) /* Until the run is stopped. */
        return gw_queue_await_turn(&run->queue, INT64_MAX, err);
    GW_SCOPED(gw_assembler) assembler = {run->recipe, .pool = run->queue.pool};
    return assemble_epoch(self, &assembler, err);
}

void gw_run_swept(gw_run *run) {
    gw_line own, *self = run->line ?: &own;
    if (!shares_sweeps(run))
        gw_line_init(self, run);
    pthread_t threads[2];
    int started = 0;
    gw_error error;
    if (run_line(self, threads, &started, &error) != GW_OK)
        stop(self, &error);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    if (!shares_sweeps(run))
        gw_line_free(self);
}

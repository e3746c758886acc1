#include "loader/line.h"

#include <malloc.h>

void gw_line_init(gw_line *self, gw_run *run) {
    *self = (gw_line){
        run, run->replay && run->replay->count > run->first ? run->replay->count : run->first,
        GW_CHANNEL, GW_CHANNEL, .lock = PTHREAD_MUTEX_INITIALIZER};
    self->window = (gw_window){.recipe = run->recipe,
                               .demand = run->demand,
                               .sampled = &self->sampled,
                               .swept = &self->swept,
                               .aboard = GW_CHANNEL};
    run->task.threads = run->plan->workers;
}

void gw_line_free(gw_line *self) {
    /* The sweeps first: reads may still be on their way. */
    gw_sweep_destroy(self->topology_sweep);
    gw_sweep_destroy(self->lone_sweep);
    gw_sweep_destroy(self->window.sweep);
    for (size_t j = 0; j < self->group_count; j++)
        gw_job_destroy(((gw_job **)self->group.data)[j]);
    gw_channel_free(&self->sampled);
    gw_channel_free(&self->window.aboard);
    gw_channel_free(&self->swept);
    gw_spool_destroy(self->window.spool);
    for (int thread = 0; self->maps.data && thread < self->run->task.threads; thread++)
        gw_node_map_free((gw_node_map *)self->maps.data + thread);
    gw_buffer_free(&self->maps);
    gw_buffer_free(&self->group);
    malloc_trim(0); /* Small jobs' buffers would stay in the arenas of threads that are gone. */
}

gw_status gw_line_plan_window(gw_line *self, gw_job *const *jobs, size_t count, gw_error *err) {
    gw_run *run = self->run;
    gw_window *window = &self->window;
    size_t memory = run->plan->row_memory;
    if (!run->lease->hot)
        GW_TRY(gw_hot_set_choose(run->recipe, run->demand, jobs, count, memory, run->lease->scratch,
                                 &run->lease->hot, err));
    gw_hot_set *hot = window->hot = run->lease->hot;
    size_t hot_bytes = gw_hot_set_bytes(hot);
    memory -= run->lease->shares_hot_rows ? 0 : hot_bytes;
    if (memory > 0)
        window->plan = gw_plan_window(run->recipe, run->demand, hot ? hot->miss_rate : 1, memory,
                                      run->lease->scratch);
    run->counters->hot_bytes = hot_bytes;
    run->counters->window_bytes = memory;
    run->counters->window_batches = window->plan.riders;
    if (window->plan.riders == 0)
        return GW_OK;
    gw_spool_options options = window->plan.spool;
    options.directory = run->recipe->store->scratch;
    options.direct = gw_store_reads_directly(run->recipe->store);
    options.written = &run->counters->written;
    pthread_mutex_lock(&self->lock);
    gw_status status = gw_task_check(&run->task, err);
    if (status == GW_OK)
        status = gw_spool_create(options, &window->spool, err);
    pthread_mutex_unlock(&self->lock);
    return status;
}

gw_status gw_line_open_intake(const gw_line *self, gw_intake *intake, gw_error *err) {
    gw_run *run = self->run;
    intake->read = &run->counters->lone;
    intake->slot_bytes = run->plan->sweep_bytes / GW_READER_SLOTS;
    return run->lease->scratch && gw_store_reads_directly(run->recipe->store)
               ? gw_reader_create_direct(intake->slot_bytes, &intake->reader, err)
               : GW_OK;
}

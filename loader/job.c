#include "loader/job.h"

#include "features/gather.h"

gw_status gw_job_start(gw_job *job, const gw_recipe *recipe, int64_t epoch, int64_t number,
                       size_t seeds, gw_error *err) {
    if (seeds >= INT32_MAX)
        return gw_fail(err, GW_ERANGE, "%zu seeds are past the limit of 2^31 in a batch", seeds);
    job->number = number;
    job->random =
        gw_random_branch(gw_random_branch(recipe->random, (uint64_t)epoch), (uint64_t)number);
    return gw_subgraph_start(&job->subgraph, seeds, recipe->resample,
                             gw_recipe_edge_id_bytes(recipe), err);
}

void gw_job_free(gw_job *job) {
    gw_subgraph_free(&job->subgraph);
    gw_hop_free(&job->hop);
    gw_rider_free(&job->rider);
    gw_stream_free(&job->stream);
}

static void aim_rider(gw_job *job, void *first, void *second) {
    job->targets[0] = first;
    job->targets[1] = second;
    job->rider.deliver = gw_rider_scatter;
    job->rider.context = job->targets;
}

static gw_status find_ranges(void *context, size_t item, int thread, gw_error *err) {
    (void)thread;
    const gw_job_group *group = context;
    const gw_recipe *recipe = group->recipe;
    gw_job *job = group->jobs[item];
    gw_hop *hop = &job->hop;
    int number = job->subgraph.shape.hops;
    hop->csr = &recipe->store->manifest.edge_types->csr;
    hop->num_sources = recipe->nodes.rows;
    hop->fanout = recipe->fanouts[number];
    hop->replace = recipe->replace;
    hop->random = gw_random_branch(job->random, (uint64_t)number);
    GW_TRY(gw_hop_begin(hop, &job->subgraph, err));
    if (recipe->ranges.columns->resident) {
        gw_gather(recipe->ranges.columns, gw_hop_frontier(hop), hop->count, hop->ranges.data);
        return GW_OK;
    }
    aim_rider(job, hop->ranges.data, NULL);
    return gw_rider_want_rows(&job->rider, gw_hop_frontier(hop), hop->count, recipe->ranges.rows,
                              err);
}

static gw_status find_edges(void *context, size_t item, int thread, gw_error *err) {
    (void)thread;
    const gw_job_group *group = context;
    const gw_table *edges = &group->recipe->edges;
    gw_job *job = group->jobs[item];
    gw_hop *hop = &job->hop;
    GW_TRY(gw_hop_count(hop, err));
    if (edges->columns->resident)
        return gw_hop_read(hop, err);
    GW_TRY(gw_hop_draw(hop, err));
    const gw_range *ranges = hop->ranges.data;
    const uint32_t *picks = job->subgraph.sources.data;
    GW_TRY(gw_rider_reserve(&job->rider, job->subgraph.shape.edges, edges->rows, err));
    for (size_t i = 0; i < hop->count; i++)
        for (size_t e = hop->row_ends[i]; e < hop->row_ends[i + 1]; e++)
            gw_rider_want(&job->rider, ranges[i].begin + picks[e], e);
    gw_hop_free(hop);
    aim_rider(job, job->subgraph.sources.data, job->subgraph.edge_ids.data);
    return gw_rider_sort(&job->rider, edges->rows, err);
}

static gw_status finish_hop(void *context, size_t item, int thread, gw_error *err) {
    const gw_job_group *group = context;
    return gw_hop_finish(&group->jobs[item]->hop, &group->maps[thread], err);
}

/* Runs step for each job, and then fetches what their riders want of table. */
static gw_status run_step(gw_job_group *group, gw_step_fn step, const gw_table *table,
                          gw_error *err) {
    gw_loop loop = {.count = group->count, .work = step, .context = group};
    GW_TRY(gw_task_check(group->task, err));
    GW_TRY(group->count == 1 ? step(group, 0, 0, err) : gw_task_loop(group->task, loop, err));
    if (!table || table->columns->resident)
        return GW_OK;
    GW_SCOPED(gw_buffer) riders = {0};
    GW_TRY(gw_buffer_reserve(&riders, group->count, sizeof(void *), err));
    for (size_t j = 0; j < group->count; j++)
        ((gw_rider **)riders.data)[j] = &group->jobs[j]->rider;
    return gw_sweep_all(group->sweep, table, riders.data, group->count, err);
}

gw_status gw_job_group_sample(gw_job_group group, gw_error *err) {
    for (int hop = 0; hop < group.recipe->hops; hop++) {
        GW_TRY(run_step(&group, find_ranges, &group.recipe->ranges, err));
        GW_TRY(run_step(&group, find_edges, &group.recipe->edges, err));
        GW_TRY(run_step(&group, finish_hop, NULL, err));
    }
    return GW_OK;
}

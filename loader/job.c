#include "loader/job.h"

#include <stdlib.h>

gw_status gw_job_start(gw_job *job, const gw_recipe *recipe, int64_t epoch, int64_t number,
                       size_t size, gw_error *err) {
    gw_random random = gw_random_branch(recipe->random, (uint64_t)epoch);
    /* A walk is keyed by its own number, and so is the same in batches of any size. */
    if (recipe->scheme.kind != GW_WALKS)
        random = gw_random_branch(random, (uint64_t)number);
    job->number = number;
    GW_TRY(gw_sample_start(&job->sample, &recipe->scheme, random, size, err));
    for (size_t i = 0; i < size; i++)
        ((uint64_t *)job->sample.input.data)[i] = (uint64_t)number * size + i;
    return GW_OK;
}

void gw_job_free(gw_job *job) {
    for (size_t t = 0; job->riders && t < job->sample.subgraph.num_node_types; t++)
        gw_rider_free(&job->riders[t]);
    for (size_t t = 0; job->orders && t < job->sample.subgraph.num_node_types; t++) {
        gw_buffer_free(&job->orders[t].rows);
        gw_buffer_free(&job->orders[t].tags);
    }
    free(job->riders);
    free(job->orders);
    gw_sample_free(&job->sample);
    gw_stream_free(&job->early);
    gw_stream_free(&job->stream);
    gw_spool_destroy(job->own_spool);
}

void gw_job_destroy(gw_job *job) {
    if (job)
        gw_job_free(job);
    free(job);
}

gw_wanted_rows gw_job_swept_rows(const gw_job *job, const gw_recipe *recipe, size_t type) {
    const gw_table *table = &recipe->own[type];
    const gw_sampled_nodes *nodes = &job->sample.subgraph.nodes[type];
    const gw_omission *omitted = gw_recipe_omission(recipe, type);
    if (gw_table_swept_width(table) == 0)
        return (gw_wanted_rows){0};
    if (job->orders)
        return (gw_wanted_rows){job->orders[type].rows.data, job->orders[type].count};
    /* Columns are swept together, so an omitted row is still read for the sake of any other. */
    bool unread = omitted && !table->columns[omitted->column].resident &&
                  table->columns[omitted->column].width == gw_table_swept_width(table);
    return (gw_wanted_rows){nodes->slots.data, nodes->count, unread ? &omitted->slots : NULL};
}

size_t gw_batch_size(const gw_store *store, const gw_loader_options *options) {
    enum { SEEDS = 1024, MAX_WALKS = 4096, CACHED_STEPS = 1 << 17 };
    enum { GROUP = 256, WALK_BYTES = 192, NODE_BYTES = 12 };
    if (options->batch_size > 0 || options->kind != GW_WALKS)
        return options->batch_size > 0 ? (size_t)options->batch_size : SEEDS;
    size_t memory = store->info.memory, nodes = (size_t)options->walks.length + 1;
    bool alone = options->ranks.world_size <= 1; /* Ranks must agree, whatever their budgets. */
    size_t steps = alone ? gw_min(memory / 512, CACHED_STEPS) : CACHED_STEPS / 8;
    size_t walks = gw_clamp(steps / nodes, 1, MAX_WALKS);
    if (!alone || store->info.topology_bytes < memory / 16 * 15)
        return walks;
    /* A step then costs a pass over the edges, so one group of batches should fill the budget. */
    return gw_max(walks, memory / GROUP / (WALK_BYTES + nodes * NODE_BYTES));
}

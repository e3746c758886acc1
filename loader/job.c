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
    free(job->riders);
    gw_sample_free(&job->sample);
    gw_stream_free(&job->stream);
}

size_t gw_batch_size(const gw_store *store, const gw_loader_options *options) {
    enum { SEEDS = 1024, MAX_WALKS = 4096, CACHED_STEPS = 1 << 17 };
    if (options->batch_size > 0 || options->kind != GW_WALKS)
        return options->batch_size > 0 ? (size_t)options->batch_size : SEEDS;
    size_t steps = gw_min(store->info.memory / 512, CACHED_STEPS);
    return gw_clamp(steps / ((size_t)options->walks.length + 1), 1, MAX_WALKS);
}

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

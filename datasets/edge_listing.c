#include "datasets/edge_listing.h"

#include "io/appender.h"
#include "io/sorter.h"
#include "io/take.h"

typedef struct {
    gw_listing_options options;
    gw_sorter sorter; /* each edge's row, and its number among those chosen */
    gw_appender pairs, positions, edge_ids, order;
    uint64_t count, last_row;
} listing_job;

static void listing_job_free(listing_job *job) {
    gw_sorter_free(&job->sorter);
    gw_appender_free(&job->pairs);
    gw_appender_free(&job->positions);
    gw_appender_free(&job->edge_ids);
    gw_appender_free(&job->order);
}

static gw_status collect(void *context, gw_csr_block *block, gw_error *err) {
    listing_job *job = context;
    int64_t *ends[] = {block->sources, block->destinations};
    for (size_t end = 0; end < 2; end++)
        for (size_t i = 0; job->options.indices[end] && i < block->count; i++)
            ends[end][i] = job->options.indices[end][ends[end][i]];
    if (job->options.choose)
        GW_TRY(job->options.choose(job->options.context, block, err));
    for (size_t i = 0; i < block->count; i++) {
        if (job->options.choose && !block->chosen[i])
            continue;
        /* Of two edges that share a row, the one that points up comes first, whatever the layout.
         */
        int64_t pair[] = {ends[0][i], ends[1][i]};
        gw_record record = {gw_min((uint64_t)block->edge_ids[i], job->sorter.most.key),
                            job->count++ | (pair[0] > pair[1] ? GW_GENERATED : 0)};
        GW_TRY(gw_sorter_add(&job->sorter, 0, &record, 1, err));
        GW_TRY(gw_appender_add(&job->pairs, pair, sizeof pair, err));
        GW_TRY(
            gw_appender_add(&job->positions, &(uint64_t){block->first + i}, sizeof(uint64_t), err));
    }
    return GW_OK;
}

static gw_status keep_order(void *context, const gw_record *records, size_t count, gw_error *err) {
    listing_job *job = context;
    for (const gw_record *record = records; record < records + count; record++) {
        if (job->options.once && record->key == job->last_row)
            continue;
        job->last_row = record->key;
        GW_TRY(gw_appender_add(&job->edge_ids, &record->key, sizeof record->key, err));
        GW_TRY(gw_appender_add(&job->order, &(uint64_t){record->value & ~GW_GENERATED},
                               sizeof(uint64_t), err));
    }
    return GW_OK;
}

gw_status gw_list_edges(gw_csr_target target, const gw_csr *csr, gw_listing_options options,
                        gw_edge_listing *listing, gw_error *err) {
    gw_workspace space = target.space;
    GW_SCOPED(listing_job) job = {options, .last_row = UINT64_MAX};
    GW_SCOPED(gw_source) order = {0};
    gw_array numbers = gw_vector(GW_I64, NULL, 0);
    gw_sorter_options sorting = {0,
                                 csr->input_rows ? (uint64_t)csr->input_rows : UINT32_MAX,
                                 gw_csr_edges(csr),
                                 space.memory / 4 * 3,
                                 1,
                                 space.directory};
    GW_TRY(gw_sorter_create(&job.sorter, sorting, err));
    GW_TRY(gw_appender_open(&job.pairs, &listing->pairs, (gw_array){NULL, GW_I64, 2, {0, 2}},
                            "edges", space.directory, err));
    GW_TRY(gw_appender_open(&job.positions, &listing->positions, numbers, "edges", space.directory,
                            err));
    GW_TRY(gw_appender_open(&job.edge_ids, &listing->edge_ids, numbers, "edges", space.directory,
                            err));
    GW_TRY(gw_appender_open(&job.order, &order, numbers, "edges", space.directory, err));
    GW_TRY(gw_csr_scan(target, csr, "listing edges", collect, &job, err));
    GW_TRY(gw_sorter_drain(&job.sorter, space.task, "sorting edges", keep_order, &job, err));
    gw_appender *all[] = {&job.pairs, &job.positions, &job.edge_ids, &job.order};
    for (size_t i = 0; i < GW_COUNT(all); i++)
        GW_TRY(gw_appender_close(all[i], err));
    GW_TRY(gw_take_source(space, "ordering edges", &listing->pairs, &order, &listing->pairs, err));
    return gw_take_source(space, "ordering edges", &listing->positions, &order, &listing->positions,
                          err);
}

void gw_edge_listing_free(gw_edge_listing *listing) {
    gw_source_free(&listing->pairs);
    gw_source_free(&listing->edge_ids);
    gw_source_free(&listing->positions);
}

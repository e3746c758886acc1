/* Edges are sorted by their rows twice, with their ends and with their positions as the values.
 * Of two edges that share a row, the one that points up comes first, whatever the layout. */
#include "datasets/edge_listing.h"

#include "io/appender.h"
#include "io/sorter.h"

typedef struct {
    gw_listing_options options;
    uint64_t most_rows, last_row;
    gw_sorter by_ends, by_position;
    gw_appender pairs, positions, edge_ids;
} listing_job;

static void listing_job_free(listing_job *job) {
    gw_sorter_free(&job->by_ends);
    gw_sorter_free(&job->by_position);
    gw_appender_free(&job->pairs);
    gw_appender_free(&job->positions);
    gw_appender_free(&job->edge_ids);
}

static gw_status collect(void *context, gw_csr_block *block, gw_error *err) {
    listing_job *job = context;
    int64_t *ends[] = {block->sources, block->destinations};
    for (size_t end = 0; end < 2; end++)
        for (size_t i = 0; job->options.indices[end] && i < block->count; i++)
            ends[end][i] = job->options.indices[end][ends[end][i]];
    if (job->options.choose)
        GW_TRY(job->options.choose(job->options.context, block, err));
    gw_record pairs[GW_CSR_BLOCK], positions[GW_CSR_BLOCK];
    size_t count = 0;
    for (size_t i = 0; i < block->count; i++) {
        uint64_t from = (uint64_t)ends[0][i], to = (uint64_t)ends[1][i];
        uint64_t key = gw_min((uint64_t)block->edge_ids[i], job->most_rows) << 1 | (from > to);
        pairs[count] = (gw_record){key, from << 32 | to};
        positions[count] = (gw_record){key, block->first + i};
        count += !job->options.choose || block->chosen[i];
    }
    GW_TRY(gw_sorter_add(&job->by_ends, 0, pairs, count, err));
    return job->options.positions ? gw_sorter_add(&job->by_position, 0, positions, count, err)
                                  : GW_OK;
}

static bool is_left_out(listing_job *job, const gw_record *record) {
    bool repeats = record->key >> 1 == job->last_row;
    job->last_row = record->key >> 1;
    return repeats && job->options.once;
}

static gw_status keep_pairs(void *context, const gw_record *records, size_t count, gw_error *err) {
    listing_job *job = context;
    for (const gw_record *record = records; record < records + count; record++) {
        if (is_left_out(job, record))
            continue;
        uint64_t pair[] = {record->value >> 32, (uint32_t)record->value};
        GW_TRY(gw_appender_add(&job->pairs, pair, sizeof pair, err));
        if (job->options.edge_ids)
            GW_TRY(gw_appender_add(&job->edge_ids, &job->last_row, sizeof job->last_row, err));
    }
    return GW_OK;
}

static gw_status keep_positions(void *context, const gw_record *records, size_t count,
                                gw_error *err) {
    listing_job *job = context;
    for (const gw_record *record = records; record < records + count; record++)
        if (!is_left_out(job, record))
            GW_TRY(gw_appender_add(&job->positions, &record->value, sizeof record->value, err));
    return GW_OK;
}

static gw_status drain(listing_job *job, gw_sorter *sorter, gw_task *task, gw_sorted_fn keep,
                       gw_error *err) {
    job->last_row = UINT64_MAX;
    return gw_sorter_drain(sorter, task, "sorting edges", keep, job, err);
}

gw_status gw_list_edges(gw_csr_target target, const gw_csr *csr, gw_listing_options options,
                        gw_edge_listing *listing, gw_error *err) {
    gw_workspace space = target.space;
    GW_SCOPED(listing_job) job = {options, (uint64_t)csr->input_rows ?: UINT32_MAX};
    gw_array numbers = gw_vector(GW_I64, NULL, 0);
    gw_sorter_options sorting = {.most = job.most_rows << 1 | 1,
                                 .expected = gw_csr_edges(csr),
                                 .memory = space.memory / 4 * 3 / (options.positions ? 2 : 1),
                                 .threads = 1,
                                 .directory = space.directory};
    GW_TRY(gw_sorter_create(&job.by_ends, sorting, err));
    GW_TRY(gw_appender_open(&job.pairs, &listing->pairs, (gw_array){NULL, GW_I64, 2, {0, 2}},
                            "edges", space.directory, err));
    if (options.edge_ids)
        GW_TRY(gw_appender_open(&job.edge_ids, &listing->edge_ids, numbers, "edges",
                                space.directory, err));
    if (options.positions) {
        GW_TRY(gw_sorter_create(&job.by_position, sorting, err));
        GW_TRY(gw_appender_open(&job.positions, &listing->positions, numbers, "edges",
                                space.directory, err));
    }
    GW_TRY(gw_csr_scan(target, csr, "listing edges", collect, &job, err));
    GW_TRY(drain(&job, &job.by_ends, space.task, keep_pairs, err));
    if (options.positions)
        GW_TRY(drain(&job, &job.by_position, space.task, keep_positions, err));
    GW_TRY(gw_appender_close(&job.pairs, err));
    GW_TRY(gw_appender_close(&job.edge_ids, err));
    return gw_appender_close(&job.positions, err);
}

void gw_edge_listing_free(gw_edge_listing *listing) {
    gw_source_free(&listing->pairs);
    gw_source_free(&listing->edge_ids);
    gw_source_free(&listing->positions);
}

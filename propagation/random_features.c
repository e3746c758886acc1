#include "base/random.h"
#include "propagation/rows.h"

#define PIECE_BYTES (256 * GW_KIB)

typedef struct {
    gw_store *store;
    gw_random_features_options options;
} request;

static void draw_row(gw_random random, size_t width, float *row) {
    for (uint64_t c = 0, bits = 0; c < width; c++, bits >>= 1) {
        bits = c % 64 ? bits : gw_random_next(&random);
        row[c] = (float)(int)(bits & 1) * 2 - 1;
    }
}

static gw_status add_features(gw_task *task, void *argument, gw_error *err) {
    const request *job = argument;
    const char *name = job->options.name ?: "x";
    size_t width = (size_t)(job->options.width ?: 128);
    size_t piece = gw_clamp(PIECE_BYTES / sizeof(float) / width, 1, GW_MAX_STRIP_ROWS);
    gw_allowance space = gw_allowance_start(job->store, task);
    GW_SCOPED(gw_change) change = {0};
    GW_SCOPED(gw_rows) rows = {0};
    GW_SCOPED(gw_buffer) values = {0};
    GW_TRY(gw_claim_name(job->store, name, job->options.replace, &change, err));
    GW_TRY(gw_buffer_reserve(&values, piece, width * sizeof(float), err));
    GW_TRY(gw_rows_create_saved(&rows, &space, &change, name, (uint64_t)job->store->info.num_nodes,
                                width, err));
    for (uint64_t first = 0, count; first < rows.count; first += count) {
        uint32_t indices[GW_MAX_STRIP_ROWS];
        count = gw_min(piece, rows.count - first);
        GW_TRY(gw_task_report(task, "drawing features", (int64_t)first, (int64_t)rows.count, err));
        GW_TRY(gw_read_indices(job->store, first, count, indices, err));
        for (size_t i = 0; i < count; i++)
            draw_row(gw_random_branch(gw_random_seed(job->options.seed), indices[i]), width,
                     (float *)values.data + i * width);
        GW_TRY(gw_rows_put(&rows, first, count, values.data, err));
    }
    GW_TRY(gw_rows_seal(&rows, &change, err));
    return gw_change_commit(&change, err);
}

gw_status gw_store_add_random_features(gw_store *store, const gw_random_features_options *options,
                                       const gw_resources *resources, gw_error *err) {
    if (options->width < 0 || options->width > GW_MAX_ROW_WIDTH)
        return gw_fail(err, GW_ERANGE, "the width must be from 1 to %d, not %d", GW_MAX_ROW_WIDTH,
                       options->width);
    return gw_allowance_run(store, resources, add_features, &(request){store, *options}, err);
}

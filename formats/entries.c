#include "formats/entries.h"

#include "base/dtype.h"
#include "formats/graphzero.h"
#include "io/appender.h"
#include "io/sorter.h"

enum { PIECE = 2048 };

gw_status gw_entries_read(gw_workspace space, gw_opened *input, gw_entries *entries,
                          gw_error *err) {
    gw_format format = input->format;
    GW_TRY(format == GW_FORMAT_SCIPY   ? gw_scipy_read(space, input->parts, entries, err)
           : format == GW_FORMAT_METIS ? gw_metis_read(space, input->parts, entries, err)
           : format == GW_FORMAT_MATRIX_MARKET
               ? gw_matrix_market_read(space, &input->preview, entries, err)
               : gw_graphzero_read_graph(space, input->parts, entries, err));
    if (entries->shape[0] > GW_MAX_NODES || entries->shape[1] > GW_MAX_NODES)
        return gw_fail(err, GW_ERANGE,
                       "%s: %" PRIu64 " by %" PRIu64 " is past the limit of %" PRId64,
                       input->parts->path, entries->shape[0], entries->shape[1], GW_MAX_NODES);
    return GW_OK;
}

void gw_entries_free(gw_entries *entries) {
    gw_source *all[] = {&entries->at[0], &entries->at[1], &entries->values, &entries->node_sizes,
                        &entries->node_weights};
    for (size_t i = 0; i < GW_COUNT(all); i++)
        gw_source_free(all[i]);
}

gw_status gw_expand_offsets(gw_workspace space, const gw_source *offsets, size_t count,
                            gw_source *rows, gw_error *err) {
    GW_SCOPED(gw_appender) out = {0};
    GW_TRY(gw_appender_open(&out, rows, gw_vector(GW_U32, NULL, 0), offsets->label, space.directory,
                            err));
    int64_t ends[PIECE], written = 0;
    size_t length = gw_source_width(offsets) == 1 ? gw_source_rows(offsets) : 0;
    for (size_t i = 0; i < length; i++) {
        if (i % PIECE == 0) {
            GW_TRY(gw_task_report(space.task, "reading edges", written, (int64_t)count, err));
            GW_TRY(gw_source_read_integers(offsets, i, gw_min(PIECE, length - i), ends, err));
        }
        int64_t end = ends[i % PIECE];
        if (end < written || end > (i ? (int64_t)count : 0))
            return gw_fail(err, GW_EFORMAT,
                           "%s: offset %zu is %" PRId64 ", after %" PRId64 " and with %zu entries",
                           offsets->label, i, end, written, count);
        for (uint32_t row = (uint32_t)i - 1; written < end; written++)
            GW_TRY(gw_appender_add(&out, &row, sizeof row, err));
    }
    if ((size_t)written != count)
        return gw_fail(err, GW_EFORMAT,
                       "%s: the offsets end at %" PRId64 ", but there are %zu entries",
                       offsets->label, written, count);
    return gw_appender_close(&out, err);
}

/* ---- Filling in: the entries are sorted by their place, and zeros go between them ---- */

typedef struct {
    const gw_entries *entries;
    gw_dtype dtype;
    gw_sorter sorter;
    gw_appender out;
    uint64_t place, value; /* of the entry that is being summed */
} filling;

static void filling_free(filling *job) {
    gw_sorter_free(&job->sorter);
    gw_appender_free(&job->out);
}

static gw_status deal_entries(void *context, const gw_block *block, gw_error *err) {
    filling *job = context;
    const gw_entries *entries = job->entries;
    uint64_t *rows = block->spare, *columns = rows + block->count;
    char *values = (char *)(columns + block->count);
    size_t size = gw_dtype_size(job->dtype);
    GW_TRY(
        gw_source_read_integers(&entries->at[0], block->first, block->count, (int64_t *)rows, err));
    GW_TRY(gw_source_read_integers(&entries->at[1], block->first, block->count, (int64_t *)columns,
                                   err));
    if (gw_source_is_open(&entries->values))
        GW_TRY(gw_source_read(&entries->values, block->first, block->count, values, err));
    for (size_t i = 0; i < block->count; i++) {
        if (rows[i] >= entries->shape[0] || columns[i] >= entries->shape[1])
            return gw_fail(err, GW_ERANGE,
                           "%s: entry %zu, at (%" PRId64 ", %" PRId64 "), is outside the matrix",
                           entries->at[0].label, block->first + i, rows[i], columns[i]);
        gw_record record = {rows[i] * entries->shape[1] + columns[i]};
        memcpy(&record.value,
               gw_source_is_open(&entries->values) ? values + i * size : (void *)&(float){1}, size);
        GW_TRY(gw_sorter_add(&job->sorter, block->thread, &record, 1, err));
    }
    return GW_OK;
}

static uint64_t add_values(gw_dtype dtype, uint64_t a, uint64_t b) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } sum = {a}, more = {b};
    if (a == 0 || dtype == GW_BOOL)
        return a | b;
    if (dtype == GW_F32)
        sum.narrow += more.narrow;
    else if (dtype == GW_F64)
        sum.wide += more.wide;
    else
        sum.bits += b;
    return sum.bits;
}

static gw_status advance(filling *job, uint64_t place, gw_error *err) {
    size_t size = gw_dtype_size(job->dtype);
    if (place == job->place)
        return GW_OK;
    GW_TRY(gw_appender_add(&job->out, &job->value, size, err));
    GW_TRY(gw_appender_add_zeros(&job->out, (place - job->place - 1) * size, err));
    job->place = place;
    job->value = 0;
    return GW_OK;
}

static gw_status write_entries(void *context, const gw_record *records, size_t count,
                               gw_error *err) {
    filling *job = context;
    for (size_t i = 0; i < count; i++) {
        GW_TRY(advance(job, records[i].key, err));
        job->value = add_values(job->dtype, job->value, records[i].value);
    }
    return GW_OK;
}

gw_status gw_entries_fill(gw_workspace space, const gw_entries *entries, gw_source *out,
                          gw_error *err) {
    if (!gw_source_is_open(&entries->at[0]))
        return gw_source_copy(out, &entries->values, err);
    const char *label = entries->at[0].label;
    GW_SCOPED(filling)
    job = {entries,
           gw_source_is_open(&entries->values) ? entries->values.layout.array.dtype : GW_F32};
    gw_array matrix = {
        NULL, job.dtype, 2, {(int64_t)entries->shape[0], (int64_t)entries->shape[1]}};
    size_t count = gw_source_rows(&entries->at[0]), cells = entries->shape[0] * entries->shape[1],
           bytes;
    GW_TRY(gw_array_check(&matrix, label, &bytes, err));
    GW_TRY(gw_workspace_check_room(space, bytes, label, err));
    gw_sorter_options sorting = {
        0, cells, count, space.memory / 2, space.task->threads, space.directory};
    GW_TRY(gw_sorter_create(&job.sorter, sorting, err));
    gw_production dealing = {"sorting entries", count, 0, 3 * sizeof(uint64_t), deal_entries, &job};
    GW_TRY(gw_produce(space, dealing, (gw_sink){0}, err));
    GW_TRY(gw_appender_open(&job.out, out, matrix, label, space.directory, err));
    GW_TRY(
        gw_sorter_drain(&job.sorter, space.task, "filling in entries", write_entries, &job, err));
    GW_TRY(advance(&job, cells, err));
    GW_TRY(gw_appender_close(&job.out, err));
    out->layout.array.shape[0] = matrix.shape[0]; /* even if there are no columns */
    return GW_OK;
}

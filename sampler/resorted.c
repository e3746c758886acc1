/* The edges in another order than the store's, through the external sorter: by source for walks,
 * and by input row for links. */
#include "io/sorter.h"
#include "sampler/derived.h"

enum { PIECE = 1024 };

typedef enum { BY_SOURCE, PAIRS_BY_ID, TIMES_BY_ID } order;

typedef struct {
    const gw_derivation *from;
    gw_derived *out;
    order by;
    gw_sorter sorter;
    gw_derived_writer offsets, keys, values; /* of the records */
    uint64_t written, row, row_start, greatest_id;
} resorting;

static void resorting_free(resorting *job) {
    gw_sorter_free(&job->sorter);
    gw_derived_writer_free(&job->offsets);
    gw_derived_writer_free(&job->keys);
    gw_derived_writer_free(&job->values);
}

static gw_status deal(void *context, gw_stretch *stretch, gw_error *err) {
    resorting *job = context;
    GW_TRY(gw_buffer_grow(&stretch->work[0], stretch->count, sizeof(gw_record), err));
    GW_TRY(gw_buffer_grow(&stretch->work[1], stretch->count, sizeof(int64_t), err));
    gw_record *records = stretch->work[0].data;
    int64_t *ids = stretch->work[1].data;
    if (job->by != BY_SOURCE)
        GW_TRY(gw_stretch_read_ids(job->from->csr, stretch, ids, err));
    for (size_t row = 0; row < stretch->rows; row++)
        for (size_t e = stretch->offsets[row]; e < stretch->offsets[row + 1]; e++) {
            uint64_t source = stretch->sources[e], destination = stretch->first_row + row;
            uint64_t value = job->from->values.name ? (uint64_t)stretch->keys[e] : 0;
            records[e] = job->by == BY_SOURCE ? (gw_record){source << 32 | destination, value}
                         : job->by == PAIRS_BY_ID
                             ? (gw_record){(uint64_t)ids[e], destination << 32 | source}
                             : (gw_record){(uint64_t)ids[e], value};
        }
    return gw_sorter_add(&job->sorter, stretch->thread, records, stretch->count, err);
}

static gw_status end_rows_before(resorting *job, uint64_t row, gw_error *err) {
    gw_csr *csr = &job->out->csr;
    for (; job->row < row; job->row++, job->row_start = job->written) {
        csr->max_degree = (int64_t)gw_max((uint64_t)csr->max_degree, job->written - job->row_start);
        GW_TRY(gw_array_writer_append(&job->offsets.writer, &job->written, sizeof(uint64_t), err));
    }
    return GW_OK;
}

static gw_status write_piece(resorting *job, const gw_record *records, size_t count,
                             gw_error *err) {
    uint32_t neighbors[PIECE];
    uint64_t keys[PIECE], values[PIECE];
    for (size_t i = 0; i < count; i++, job->written++) {
        if (job->by == BY_SOURCE && records[i].key >> 32 != job->row)
            GW_TRY(end_rows_before(job, records[i].key >> 32, err));
        neighbors[i] = (uint32_t)(keys[i] = records[i].key);
        values[i] = records[i].value;
    }
    if (job->by == BY_SOURCE)
        GW_TRY(gw_array_writer_append(&job->keys.writer, neighbors, count * sizeof(uint32_t), err));
    if (job->by == PAIRS_BY_ID)
        GW_TRY(gw_array_writer_append(&job->keys.writer, keys, count * sizeof *keys, err));
    return job->values.writer.result
               ? gw_array_writer_append(&job->values.writer, values, count * sizeof *values, err)
               : GW_OK;
}

static gw_status write_records(void *context, const gw_record *records, size_t count,
                               gw_error *err) {
    for (size_t first = 0; first < count; first += PIECE)
        GW_TRY(write_piece(context, records + first, gw_min(PIECE, count - first), err));
    return GW_OK;
}

static gw_status find_greatest_id(void *context, gw_stretch *stretch, gw_error *err) {
    resorting *job = context;
    GW_TRY(gw_stretch_read_ids(job->from->csr, stretch, stretch->keys, err));
    for (size_t e = 0; e < stretch->count; e++)
        job->greatest_id = gw_max(job->greatest_id, (uint64_t)stretch->keys[e]);
    return GW_OK;
}

static gw_status resort(resorting *job, gw_task *task, gw_error *err) {
    const gw_derivation *from = job->from;
    size_t memory = gw_minus(task->memory, 3 * gw_array_writer_bytes(task->memory));
    if (job->by != BY_SOURCE)
        GW_TRY(gw_derivation_pass(from, task, memory, NULL, find_greatest_id, job, err));
    gw_sorter_options options = {.most = job->by == BY_SOURCE ? from->num_sources << 32
                                                              : job->greatest_id,
                                 .expected = gw_csr_edges(from->csr),
                                 .memory = memory / 4 * 3,
                                 .threads = task->threads,
                                 .directory = gw_derived_directory(from->store)};
    GW_TRY(gw_sorter_create(&job->sorter, options, err));
    GW_TRY(gw_derivation_pass(from, task, memory / 4, deal, NULL, job, err));
    GW_TRY(gw_sorter_drain(&job->sorter, task, "sorting edges", write_records, job, err));
    if (job->by == BY_SOURCE)
        GW_TRY(end_rows_before(job, from->num_sources, err));
    GW_TRY(gw_derived_writer_close(&job->offsets, err));
    GW_TRY(gw_derived_writer_close(&job->keys, err));
    return gw_derived_writer_close(&job->values, err);
}

/* For the results, and beside them the records that the sorter's memory will not hold. */
static gw_status check_room(const gw_derivation *from, const gw_task *task, uint64_t rows,
                            size_t edge_bytes, gw_error *err) {
    uint64_t edges = gw_csr_edges(from->csr);
    edge_bytes += from->values.name ? sizeof(int64_t) : 0;
    return gw_derivation_check_room(from,
                                    rows * sizeof(uint64_t) + edges * edge_bytes +
                                        gw_minus(edges * sizeof(gw_record), task->memory / 8),
                                    err);
}

gw_status gw_derive_transposed(const gw_derivation *from, gw_task *task, gw_derived *out,
                               gw_error *err) {
    GW_SCOPED(resorting) job = {from, out, BY_SOURCE};
    const gw_store *store = from->store;
    GW_TRY(check_room(from, task, from->num_sources + 1, sizeof(uint32_t), err));
    GW_TRY(gw_derived_writer_open(&job.offsets, store, task, GW_U64, &out->csr.offsets, err));
    GW_TRY(gw_derived_writer_open(&job.keys, store, task, GW_U32, &out->csr.neighbors, err));
    if (from->values.name)
        GW_TRY(gw_derived_writer_open(&job.values, store, task, GW_F64, &out->keys, err));
    GW_TRY(gw_array_writer_append(&job.offsets.writer, &job.written, sizeof job.written, err));
    return resort(&job, task, err);
}

gw_status gw_derive_links(const gw_derivation *from, gw_task *task, gw_derived *out,
                          gw_error *err) {
    GW_TRY(check_room(from, task, 0, 2 * sizeof(uint64_t), err));
    gw_derivation plain = *from;
    plain.values.name = NULL;
    GW_SCOPED(resorting) pairs = {&plain, out, PAIRS_BY_ID};
    GW_TRY(gw_derived_writer_open(&pairs.values, from->store, task, GW_U64, &out->more[0], err));
    GW_TRY(gw_derived_writer_open(&pairs.keys, from->store, task, GW_I64, &out->more[1], err));
    GW_TRY(resort(&pairs, task, err));
    if (!from->values.name)
        return GW_OK;
    /* Two edges with one id are an edge and its reverse, which have one time. */
    GW_SCOPED(resorting) times = {from, out, TIMES_BY_ID};
    GW_TRY(gw_derived_writer_open(&times.values, from->store, task, GW_I64, &out->keys, err));
    return resort(&times, task, err);
}

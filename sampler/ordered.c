/* A CSR with each row in the order of its times or weights. A whole stretch is sorted by value, and
 * then dealt back to its rows, which keeps that order. */
#include "base/sort.h"
#include "sampler/derived.h"
#include "sampler/times.h"

enum { RECORDS, SOURCES, ORIGINS }; /* work */
enum { OFFSETS_FILE, NEIGHBORS_FILE, ORIGINS_FILE, KEYS_FILE, FILES };

typedef struct {
    const gw_derivation *from;
    gw_derived *out;
    size_t origin_bytes;
    gw_derived_writer files[FILES];
    uint64_t written;
} ordering;

static void ordering_free(ordering *job) {
    for (size_t f = 0; f < FILES; f++)
        gw_derived_writer_free(&job->files[f]);
}

/* Leaves each row's start among the kept edges at offsets[row + 1]. Returns how many there are. */
static size_t list_records(gw_stretch *stretch, bool drop_zeros, gw_record *records) {
    size_t kept = 0;
    for (size_t row = 0, e = 0; row < stretch->rows; row++) {
        size_t end = stretch->offsets[row + 1];
        stretch->offsets[row + 1] = kept;
        for (; e < end; e++) {
            records[kept] = (gw_record){(uint64_t)stretch->keys[e] ^ GW_SIGN_BIT, row << 32 | e};
            kept += !drop_zeros || stretch->keys[e] != 0;
        }
    }
    return kept;
}

static void add_up_weights(const gw_stretch *stretch) {
    for (size_t row = 0; row < stretch->rows; row++) {
        double sum = 0;
        for (size_t e = stretch->offsets[row]; e < stretch->offsets[row + 1]; e++)
            stretch->keys[e] = gw_key_of_double(sum += gw_double_of_key(stretch->keys[e]));
    }
}

static gw_status sort_rows(void *context, gw_stretch *stretch, gw_error *err) {
    const ordering *job = context;
    gw_buffer *work = stretch->work;
    GW_TRY(gw_buffer_grow(&work[RECORDS], 2 * stretch->count, sizeof(gw_record), err));
    GW_TRY(gw_buffer_grow(&work[SOURCES], stretch->count, sizeof(uint32_t), err));
    GW_TRY(gw_buffer_grow(&work[ORIGINS], stretch->count, job->origin_bytes, err));
    gw_record *records = work[RECORDS].data;
    size_t count = stretch->count = list_records(stretch, job->from->values.weights, records);
    records = gw_sort_records(records, records + count, count);
    for (const gw_record *record = records; record < records + count; record++) {
        size_t at = stretch->offsets[(record->value >> 32) + 1]++, edge = (uint32_t)record->value;
        stretch->keys[at] = (int64_t)(record->key ^ GW_SIGN_BIT);
        ((uint32_t *)work[SOURCES].data)[at] = stretch->sources[edge];
        if (job->origin_bytes == sizeof(uint32_t))
            ((uint32_t *)work[ORIGINS].data)[at] = (uint32_t)(stretch->first_edge + edge);
        else
            ((uint64_t *)work[ORIGINS].data)[at] = stretch->first_edge + edge;
    }
    if (job->from->values.weights)
        add_up_weights(stretch);
    return GW_OK;
}

static gw_status write_rows(void *context, gw_stretch *stretch, gw_error *err) {
    ordering *job = context;
    size_t count = stretch->count;
    for (size_t row = 1; row <= stretch->rows; row++)
        stretch->offsets[row] += job->written;
    job->written += count;
    if (!job->from->values.weights)
        gw_time_scale_add(&job->out->scale, stretch->keys, count,
                          gw_values_are_real(&job->from->values));
    const struct {
        const void *data;
        size_t bytes;
    } pieces[FILES] = {{stretch->offsets + 1, stretch->rows * sizeof(uint64_t)},
                       {stretch->work[SOURCES].data, count * sizeof(uint32_t)},
                       {stretch->work[ORIGINS].data, count * job->origin_bytes},
                       {stretch->keys, count * sizeof(int64_t)}};
    for (size_t f = 0; f < FILES; f++)
        GW_TRY(gw_array_writer_append(&job->files[f].writer, pieces[f].data, pieces[f].bytes, err));
    return GW_OK;
}

gw_status gw_derive_ordered(const gw_derivation *from, gw_task *task, gw_derived *out,
                            gw_error *err) {
    gw_dtype origins = gw_csr_edges(from->csr) > UINT32_MAX ? GW_U64 : GW_U32;
    GW_SCOPED(ordering) job = {from, out, gw_dtype_size(origins)};
    gw_array_file *results[FILES] = {&out->csr.offsets, &out->csr.neighbors, &out->csr.edge_ids,
                                     &out->keys};
    const gw_dtype dtypes[FILES] = {GW_U64, GW_U32, origins, GW_I64};
    out->csr.max_degree = from->csr->max_degree;
    size_t edge_bytes = sizeof(uint32_t) + job.origin_bytes + sizeof(int64_t);
    GW_TRY(gw_derivation_check_room(
        from, gw_array_file_bytes(&from->csr->offsets) + gw_csr_edges(from->csr) * edge_bytes,
        err));
    for (size_t f = 0; f < FILES; f++)
        GW_TRY(
            gw_derived_writer_open(&job.files[f], from->store, task, dtypes[f], results[f], err));
    GW_TRY(gw_array_writer_append(&job.files[OFFSETS_FILE].writer, &job.written, sizeof job.written,
                                  err));
    size_t memory = gw_minus(task->memory, FILES * gw_array_writer_bytes(task->memory));
    GW_TRY(gw_derivation_pass(from, task, memory, sort_rows, write_rows, &job, err));
    for (size_t f = 0; f < FILES; f++)
        GW_TRY(gw_derived_writer_close(&job.files[f], err));
    return GW_OK;
}

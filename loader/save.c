/* A batch as a NumPy .npz file: a zip archive of .npy files. */
#include "loader/save.h"

#include <stdio.h>
#include <zip.h>

#include "base/dtype.h"
#include "io/npy.h"

enum { PREAMBLE_BYTES = 10 };

typedef struct {
    const gw_store *store;
    zip_t *archive;
    gw_arena arena; /* The archive reads its members when it is closed. */
    const char *type;
    gw_error *err;
} saving;

static gw_status add_member(saving *job, const char *name, char *header, void *data, size_t bytes) {
    zip_buffer_fragment_t pieces[] = {{(zip_uint8_t *)header, GW_NPY_HEADER_BYTES}, {data, bytes}};
    bool typed = job->type && job->store->info.num_node_types + job->store->info.num_edge_types > 2;
    char *member = gw_arena_format(&job->arena, job->err, "%s%s%s.npy", typed ? job->type : "",
                                   typed ? ":" : "", name);
    if (!member)
        return GW_ENOMEM;
    zip_t *archive = job->archive;
    zip_source_t *source = zip_source_buffer_fragment(archive, pieces, bytes ? 2 : 1, 0);
    zip_int64_t index = source ? zip_file_add(archive, member, source, 0) : -1;
    if (index < 0)
        zip_source_free(source);
    if (index < 0 && zip_error_code_zip(zip_get_error(archive)) == ZIP_ER_EXISTS)
        return gw_fail(job->err, GW_EINVAL,
                       "two of the batch's arrays would be saved as %s; leave one tensor out",
                       member);
    /* A fixed date, 1 January 1980, so that equal batches give equal files. */
    if (index >= 0 &&
        zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0 &&
        zip_file_set_dostime(archive, (zip_uint64_t)index, 0, 0x21, 0) == 0)
        return GW_OK;
    return gw_fail(job->err, GW_EIO, "cannot save %s: %s", member, zip_strerror(archive));
}

/* Leaves out an array that is absent. */
static gw_status add_array(saving *job, const char *name, gw_array array) {
    if (!array.data)
        return GW_OK;
    char *header = gw_arena_new(&job->arena, GW_NPY_HEADER_BYTES, 1, job->err);
    if (!header)
        return GW_ENOMEM;
    gw_npy_format_header(&array, header, GW_NPY_HEADER_BYTES);
    size_t rows = array.ndim ? (size_t)array.shape[0] : 1;
    return add_member(job, name, header, array.data, rows * gw_array_row_bytes(&array));
}

static gw_status add_arrays(saving *job, const gw_tensor *arrays, size_t count) {
    for (size_t i = 0; i < count; i++)
        GW_TRY(add_array(job, arrays[i].name, arrays[i].array));
    return GW_OK;
}

static gw_status add_counts(saving *job, const char *name, const int64_t *offsets, int count) {
    int64_t *counts = gw_arena_new(&job->arena, (size_t)count + 1, sizeof *counts, job->err);
    for (int i = 0; counts && i < count; i++)
        counts[i] = offsets[i + 1] - offsets[i];
    return counts ? add_array(job, name, gw_vector(GW_I64, counts, (size_t)count)) : GW_ENOMEM;
}

void gw_npy_format_strings_header(const gw_array *shape, size_t width, char *header) {
    gw_npy_format_header(&(gw_array){.dtype = GW_U8}, header, GW_NPY_HEADER_BYTES);
    char *text = header + PREAMBLE_BYTES;
    text[sprintf(text, "{'descr': '|S%zu', 'fortran_order': False, 'shape': %s, }", width,
                 gw_array_shape_text(shape).text)] = ' ';
}

static gw_status add_string_ids(saving *job, size_t type, const gw_batch_nodes *nodes) {
    size_t count = (size_t)nodes->count, width = 1;
    for (size_t i = 0; i < count; i++)
        width = gw_max(width, strlen(gw_store_id(job->store, type, nodes->n_id[i], NULL) ?: ""));
    char *header = gw_arena_new(&job->arena, GW_NPY_HEADER_BYTES + count * width, 1, job->err);
    if (!header)
        return GW_ENOMEM;
    gw_npy_format_strings_header(&(gw_array){.ndim = 1, .shape = {nodes->count}}, width, header);
    for (size_t i = 0; i < count; i++)
        strncpy(header + GW_NPY_HEADER_BYTES + i * width,
                gw_store_id(job->store, type, nodes->n_id[i], NULL) ?: "", width);
    return add_member(job, "ids", header, header + GW_NPY_HEADER_BYTES, count * width);
}

static gw_status add_nodes(saving *job, const gw_batch *batch, size_t type) {
    const gw_batch_nodes *nodes = &batch->node_types[type];
    size_t count = (size_t)nodes->count;
    const gw_tensor fields[] = {{"n_id", gw_vector(GW_I64, nodes->n_id, count)},
                                {"ids", gw_vector(GW_I64, nodes->ids, count)},
                                {"batch", gw_vector(GW_I64, nodes->batch, count)}};
    job->type = job->store->info.node_types[type].name;
    GW_TRY(add_arrays(job, fields, GW_COUNT(fields)));
    if (job->store->info.node_types[type].string_ids)
        GW_TRY(add_string_ids(job, type, nodes));
    GW_TRY(add_counts(job, "num_sampled_nodes", nodes->offsets, batch->num_hops + 1));
    return add_arrays(job, nodes->tensors, nodes->num_tensors);
}

static gw_status add_edges(saving *job, const gw_batch *batch, size_t type) {
    const gw_batch_edges *edges = &batch->edge_types[type];
    const gw_tensor fields[] = {{"edge_index", {edges->edge_index, GW_I64, 2, {2, edges->count}}},
                                {"e_id", gw_vector(GW_I64, edges->e_id, (size_t)edges->count)}};
    job->type = job->store->info.edge_types[type].name;
    GW_TRY(add_arrays(job, fields, GW_COUNT(fields)));
    GW_TRY(add_counts(job, "num_sampled_edges", edges->offsets, batch->num_hops));
    return add_arrays(job, edges->tensors, edges->num_tensors);
}

static gw_status add_batch(saving *job, const gw_batch *batch) {
    const gw_tensor fields[] = {
        {"input_id", gw_vector(GW_I64, batch->input_id, (size_t)batch->batch_size)},
        {"batch_size", {.data = (void *)&batch->batch_size, .dtype = GW_I64}},
        {"seed_time", batch->seed_time},
        {"edge_label_index", {batch->edge_label_index, GW_I64, 2, {2, batch->num_pairs}}},
        {"walks", {batch->walks, GW_I64, 2, {batch->batch_size, batch->walk_nodes}}},
    };
    GW_TRY(add_arrays(job, fields, GW_COUNT(fields)));
    for (size_t type = 0; type < batch->num_node_types && !batch->walks; type++)
        GW_TRY(add_nodes(job, batch, type));
    for (size_t type = 0; type < batch->num_edge_types && !batch->walks; type++)
        GW_TRY(add_edges(job, batch, type));
    return GW_OK;
}

gw_status gw_batch_save(const gw_batch *batch, const gw_store *store, const char *path,
                        gw_error *err) {
    if (batch->num_node_types != store->info.num_node_types ||
        batch->num_edge_types != store->info.num_edge_types)
        return gw_fail(err, GW_EINVAL, "%s: has other types than the batch", store->info.path);
    int code;
    saving job = {store, zip_open(path, ZIP_CREATE | ZIP_EXCL, &code), .err = err};
    if (!job.archive)
        return gw_fail(err, code == ZIP_ER_EXISTS ? GW_EEXIST : GW_EIO, "%s: %s", path,
                       code == ZIP_ER_EXISTS ? "already exists" : "cannot be created");
    gw_status status = add_batch(&job, batch);
    if (status == GW_OK && zip_close(job.archive) != 0)
        status = gw_fail(err, GW_EIO, "%s: cannot write: %s", path, zip_strerror(job.archive));
    if (status != GW_OK)
        zip_discard(job.archive);
    gw_arena_free(&job.arena);
    return status;
}

/* A batch as a NumPy .npz file: a zip archive of .npy files. */
#include <stdio.h>
#include <zip.h>

#include "io/array_file.h"
#include "io/npy.h"

enum { HEADER_BYTES = 320, MAX_FIELDS = GW_MAX_TENSORS + 8 };

static bool add_field(zip_t *archive, const gw_tensor *field, char *header) {
    const gw_array *array = &field->array;
    size_t rows = array->ndim ? (size_t)array->shape[0] : 1;
    gw_npy_format_header(array, header, HEADER_BYTES);
    zip_buffer_fragment_t pieces[] = {{(zip_uint8_t *)header, HEADER_BYTES},
                                      {array->data, rows * gw_array_row_bytes(array)}};
    char name[GW_MAX_NAME + sizeof ".npy"];
    snprintf(name, sizeof name, "%s.npy", field->name);
    zip_source_t *source = zip_source_buffer_fragment(archive, pieces, pieces[1].length ? 2 : 1, 0);
    zip_int64_t index = source ? zip_file_add(archive, name, source, 0) : -1;
    if (index < 0) {
        zip_source_free(source);
        return false;
    }
    /* A fixed date, 1 January 1980, so that equal batches give equal files. */
    return zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0 &&
           zip_file_set_dostime(archive, (zip_uint64_t)index, 0, 0x21, 0) == 0;
}

static gw_status write_archive(const char *path, const gw_tensor *fields, size_t count,
                               gw_error *err) {
    char headers[MAX_FIELDS][HEADER_BYTES];
    int code;
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_EXCL, &code);
    if (!archive)
        return gw_fail(err, code == ZIP_ER_EXISTS ? GW_EEXIST : GW_EIO, "%s: %s", path,
                       code == ZIP_ER_EXISTS ? "already exists" : "cannot be created");
    bool added = true;
    for (size_t i = 0; i < count && added; i++)
        added = !fields[i].array.data || add_field(archive, &fields[i], headers[i]);
    if (added && zip_close(archive) == 0)
        return GW_OK;
    gw_status status = gw_fail(err, GW_EIO, "%s: cannot write: %s", path, zip_strerror(archive));
    zip_discard(archive);
    return status;
}

gw_status gw_batch_save(const gw_batch *batch, const char *path, gw_error *err) {
    size_t hops = (size_t)batch->num_hops, nodes = (size_t)batch->num_nodes;
    int64_t node_counts[GW_MAX_HOPS + 1], edge_counts[GW_MAX_HOPS];
    for (size_t hop = 0; hop <= hops; hop++)
        node_counts[hop] = batch->node_offsets[hop + 1] - batch->node_offsets[hop];
    for (size_t hop = 0; hop < hops; hop++)
        edge_counts[hop] = batch->edge_offsets[hop + 1] - batch->edge_offsets[hop];
    gw_tensor fields[MAX_FIELDS] = {
        {"n_id", gw_vector(GW_I64, batch->n_id, nodes)},
        {"ids", gw_vector(GW_I64, batch->ids, nodes)},
        {"edge_index", {batch->edge_index, GW_I64, 2, {2, batch->num_edges}}},
        {"e_id", gw_vector(GW_I64, batch->e_id, (size_t)batch->num_edges)},
        {"input_id", gw_vector(GW_I64, batch->input_id, (size_t)batch->batch_size)},
        {"batch_size", {.data = (void *)&batch->batch_size, .dtype = GW_I64}},
        {"num_sampled_nodes", gw_vector(GW_I64, node_counts, hops + 1)},
        {"num_sampled_edges", gw_vector(GW_I64, edge_counts, hops)},
    };
    size_t count = MAX_FIELDS - GW_MAX_TENSORS;
    for (size_t t = 0; t < batch->num_tensors; t++)
        fields[count++] = batch->tensors[t];
    return write_archive(path, fields, count, err);
}

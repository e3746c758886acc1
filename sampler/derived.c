#include "sampler/derived.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/rows.h"

gw_status gw_derived_visit(gw_derived *derived, gw_array_visitor visit, void *context,
                           gw_error *err) {
    gw_array_file *files[] = {&derived->csr.offsets,  &derived->csr.neighbors,
                              &derived->csr.edge_ids, &derived->keys,
                              &derived->more[0],      &derived->more[1]};
    for (size_t f = 0; f < GW_COUNT(files); f++)
        if (files[f]->array.data)
            GW_TRY(visit(files[f], context, err));
    return GW_OK;
}

static gw_status free_file(gw_array_file *file, void *context, gw_error *err) {
    (void)context, (void)err;
    gw_array_file_free(file);
    return GW_OK;
}

void gw_derived_free(gw_derived *derived) {
    gw_derived_visit(derived, free_file, NULL, NULL);
}

const char *gw_derived_directory(const gw_store *store) {
    /* Not /tmp, which is often memory. */
    return store->scratch ?: secure_getenv("TMPDIR") ?: "/var/tmp";
}

gw_status gw_derivation_check_room(const gw_derivation *from, uint64_t bytes, gw_error *err) {
    return gw_check_scratch_room(gw_derived_directory(from->store), bytes, from->scratch_room,
                                 "an array derived from the edges", err);
}

gw_status gw_derived_writer_open(gw_derived_writer *writer, const gw_store *store,
                                 const gw_task *task, gw_dtype dtype, gw_array_file *result,
                                 gw_error *err) {
    GW_TRY(gw_array_writer_open_temporary(&writer->writer, gw_derived_directory(store),
                                          gw_vector(dtype, NULL, 0), task->memory, result, err));
    writer->evicts = 4 * store->info.total_bytes > store->info.memory;
    return gw_file_reopen(&writer->kept, &writer->writer.file, O_RDONLY, err);
}

gw_status gw_derived_writer_close(gw_derived_writer *writer, gw_error *err) {
    gw_array_file *result = writer->writer.result;
    if (!result)
        return GW_OK;
    GW_TRY(gw_array_writer_close(
        &writer->writer,
        gw_array_writer_written(&writer->writer) / gw_dtype_size(result->array.dtype), err));
    /* Sweeps can only evict what is on disk. */
    if (writer->evicts)
        GW_TRY(gw_file_sync(&writer->kept, err));
    snprintf(result->name, sizeof result->name, "/proc/self/fd/%d", writer->kept.fd);
    gw_status status = gw_array_file_open(result, NULL, err);
    if (status != GW_OK)
        gw_array_file_free(result);
    return status;
}

void gw_derived_writer_free(gw_derived_writer *writer) {
    gw_array_writer_free(&writer->writer);
    gw_file_free(&writer->kept);
}

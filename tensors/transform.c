/* A new tensor from an old one, row by row, in one sequential pass. */
#include <fcntl.h>
#include <math.h>
#include <string.h>

#include "base/dtype.h"
#include "io/replacement.h"
#include "io/rows.h"
#include "store/change.h"
#include "tensors/mapped.h"

#define MAX_BLOCK_BYTES (4 * GW_MIB)

typedef struct {
    gw_mapped *tensor;
    const char *out;
    gw_array array;
    gw_transform_fn transform;
    void *context;
    gw_replacement file;
} transforming;

static gw_status transform_block(void *context, const gw_block *block, gw_error *err) {
    const transforming *job = context;
    const gw_mapped *tensor = job->tensor;
    const gw_column *column = &tensor->column;
    size_t bytes = gw_column_out_width(column);
    bool narrow = column->encoding != GW_AS_IT_IS;
    char *rows = block->spare, *stored = rows + (narrow ? block->count * bytes : 0);
    if (tensor->info.mode == GW_MODE_COPY)
        memcpy(stored, column->data + block->first * column->width, block->count * column->width);
    else
        GW_TRY(gw_file_read(&tensor->file.file,
                            gw_mapped_offset(tensor) + block->first * column->width, stored,
                            block->count * column->width, err));
    for (size_t i = 0; narrow && i < block->count; i++)
        gw_decode_row(column->encoding, stored + i * column->width, column->width,
                      rows + i * bytes);
    return job->transform(job->context, rows, block->count, block->out, err);
}

static gw_status append_to_file(void *context, const void *rows, size_t count, gw_error *err) {
    transforming *job = context;
    size_t bytes = count * gw_array_row_bytes(&job->array);
    GW_TRY(gw_replacement_append(&job->file, rows, bytes, err));
    /* The disk starts now, and not at the final fsync. */
    sync_file_range(job->file.file.fd, (off_t)(job->file.bytes - bytes), (off_t)bytes,
                    SYNC_FILE_RANGE_WRITE);
    return GW_OK;
}

static gw_status produce(transforming *job, gw_task *task, const char *directory, gw_sink sink,
                         gw_error *err) {
    const gw_column *column = &job->tensor->column;
    gw_workspace space = {task, task->memory, directory};
    gw_production plan = {
        "transforming rows",
        (size_t)job->array.shape[0],
        gw_array_row_bytes(&job->array),
        gw_round_up(
            column->width + (column->encoding != GW_AS_IT_IS ? gw_column_out_width(column) : 0), 8),
        transform_block,
        job};
    plan.block_rows = gw_min(task->memory / 8 / (size_t)task->threads, MAX_BLOCK_BYTES) /
                      (plan.row_bytes + plan.spare_bytes + 1);
    GW_TRY(gw_workspace_check_room(space, plan.rows * plan.row_bytes, job->out, err));
    return gw_produce(space, plan, sink, err);
}

static gw_status write_tensor(gw_task *task, void *argument, gw_error *err) {
    transforming *job = argument;
    const gw_store *store = job->tensor->store;
    if (!store) {
        char header[GW_PAGE];
        gw_npy_format_header(&job->array, header, sizeof header);
        GW_TRY(gw_replacement_begin(&job->file, job->out, err));
        GW_TRY(gw_replacement_append(&job->file, header, sizeof header, err));
        GW_TRY(produce(job, task, job->file.directory.path, (gw_sink){append_to_file, job}, err));
        return gw_replacement_publish(&job->file, err);
    }
    GW_SCOPED(gw_change) change = {0};
    GW_SCOPED(gw_array_writer) writer = {0};
    gw_long_name type;
    const char *name = gw_name_split(job->out, &type);
    const char *own_type = store->manifest.node_types[job->tensor->type].name;
    if (*type.text && strcmp(type.text, own_type) != 0)
        return gw_fail(err, GW_EINVAL, "%s: '%s' cannot be made from a tensor of the type '%s'",
                       store->info.path, job->out, own_type);
    GW_TRY(gw_change_begin(&change, &store->directory, err));
    GW_TRY(gw_change_check_layout(&change, &store->manifest, err));
    GW_TRY(gw_change_write_tensor(&change, job->tensor->type, name, job->array, task->memory,
                                  &writer, err));
    GW_TRY(produce(job, task, store->info.path, gw_sink_to_writer(&writer), err));
    GW_TRY(gw_array_writer_close(&writer, (size_t)job->array.shape[0], err));
    return gw_change_commit(&change, err);
}

gw_status gw_mapped_transform(gw_mapped *tensor, const char *out, gw_array row,
                              gw_transform_fn transform, void *context,
                              const gw_resources *resources, gw_error *err) {
    transforming job = {tensor, out, row, transform, context};
    gw_resources own = gw_mapped_resources(tensor), given = resources ? *resources : own;
    size_t bytes;
    given.memory = given.memory ? given.memory : own.memory;
    given.threads = given.threads ? given.threads : own.threads;
    job.array.shape[0] = tensor->info.array.shape[0];
    GW_TRY(gw_array_check(&job.array, out, &bytes, err));
    gw_status status = gw_task_run(&given, write_tensor, &job, err);
    gw_replacement_free(&job.file);
    return status;
}

GW_DISPATCHED static void normalize_row(float *row, size_t width) {
    enum { LANES = 8 };
    double sums[LANES] = {0}, total = 0;
    size_t whole = width - width % LANES;
    for (size_t i = 0; i < whole; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += (double)row[i + lane] * row[i + lane];
    for (size_t i = whole; i < width; i++)
        total += (double)row[i] * row[i];
    for (size_t lane = 0; lane < LANES; lane++)
        total += sums[lane];
    double scale = total > 0 ? 1 / sqrt(total) : 1;
    for (size_t i = 0; i < width; i++)
        row[i] = (float)(row[i] * scale);
}

static gw_status normalize_rows(void *array, const void *rows, size_t count, void *out,
                                gw_error *err) {
    (void)err;
    gw_dtype dtype = ((const gw_array *)array)->dtype;
    size_t width = gw_array_row_bytes(array) / gw_dtype_size(dtype);
    for (size_t i = 0; i < count; i++) {
        gw_convert_to_float((const char *)rows + i * width * gw_dtype_size(dtype), dtype, width,
                            (float *)out + i * width);
        normalize_row((float *)out + i * width, width);
    }
    return GW_OK;
}

gw_status gw_mapped_normalize(gw_mapped *tensor, const char *out, const gw_resources *resources,
                              gw_error *err) {
    gw_array row = tensor->info.array;
    row.dtype = GW_F32;
    return gw_mapped_transform(tensor, out, row, normalize_rows, &tensor->info.array, resources,
                               err);
}

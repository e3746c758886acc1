#include "propagation/rows.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/vectors.h"
#include "features/gather.h"
#include "io/rows.h"
#include "sampler/derived.h"

gw_allowance gw_allowance_start(gw_store *store, gw_task *task) {
    return (gw_allowance){store, task, .room = task->memory,
                          .scratch_room = store->scratch ? store->scratch_size : SIZE_MAX};
}

gw_status gw_allowance_take(gw_allowance *space, size_t bytes, gw_error *err) {
    size_t budget = space->task->memory;
    if (bytes + space->reserve > space->room)
        return gw_fail(err, GW_ENOMEM, "%s: these layers need %s of memory, and the budget is %s",
                       space->store->info.path,
                       gw_format_size(budget - space->room + bytes + space->reserve).text,
                       gw_format_size(budget).text);
    space->room -= bytes;
    return GW_OK;
}

gw_status gw_allowance_run(const gw_store *store, const gw_resources *resources, gw_job_fn job,
                           void *argument, gw_error *err) {
    const gw_store_info *info = &store->info;
    if (info->num_node_types > 1 || info->num_edge_types > 1)
        return gw_fail(err, GW_EINVAL,
                       "%s: has %zu node types and %zu edge types, and layers over the whole graph "
                       "need one of each",
                       info->path, info->num_node_types, info->num_edge_types);
    gw_resources given = resources ? *resources : (gw_resources){0};
    given.memory = given.memory ?: info->memory;
    given.threads = given.threads ?: info->threads;
    return gw_task_run(&given, job, argument, err);
}

gw_status gw_claim_name(const gw_store *store, const char *name, bool replace, gw_change *change,
                        gw_error *err) {
    GW_TRY(gw_name_check(GW_NODE_TENSOR, name, err));
    if (!change->locked) {
        GW_TRY(gw_change_begin(change, &store->directory, err));
        GW_TRY(gw_change_check_layout(change, &store->manifest, err));
    }
    if (!replace && gw_named_find(change->manifest.node_types->tensors, name))
        return gw_fail(err, GW_EEXIST,
                       "%s: has a tensor '%s' already: choose another name, or replace it",
                       store->info.path, name);
    return GW_OK;
}

gw_status gw_read_indices(const gw_store *store, uint64_t first, size_t count, uint32_t *indices,
                          gw_error *err) {
    const gw_node_type *type = store->manifest.node_types;
    const gw_file *file = &type->indices.file;
    for (size_t i = 0; i < count; i++)
        indices[i] = (uint32_t)(first + i);
    if (gw_present(&type->indices))
        GW_TRY(gw_file_read(file, GW_PAGE + first * sizeof *indices, indices,
                            count * sizeof *indices, err));
    uint32_t most = gw_largest(indices, count);
    return most < type->count
               ? GW_OK
               : gw_fail(err, GW_EFORMAT, "%s: is damaged: it names node %u", file->path, most);
}

static size_t bytes_of(const gw_rows *rows) {
    return rows->count * rows->column.stride;
}

/* A table leaves at least as much as it takes, for those that follow it. */
static bool take_memory(gw_rows *rows) {
    gw_allowance *space = rows->space;
    rows->column.resident = bytes_of(rows) <= gw_minus(space->room, space->reserve) / 2;
    rows->held_bytes = rows->column.resident ? bytes_of(rows) : 0;
    space->room -= rows->held_bytes;
    return rows->column.resident;
}

void gw_rows_borrow(gw_rows *rows, gw_allowance *space, gw_column column, gw_array shape) {
    *rows = (gw_rows){space, column, shape.dtype,
                      .width = gw_array_row_bytes(&shape) / gw_dtype_size(shape.dtype),
                      .count = (uint64_t)shape.shape[0]};
}

void gw_rows_hold(gw_rows *rows) {
    take_memory(rows);
}

static void start(gw_rows *rows, gw_allowance *space, gw_dtype dtype, uint64_t count,
                  size_t width) {
    gw_array_file file = {.array = {NULL, dtype, 2, {(int64_t)count, (int64_t)width}}};
    gw_rows_borrow(rows, space, gw_column_of(&file), file.array);
    rows->file = file;
    rows->column.file = &rows->file;
}

static gw_status create_file(gw_rows *rows, gw_error *err) {
    gw_allowance *space = rows->space;
    const gw_store *store = space->store;
    bool beside = !store->scratch && access(store->directory.path, W_OK) == 0;
    const char *directory = beside ? store->directory.path : gw_derived_directory(store);
    size_t bytes = GW_PAGE + gw_round_up(bytes_of(rows), GW_PAGE);
    GW_TRY(gw_check_scratch_room(directory, bytes, space->scratch_room, "a layer", err));
    gw_file *file = &rows->file.file;
    GW_TRY(gw_file_temporary(file, directory, err));
    int code = posix_fallocate(file->fd, 0, (off_t)bytes);
    if (code)
        return gw_fail_errno(err, code, file->path, "reserve space");
    space->scratch_room -= rows->scratch_bytes = file->size = bytes;
    gw_file_reopen_direct(&rows->file.direct, file);
    return GW_OK;
}

gw_status gw_rows_create(gw_rows *rows, gw_allowance *space, gw_dtype dtype, uint64_t count,
                         size_t width, gw_error *err) {
    start(rows, space, dtype, count, width);
    if (!take_memory(rows))
        return create_file(rows, err);
    GW_TRY(gw_buffer_reserve(&rows->memory, bytes_of(rows), 1, err));
    rows->column.data = rows->memory.data;
    return GW_OK;
}

gw_status gw_rows_create_saved(gw_rows *rows, gw_allowance *space, gw_change *change,
                               const char *name, uint64_t count, size_t width, gw_error *err) {
    start(rows, space, GW_F32, count, width);
    GW_TRY(gw_workspace_check_room((gw_workspace){.directory = change->directory.path},
                                   bytes_of(rows), name, err));
    return gw_change_write_tensor(change, 0, name, rows->file.array, space->task->memory,
                                  &rows->writer, err);
}

void gw_rows_create_by_index(gw_rows *rows, gw_allowance *space, float *array, uint64_t count,
                             size_t width) {
    start(rows, space, GW_F32, count, width);
    rows->by_index = array;
}

gw_status gw_rows_seal(gw_rows *rows, const gw_change *change, gw_error *err) {
    if (!gw_rows_are_ordered(rows))
        return GW_OK;
    memcpy(rows->file.name, rows->writer.result->name, sizeof rows->file.name);
    GW_TRY(gw_array_writer_close(&rows->writer, rows->count, err));
    GW_TRY(gw_array_file_open(&rows->file, &change->directory, err));
    rows->column.data = rows->file.array.data;
    gw_rows_hold(rows);
    return GW_OK;
}

void gw_rows_free(gw_rows *rows) {
    if (!rows->space)
        return;
    if (rows->held_bytes && rows->column.file != &rows->file && !gw_store_fits(rows->space->store))
        gw_array_file_release_pages(rows->column.file);
    rows->space->room += rows->held_bytes;
    rows->space->scratch_room += rows->scratch_bytes;
    gw_buffer_free(&rows->memory);
    gw_array_writer_free(&rows->writer);
    gw_array_file_free(&rows->file);
    *rows = (gw_rows){0};
}

/* At most GW_MAX_STRIP_ROWS. */
static gw_status put_by_index(const gw_rows *rows, uint64_t first, size_t count,
                              const float *values, gw_error *err) {
    enum { AHEAD = 12 };
    uint32_t indices[GW_MAX_STRIP_ROWS];
    GW_TRY(gw_read_indices(rows->space->store, first, count, indices, err));
    for (size_t i = 0; i < count; i++) {
        gw_prefetch_row(
            (char *)(rows->by_index + indices[gw_min(i + AHEAD, count - 1)] * rows->width),
            rows->column.stride);
        memcpy(rows->by_index + indices[i] * rows->width, values + i * rows->width,
               rows->column.stride);
    }
    return GW_OK;
}

gw_status gw_rows_put(gw_rows *rows, uint64_t first, size_t count, const void *data,
                      gw_error *err) {
    size_t bytes = count * rows->column.stride;
    if (gw_rows_are_ordered(rows))
        return gw_array_writer_append(&rows->writer, data, bytes, err);
    if (rows->by_index)
        return put_by_index(rows, first, count, data, err);
    void *place = gw_rows_place(rows, first, NULL);
    if (!place)
        return gw_file_write(&rows->file.file, GW_PAGE + first * rows->column.stride, data, bytes,
                             err);
    if (place != data)
        memcpy(place, data, bytes);
    return GW_OK;
}

gw_status gw_rows_read(const gw_rows *rows, uint64_t first, size_t count, void *out,
                       gw_error *err) {
    size_t stride = rows->column.stride;
    if (!rows->column.resident)
        return gw_file_read(&rows->column.file->file, GW_PAGE + first * stride, out, count * stride,
                            err);
    memcpy(out, rows->column.data + first * stride, count * stride);
    return GW_OK;
}

const float *gw_rows_as_floats(const gw_rows *rows, const char *stored, size_t count, void *spare) {
    if (gw_rows_are_floats(rows))
        return (const float *)stored;
    uint32_t in_order[GW_MAX_STRIP_ROWS];
    for (uint32_t row = 0; row < GW_MAX_STRIP_ROWS; row++)
        in_order[row] = row;
    gw_column column = rows->column;
    column.data = stored;
    if (rows->dtype == GW_F32) { /* They are stored narrow, and the gather widens them. */
        gw_gather(&column, in_order, count, spare);
        return spare;
    }
    char *gathered = (char *)spare + gw_round_up(count * rows->width * sizeof(float), 8);
    gw_gather(&column, in_order, count, gathered);
    gw_convert_to_float(gathered, rows->dtype, count * rows->width, spare);
    return spare;
}

static bool reads_directly(const gw_rows *rows) {
    return rows->column.file->direct.path && gw_store_reads_directly(rows->space->store);
}

gw_status gw_rows_gather(const gw_rows *rows, const uint32_t *wanted, size_t count, float *out,
                         gw_error *err) {
    gw_table table = {{rows->column}, 1, rows->count};
    GW_SCOPED(gw_buffer) narrow = {0};
    if (rows->dtype != GW_F32)
        GW_TRY(gw_buffer_reserve(&narrow, count, rows->column.width, err));
    gw_sweep *sweep = NULL;
    if (!rows->column.resident) {
        size_t memory = gw_max(gw_sweep_minimum(&table), rows->space->reserve / 2);
        gw_sweep_options options = {reads_directly(rows), memory, rows->space->task};
        GW_TRY(gw_sweep_create(options, &sweep, err));
    }
    gw_status status =
        gw_gather_table(&table, wanted, count, (char *[]){narrow.data ?: out}, sweep, err);
    gw_sweep_destroy(sweep);
    if (narrow.data && status == GW_OK)
        gw_convert_to_float(narrow.data, rows->dtype, count * rows->width, out);
    return status;
}

static gw_window window_at(gw_scan scan, size_t number) {
    uint64_t first = scan.first + number * scan.window_rows;
    return (gw_window){.first = first, .end = gw_min(first + scan.window_rows, scan.end)};
}

static gw_status scan_file(const gw_column *column, gw_scan scan, gw_reader *reader,
                           gw_extent *extents, gw_error *err) {
    size_t windows = gw_ceil_div(scan.end - scan.first, scan.window_rows);
    for (size_t number = 0, submitted = 0; number < windows; number++) {
        for (; submitted < gw_min(number + GW_READER_SLOTS, windows); submitted++) {
            gw_window coming = window_at(scan, submitted);
            int slot = (int)(submitted % GW_READER_SLOTS);
            uint64_t begin = coming.first * column->stride / GW_PAGE * GW_PAGE;
            extents[slot] = (gw_extent){column->file, GW_PAGE + begin,
                                        gw_round_up(coming.end * column->stride, GW_PAGE) - begin};
            GW_TRY(reader->submit(reader, slot, (gw_request){&extents[slot], 1}, err));
        }
        int slot = (int)(number % GW_READER_SLOTS);
        gw_window window = window_at(scan, number);
        GW_TRY(reader->wait(reader, slot, err));
        window.data = extents[slot].data + window.first * column->stride % GW_PAGE;
        GW_TRY(scan.visit(scan.context, window, err));
        reader->release(reader, slot);
    }
    return GW_OK;
}

gw_status gw_rows_scan(const gw_rows *rows, gw_scan scan, gw_error *err) {
    const gw_column *column = &rows->column;
    if (column->resident)
        return scan.visit(
            scan.context,
            (gw_window){column->data + scan.first * column->stride, scan.first, scan.end}, err);
    gw_reader *reader;
    gw_extent extents[GW_READER_SLOTS];
    size_t slot_bytes = gw_scan_bytes(scan.window_rows, column->stride) / GW_READER_SLOTS;
    GW_TRY(reads_directly(rows) ? gw_reader_create_direct(slot_bytes, &reader, err)
                                : gw_reader_create_mapped(&reader, err));
    gw_status status = scan_file(column, scan, reader, extents, err);
    reader->destroy(reader);
    return status;
}

#include "text/writer.h"

#include <stdio.h>

#include "base/dtype.h"
#include "text/values.h"

enum { BLOCK_ROWS = 4096, NUMBER_BYTES = 32 };

typedef struct {
    gw_buffer values, text;
    size_t length;
} workspace;

typedef struct {
    const gw_file *file;
    const gw_csv_column *columns;
    size_t count, rows;
    gw_per_thread spaces;
    uint64_t written, started; /* bytes, and those of them on their way to the disk */
} writing;

static bool is_whole(const gw_csv_column *column) {
    gw_dtype dtype = column->values->layout.array.dtype;
    return dtype == GW_BOOL || gw_dtype_is_integer(dtype);
}

/* The reader skips a line that repeats the header, so a value never looks like its heading. */
static gw_status add_text(workspace *space, const char *text, const char *heading, char after,
                          gw_error *err) {
    GW_TRY(gw_buffer_grow(&space->text, space->length + 2 * strlen(text) + 8, 1, err));
    char *out = (char *)space->text.data + space->length;
    size_t length = gw_csv_escape(text, out);
    if (heading && *out != '"' && strcmp(text, heading) == 0)
        length = (size_t)sprintf(out, "\"%s\"", text);
    space->length += length;
    ((char *)space->text.data)[space->length++] = after;
    return GW_OK;
}

static gw_status add_value(workspace *space, const gw_csv_column *column, const void *value,
                           char after, gw_error *err) {
    char digits[24];
    const char *text =
        column->text ? column->text(column->context, *(const int64_t *)value, digits) : NULL;
    if (text && text != digits)
        return add_text(space, text, column->name, after, err);
    GW_TRY(gw_buffer_grow(&space->text, space->length + NUMBER_BYTES + 1, 1, err));
    char *start = (char *)space->text.data + space->length;
    char *end = text ? stpcpy(start, text)
                : is_whole(column)
                    ? gw_print_integer(*(const int64_t *)value, start)
                    : gw_print_real(*(const double *)value,
                                    column->values->layout.array.dtype != GW_F64, start);
    *end++ = after;
    space->length += (size_t)(end - start);
    return GW_OK;
}

static gw_status format_block(void *context, size_t block, int thread, gw_error *err) {
    const writing *job = context;
    workspace *space = gw_per_thread_at(&job->spaces, thread);
    size_t first = block * BLOCK_ROWS, rows = gw_min(BLOCK_ROWS, job->rows - first);
    GW_TRY(gw_buffer_reserve(&space->values, job->count, BLOCK_ROWS * sizeof(int64_t), err));
    int64_t *values = space->values.data;
    for (size_t c = 0; c < job->count; c++)
        GW_TRY(is_whole(&job->columns[c])
                   ? gw_source_read_integers(job->columns[c].values, first, rows, values + c * rows,
                                             err)
                   : gw_source_read_doubles(job->columns[c].values, first, rows,
                                            (double *)values + c * rows, err));
    space->length = 0;
    for (size_t row = 0; row < rows; row++)
        for (size_t c = 0; c < job->count; c++)
            GW_TRY(add_value(space, &job->columns[c], values + c * rows + row,
                             c + 1 < job->count ? ',' : '\n', err));
    return GW_OK;
}

static gw_status write_block(void *context, size_t block, int thread, gw_error *err) {
    (void)block;
    writing *job = context;
    const workspace *space = gw_per_thread_at(&job->spaces, thread);
    GW_TRY(gw_file_write(job->file, job->written, space->text.data, space->length, err));
    job->written += space->length;
    if (job->written - job->started >= GW_HUGE_PAGE) {
        gw_file_start_sync(job->file, job->started, GW_HUGE_PAGE);
        job->started += GW_HUGE_PAGE;
    }
    return GW_OK;
}

static gw_status write_all(writing *job, gw_task *task, gw_error *err) {
    for (size_t c = 0; c < job->count; c++)
        GW_TRY(add_text(gw_per_thread_at(&job->spaces, 0), job->columns[c].name, NULL,
                        c + 1 < job->count ? ',' : '\n', err));
    GW_TRY(write_block(job, 0, 0, err));
    return gw_task_loop(task,
                        (gw_loop){"writing rows", gw_ceil_div(job->rows, BLOCK_ROWS), format_block,
                                  write_block, job, job->rows},
                        err);
}

gw_status gw_csv_write(gw_workspace space, const gw_file *file, const gw_csv_column *columns,
                       size_t count, gw_error *err) {
    writing job = {file, columns, count, gw_source_rows(columns->values)};
    GW_TRY(gw_per_thread_create(&job.spaces, space.task->threads, sizeof(workspace), err));
    gw_status status = write_all(&job, space.task, err);
    for (int thread = 0; thread < space.task->threads; thread++) {
        workspace *own = gw_per_thread_at(&job.spaces, thread);
        gw_buffer_free(&own->values);
        gw_buffer_free(&own->text);
    }
    gw_per_thread_free(&job.spaces);
    return status;
}

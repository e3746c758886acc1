/* Outputs as CSV text. Threads format runs of lines, which are appended in order. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "io/replacement.h"
#include "propagation/outputs.h"

enum { NUMBER_BYTES = 24, RUN_VALUES = 1 << 13 };

typedef struct {
    gw_buffer bytes;
    size_t length;
} text;

typedef struct {
    gw_outputs *outputs;
    const char *path;
    gw_predictions_options options;
    locale_t plain; /* in which numbers have a decimal point */
    gw_replacement file;
    gw_buffer rows, texts; /* a text for each thread */
    int threads;
    size_t width, first, count, run_rows;
} export;

static gw_status add_field(text *line, const char *field, gw_error *err) {
    GW_TRY(gw_buffer_grow(&line->bytes, line->length + 2 * strlen(field) + 5, 1, err));
    char *bytes = line->bytes.data;
    line->length += gw_csv_escape(field, bytes + line->length);
    bytes[line->length++] = ',';
    return GW_OK;
}

static gw_status add_name(const export *job, text *line, size_t column, gw_error *err) {
    char digits[NUMBER_BYTES];
    if (job->options.names.count)
        return add_field(line, job->options.names.items[column], err);
    snprintf(digits, sizeof digits, "%zu", column);
    return add_field(line, digits, err);
}

/* Values read back exactly, and probabilities get six digits. */
static gw_status add_numbers(const export *job, text *line, const float *values, size_t count,
                             gw_error *err) {
    int digits = job->options.kind == GW_PREDICT_VALUES ? 9 : 6;
    GW_TRY(gw_buffer_grow(&line->bytes, line->length + count * NUMBER_BYTES, 1, err));
    for (size_t c = 0; c < count; c++)
        line->length += (size_t)snprintf((char *)line->bytes.data + line->length, NUMBER_BYTES,
                                         "%.*g,", digits, values[c]);
    return GW_OK;
}

static void end_line(text *line) {
    ((char *)line->bytes.data)[line->length - 1] = '\n';
}

static size_t columns_shown(const export *job) {
    return job->options.kind == GW_PREDICT_CLASS && job->options.brief ? 0 : job->width;
}

/* Returns the likeliest class. */
static size_t apply_softmax(float *scores, size_t count) {
    size_t best = 0;
    for (size_t c = 1; c < count; c++)
        best = scores[c] > scores[best] ? c : best;
    float highest = scores[best], sum = 0;
    for (size_t c = 0; c < count; c++)
        sum += scores[c] = expf(scores[c] - highest);
    for (size_t c = 0; c < count; c++)
        scores[c] /= sum;
    return best;
}

static gw_status add_line(const export *job, text *line, size_t row, gw_error *err) {
    const gw_store *store = job->outputs->space.store;
    float *values = (float *)job->rows.data + row * job->width;
    char digits[24];
    const char *id = gw_store_id(store, 0, gw_outputs_node(job->outputs, job->first + row), digits);
    if (!id)
        return gw_fail(err, GW_EFORMAT, "%s: is damaged: a node has no id", store->info.path);
    GW_TRY(add_field(line, id, err));
    if (job->options.kind == GW_PREDICT_CLASS) {
        size_t best = apply_softmax(values, job->width);
        GW_TRY(add_name(job, line, best, err));
        GW_TRY(add_numbers(job, line, values + best, 1, err));
    }
    for (size_t c = 0; job->options.kind == GW_PREDICT_LABELS && c < job->width; c++)
        values[c] = 1 / (1 + expf(-values[c]));
    GW_TRY(add_numbers(job, line, values, columns_shown(job), err));
    end_line(line);
    return GW_OK;
}

static gw_status format_run(void *context, size_t run, int thread, gw_error *err) {
    const export *job = context;
    locale_t previous = uselocale(job->plain);
    gw_status status = GW_OK;
    size_t end = gw_min((run + 1) * job->run_rows, job->count);
    for (size_t row = run * job->run_rows; status == GW_OK && row < end; row++)
        status = add_line(job, (text *)job->texts.data + thread, row, err);
    uselocale(previous);
    return status;
}

static gw_status append_run(void *context, size_t run, int thread, gw_error *err) {
    (void)run;
    export *job = context;
    text *lines = (text *)job->texts.data + thread;
    size_t length = lines->length;
    lines->length = 0;
    job->outputs->space.task->done += (int64_t)job->run_rows;
    return gw_replacement_append(&job->file, lines->bytes.data, length, err);
}

static gw_status write_header(export *job, gw_error *err) {
    static const char *const fields[] = {"id", "class", "probability"};
    text *line = job->texts.data;
    for (size_t f = 0; f < (job->options.kind == GW_PREDICT_CLASS ? GW_COUNT(fields) : 1); f++)
        GW_TRY(add_field(line, fields[f], err));
    for (size_t c = 0; c < columns_shown(job); c++)
        GW_TRY(add_name(job, line, c, err));
    end_line(line);
    return append_run(job, 0, 0, err);
}

static gw_status write_lines(gw_task *task, void *argument, gw_error *err) {
    export *job = argument;
    gw_outputs *outputs = job->outputs;
    outputs->space.task = task;
    size_t piece = gw_outputs_piece(outputs, (size_t)task->threads * RUN_VALUES * NUMBER_BYTES);
    GW_TRY(gw_buffer_zeros(&job->texts, (size_t)task->threads, sizeof(text), err));
    job->threads = task->threads;
    GW_TRY(gw_buffer_reserve(&job->rows, piece, job->width * sizeof(float), err));
    GW_TRY(gw_replacement_begin(&job->file, job->path, err));
    GW_TRY(write_header(job, err));
    for (; job->first < outputs->count; job->first += job->count) {
        job->count = gw_min(piece, outputs->count - job->first);
        GW_TRY(
            gw_task_report(task, "exporting", (int64_t)job->first, (int64_t)outputs->count, err));
        GW_TRY(gw_outputs_gather(outputs, job->first, job->count, job->rows.data, err));
        gw_loop loop = {NULL, gw_ceil_div(job->count, job->run_rows), format_run, append_run, job};
        GW_TRY(gw_task_loop(task, loop, err));
    }
    return gw_replacement_publish(&job->file, err);
}

gw_status gw_outputs_export(gw_outputs *outputs, const char *path,
                            const gw_predictions_options *options, const gw_resources *resources,
                            gw_error *err) {
    size_t width = outputs->last->width;
    if ((unsigned)options->kind > GW_PREDICT_VALUES)
        return gw_fail(err, GW_EINVAL, "%d is not a gw_prediction", (int)options->kind);
    if (options->names.count && options->names.count != width)
        return gw_fail(err, GW_EINVAL, "%s: there are %zu names for %zu columns", path,
                       options->names.count, width);
    export job = {outputs,        path,
                  *options,       newlocale(LC_ALL_MASK, "C", NULL),
                  .width = width, .run_rows = gw_ceil_div(RUN_VALUES, width + 2)};
    gw_status status = gw_allowance_run(outputs->space.store, resources, write_lines, &job, err);
    for (int thread = 0; thread < job.threads; thread++)
        gw_buffer_free(&((text *)job.texts.data)[thread].bytes);
    gw_buffer_free(&job.texts);
    gw_buffer_free(&job.rows);
    gw_replacement_free(&job.file);
    freelocale(job.plain);
    return status;
}

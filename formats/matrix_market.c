/* Matrix Market: a banner, comments, the size, and then entries that count from 1. As in SciPy,
 * the mirror images of a symmetric matrix's entries follow those that are listed. */
#include <stdio.h>
#include <strings.h>

#include "formats/entries.h"
#include "io/appender.h"
#include "text/reader.h"

enum { PIECE = 2048 };

typedef struct {
    bool dense, pattern, integer, symmetric, skew;
    int64_t sizes[3]; /* rows, columns and entries */
} banner;

static gw_status read_banner(gw_preview *preview, banner *kind, gw_error *err) {
    gw_text rest = preview->head, line = gw_text_line(rest, preview->dialect.newline), items[3];
    char text[256], object[32], layout[32], field[32], symmetry[32];
    snprintf(text, sizeof text, "%.*s", (int)gw_min(gw_text_length(line), sizeof text), line.start);
    if (sscanf(text, "%*s %31s %31s %31s %31s", object, layout, field, symmetry) != 4 ||
        strcasecmp(object, "matrix") != 0 || strcasecmp(field, "complex") == 0)
        return gw_preview_fail(preview, line.start, err, "'%s' is not a matrix of real numbers",
                               text);
    *kind = (banner){strcasecmp(layout, "array") == 0, strcasecmp(field, "pattern") == 0,
                     strcasestr(field, "integer") != NULL, strcasecmp(symmetry, "general") != 0,
                     strcasecmp(symmetry, "skew-symmetric") == 0};
    if (kind->dense && (kind->symmetric || kind->pattern))
        return gw_preview_fail(preview, line.start, err, "only a general array can be read");
    gw_fields fields = {items, GW_COUNT(items)};
    preview->dialect.separator = ' ';
    while (fields.used == 0 && rest.start < rest.end) {
        line = gw_text_line(rest, preview->dialect.newline);
        rest.start = gw_fields_split(rest, &preview->dialect, &fields);
    }
    bool sized = fields.count == (kind->dense ? 2U : 3U);
    for (size_t i = 0; sized && i < fields.count; i++)
        sized = gw_text_to_integer(items[i], &kind->sizes[i]) && kind->sizes[i] >= 0;
    if (!sized || (kind->symmetric && kind->sizes[0] != kind->sizes[1]) ||
        (kind->dense && __builtin_mul_overflow(kind->sizes[0], kind->sizes[1], &kind->sizes[2])))
        return gw_preview_fail(preview, line.start, err, "'%.*s' is not this matrix's size",
                               GW_SHOWN(line));
    return gw_preview_set_table(preview, rest.start, kind->dense ? 1 : kind->pattern ? 2 : 3, err);
}

typedef struct {
    gw_workspace space;
    const gw_preview *preview;
    banner kind;
    gw_source listed[3]; /* rows, columns and values */
    gw_appender out[3];
} copying;

static void copying_free(copying *job) {
    for (size_t i = 0; i < 3; i++) {
        gw_source_free(&job->listed[i]);
        gw_appender_free(&job->out[i]);
    }
}

static gw_status copy_piece(copying *job, size_t first, size_t count, bool mirror, gw_error *err) {
    int64_t at[2][PIECE];
    union {
        int64_t whole;
        double real;
    } values[PIECE];
    for (size_t axis = 0; axis < 2; axis++)
        GW_TRY(gw_source_read_integers(&job->listed[axis], first, count, at[axis], err));
    if (!job->kind.pattern)
        GW_TRY(gw_source_read(&job->listed[2], first, count, values, err));
    for (size_t i = 0; i < count; i++) {
        if (mirror && at[0][i] == at[1][i])
            continue;
        for (size_t axis = 0; axis < 2; axis++) {
            if (at[axis][i] < 1 || at[axis][i] > job->kind.sizes[axis])
                return gw_text_fail_at(job->space, job->preview, first + i, axis, GW_ERANGE, "",
                                       " is outside the matrix, which counts from 1", err);
            GW_TRY(gw_appender_add(&job->out[axis ^ mirror], &(uint32_t){(uint32_t)at[axis][i] - 1},
                                   sizeof(uint32_t), err));
        }
        if (job->kind.pattern)
            continue;
        if (mirror && job->kind.skew && job->listed[2].layout.array.dtype == GW_I64)
            values[i].whole = (int64_t) - (uint64_t)values[i].whole;
        else if (mirror && job->kind.skew)
            values[i].real = -values[i].real;
        GW_TRY(gw_appender_add(&job->out[2], &values[i], sizeof *values, err));
    }
    return GW_OK;
}

static gw_status copy_entries(copying *job, gw_entries *entries, gw_error *err) {
    gw_source *targets[] = {&entries->at[0], &entries->at[1], &entries->values};
    size_t count = (size_t)job->kind.sizes[2];
    for (size_t i = 0; i < gw_min(job->preview->width, GW_COUNT(targets)); i++)
        GW_TRY(gw_appender_open(&job->out[i], targets[i],
                                i < 2 ? gw_vector(GW_U32, NULL, 0) : job->listed[i].layout.array,
                                job->listed[i].label, job->space.directory, err));
    for (int mirror = 0; mirror <= job->kind.symmetric; mirror++)
        for (size_t first = 0; first < count; first += PIECE) {
            GW_TRY(gw_task_report(job->space.task, "reading entries", (int64_t)first,
                                  (int64_t)count, err));
            GW_TRY(copy_piece(job, first, gw_min(PIECE, count - first), mirror, err));
        }
    for (size_t i = 0; i < 3; i++)
        GW_TRY(gw_appender_close(&job->out[i], err));
    return GW_OK;
}

gw_status gw_matrix_market_read(gw_workspace space, gw_preview *preview, gw_entries *entries,
                                gw_error *err) {
    static const size_t columns[] = {0, 1, 2};
    GW_SCOPED(copying) job = {space, preview};
    GW_TRY(read_banner(preview, &job.kind, err));
    gw_text_output outputs[3];
    for (size_t c = 0; c < preview->width; c++)
        outputs[c] =
            (gw_text_output){c == 2 || job.kind.dense ? GW_READ_NUMBERS : GW_READ_POSITIONS,
                             &columns[c],
                             1,
                             .whole = job.kind.integer ? GW_I64 : GW_F64,
                             .real = GW_F64,
                             .rows = &job.listed[c]};
    GW_TRY(gw_text_read(space, preview, outputs, preview->width, err));
    if (gw_source_rows(job.listed) != (size_t)job.kind.sizes[2])
        return gw_fail(err, GW_EFORMAT, "%s: has %zu entries, but its size line says %" PRId64,
                       preview->parts->path, gw_source_rows(job.listed), job.kind.sizes[2]);
    memcpy(entries->shape, job.kind.sizes, sizeof entries->shape);
    if (!job.kind.dense)
        return copy_entries(&job, entries, err);
    gw_source_move(&entries->values, job.listed);
    gw_npy *layout = &entries->values.layout;
    *layout = (gw_npy){{NULL, layout->array.dtype, 2, {job.kind.sizes[0], job.kind.sizes[1]}},
                       .column_major = true};
    return GW_OK;
}

/* A line of plain values is parsed in one pass. Any other is split into fields first.
 *
 * Each output starts in its narrowest dtype. A value that does not fit widens it, and the table is
 * read again; the preview makes that rare. */
#include "text/reader.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/dtype.h"
#include "io/dictionary.h"
#include "text/blocks.h"

typedef enum { SKIP, NARROW_ID, WIDE_ID, INTEGER, FLOAT, DOUBLE, STRING } action;

typedef struct {
    action action;
    uint32_t output;
    size_t offset, stride; /* of its value in a row of the output, and of that row */
} column_plan;

typedef struct {
    gw_buffer values, fields, places, tokens;
    size_t rows, capacity;
    const char *faulty_line;
    gw_error fault;
    gw_text_output *misfit; /* whose dtype is too narrow */
} workspace;

typedef struct {
    const gw_preview *preview;
    gw_text_output *outputs;
    size_t count;
    gw_buffer plans;      /* column_plan [width] */
    gw_buffer offsets;    /* size_t [count + 1]: the bytes of a row in the outputs before each */
    gw_per_thread spaces; /* workspace */
    int threads;
    bool again;
} reading;

static void reading_free(reading *job) {
    for (int thread = 0; job->spaces.all.data && thread < job->threads; thread++) {
        workspace *space = gw_per_thread_at(&job->spaces, thread);
        gw_buffer_free(&space->values);
        gw_buffer_free(&space->fields);
        gw_buffer_free(&space->places);
        gw_buffer_free(&space->tokens);
    }
    gw_per_thread_free(&job->spaces);
    gw_buffer_free(&job->plans);
    gw_buffer_free(&job->offsets);
}

static gw_dtype dtype_of(const gw_text_output *output) {
    return output->rows->layout.array.dtype;
}

/* ---- Plain lines ---- */

static inline const char *scan_string(const char *c, const gw_dialect *dialect, gw_key *key) {
    const char *start = c;
    while ((unsigned char)*c > ' ' && *c != dialect->separator)
        c++;
    if (c == start || *start == '"' || *start == '#' || *start == '%' ||
        (size_t)(c - start) > GW_MAX_WORD)
        return NULL;
    if (key)
        *key = gw_key_of(start, (size_t)(c - start));
    return c;
}

static inline const char *scan_value(const char *c, action kind, const gw_dialect *dialect,
                                     void *out) {
    uint64_t whole;
    double real = 0;
    if (kind == NARROW_ID) {
        c = gw_scan_natural(c, &whole);
        *(uint32_t *)out = (uint32_t)whole;
        return whole >> 32 ? NULL : c;
    }
    if (kind == WIDE_ID || kind == INTEGER) {
        bool negative = *c == '-';
        c = gw_scan_natural(c + negative, &whole);
        *(uint64_t *)out = negative ? -whole : whole;
        return c;
    }
    if (kind == STRING || kind == SKIP)
        return scan_string(c, dialect, kind == STRING ? out : NULL);
    c = dialect->notation.decimal_comma ? NULL : gw_scan_real(c, kind == FLOAT, &real);
    if (kind == FLOAT)
        *(float *)out = (float)real;
    else
        *(double *)out = real;
    return kind == FLOAT && isinf((float)real) ? NULL : c;
}

/* Returns the next line, or NULL if this one is not plain. */
static inline const char *scan_line(const char *c, const gw_dialect *dialect, size_t width,
                                    const column_plan *plans, char *const *places, size_t row) {
    for (size_t column = 0;; c++) {
        const column_plan *plan = &plans[column];
        if (!(c = scan_value(c, plan->action, dialect, places[column] + row * plan->stride)))
            return NULL;
        if (++column == width)
            break;
        if (*c != dialect->separator && !(dialect->separator == ' ' && *c == '\t'))
            return NULL;
    }
    c += *c == '\r' && dialect->newline == '\n';
    return *c == dialect->newline ? c + 1 : NULL;
}

/* ---- Any line ---- */

static bool read_id(gw_text_output *output, gw_text field, void *out, workspace *space) {
    int64_t id;
    gw_value_kind kind = gw_value_kind_of(field);
    if (kind == GW_DIGITS && output->reading == GW_READ_IDS) {
        space->misfit = output;
        gw_fail(&space->fault, GW_EFORMAT, "'%.*s' is a string id", GW_SHOWN(field));
    } else if (field.start == field.end) {
        gw_fail(&space->fault, GW_EFORMAT, "a node id is missing");
    } else if (!gw_text_to_integer(field, &id)) {
        gw_fail(&space->fault, GW_EFORMAT, "'%.*s' is not a node id, since %s", GW_SHOWN(field),
                output->reading == GW_READ_IDS
                    ? "ids are whole numbers; if they are all strings, add --string-ids"
                    : "nodes are given by their positions");
    } else if (dtype_of(output) == GW_U32 && (uint64_t)id > UINT32_MAX) {
        space->misfit = output;
    } else {
        memcpy(out, &id, gw_dtype_size(dtype_of(output)));
        return true;
    }
    return false;
}

static bool read_number(const reading *job, size_t column, gw_text field, void *out,
                        workspace *space) {
    const column_plan *plan = (const column_plan *)job->plans.data + column;
    double real;
    if (plan->action == INTEGER && gw_text_to_integer(field, out))
        return true;
    if (!gw_text_to_number(field, job->preview->dialect.notation, &real) ||
        (plan->action == FLOAT && isinf((float)real) && !isinf(real))) {
        gw_text name = gw_preview_column(job->preview, column)->heading.name;
        gw_value_kind kind = gw_value_kind_of(field);
        gw_fail(&space->fault, GW_EFORMAT, "'%.*s' in column %zu%s%.*s%s %s", GW_SHOWN(field),
                column + 1, name.start < name.end ? " (" : "", GW_SHOWN(name),
                name.start < name.end ? ")" : "",
                kind == GW_DATE
                    ? "is not a date of the form 2024-12-31 or 2024-12-31T23:59:59.999999Z"
                : kind == GW_REAL ? "is too large, or has a mark that may be for thousands"
                                  : "is not a number");
        return false;
    }
    if (plan->action == FLOAT)
        *(float *)out = (float)real;
    else if (plan->action == DOUBLE)
        *(double *)out = real;
    else if (gw_value_kind_of(field) >= GW_TRUTH && real == floor(real))
        *(int64_t *)out = (int64_t)real;
    else
        space->misfit = &job->outputs[plan->output];
    return !space->misfit;
}

static bool read_string(const gw_text_output *output, gw_text field, gw_key *out,
                        workspace *space) {
    size_t length = gw_text_length(field);
    if (length == 0 && output->reading == GW_READ_NAMES)
        gw_fail(&space->fault, GW_EFORMAT, "a node id is missing");
    else if (length > GW_MAX_WORD)
        gw_fail(&space->fault, GW_EFORMAT, "'%.*s...' is past the limit of %zu bytes",
                GW_SHOWN(field), GW_MAX_WORD);
    else if (memchr(field.start, 0, length))
        gw_fail(&space->fault, GW_EFORMAT, "a field holds a zero byte");
    field = gw_text_unescape(field);
    *out = gw_key_of(field.start, gw_text_length(field));
    return space->fault.status == GW_OK;
}

/* Returns the next line, or NULL after a fault or a misfit. */
static const char *read_line(const reading *job, gw_text rest, workspace *space) {
    const gw_preview *preview = job->preview;
    gw_fields fields = {space->fields.data, preview->width};
    const char *next = gw_fields_split(rest, &preview->dialect, &fields);
    gw_text line = gw_text_line(rest, preview->dialect.newline);
    /* Files that were joined end to end repeat their header. */
    if (fields.used == 0 || gw_text_equal(line, preview->header))
        return next;
    if (fields.fault)
        return gw_fail(&space->fault, GW_EFORMAT, "%s in '%.*s'", fields.fault, GW_SHOWN(line)),
               NULL;
    if (fields.count < preview->width || fields.used > preview->width)
        return gw_fail(&space->fault, GW_EFORMAT, "expected %zu fields, but '%.*s' has %zu",
                       preview->width, GW_SHOWN(line), fields.count),
               NULL;
    for (size_t c = 0; c < preview->width; c++) {
        const column_plan *plan = (const column_plan *)job->plans.data + c;
        gw_text_output *output = &job->outputs[plan->output];
        void *out = ((char **)space->places.data)[c] + space->rows * plan->stride;
        gw_text field = fields.items[c];
        if (!(plan->action == SKIP      ? true
              : plan->action == STRING  ? read_string(output, field, out, space)
              : plan->action <= WIDE_ID ? read_id(output, gw_text_trim(field), out, space)
                                        : read_number(job, c, gw_text_trim(field), out, space)))
            return NULL;
    }
    space->rows++;
    return next;
}

/* ---- Blocks ---- */

static char *values_of(const reading *job, const workspace *space, size_t output) {
    return (char *)space->values.data + ((size_t *)job->offsets.data)[output] * space->capacity;
}

static gw_status prepare(const reading *job, const gw_text_block *block, workspace *space,
                         gw_error *err) {
    size_t width = job->preview->width;
    space->rows = 0;
    space->capacity = gw_round_up(gw_min(block->lines, gw_text_length(block->text) / width) + 1, 2);
    GW_TRY(gw_buffer_grow(&space->values, space->capacity,
                          ((size_t *)job->offsets.data)[job->count] + 1, err));
    GW_TRY(gw_buffer_reserve(&space->fields, width, sizeof(gw_text), err));
    GW_TRY(gw_buffer_reserve(&space->places, width, sizeof(char *), err));
    for (size_t c = 0; c < width; c++) {
        const column_plan *plan = (const column_plan *)job->plans.data + c;
        ((char **)space->places.data)[c] = values_of(job, space, plan->output) + plan->offset;
    }
    return GW_OK;
}

/* The usual edge list, with its plan as constants. */
static const char *scan_pairs(gw_text rest, const gw_dialect *dialect, workspace *space) {
    static const column_plan pair[] = {{NARROW_ID, .stride = 4}, {NARROW_ID, .stride = 4}};
    const gw_dialect copy = *dialect;
    char *const places[] = {((char **)space->places.data)[0], ((char **)space->places.data)[1]};
    size_t row = space->rows;
    for (const char *next;
         rest.start < rest.end && (next = scan_line(rest.start, &copy, 2, pair, places, row));
         row++)
        rest.start = next;
    space->rows = row;
    return rest.start;
}

static gw_status parse_block(void *context, const gw_text_block *block, gw_error *err) {
    const reading *job = context;
    const gw_preview *preview = job->preview;
    const column_plan *plans = job->plans.data;
    workspace *space = gw_per_thread_at(&job->spaces, block->thread);
    GW_TRY(prepare(job, block, space, err));
    bool pairs =
        preview->width == 2 && plans[0].action == NARROW_ID && plans[1].action == NARROW_ID;
    size_t header = gw_text_length(preview->header);
    for (gw_text rest = block->text; rest.start && rest.start < rest.end;) {
        if (pairs && (rest.start = scan_pairs(rest, &preview->dialect, space)) == rest.end)
            break;
        const char *next = scan_line(rest.start, &preview->dialect, preview->width, plans,
                                     space->places.data, space->rows);
        if (next && (size_t)(next - rest.start) - header <= 2 && header > 0 &&
            memcmp(rest.start, preview->header.start, header) == 0)
            next = NULL;
        space->rows += next != NULL;
        space->faulty_line = rest.start;
        rest.start = next ? next : read_line(job, rest, space);
    }
    return GW_OK;
}

GW_DISPATCHED static void widen_range(const void *ids, size_t count, gw_text_output *output) {
    uint32_t low = UINT32_MAX, high = 0;
    int64_t least = output->least, most = output->most;
    bool narrow = dtype_of(output) == GW_U32;
    for (size_t i = 0; i < (narrow ? count : 0); i++) {
        uint32_t id = ((const uint32_t *)ids)[i];
        low = id < low ? id : low;
        high = id > high ? id : high;
    }
    const int64_t *wide = narrow ? (const int64_t[]){low, high} : ids;
    for (size_t i = 0; i < (narrow && count ? 2 : count); i++) {
        least = wide[i] < least ? wide[i] : least;
        most = wide[i] > most ? wide[i] : most;
    }
    output->least = least;
    output->most = most;
}

static uint64_t line_of(const gw_text_block *block, const char *at, char newline) {
    return block->first_line + gw_text_count((gw_text){block->text.start, at}, newline);
}

static gw_status keep_block(void *context, const gw_text_block *block, gw_error *err) {
    reading *job = context;
    workspace *space = gw_per_thread_at(&job->spaces, block->thread);
    if (space->misfit && space->fault.status == GW_OK) {
        space->misfit->whole =
            space->misfit->reading == GW_READ_NUMBERS ? space->misfit->real : GW_I64;
        job->again = true;
        return gw_fail(err, GW_EFORMAT, "%s: is read again", block->path);
    }
    if (space->misfit)
        space->misfit->met_string = true;
    if (space->fault.status != GW_OK)
        return gw_fail(err, GW_EFORMAT, "%s:%" PRIu64 ": %s", block->path,
                       line_of(block, space->faulty_line, job->preview->dialect.newline),
                       space->fault.message);
    for (gw_text_output *output = job->outputs; output < job->outputs + job->count; output++) {
        void *values = values_of(job, space, (size_t)(output - job->outputs));
        if (output->reading <= GW_READ_POSITIONS)
            widen_range(values, space->rows, output);
        if (output->tokens) {
            GW_TRY(gw_buffer_grow(&space->tokens, space->rows, sizeof(uint64_t), err));
            GW_TRY(output->tokens(output->context, values, space->rows, space->tokens.data, err));
            values = space->tokens.data;
        }
        GW_TRY(gw_source_append(output->rows, values, space->rows, err));
    }
    return GW_OK;
}

static gw_status start_output(reading *job, size_t number, const char *directory, gw_error *err) {
    gw_text_output *output = &job->outputs[number];
    gw_array row = {.dtype = output->whole,
                    .ndim = output->count > 1 || output->matrix ? 2 : 1,
                    .shape = {0, (int64_t)output->count}};
    output->least = INT64_MAX;
    output->most = INT64_MIN;
    GW_TRY(gw_source_create(output->rows, row, job->preview->parts->path, directory, err));
    action kind = output->tokens                       ? STRING
                  : output->reading != GW_READ_NUMBERS ? (row.dtype == GW_U32 ? NARROW_ID : WIDE_ID)
                  : row.dtype == GW_I64                ? INTEGER
                  : row.dtype == GW_F32                ? FLOAT
                                                       : DOUBLE;
    size_t size = kind == STRING ? sizeof(gw_key) : gw_dtype_size(row.dtype);
    size_t *offsets = job->offsets.data;
    offsets[number + 1] = offsets[number] + output->count * size;
    for (size_t i = 0; i < output->count; i++)
        ((column_plan *)job->plans.data)[output->columns[i]] =
            (column_plan){kind, (uint32_t)number, i * size, output->count * size};
    return GW_OK;
}

gw_status gw_text_read(gw_workspace space, const gw_preview *preview, gw_text_output *outputs,
                       size_t count, gw_error *err) {
    for (size_t o = 0; o < count; o++)
        if (outputs[o].reading != GW_READ_NUMBERS)
            outputs[o].whole = outputs[o].tokens ? GW_U64 : GW_U32;
    for (;;) {
        GW_SCOPED(reading) job = {preview, outputs, count, .threads = space.task->threads};
        GW_TRY(gw_buffer_zeros(&job.plans, preview->width, sizeof(column_plan), err));
        GW_TRY(gw_buffer_zeros(&job.offsets, count + 1, sizeof(size_t), err));
        GW_TRY(gw_per_thread_create(&job.spaces, job.threads, sizeof(workspace), err));
        for (size_t o = 0; o < count; o++)
            GW_TRY(start_output(&job, o, space.directory, err));
        gw_status status = gw_blocks_read(space, preview, parse_block, keep_block, &job, err);
        if (!job.again)
            return status;
    }
}

/* ---- Finding a row again ---- */

typedef struct {
    const gw_preview *preview;
    size_t row, column;
    gw_status status;
    const char *before, *after;
    gw_buffer items;
} finding;

static gw_status do_nothing(void *context, const gw_text_block *block, gw_error *err) {
    (void)context, (void)block, (void)err;
    return GW_OK;
}

static gw_status find_row(void *context, const gw_text_block *block, gw_error *err) {
    finding *job = context;
    const gw_dialect *dialect = &job->preview->dialect;
    gw_fields fields = {job->items.data, job->column + 1};
    for (gw_text rest = block->text, record; rest.start < rest.end;) {
        record = rest;
        rest.start = gw_fields_split(rest, dialect, &fields);
        if (fields.used > 0 && fields.count > job->column &&
            !gw_text_equal(gw_text_line(record, dialect->newline), job->preview->header) &&
            job->row-- == 0)
            return gw_fail(err, job->status, "%s:%" PRIu64 ": %s%.*s%s", block->path,
                           line_of(block, record.start, dialect->newline), job->before,
                           GW_SHOWN(fields.items[job->column]), job->after);
    }
    return GW_OK;
}

gw_status gw_text_fail_at(gw_workspace space, const gw_preview *preview, size_t row, size_t column,
                          gw_status status, const char *before, const char *after, gw_error *err) {
    finding job = {preview, row, column, status, before, after};
    gw_status found = gw_buffer_reserve(&job.items, column + 1, sizeof(gw_text), err);
    if (found == GW_OK)
        found = gw_blocks_read(space, preview, do_nothing, find_row, &job, err);
    gw_buffer_free(&job.items);
    return found != GW_OK
               ? found
               : gw_fail(err, GW_EIO, "%s: changed while it was read", preview->parts->path);
}

/* The lines that have the commonest number of fields are the table. Of the lines above them, the
 * last may be a header. A line is dropped as a header or a title only where it cannot be a row. */
#include "text/preview.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "text/separator.h"

#define HEAD_BYTES (256 * GW_KIB)
#define MAX_CELLS ((size_t)1 << 16)
enum { FEW_LINES = 4, MAX_TITLES = 16 };

gw_status gw_preview_fail(const gw_preview *preview, const char *at, gw_error *err,
                          const char *format, ...) {
    char cause[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    size_t line = 1 + gw_text_count((gw_text){preview->head.start, at}, preview->dialect.newline);
    return gw_fail(err, GW_EFORMAT, "%s:%zu: %s", preview->parts->path, line, cause);
}

/* A header may have a part to itself, so parts are added until there are rows. */
static gw_status read_head(gw_preview *preview, size_t limit, size_t *lines, gw_error *err) {
    GW_TRY(gw_buffer_reserve(&preview->bytes, limit + 1, 1, err));
    char *text = preview->bytes.data;
    size_t length = 0, got;
    const gw_part *part = preview->parts;
    for (preview->whole = true, *lines = 0; part && preview->whole && *lines < 2;
         part = part->next) {
        GW_TRY(gw_part_peek(part, text + length, limit - length, &got, &preview->whole, err));
        if (got >= 3 && memcmp(text + length, "\xef\xbb\xbf", 3) == 0)
            memmove(text + length, text + length + 3, got -= 3);
        length += got;
        char newline = memchr(text, '\r', length) && !memchr(text, '\n', length) ? '\r' : '\n';
        if (preview->whole && length > 0 && text[length - 1] != newline)
            text[length++] = newline;
        const char *last = memrchr(text, newline, length);
        preview->head = (gw_text){text, last ? last + 1 : text};
        preview->dialect.newline = newline;
        *lines = gw_text_count(preview->head, newline);
    }
    preview->whole &= !part;
    return GW_OK;
}

gw_status gw_preview_open(gw_preview *preview, const gw_part *parts, gw_error *err) {
    size_t lines;
    preview->parts = parts;
    GW_TRY(read_head(preview, HEAD_BYTES, &lines, err));
    if (lines < FEW_LINES && !preview->whole)
        GW_TRY(read_head(preview, 2 * GW_MAX_LINE, &lines, err));
    if (lines == 0 && preview->whole)
        return gw_fail(err, GW_EFORMAT, "%s: is empty", parts->path);
    if (lines == 0)
        return gw_preview_fail(preview, preview->head.start, err,
                               "the line is past the limit of %s",
                               gw_format_size(GW_MAX_LINE).text);
    return GW_OK;
}

void gw_preview_free(gw_preview *preview) {
    gw_buffer_free(&preview->bytes);
    gw_buffer_free(&preview->columns);
    gw_buffer_free(&preview->cells);
}

bool gw_column_is_text(const gw_text_column *column) {
    const uint32_t *kinds = column->kinds;
    return kinds[GW_WORD] >=
           kinds[GW_WHOLE] + kinds[GW_DIGITS] + kinds[GW_REAL] + kinds[GW_TRUTH] + kinds[GW_DATE];
}

size_t gw_preview_overlap(const gw_preview *preview, size_t column, size_t other) {
    size_t count = 0;
    for (size_t row = 0; row < preview->rows; row++) {
        gw_text cell = gw_preview_cell(preview, row, column);
        bool found = false;
        for (size_t r = 0; r < preview->rows && !found; r++)
            found = r != row && gw_text_equal(cell, gw_preview_cell(preview, r, other));
        count += found && cell.start < cell.end;
    }
    return count;
}

/* Samples the rows of the table's width from start on. Returns where the first of them starts. */
static const char *sample_rows(gw_preview *preview, const char *start) {
    size_t width = preview->width, room = preview->cells.bytes / sizeof(gw_text) / width;
    const char *first = NULL, *row = start;
    for (size_t c = 0; c < width; c++)
        memset(gw_preview_column(preview, c)->kinds, 0, sizeof(uint32_t[GW_VALUE_KINDS]));
    for (preview->rows = 0;
         row < preview->head.end && preview->rows < gw_min(room, GW_SAMPLE_ROWS);) {
        gw_fields fields = {(gw_text *)preview->cells.data + preview->rows * width, width};
        const char *next =
            gw_fields_split((gw_text){row, preview->head.end}, &preview->dialect, &fields);
        bool repeats_header = gw_text_equal(
            gw_text_line((gw_text){row, next}, preview->dialect.newline), preview->header);
        if (fields.used > 0 && fields.count >= width && fields.used <= width && !repeats_header) {
            first = first ? first : row;
            preview->rows++;
            for (size_t c = 0; c < width; c++)
                gw_preview_column(preview, c)
                    ->kinds[gw_value_kind_of(gw_text_trim(fields.items[c]))]++;
        }
        row = next;
    }
    preview->row_bytes = (size_t)(row - start) / gw_max(preview->rows, 1);
    return first;
}

static gw_status make_room(gw_preview *preview, size_t width, gw_error *err) {
    if (width > GW_MAX_TEXT_COLUMNS)
        return gw_fail(err, GW_EFORMAT, "%s: %zu columns are past the limit of %d",
                       preview->parts->path, width, GW_MAX_TEXT_COLUMNS);
    preview->width = width;
    GW_TRY(gw_buffer_zeros(&preview->columns, width, sizeof(gw_text_column), err));
    return gw_buffer_reserve(&preview->cells,
                             gw_clamp(MAX_CELLS / width, FEW_LINES, GW_SAMPLE_ROWS),
                             width * sizeof(gw_text), err);
}

gw_status gw_preview_set_table(gw_preview *preview, const char *start, size_t width,
                               gw_error *err) {
    preview->dialect.separator = ' ';
    preview->skipped = (size_t)(start - preview->head.start);
    GW_TRY(make_room(preview, width, err));
    sample_rows(preview, start);
    return GW_OK;
}

/* ---- Is this line a header? ---- */

static bool has_digit(gw_text text) {
    while (text.start < text.end && !isdigit((unsigned char)*text.start))
        text.start++;
    return text.start < text.end;
}

static gw_text without_digits(gw_text text) {
    while (text.end > text.start && isdigit((unsigned char)text.end[-1]))
        text.end--;
    return text;
}

/* id,0,1,2 as pandas writes it, or with no name for the index. */
static bool numbers_its_columns(const gw_text *fields, size_t count) {
    int64_t first, number;
    gw_role role = gw_heading_read(fields[0]).role;
    bool numbered = count > 1 && gw_text_to_integer(fields[1], &first) && (uint64_t)first <= 1 &&
                    (role == GW_ROLE_ID || (first == 0 && fields[0].start == fields[0].end));
    for (size_t c = 2; numbered && c < count; c++)
        numbered = gw_text_to_integer(fields[c], &number) && number == first + (int64_t)c - 1;
    return numbered;
}

bool gw_is_plain_header(const gw_text *fields, size_t count) {
    size_t roles[GW_ROLE_IGNORED + 1] = {0};
    for (size_t c = 0; c < gw_min(count, 64); c++) {
        gw_heading heading = gw_heading_read(fields[c]);
        roles[gw_text_length(heading.space) ? GW_ROLE_ID : heading.role] +=
            gw_text_length(fields[c]) > 1;
    }
    return (roles[GW_ROLE_SOURCE] && roles[GW_ROLE_DESTINATION]) || roles[GW_ROLE_ID];
}

typedef enum { ROW, HEADER, UNCLEAR } verdict;

static bool recurs(const gw_preview *body, const gw_text *fields) {
    for (size_t c = 0; c < gw_min(body->width, 16); c++)
        for (size_t cell = 0; cell < body->rows * body->width; cell++)
            if (gw_value_kind_of(fields[c]) == GW_WORD &&
                gw_text_equal(fields[c], ((const gw_text *)body->cells.data)[cell]))
                return true;
    return false;
}

static verdict judge_words(const gw_preview *body, const gw_text *fields) {
    size_t named = 0, digits = 0, unlike = 0, width = gw_min(body->width, 64);
    for (size_t c = 0; c < width; c++) {
        bool numbered = body->rows > 0;
        for (size_t row = 0; row < body->rows; row++)
            numbered &= has_digit(gw_preview_cell(body, row, c));
        if (numbered && has_digit(fields[c]) &&
            gw_text_equal(without_digits(fields[c]), without_digits(gw_preview_cell(body, 0, c))))
            return ROW;
        named +=
            gw_heading_read(fields[c]).role != GW_ROLE_UNKNOWN && gw_text_length(fields[c]) > 1;
        digits += has_digit(fields[c]);
        unlike += numbered && !has_digit(fields[c]);
    }
    return named >= gw_min(width, 2) || (unlike >= gw_min(width, 2) && digits == 0) ? HEADER
           : digits > 0 && unlike == 0                                              ? ROW
                                                                                    : UNCLEAR;
}

/* body has sampled the rows below the line. */
static verdict judge(const gw_preview *body, const gw_text *fields) {
    size_t numbers = 0, misplaced = 0;
    for (size_t c = 0; c < body->width; c++) {
        gw_value_kind kind = gw_value_kind_of(gw_text_trim(fields[c]));
        bool numeric = body->rows == 0 || !gw_column_is_text(gw_preview_column(body, c));
        numbers += numeric && kind != GW_WORD && kind != GW_MISSING;
        misplaced += kind == GW_WORD && numeric &&
                     4 * gw_preview_column(body, c)->kinds[GW_WORD] < body->rows;
    }
    if (numbers_its_columns(fields, body->width) ||
        (gw_is_plain_header(fields, body->width) && (misplaced > 0 || numbers == 0)))
        return HEADER;
    /* Over a list of numbers, a lone field is a header only if it could be a name. */
    if (body->width == 1 && body->rows > 0 && !gw_column_is_text(gw_preview_column(body, 0)))
        return misplaced && isalpha((unsigned char)*fields->start) &&
                       without_digits(*fields).end == fields->end
                   ? HEADER
                   : ROW;
    if (numbers > 0 || recurs(body, fields))
        return ROW;
    return misplaced > 0 ? HEADER : judge_words(body, fields);
}

/* ---- Finding the first row ---- */

typedef struct {
    gw_preview *preview;
    gw_fields fields; /* with room for one more than the width */
    gw_header header;
    bool list;
} searching;

static const char *split_at(searching *search, const char *line) {
    return gw_fields_split((gw_text){line, search->preview->head.end}, &search->preview->dialect,
                           &search->fields);
}

static bool has_width(const searching *search) {
    size_t width = search->preview->width;
    return search->fields.count >= width && search->fields.used <= width && search->fields.used > 0;
}

static void take_header(searching *search, const char *line, const char *next) {
    gw_preview *preview = search->preview;
    split_at(search, line);
    preview->header = gw_text_line((gw_text){line, next}, preview->dialect.newline);
    for (size_t c = 0; c < preview->width; c++)
        gw_preview_column(preview, c)->heading = gw_heading_read(search->fields.items[c]);
}

/* numpy.savetxt writes its header as a comment. */
static void take_commented_header(searching *search, const char *row) {
    gw_text above = {search->preview->head.start, row - 1};
    const char *line =
        memrchr(above.start, search->preview->dialect.newline, gw_text_length(above));
    line = line ? line + 1 : above.start;
    split_at(search, line + 1);
    if (*line == '#' && has_width(search) &&
        gw_is_plain_header(search->fields.items, search->fields.count))
        take_header(search, line + 1, row);
}

/* The first line that names the columns beyond doubt, if only titles come before it. */
static const char *find_plain_header(searching *search) {
    const gw_preview *preview = search->preview;
    const char *line = preview->head.start;
    for (size_t titles = 0; line < preview->head.end && titles < MAX_TITLES;) {
        const char *next = split_at(search, line);
        const gw_fields *fields = &search->fields;
        size_t count = gw_min(fields->used, fields->capacity);
        if (count > 0 && gw_is_plain_header(fields->items, count) &&
            (has_width(search) || (preview->dialect.separator != ' ' && count > 1) ||
             fields->count + 1 == preview->width))
            return line;
        if (has_width(search) && fields->used == preview->width &&
            (gw_starts_with_digit(fields->items[0]) ||
             !memchr(line + 1, ' ',
                     gw_text_length(
                         gw_text_line((gw_text){line + 1, next}, preview->dialect.newline)))))
            return NULL;
        titles += fields->used > 0;
        line = next;
    }
    return NULL;
}

/* Whether the line is above the table: it has another shape, and is not a row of numbers. */
static bool is_title(const searching *search, gw_text line) {
    const gw_fields *fields = &search->fields;
    bool words = gw_value_kind_of(fields->items[0]) == GW_WORD;
    if (search->preview->width == 1)
        return words && without_digits(line).end == line.end &&
               memchr(line.start, ' ', gw_text_length(line)) &&
               !gw_column_is_text(gw_preview_column(search->preview, 0));
    return words && (!has_width(search) || fields->used == 1);
}

/* A title with a separator in it has a header's shape, but then the real one follows. */
static bool precedes_header(searching *search, gw_text line, const char *next) {
    gw_preview *preview = search->preview;
    if (search->header != GW_HEADER_AUTO || !memchr(line.start, ' ', gw_text_length(line)))
        return false;
    do
        next = split_at(search, next);
    while (search->fields.used == 0 && next < preview->head.end);
    return has_width(search) && sample_rows(preview, next) &&
           !gw_column_is_text(gw_preview_column(preview, 0)) &&
           judge(preview, search->fields.items) == HEADER;
}

static gw_status find_first_row(searching *search, const char **row, gw_error *err) {
    gw_preview *preview = search->preview;
    const char *header = search->header == GW_HEADER_NO ? NULL : find_plain_header(search);
    sample_rows(preview, preview->head.start);
    for (const char *next; *row < preview->head.end; *row = next) {
        next = split_at(search, *row);
        gw_text line = gw_text_line((gw_text){*row, next}, preview->dialect.newline);
        if (search->fields.used == 0)
            continue;
        if (*row < header ||
            (*row != header && is_title(search, line) && search->header != GW_HEADER_NO)) {
            if (*line.start == '"' && search->fields.used + 1 == preview->width &&
                preview->width > 2)
                header = *row; /* R leaves the column of row names without a name. */
            else if (++preview->titles <= MAX_TITLES)
                continue;
        }
        if (*row == header && !has_width(search))
            return gw_preview_fail(preview, *row, err,
                                   "the header '%.*s' has %zu names, but the rows have %zu fields",
                                   GW_SHOWN(line), search->fields.count, preview->width);
        if (!has_width(search) || search->header == GW_HEADER_NO)
            return GW_OK;
        preview->header = line; /* so that repeats of it stay out of the sample */
        sample_rows(preview, next);
        preview->header.end = line.start;
        verdict found =
            search->header == GW_HEADER_YES ? HEADER : judge(preview, search->fields.items);
        if (found != ROW && *row != header && precedes_header(search, line, next) &&
            ++preview->titles <= MAX_TITLES)
            continue;
        if (found == UNCLEAR && !search->list)
            return gw_preview_fail(
                preview, *row, err,
                "'%.*s' may be a header or a row; say which with --header yes or "
                "--header no",
                GW_SHOWN(line));
        if (found == HEADER) {
            take_header(search, *row, next);
            *row = next;
        }
        return GW_OK;
    }
    return GW_OK;
}

/* Spreadsheets add empty columns at the right. */
static void drop_empty_columns(gw_preview *preview, const char *row) {
    size_t width = preview->width;
    for (; width > 1 && preview->rows > 0; width--) {
        bool empty = gw_text_length(gw_preview_column(preview, width - 1)->heading.name) == 0;
        for (size_t r = 0; r < preview->rows && empty; r++)
            empty = gw_text_length(gw_preview_cell(preview, r, width - 1)) == 0;
        if (!empty)
            break;
    }
    preview->width = width;
    sample_rows(preview, row);
}

static gw_status find_table(gw_preview *preview, gw_header header, bool list, gw_error *err) {
    GW_SCOPED(gw_buffer) items = {0};
    size_t width = gw_max(gw_choose_separator(preview->head, list, &preview->dialect), 1);
    GW_TRY(make_room(preview, width, err));
    GW_TRY(gw_buffer_reserve(&items, width + 1, sizeof(gw_text), err));
    searching search = {preview, {items.data, width + 1}, header, list};
    const char *row = preview->head.start;
    preview->header = (gw_text){row, row};
    preview->titles = 0;
    GW_TRY(find_first_row(&search, &row, err));
    if (!gw_preview_has_header(preview) && row > preview->head.start && header == GW_HEADER_AUTO)
        take_commented_header(&search, row);
    preview->skipped = (size_t)(row - preview->head.start);
    if (!sample_rows(preview, row) && !preview->whole && row == preview->head.end)
        return gw_fail(err, GW_EFORMAT, "%s: has no row in its first %s", preview->parts->path,
                       gw_format_size(gw_text_length(preview->head)).text);
    drop_empty_columns(preview, row);
    for (size_t cell = 0; cell < preview->rows * preview->width; cell++)
        gw_notation_learn(&preview->dialect.notation,
                          gw_text_trim(((const gw_text *)preview->cells.data)[cell]));
    return GW_OK;
}

gw_status gw_preview_find_table(gw_preview *preview, gw_header header, bool list, gw_error *err) {
    gw_status status = find_table(preview, header, list, err);
    if (!preview->columns.data || !gw_column_is_text(gw_preview_column(preview, 0)))
        return status;
    /* Ids that are text may begin with #, so the comments are told again by their shape. */
    preview->dialect.text_width = preview->width;
    return find_table(preview, header, list, err);
}

#include "datasets/dialect.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "datasets/fields.h"

#define HEAD_BYTES GW_MIB /* in which the first row must come */

gw_status gw_fail_at_line(const gw_file *file, char newline, uint64_t offset, gw_error *err,
                          gw_status status, const char *format, ...) {
    /* Lines are counted only now, so that parsing need not, and can start anywhere. */
    uint64_t line = 1;
    char piece[GW_MAX_LINE];
    for (uint64_t done = 0, bytes; done < offset; done += bytes) {
        bytes = gw_min(sizeof piece, offset - done);
        GW_TRY(gw_file_read(file, done, piece, bytes, err));
        for (size_t i = 0; i < bytes; i++)
            line += piece[i] == newline;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(piece, sizeof err->message, format, arguments);
    va_end(arguments);
    return gw_fail(err, status, "%s:%" PRIu64 ": %s", file->path, line, piece);
}

static gw_status refuse_other_formats(const gw_file *file, gw_text head, gw_error *err) {
    static const struct {
        const char *start, *cause;
    } formats[] = {
        {"\x1f\x8b", "is compressed with gzip; unpack it first"},
        {"\x28\xb5\x2f\xfd", "is compressed with zstd; unpack it first"},
        {"PK\x03\x04", "is a zip archive, as .npz and .xlsx files are; give text or .npy"},
        {"%%MatrixMarket", "is a Matrix Market file; give a plain list of ids"},
        {"% bip", "is a bipartite KONECT graph, whose two id ranges overlap"},
    };
    size_t length = (size_t)gw_text_length(head);
    for (size_t i = 0; i < GW_COUNT(formats); i++)
        if (length >= strlen(formats[i].start) &&
            strncasecmp(head.start, formats[i].start, strlen(formats[i].start)) == 0)
            return gw_fail(err, GW_EFORMAT, "%s: %s", file->path, formats[i].cause);
    if (memchr(head.start, 0, gw_min(length, 256)))
        return gw_fail(err, GW_EFORMAT, "%s: is neither .npy nor UTF-8 text", file->path);
    return GW_OK;
}

static size_t count_integers(const gw_fields *fields) {
    size_t count = 0;
    int64_t value;
    for (size_t i = 0; i < gw_min(fields->used, GW_MAX_FIELDS); i++)
        count += gw_text_to_integer(fields->items[i], &value);
    return count;
}

/* Splits the line by the separator that it seems to use, and returns that. */
static char split_freely(gw_text line, gw_fields *fields) {
    gw_fields by_blanks;
    gw_fields_split(line, ' ', &by_blanks);
    /* The comma comes last, since it may be a decimal mark. */
    for (const char *separator = "\t;|,"; *separator; separator++) {
        gw_fields_split(line, *separator, fields);
        if (fields->count < 2 || (*separator == '\t' && fields->used < 2))
            continue;
        /* Among plain numbers, tabs and spaces may be mixed. */
        if (*separator != '\t' || by_blanks.used < fields->used ||
            count_integers(&by_blanks) < by_blanks.used)
            return *separator;
    }
    *fields = by_blanks;
    return ' ';
}

static bool holds_data(const gw_fields *fields, char separator) {
    gw_text first = fields->items[0];
    bool numeric = first.start < first.end;
    for (const char *c = first.start; c < first.end; c++)
        numeric &= isdigit((unsigned char)*c) || *c == '.' || (*c == '-' && c == first.start);
    int64_t value;
    return (numeric && isdigit((unsigned char)first.end[-1])) ||
           gw_text_to_integer(first, &value) || (separator != ' ' && count_integers(fields) > 0);
}

/* Compares letters and digits only, in any case, so that "Source ID" is "source_id". */
static bool same_name(gw_text a, gw_text b) {
    for (;; a.start++, b.start++) {
        while (a.start < a.end && strchr(" _-.:", *a.start))
            a.start++;
        while (b.start < b.end && strchr(" _-.:", *b.start))
            b.start++;
        if (a.start == a.end || b.start == b.end)
            return a.start == a.end && b.start == b.end;
        if (tolower((unsigned char)*a.start) != tolower((unsigned char)*b.start))
            return false;
    }
}

static bool find_name(const gw_fields *header, gw_text name, size_t *column) {
    for (*column = 0; *column < header->used; ++*column)
        if (same_name(header->items[*column], name))
            return true;
    return false;
}

/* Counts the columns that have one of these names, and gives the last. */
static size_t count_named(const gw_fields *header, const char *const *stems, size_t *column) {
    static const char *const endings[] = {"", "id", "node", "nodeid"};
    size_t count = 0;
    for (; *stems; stems++)
        for (size_t e = 0; e < GW_COUNT(endings); e++) {
            char name[32];
            int length = snprintf(name, sizeof name, "%s%s", *stems, endings[e]);
            for (size_t c = 0; c < gw_min(header->used, GW_MAX_FIELDS); c++)
                if (same_name(header->items[c], (gw_text){name, name + length})) {
                    *column = c;
                    count++;
                }
        }
    return count;
}

/* In how many ways the usual names pick the columns: "u,v,start,end" has several. */
static size_t find_usual_names(const gw_fields *header, gw_dialect *dialect) {
    static const char *const sources[] = {"src", "source", "from", "start", "head", "u", NULL};
    static const char *const destinations[] = {"dst", "dest", "destination", "target", "tgt",
                                               "to",  "end",  "tail",        "v",      NULL};
    static const char *const nodes[] = {"id", "node", "index", NULL};
    if (dialect->width == 1)
        return header->used == 1 ? count_named(header, nodes, &dialect->columns[0]) : 0;
    return count_named(header, sources, &dialect->columns[0]) *
           count_named(header, destinations, &dialect->columns[1]);
}

static gw_status find_chosen_columns(const gw_file *file, const gw_fields *header,
                                     const char *columns, gw_dialect *dialect, gw_error *err) {
    gw_fields chosen;
    gw_fields_split((gw_text){columns, columns + strlen(columns)}, ',', &chosen);
    if (chosen.count != dialect->width)
        return gw_fail(err, GW_EINVAL, "'%s' does not name two columns, as in 'from,to' or '1,2'",
                       columns);
    for (size_t i = 0; i < chosen.count; i++) {
        int64_t number;
        if (gw_text_to_integer(chosen.items[i], &number) && number >= 1 &&
            (size_t)number <= dialect->most_fields)
            dialect->columns[i] = (size_t)number - 1;
        else if (!find_name(header, chosen.items[i], &dialect->columns[i]))
            return gw_fail(err, GW_EINVAL, "%s: has no column '%.*s' among its %zu", file->path,
                           gw_text_length(chosen.items[i]), chosen.items[i].start,
                           dialect->most_fields);
    }
    if (dialect->columns[0] == dialect->columns[1])
        return gw_fail(err, GW_EINVAL, "'%s' names one column twice", columns);
    return GW_OK;
}

typedef struct {
    const gw_file *file;
    const char *head;
    gw_text above[2]; /* the last two lines with text before the first row, the nearer first */
    gw_dialect *dialect;
} preamble;

static gw_status refuse_text_ids(const preamble *top, gw_text line, gw_error *err) {
    return gw_fail_at_line(top->file, top->dialect->newline, (uint64_t)(line.start - top->head),
                           err, GW_EFORMAT,
                           "'%.*s' looks like a row, but node ids must be integers",
                           (int)gw_min((size_t)gw_text_length(line), 60), line.start);
}

/* Whether a line above the first row has a row's shape, and so cannot be dropped as a title. */
static bool resembles_row(const gw_fields *fields, const gw_dialect *dialect) {
    bool single_words = fields->used == dialect->least_fields;
    for (size_t i = 0; single_words && i < fields->used; i++)
        single_words =
            !memchr(fields->items[i].start, ' ', (size_t)gw_text_length(fields->items[i]));
    return single_words;
}

static gw_status refuse_header(const preamble *top, gw_error *err) {
    return gw_fail(err, GW_EFORMAT,
                   "%s: under the header '%.*s', which of the %zu columns hold the ids "
                   "is unclear; choose them with --columns",
                   top->file->path, (int)gw_min((size_t)gw_text_length(top->above[0]), 200),
                   top->above[0].start, top->dialect->most_fields);
}

static gw_status choose_columns(const preamble *top, const char *columns, gw_error *err) {
    gw_dialect *dialect = top->dialect;
    gw_fields header, title;
    char separator = split_freely(top->above[0], &header);
    split_freely(top->above[1], &title);
    if (resembles_row(&header, dialect) && count_integers(&header) > 0)
        return refuse_text_ids(top, top->above[0], err);
    size_t ways = find_usual_names(&header, dialect);
    /* R and pandas leave the column of row names without a name, and R quotes the others. */
    bool lacks_name =
        header.used + 1 == dialect->least_fields && header.used > 1 && *top->above[0].start == '"';
    if (header.used < dialect->least_fields || header.used > GW_MAX_FIELDS ||
        (header.used > dialect->most_fields && separator == ' ')) {
        if (!columns && (lacks_name || (ways > 0 && dialect->least_fields > dialect->width)))
            return refuse_header(top, err);
        header.used = ways = 0; /* a title */
    }
    dialect->most_fields = gw_max(dialect->most_fields, header.used);
    if (columns)
        return find_chosen_columns(top->file, &header, columns, dialect, err);
    if (ways > 0)
        return ways == 1 ? GW_OK : refuse_header(top, err);
    if (resembles_row(&header, dialect) && resembles_row(&title, dialect))
        return refuse_text_ids(top, top->above[0], err);
    /* pandas writes its index as a first column with an empty name. */
    size_t first = header.used > 0 && gw_text_length(header.items[0]) == 0;
    dialect->columns[0] = first;
    dialect->columns[1] = first + 1;
    if (dialect->width == 1 && dialect->least_fields > first + 1)
        return gw_fail(err, GW_EFORMAT, "%s: has %zu columns, but should have one node id a line",
                       top->file->path, dialect->least_fields);
    return header.used > first + dialect->width ? refuse_header(top, err) : GW_OK;
}

gw_status gw_dialect_detect(const gw_file *file, size_t width, const char *columns,
                            gw_dialect *dialect, gw_error *err) {
    if (file->size == 0)
        return gw_fail(err, GW_EFORMAT, "%s: is empty", file->path);
    GW_SCOPED(gw_buffer) space = {0};
    size_t bytes = gw_min(file->size, HEAD_BYTES);
    GW_TRY(gw_buffer_reserve(&space, bytes, 1, err));
    GW_TRY(gw_file_read(file, 0, space.data, bytes, err));
    gw_text rest = {space.data, (char *)space.data + bytes};
    rest.start += bytes >= 3 && memcmp(rest.start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    GW_TRY(refuse_other_formats(file, rest, err));
    *dialect = (gw_dialect){.newline = memchr(space.data, '\n', bytes) ? '\n' : '\r',
                            .data_offset = file->size,
                            .width = width};
    gw_text none = {rest.start, rest.start};
    preamble top = {file, space.data, {none, none}, dialect};
    while (rest.start < rest.end) {
        const char *end = memchr(rest.start, dialect->newline, (size_t)gw_text_length(rest));
        gw_text line = {rest.start, end ? end : rest.end};
        rest.start = end ? end + 1 : rest.end;
        line.end -= line.end > line.start && line.end[-1] == '\r';
        gw_fields fields;
        dialect->separator = split_freely(line, &fields);
        if (fields.used == 0)
            continue;
        if (holds_data(&fields, dialect->separator)) {
            dialect->data_offset = (uint64_t)(line.start - top.head);
            dialect->least_fields = fields.used;
            dialect->most_fields = gw_max(fields.count, width);
            if (fields.count > GW_MAX_FIELDS)
                return gw_fail_at_line(file, dialect->newline, dialect->data_offset, err,
                                       GW_EFORMAT, "%zu columns are past the limit of %d",
                                       fields.count, GW_MAX_FIELDS);
            return choose_columns(&top, columns, err);
        }
        top.above[1] = top.above[0];
        top.above[0] = line;
    }
    if (gw_text_length(top.above[1]) > 0)
        return refuse_text_ids(&top, top.above[0], err);
    if (bytes < file->size)
        return gw_fail(err, GW_EFORMAT, "%s: has no row of ids in its first %s", file->path,
                       gw_format_size(HEAD_BYTES).text);
    /* Without rows, only a header that is plainly one makes this an empty list. */
    gw_fields header;
    split_freely(top.above[0], &header);
    return header.used == 0 || (header.used <= GW_MAX_FIELDS && find_usual_names(&header, dialect))
               ? GW_OK
               : refuse_text_ids(&top, top.above[0], err);
}

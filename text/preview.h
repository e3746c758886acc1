/* How a text table is laid out, as told from its first lines. */
#pragma once

#include "io/parts.h"
#include "text/headings.h"
#include "text/values.h"

#define GW_MAX_LINE (4 * GW_MIB)
enum { GW_MAX_TEXT_COLUMNS = 65536 };

typedef struct {
    gw_heading heading;             /* empty without a header */
    uint32_t kinds[GW_VALUE_KINDS]; /* how many of the first rows hold each */
} gw_text_column;

/* Starts as {0}. */
typedef struct {
    const gw_part *parts;
    gw_buffer bytes;
    gw_text head; /* the first lines, without a byte-order mark */
    bool whole;   /* they are all there is */
    gw_dialect dialect;
    size_t skipped;     /* bytes before the first row */
    size_t titles;      /* lines among those that are neither header nor comment */
    gw_text header;     /* its line; may be empty */
    size_t width, rows; /* of the sample */
    size_t row_bytes;   /* on average */
    gw_buffer columns;  /* gw_text_column [width] */
    gw_buffer cells;    /* gw_text [rows][width] */
} gw_preview;

/* Reads the first lines. */
gw_status gw_preview_open(gw_preview *preview, const gw_part *parts, gw_error *err);

/* Finds the table in them. In a list, a line is one id unless something says otherwise. */
gw_status gw_preview_find_table(gw_preview *preview, gw_header header, bool list, gw_error *err);

/* For a format that says where its table of numbers starts, and how wide it is. */
gw_status gw_preview_set_table(gw_preview *preview, const char *start, size_t width, gw_error *err);

void gw_preview_free(gw_preview *preview);

static inline gw_text_column *gw_preview_column(const gw_preview *preview, size_t column) {
    return (gw_text_column *)preview->columns.data + column;
}

static inline gw_text gw_preview_cell(const gw_preview *preview, size_t row, size_t column) {
    return ((const gw_text *)preview->cells.data)[row * preview->width + column];
}

static inline bool gw_preview_has_header(const gw_preview *preview) {
    return preview->header.start < preview->header.end;
}

/* Whether at least half of the column's values are words, or it has none. */
bool gw_column_is_text(const gw_text_column *column);

/* The same, except for a column without values. */
static inline bool gw_column_has_words(const gw_text_column *column) {
    return gw_column_is_text(column) && column->kinds[GW_WORD] > 0;
}

/* How many of the sampled values in one column also occur in another row of the other. */
size_t gw_preview_overlap(const gw_preview *preview, size_t column, size_t other);

/* Whether the line names columns beyond doubt. */
bool gw_is_plain_header(const gw_text *fields, size_t count);

/* "path:line: cause", for the line that holds this byte of the head. */
gw_status gw_preview_fail(const gw_preview *preview, const char *at, gw_error *err,
                          const char *format, ...) __attribute__((format(printf, 4, 5)));

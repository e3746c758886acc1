/* Arrays that share their row numbers, and so are read together. */
#pragma once

#include "base/encoding.h"
#include "io/reader.h"

typedef struct {
    const gw_array_file *file; /* NULL for the caller's own memory */
    const char *data;
    size_t stride, width; /* row r is width bytes from r * stride; rows may overlap */
    bool resident;        /* read through data. If not, by sweeping the file. */
    uint64_t skipped;     /* bytes of the file's data before row 0 */
    gw_encoding encoding; /* a narrow row is widened on its way out */
} gw_column;

static inline size_t gw_column_out_width(const gw_column *column) {
    return gw_decoded_bytes(column->encoding, column->width);
}

enum { GW_MAX_COLUMNS = GW_REQUEST_FILES };

typedef struct {
    gw_column columns[GW_MAX_COLUMNS];
    size_t count;
    uint64_t rows;
} gw_table;

static inline gw_column gw_column_of(const gw_array_file *file) {
    size_t bytes = gw_array_row_bytes(&file->array);
    return (gw_column){.file = file, .data = file->array.data, .stride = bytes, .width = bytes};
}

/* A column without bytes has nothing to sweep, and stays resident. */
static inline void gw_table_set_resident(gw_table *table, bool resident) {
    for (size_t c = 0; c < table->count; c++)
        table->columns[c].resident = resident || table->columns[c].width == 0;
}

static inline size_t gw_table_width(const gw_table *table) {
    size_t width = 0;
    for (size_t c = 0; c < table->count; c++)
        width += table->columns[c].width;
    return width;
}

/* The bytes of a row over the columns that are swept. */
static inline size_t gw_table_swept_width(const gw_table *table) {
    size_t width = 0;
    for (size_t c = 0; c < table->count; c++)
        width += table->columns[c].resident ? 0 : table->columns[c].width;
    return width;
}

/* Past its first kibibyte, the processor follows a row by itself. */
enum { GW_CACHE_LINE = 64, GW_MAX_PREFETCH = 1024 };

static inline void gw_prefetch_row(const char *row, size_t width) {
    size_t bytes = gw_min(width, GW_MAX_PREFETCH);
#pragma GCC unroll 8
    for (size_t at = 0; at < bytes; at += GW_CACHE_LINE)
        __builtin_prefetch(row + at);
    if (width > 8)
        __builtin_prefetch(row + bytes - 1);
}

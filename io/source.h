/* An array in a file or in the caller's memory, read as rows in the machine's layout. */
#pragma once

#include "io/array_file.h"
#include "io/npy.h"

/* Starts as {0}. */
typedef struct {
    char label[512]; /* for messages */
    gw_file file;    /* closed if the data is in memory */
    gw_npy layout;
    size_t stride; /* bytes from value to value, in a column of a wider array; else 0 */
} gw_source;

gw_status gw_source_borrow(gw_source *source, const char *name, gw_array array, gw_error *err);

/* The array that lies in file as layout says. The source has its own handle on the file. */
gw_status gw_source_of_file(gw_source *source, const gw_file *file, gw_npy layout,
                            const char *label, gw_error *err);
gw_status gw_source_of_npy(gw_source *source, const gw_file *file, const char *label,
                           gw_error *err);
gw_status gw_source_of_stored(gw_source *source, const gw_file *directory,
                              const gw_array_file *stored, gw_error *err);

gw_status gw_source_copy(gw_source *copy, const gw_source *source, gw_error *err);

/* One column of a two-dimensional source. */
gw_status gw_source_column(gw_source *column, const gw_source *source, size_t position,
                           gw_error *err);

/* Swaps the axes of a two-dimensional source, moving no data. */
void gw_source_transpose(gw_source *source);

void gw_source_free(gw_source *source);

/* Frees source, and gives it the contents of other, which is left empty. */
void gw_source_move(gw_source *source, gw_source *other);

static inline bool gw_source_is_open(const gw_source *source) {
    return source->layout.array.ndim > 0;
}

static inline size_t gw_source_rows(const gw_source *source) {
    return (size_t)source->layout.array.shape[0];
}

static inline size_t gw_source_row_bytes(const gw_source *source) {
    return gw_array_row_bytes(&source->layout.array);
}

/* The values in a row. */
static inline size_t gw_source_width(const gw_source *source) {
    return gw_source_row_bytes(source) / gw_dtype_size(source->layout.array.dtype);
}

/* Thread-safe. */
gw_status gw_source_read(const gw_source *source, size_t first, size_t count, void *rows,
                         gw_error *err);

/* The same, as int64, for rows of a few values. A value that is not a whole number is an error. */
gw_status gw_source_read_integers(const gw_source *source, size_t first, size_t count,
                                  int64_t *values, gw_error *err);
gw_status gw_source_read_doubles(const gw_source *source, size_t first, size_t count,
                                 double *values, gw_error *err);

/* An empty source in a temporary file, with rows like row's, to be appended to. */
gw_status gw_source_create(gw_source *source, gw_array row, const char *label,
                           const char *directory, gw_error *err);
gw_status gw_source_append(gw_source *source, const void *rows, size_t count, gw_error *err);

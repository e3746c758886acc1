/* An input array, in a file or in the caller's memory, read as rows in the machine's layout. */
#pragma once

#include "io/npy.h"

typedef struct {
    char label[512]; /* for messages */
    gw_file file;    /* closed if the data is in memory */
    gw_npy layout;
} gw_source;

/* Opens a .npy file, or borrows an array. */
gw_status gw_source_open(gw_source *source, const gw_input *input, gw_error *err);
void gw_source_free(gw_source *source);

/* Swaps the axes of a two-dimensional source, moving no data. */
void gw_source_transpose(gw_source *source);

static inline size_t gw_source_rows(const gw_source *source) {
    return (size_t)source->layout.array.shape[0];
}

/* Thread-safe. */
gw_status gw_source_read(const gw_source *source, size_t first, size_t count, void *rows,
                         gw_error *err);

/* The same, as int64, for rows of a few values. A value that is not a whole number is an error. */
gw_status gw_source_read_integers(const gw_source *source, size_t first, size_t count,
                                  int64_t *values, gw_error *err);

/* The header of NumPy's .npy format. */
#pragma once

#include "io/file.h"

typedef struct {
    gw_array array; /* without data */
    bool column_major, byte_swapped;
    uint64_t data_offset;
} gw_npy;

/* Also true if it cannot be read, so that a header is never taken for raw rows. */
bool gw_npy_is(const gw_file *file);

/* These also check that the file is at least, and just, as long as its header says. */
gw_status gw_npy_read_layout(const gw_file *file, gw_npy *npy, gw_error *err);
gw_status gw_npy_read_header(const gw_file *file, gw_npy *npy, gw_error *err);

/* Fills bytes of header for a row-major array, and says whether it fits. It does in 320. */
bool gw_npy_format_header(const gw_array *array, char *header, size_t bytes);

/* How a text file of ids is laid out, as told from its first lines. */
#pragma once

#include "io/file.h"

#define GW_MAX_LINE (64 * GW_KIB)

typedef struct {
    char separator, newline;
    uint64_t data_offset; /* past titles and the header */
    size_t least_fields, most_fields;
    size_t width;      /* ids in a row: 1 or 2 */
    size_t columns[2]; /* where they are */
} gw_dialect;

/* columns is the user's choice, as in gw_import_options, or NULL. */
gw_status gw_dialect_detect(const gw_file *file, size_t width, const char *columns,
                            gw_dialect *dialect, gw_error *err);

/* "path:line: cause", for the line at this offset. */
gw_status gw_fail_at_line(const gw_file *file, char newline, uint64_t offset, gw_error *err,
                          gw_status status, const char *format, ...)
    __attribute__((format(printf, 6, 7)));

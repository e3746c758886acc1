/* Writing arrays as the columns of a CSV file. */
#pragma once

#include "io/rows.h"

typedef struct {
    const char *name;
    const gw_source *values; /* one for each row */
    /* Optional: the text that a whole number stands for, or a number written to digits. */
    const char *(*text)(const void *context, int64_t value, char digits[static 24]);
    const void *context;
} gw_csv_column;

gw_status gw_csv_write(gw_workspace space, const gw_file *file, const gw_csv_column *columns,
                       size_t count, gw_error *err);

/* Inputs other than text tables, as dense arrays. */
#pragma once

#include "formats/input.h"

/* Reads "float32", "float32x128" or "2xint64". The axis whose length is left open gets -1. */
bool gw_raw_layout(const char *selection, gw_array *array);

/* Parts are joined by rows, and a sparse matrix is filled in. */
gw_status gw_read_array(gw_workspace space, gw_opened *input, gw_source *out, gw_error *err);

/* The same for one value in each row. */
gw_status gw_read_list(gw_workspace space, gw_opened *input, gw_source *list, gw_error *err);

/* The two ends of edges shaped (2, M) or (M, 2). Unless lenient, a file's (2, 2) is refused. */
gw_status gw_read_pairs(gw_workspace space, const gw_opened *input, bool lenient,
                        gw_source *ends[2], gw_error *err);

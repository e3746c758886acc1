/* Reordering rows, in sequential reads and writes at any size. */
#pragma once

#include "io/rows.h"

/* Passes source[picks[0]], source[picks[1]] and so on to the sink. */
gw_status gw_take_rows(gw_workspace space, const char *stage, const gw_source *source,
                       const gw_source *picks, gw_sink sink, gw_error *err);

/* The same into a new temporary source, which then replaces *out. */
gw_status gw_take_source(gw_workspace space, const char *stage, const gw_source *source,
                         const gw_source *picks, gw_source *out, gw_error *err);

/* The same into an open writer, which is then closed. Without picks, all the rows are written. */
gw_status gw_take_to_writer(gw_workspace space, const gw_source *source, const gw_source *picks,
                            gw_array_writer *writer, gw_error *err);

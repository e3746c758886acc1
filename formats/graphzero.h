/* GraphZero's .gl graphs and .gd matrices. */
#pragma once

#include "formats/entries.h"

gw_status gw_graphzero_read_graph(gw_workspace space, const gw_part *part, gw_entries *entries,
                                  gw_error *err);
gw_status gw_graphzero_read_dense(const gw_file *file, gw_source *out, gw_error *err);

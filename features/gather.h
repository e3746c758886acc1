/* Copying scattered rows out of memory, or out of files. */
#pragma once

#include "features/sweep.h"

/* out[i] = column[rows[i]]. Idle members of a crew help. */
void gw_gather(const gw_column *column, const uint32_t *rows, size_t count, void *out);

/* The same for each column of a table, to arrays[c]. The columns that are not resident take a
 * sweep: sweep may be NULL if there are none. */
gw_status gw_gather_table(const gw_table *table, const uint32_t *rows, size_t count,
                          char *const *arrays, gw_sweep *sweep, gw_error *err);

void gw_gather_resident(const gw_table *table, const uint32_t *rows, size_t count,
                        char *const *arrays);

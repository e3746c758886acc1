/* Writing a tensor in the store's order, in sequential reads and writes at any size. */
#pragma once

#include "io/array_file.h"
#include "io/source.h"

/* Appends the source's rows to writer, row r as number places[r]; in order if places is NULL.
 * What does not fit in memory passes through a temporary file in directory. */
gw_status gw_permute_rows(const gw_source *source, const uint32_t *places, gw_array_writer *writer,
                          size_t memory, const char *directory, gw_task *task, gw_error *err);

/* The least memory that will do. */
size_t gw_permute_minimum(const gw_source *source, int threads);

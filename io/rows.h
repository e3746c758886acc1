/* Making long arrays block by block, on a task's threads and within its memory. */
#pragma once

#include "base/task.h"
#include "io/source.h"

typedef struct {
    gw_task *task;
    size_t memory;
    const char *directory; /* for what does not fit; NULL keeps that in memory too */
} gw_workspace;

/* Takes rows in order, one call at a time. */
typedef struct {
    gw_status (*append)(void *context, const void *rows, size_t count, gw_error *err);
    void *context;
} gw_sink;

gw_sink gw_sink_to_source(gw_source *source);
gw_sink gw_sink_to_writer(gw_array_writer *writer);

typedef struct {
    size_t first, count;
    void *out, *spare;
    int thread;
} gw_block;

typedef struct {
    const char *stage;
    size_t rows, row_bytes;
    size_t spare_bytes; /* of working space for each row, a multiple of 8 */
    gw_status (*fill)(void *context, const gw_block *block, gw_error *err);
    void *context;
    size_t block_rows; /* default: what suits the cache */
} gw_production;

/* Fills blocks in parallel, and passes them to the sink if there is one. */
gw_status gw_produce(gw_workspace space, gw_production production, gw_sink sink, gw_error *err);

/* The same into a new temporary source, with rows like row's, which then replaces *out. */
gw_status gw_produce_source(gw_workspace space, gw_production production, gw_array row,
                            const char *label, gw_source *out, gw_error *err);

gw_status gw_copy_rows(gw_workspace space, const char *stage, const gw_source *source, gw_sink sink,
                       gw_error *err);

/* Row i of the result is row i / 2 of even or of odd, as i is. They have the same dtype. */
gw_status gw_interleave_rows(gw_workspace space, const gw_source *even, const gw_source *odd,
                             gw_source *out, gw_error *err);

/* Fails, naming what needs them, unless the directory has so many bytes free. */
gw_status gw_workspace_check_room(gw_workspace space, uint64_t bytes, const char *what,
                                  gw_error *err);

/* The same for a scratch directory, of whose limit so much is left. */
gw_status gw_check_scratch_room(const char *directory, uint64_t bytes, size_t left,
                                const char *what, gw_error *err);

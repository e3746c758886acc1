/* Reading the rows that many batches want in one pass over a table's files.
 *
 * Each batch is a rider with a sorted list of rows. The sweep moves through the table in steps. A
 * step merges the pages that the riders want into large reads and skips the gaps; while the next
 * steps load, it hands each rider its rows. */
#pragma once

#include <stdatomic.h>

#include "base/task.h"
#include "features/rider.h"

typedef struct {
    bool direct;
    size_t memory;
    const gw_task *task;  /* optional: for cancelling */
    gw_traffic *counters; /* optional */
} gw_sweep_options;

typedef struct gw_sweep gw_sweep;

/* The least memory for a sweep over this table. */
size_t gw_sweep_minimum(const gw_table *table);

gw_status gw_sweep_create(gw_sweep_options options, gw_sweep **out, gw_error *err);
void gw_sweep_destroy(gw_sweep *sweep);

/* Requests what the riders want of the rows from first up to end, delivering earlier steps to make
 * room. The table and the riders must stay in place until their rows are delivered. */
gw_status gw_sweep_advance(gw_sweep *sweep, const gw_table *table, gw_rider *const *riders,
                           size_t count, uint64_t first, uint64_t end, gw_error *err);

/* Delivers all that was requested. */
gw_status gw_sweep_drain(gw_sweep *sweep, gw_error *err);

/* One whole pass. */
gw_status gw_sweep_all(gw_sweep *sweep, const gw_table *table, gw_rider *const *riders,
                       size_t count, gw_error *err);

/* The bytes that a sweep would read for so many rows, were they scattered evenly. */
double gw_sweep_cost(const gw_table *table, double rows);

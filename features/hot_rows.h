/* Copies of the swept rows that batches want most often. */
#pragma once

#include "base/rank_set.h"
#include "features/rider.h"

typedef struct {
    gw_table table;
    gw_rank_set members;
    gw_buffer memory;
    char *arrays[GW_MAX_COLUMNS]; /* for each swept column, the members' rows in order */
    gw_rider rider;               /* fills them in the course of one sweep */
} gw_hot_rows;

size_t gw_hot_rows_bytes(const gw_table *table, uint64_t count);

/* Chooses the rows whose count is above threshold, and the first ties of those at it. */
gw_status gw_hot_rows_create(const gw_table *table, const uint8_t *counts, unsigned threshold,
                             uint64_t ties, gw_hot_rows **out, gw_error *err);
void gw_hot_rows_destroy(gw_hot_rows *hot);

static inline bool gw_hot_rows_filled(const gw_hot_rows *hot) {
    return hot->rider.delivered == hot->rider.count;
}

/* Whether they were made for the same swept columns. */
bool gw_hot_rows_serve(const gw_hot_rows *hot, const gw_table *table);

typedef struct {
    const uint32_t *rows;
    size_t count;
    const gw_rank_set *but; /* optional: those among them that are not wanted after all */
} gw_wanted_rows;

static inline bool gw_is_wanted(gw_wanted_rows wanted, size_t i) {
    return !wanted.but || !gw_rank_set_has(wanted.but, wanted.rows[i]);
}

/* Gives rider the rows that are not hot, rows[i] at place i. hot may be NULL. */
gw_status gw_hot_rows_list_misses(const gw_hot_rows *hot, gw_wanted_rows wanted,
                                  uint64_t table_rows, gw_rider *rider, gw_error *err);

/* Copies the rest to their places in arrays. Idle members of a crew help. */
void gw_hot_rows_copy_hits(const gw_hot_rows *hot, const uint32_t *rows, size_t count,
                           char *const *arrays);

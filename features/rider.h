/* The rows that one batch wants from a sweep, and where they go. */
#pragma once

#include "features/table.h"

/* Rows on their way to a rider: rows[c][i] is the row for keys[i] in swept column c. */
enum { GW_DELIVERY_ROWS = 128 };
typedef struct {
    const gw_table *table;
    const uint64_t *keys;
    size_t count;
    const char *rows[GW_MAX_COLUMNS][GW_DELIVERY_ROWS];
} gw_delivery;

typedef struct gw_rider gw_rider;
struct gw_rider {
    gw_buffer keys; /* row << shift | place, ascending by row */
    size_t count;
    unsigned shift;
    size_t next, requested, delivered; /* next wraps round, for a rider that joined midway */
    gw_status (*deliver)(gw_rider *rider, const gw_delivery *delivery, gw_error *err);
    void *context;
    bool keeps_narrow; /* gw_rider_scatter copies rows as they are stored */
};

static inline uint64_t gw_rider_place(const gw_rider *rider, uint64_t key) {
    return key & (((uint64_t)1 << rider->shift) - 1);
}

/* Makes room for capacity keys with places below capacity, for a table of so many rows. */
gw_status gw_rider_reserve(gw_rider *rider, size_t capacity, uint64_t rows, gw_error *err);

static inline void gw_rider_want(gw_rider *rider, uint64_t row, size_t place) {
    ((uint64_t *)rider->keys.data)[rider->count++] = row << rider->shift | place;
}

gw_status gw_rider_sort(gw_rider *rider, uint64_t rows, gw_error *err);

/* All three steps, with wanted[i] at place i. */
gw_status gw_rider_want_rows(gw_rider *rider, const uint32_t *wanted, size_t count, uint64_t rows,
                             gw_error *err);

/* How many of the rider's keys are for rows before this one. */
size_t gw_rider_count_before(const gw_rider *rider, uint64_t row);

/* A deliver function. context is a char *[] with an array for each column, indexed by place. */
gw_status gw_rider_scatter(gw_rider *rider, const gw_delivery *delivery, gw_error *err);

void gw_rider_free(gw_rider *rider);

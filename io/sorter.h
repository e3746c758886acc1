/* External sort by distribution: records are dealt into buckets by key range, and each bucket is
 * sorted in the cache. A bucket too large for memory is dealt out again. The result is the same
 * for any budget and any number of threads. */
#pragma once

#include "base/sort.h"
#include "io/buckets.h"

/* Starts as {0}. */
typedef struct {
    gw_buckets buckets;
    bool by_value; /* all keys are equal, so the value picks the bucket */
    uint64_t base; /* the bucket is (key - base) >> shift */
    unsigned shift;
    gw_record least, most; /* bounds on the keys, and on the values */
    size_t memory;
    const char *directory;
} gw_sorter;

typedef struct {
    uint64_t least, most; /* bounds on the keys */
    size_t expected;      /* about how many records will come */
    size_t memory;
    int threads;
    const char *directory; /* for what does not fit; borrowed */
} gw_sorter_options;

gw_status gw_sorter_create(gw_sorter *sorter, gw_sorter_options options, gw_error *err);
void gw_sorter_free(gw_sorter *sorter);

/* Each thread of the team passes its own number. */
gw_status gw_sorter_add(gw_sorter *sorter, int thread, const gw_record *records, size_t count,
                        gw_error *err);

typedef gw_status (*gw_sorted_fn)(void *context, const gw_record *records, size_t count,
                                  gw_error *err);

/* Passes all records to take, one call at a time, ascending by key and then by value, and
 * frees the sorter. */
gw_status gw_sorter_drain(gw_sorter *sorter, gw_task *task, const char *stage, gw_sorted_fn take,
                          void *context, gw_error *err);

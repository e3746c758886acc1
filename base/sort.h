/* Radix sorts in memory. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key, value;
} gw_record;

/* Flipping it makes an int64 a key of the same order, and back. */
#define GW_SIGN_BIT ((uint64_t)1 << 63)

/* For qsort. */
static inline int gw_compare_keys(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Sorts keys by their bits [low, high), stably. spare has room for count keys too. */
void gw_sort_keys(uint64_t *keys, uint64_t *spare, size_t count, unsigned low, unsigned high);

/* Sorts by key and then value. Returns whichever of the two arrays holds the result. */
gw_record *gw_sort_records(gw_record *records, gw_record *spare, size_t count);

/* The first position in sorted keys whose key is at least bound. */
static inline size_t gw_lower_bound(const uint64_t *keys, size_t count, uint64_t bound) {
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        low += keys[low + half] < bound ? count - half : 0;
        count = half;
    }
    return low;
}

/* Of so many ranges with these ascending starts, the last that starts at or before value. */
static inline size_t gw_range_of(const uint32_t *starts, size_t count, uint64_t value) {
    size_t range = 0;
    for (size_t left = count; left > 1; left -= left / 2)
        range += starts[range + left / 2] <= value ? left / 2 : 0;
    return range;
}

#include "base/sort.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"

enum { MAX_DIGIT_BITS = 11 };

/* Least significant digit first, over items of the given number of words, the key leading. */
GW_SPECIALISED uint64_t *radix_sort(uint64_t *items, uint64_t *spare, size_t count, size_t words,
                                    uint64_t least, unsigned low, unsigned high) {
    unsigned widest = (unsigned)gw_clamp(gw_bit_width(count), 4, MAX_DIGIT_BITS);
    size_t starts[1 << MAX_DIGIT_BITS];
    while (low < high && count > 1) {
        unsigned bits = (unsigned)gw_ceil_div(high - low, gw_ceil_div(high - low, widest));
        size_t mask = ((size_t)1 << bits) - 1;
        memset(starts, 0, (mask + 1) * sizeof *starts);
        for (size_t i = 0; i < count; i++)
            starts[(items[i * words] - least) >> low & mask]++;
        for (size_t digit = 0, total = 0; digit <= mask; digit++) {
            total += starts[digit];
            starts[digit] = total - starts[digit];
        }
        for (size_t i = 0; i < count; i++)
            memcpy(&spare[starts[(items[i * words] - least) >> low & mask]++ * words],
                   &items[i * words], words * sizeof *items);
        uint64_t *sorted = spare;
        spare = items;
        items = sorted;
        low += bits;
    }
    return items;
}

void gw_sort_keys(uint64_t *keys, uint64_t *spare, size_t count, unsigned low, unsigned high) {
    if (radix_sort(keys, spare, count, 1, 0, low, high) != keys)
        memcpy(keys, spare, count * sizeof *keys);
}

static int compare_values(const void *a, const void *b) {
    uint64_t left = ((const gw_record *)a)->value, right = ((const gw_record *)b)->value;
    return (left > right) - (left < right);
}

gw_record *gw_sort_records(gw_record *records, gw_record *spare, size_t count) {
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = gw_min(least, records[i].key);
        most = gw_max(most, records[i].key);
    }
    gw_record *sorted = (gw_record *)radix_sort((uint64_t *)records, (uint64_t *)spare, count, 2,
                                                least, 0, gw_bit_width(most - least));
    for (size_t begin = 0, end = 1; begin < count; begin = end++) {
        bool ascending = true;
        for (; end < count && sorted[end].key == sorted[begin].key; end++)
            ascending &= sorted[end - 1].value <= sorted[end].value;
        if (!ascending)
            qsort(sorted + begin, end - begin, sizeof *sorted, compare_values);
    }
    return sorted;
}

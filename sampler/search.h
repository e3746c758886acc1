/* Binary searches that advance together, so that their cache misses overlap. */
#pragma once

#include "base/common.h"

enum { GW_MAX_PROBES = 256 };

/* Ends with at on the first of its left ascending items that is above bound. */
typedef struct {
    const void *at;
    size_t left;
    int64_t bound;
} gw_probe;

/* Items are int64s, or uint32s if item_bytes says so. */
GW_SPECIALISED int64_t gw_item_at(const void *items, size_t i, size_t item_bytes) {
    return item_bytes == sizeof(uint32_t) ? ((const uint32_t *)items)[i]
                                          : ((const int64_t *)items)[i];
}

GW_SPECIALISED void gw_search_together(gw_probe *probes, size_t count, size_t item_bytes) {
    uint16_t active[GW_MAX_PROBES + 1] = {0};
    size_t searching = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch((const char *)probes[i].at + probes[i].left / 2 * item_bytes);
        active[searching] = (uint16_t)i;
        searching += probes[i].left > 0;
    }
    for (size_t kept; searching > 0; searching = kept) {
        kept = 0;
        for (size_t i = 0; i < searching; i++) {
            gw_probe *probe = &probes[active[i]];
            size_t half = probe->left / 2;
            int64_t item = gw_item_at(probe->at, half, item_bytes);
            size_t passed = (probe->left - half) & -(size_t)(item <= probe->bound);
            probe->at = (const char *)probe->at + passed * item_bytes;
            probe->left = half;
            __builtin_prefetch((const char *)probe->at + half / 2 * item_bytes);
            active[kept] = active[i];
            kept += half > 0;
        }
    }
}

/* How many of count ascending items are at most bound. */
GW_SPECIALISED size_t gw_count_up_to(const void *items, size_t count, size_t item_bytes,
                                     int64_t bound) {
    size_t low = 0;
    for (size_t half; count > 0; count = half) {
        half = count / 2;
        int64_t item = gw_item_at(items, low + half, item_bytes);
        low += (count - half) & -(size_t)(item <= bound);
    }
    return low;
}

/* Which of a node's edges are taken. Every subset of a size is equally likely, at O(fan-out). */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/common.h"
#include "base/random.h"

/* Above this many picks, a hash set tells which are taken. */
enum { GW_FEW_PICKS = 64 };

static inline uint64_t gw_draw_count(uint64_t degree, int64_t fanout, bool replace) {
    return fanout < 0 || degree == 0 ? degree
           : replace                 ? (uint64_t)fanout
                                     : gw_min(degree, (uint64_t)fanout);
}

/* The entries of the hash set for so many picks. */
static inline size_t gw_draw_set_size(uint64_t count) {
    return count <= GW_FEW_PICKS ? 0 : (size_t)2 << gw_bit_width(count);
}

static inline bool gw_draw_set_add(uint32_t *set, size_t size, uint32_t pick) {
    size_t at = gw_hash(pick) & (size - 1);
    while (set[at] != UINT32_MAX && set[at] != pick)
        at = (at + 1) & (size - 1);
    bool added = set[at] != pick;
    set[at] = pick;
    return added;
}

/* count distinct picks below degree, by Floyd's method (Bentley and Floyd, 1987): draw from one
 * more each time, and take that newest one if the draw is already taken. */
GW_SPECIALISED void gw_draw_distinct(gw_random *random, uint32_t degree, uint32_t count,
                                     uint32_t *set, uint32_t *picks) {
    enum { TOGETHER = 5, MAX_DEGREE_TOGETHER = 1 << 64 / TOGETHER };
    uint32_t first = degree - count + 1, drawn = 0;
    for (; degree <= MAX_DEGREE_TOGETHER && drawn + TOGETHER <= count; drawn += TOGETHER)
        gw_random_below_each(random, first + drawn, TOGETHER, picks + drawn);
    for (; drawn < count; drawn++)
        picks[drawn] = (uint32_t)gw_random_below(random, first + drawn);
    size_t set_size = set ? gw_draw_set_size(count) : 0;
    if (set_size)
        memset(set, 0xff, set_size * sizeof *set);
#pragma GCC unroll 10
    for (uint32_t i = 0, newest = degree - count; i < count; i++, newest++) {
        uint32_t pick = picks[i];
        bool taken = false;
        if (!set_size)
#pragma GCC unroll 16
            for (uint32_t j = 0; j < i; j++)
                taken |= picks[j] == pick;
        else if ((taken = !gw_draw_set_add(set, set_size, pick)))
            gw_draw_set_add(set, set_size, newest);
        picks[i] = taken ? newest : pick;
    }
}

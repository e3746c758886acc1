/* A strip's edges, regrouped by the window that their source lies in, so that each window of
 * messages can be added as it comes by. A node's sources stay in ascending order. */
#pragma once

#include "propagation/strips.h"

/* An edge is 32 bits: its destination within the strip, and its source within the window. */
enum { GW_MAX_WINDOW_BITS = 22 };

typedef struct {
    const gw_strips *graph;
    gw_aggregation aggregation;
    size_t width; /* of a message */
    unsigned window_bits;
} gw_tiling;

static inline size_t gw_tiling_windows(const gw_tiling *tiling) {
    return gw_ceil_div(tiling->graph->nodes, (uint64_t)1 << tiling->window_bits);
}

/* A strip's sums and tiles lie in one piece of memory, of this size for so many edges. */
size_t gw_tiles_bytes(const gw_tiling *tiling, size_t strips, uint64_t edges);

/* Sets the sums to zero. */
void gw_tiles_build(const gw_tiling *tiling, const gw_strip *strip, void *tiles);

/* messages are the window's. Returns how many edges it added. */
size_t gw_tiles_add(const gw_tiling *tiling, void *tiles, size_t window, const float *messages);

/* After the last window: the aggregates of count rows, which may be in place of the sums. */
void gw_tiles_finish(const gw_tiling *tiling, const void *tiles, size_t count, float *out);

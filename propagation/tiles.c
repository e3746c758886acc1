#include "propagation/tiles.h"

#include <string.h>

#include "base/lanes.h"

enum { SOURCE_MASK = (1 << GW_MAX_WINDOW_BITS) - 1, EDGES_AHEAD = 24 };

_Static_assert(GW_MAX_STRIP_ROWS <= 1 << (32 - GW_MAX_WINDOW_BITS), "an edge must fit in 32 bits");

typedef struct {
    float *sums, *factors; /* for each destination */
    uint32_t *bounds;      /* [windows + 1], and one spare */
    uint32_t *edges;       /* with room for a self-loop for each destination */
} parts;

static parts parts_of(const gw_tiling *tiling, const void *tiles) {
    size_t rows = tiling->graph->strip_rows;
    float *factors = (float *)tiles + rows * tiling->width;
    uint32_t *bounds = (uint32_t *)(factors + rows);
    return (parts){(float *)tiles, factors, bounds, bounds + gw_tiling_windows(tiling) + 2};
}

size_t gw_tiles_bytes(const gw_tiling *tiling, size_t strips, uint64_t edges) {
    size_t words = tiling->graph->strip_rows * (tiling->width + 2) + gw_tiling_windows(tiling) + 2;
    return (strips * words + edges) * sizeof(uint32_t);
}

/* One pass of a counting sort. Most edges stay in the window of the one before. */
typedef struct {
    uint32_t *cursors, *edges; /* edges is NULL while counting */
    unsigned bits;
    uint32_t window, cursor;
} dealer;

GW_SPECIALISED void deal(dealer *to, uint32_t row, uint32_t source) {
    if (GW_UNLIKELY(source >> to->bits != to->window)) {
        to->cursors[to->window] = to->cursor;
        to->cursor = to->cursors[to->window = source >> to->bits];
    }
    if (to->edges)
        to->edges[to->cursor] = row << GW_MAX_WINDOW_BITS | (source - (to->window << to->bits));
    to->cursor++;
}

GW_SPECIALISED void deal_edges(const gw_tiling *tiling, const gw_strip *strip, uint32_t *cursors,
                               uint32_t *edges) {
    dealer to = {cursors, edges, tiling->window_bits, .cursor = cursors[0]};
    const uint32_t *source = strip->neighbors;
    for (uint32_t row = 0; row < strip->count; row++) {
        const uint32_t *end = strip->neighbors + strip->offsets[row + 1];
        if (tiling->aggregation == GW_AGGREGATE_GCN) {
            uint32_t self = (uint32_t)strip->first + row;
            for (; source < end && *source <= self; source++)
                if (*source != self)
                    deal(&to, row, *source);
            deal(&to, row, self);
        }
        for (; source < end; source++)
            deal(&to, row, *source);
    }
    cursors[to.window] = to.cursor;
}

void gw_tiles_build(const gw_tiling *tiling, const gw_strip *strip, void *tiles) {
    parts part = parts_of(tiling, tiles);
    size_t windows = gw_tiling_windows(tiling);
    const float *weights = tiling->graph->weights.data;
    memset(part.sums, 0, strip->count * tiling->width * sizeof *part.sums);
    for (size_t row = 0; row < strip->count; row++) {
        uint64_t degree = gw_max(strip->offsets[row + 1] - strip->offsets[row], 1);
        part.factors[row] = weights                                    ? weights[strip->first + row]
                            : tiling->aggregation == GW_AGGREGATE_MEAN ? 1 / (float)degree
                                                                       : 1;
    }
    memset(part.bounds, 0, (windows + 2) * sizeof *part.bounds);
    if (windows > 1)
        deal_edges(tiling, strip, part.bounds + 2, NULL);
    for (size_t window = 2; window <= windows; window++)
        part.bounds[window] += part.bounds[window - 1];
    deal_edges(tiling, strip, part.bounds + 1, part.edges);
}

typedef struct {
    const uint32_t *edges;
    size_t count, width;
    const float *messages, *weights;
    float *sums;
    bool sparse;
} tile;

/* A sparse tile has too few edges for the processor to find the sums by itself. */
GW_SPECIALISED void prefetch_edge(const tile *at, uint32_t edge, size_t bytes) {
    gw_prefetch_row((const char *)(at->messages + (edge & SOURCE_MASK) * at->width), bytes);
    if (at->weights)
        __builtin_prefetch(at->weights + (edge & SOURCE_MASK));
    if (at->sparse)
        gw_prefetch_row((const char *)(at->sums + (edge >> GW_MAX_WINDOW_BITS) * at->width), bytes);
}

/* Adds a run of columns. Its last vector starts at last, and may overlap the one before. */
GW_SPECIALISED void add_run(size_t length, tile at, size_t last) {
    size_t bytes = length * sizeof(gw_lanes);
    for (size_t e = 0; e < gw_min(EDGES_AHEAD, at.count); e++)
        prefetch_edge(&at, at.edges[e], bytes);
    for (size_t e = 0; e < at.count;) {
        uint32_t row = at.edges[e] >> GW_MAX_WINDOW_BITS;
        float *sum = at.sums + row * at.width;
        gw_lanes sums[GW_MAX_RUN];
        GW_EACH_IN_RUN(v, length) {
            sums[v] = *(gw_lanes *)(sum + (v + 1 < length ? v * GW_LANES : last));
        }
        for (; e < at.count && at.edges[e] >> GW_MAX_WINDOW_BITS == row; e++) {
            if (e + EDGES_AHEAD < at.count)
                prefetch_edge(&at, at.edges[e + EDGES_AHEAD], bytes);
            uint32_t source = at.edges[e] & SOURCE_MASK;
            const float *message = at.messages + source * at.width;
            float weight = at.weights ? at.weights[source] : 1;
            GW_EACH_IN_RUN(v, length) {
                sums[v] +=
                    weight * *(const gw_lanes *)(message + (v + 1 < length ? v * GW_LANES : last));
            }
        }
        GW_EACH_IN_RUN(v, length) {
            *(gw_lanes *)(sum + (v + 1 < length ? v * GW_LANES : last)) = sums[v];
        }
    }
}

GW_DISPATCHED static void add_wide_rows(tile at) {
    for (size_t left = at.width, columns; left > 0; left -= columns) {
        size_t length = gw_next_run(gw_ceil_div(left, GW_LANES));
        columns = gw_min(length * GW_LANES, left);
        GW_WITH_RUN(length, add_run, at, columns - GW_LANES)
        at.messages += columns;
        at.sums += columns;
    }
}

static void add_narrow_rows(tile at) {
    for (size_t e = 0; e < at.count; e++) {
        uint32_t source = at.edges[e] & SOURCE_MASK, row = at.edges[e] >> GW_MAX_WINDOW_BITS;
        prefetch_edge(&at, at.edges[gw_min(e + EDGES_AHEAD, at.count - 1)], 1);
        for (size_t c = 0; c < at.width; c++)
            at.sums[row * at.width + c] +=
                (at.weights ? at.weights[source] : 1) * at.messages[source * at.width + c];
    }
}

size_t gw_tiles_add(const gw_tiling *tiling, void *tiles, size_t window, const float *messages) {
    parts part = parts_of(tiling, tiles);
    const float *weights = tiling->graph->weights.data;
    tile at = {part.edges + part.bounds[window],
               part.bounds[window + 1] - part.bounds[window],
               tiling->width,
               messages,
               weights ? weights + (window << tiling->window_bits) : NULL,
               part.sums};
    at.sparse = at.count < 2 * tiling->graph->strip_rows;
    if (at.width >= GW_LANES)
        add_wide_rows(at);
    else
        add_narrow_rows(at);
    return at.count;
}

GW_DISPATCHED static void scale_rows(parts part, size_t count, size_t width, float *out) {
    for (size_t row = 0; row < count; row++) {
        float factor = part.factors[row];
#pragma omp simd
        for (size_t c = row * width; c < (row + 1) * width; c++)
            out[c] = factor * part.sums[c];
    }
}

void gw_tiles_finish(const gw_tiling *tiling, const void *tiles, size_t count, float *out) {
    scale_rows(parts_of(tiling, tiles), count, tiling->width, out);
}

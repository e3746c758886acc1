#include "propagation/tiles.h"

#include <string.h>

enum { SOURCE_MASK = (1 << GW_MAX_WINDOW_BITS) - 1, LINES_AHEAD = 96, TOGETHER = 4 };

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

/* A counting sort's second pass, or its first if edges is NULL. */
GW_SPECIALISED void deal_edges(const gw_tiling *tiling, const gw_strip *strip, uint32_t *cursors,
                               uint32_t *edges) {
    bool one_loop = tiling->aggregation == GW_AGGREGATE_GCN;
    unsigned bits = tiling->window_bits;
    uint32_t window = 0, cursor = cursors[0], mask = (1U << bits) - 1;
    for (uint32_t row = 0; row < strip->count; row++) {
        uint32_t self = (uint32_t)strip->first + row;
        bool lacks_loop = one_loop;
        for (uint64_t e = strip->offsets[row], end = strip->offsets[row + 1];
             e < end || lacks_loop;) {
            uint32_t source = e < end ? strip->neighbors[e] : self;
            if (lacks_loop && source >= self) {
                source = self;
                lacks_loop = false;
                while (e < end && strip->neighbors[e] == self)
                    e++;
            } else {
                e++;
            }
            if (source >> bits != window) { /* Most edges stay in the window of the one before. */
                cursors[window] = cursor;
                cursor = cursors[window = source >> bits];
            }
            if (edges)
                edges[cursor] = row << GW_MAX_WINDOW_BITS | (source & mask);
            cursor++;
        }
    }
    cursors[window] = cursor;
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
} tile;

GW_SPECIALISED void prefetch_edge(const tile *at, size_t e, const float *sums, bool sparse) {
    uint32_t edge = at->edges[gw_min(e, at->count - 1)];
    size_t bytes = at->width * sizeof(float);
    gw_prefetch_row((const char *)at->messages + (edge & SOURCE_MASK) * bytes, bytes);
    if (at->weights)
        __builtin_prefetch(at->weights + (edge & SOURCE_MASK));
    if (sparse)
        gw_prefetch_row((const char *)sums + (edge >> GW_MAX_WINDOW_BITS) * bytes, bytes);
}

/* Adds a few edges of one destination, rounding as if one by one. */
GW_SPECIALISED void add_edges(const tile *at, size_t e, size_t count, float *restrict sum) {
    const float *rows[TOGETHER];
    float weights[TOGETHER];
    for (size_t i = 0; i < count; i++) {
        uint32_t source = at->edges[e + i] & SOURCE_MASK;
        rows[i] = at->messages + source * at->width;
        weights[i] = at->weights ? at->weights[source] : 1;
    }
    for (size_t c = 0; c < at->width; c++) {
        float value = sum[c];
        for (size_t i = 0; i < count; i++)
            value += weights[i] * rows[i][c];
        sum[c] = value;
    }
}

/* A sparse tile has too few edges for the processor to find the sums by itself. */
GW_DISPATCHED static void add_tile(tile at, float *sums, bool sparse) {
    size_t ahead = gw_clamp(LINES_AHEAD * GW_CACHE_LINE / (at.width * sizeof(float)), TOGETHER, 32);
    for (size_t e = 0; e < gw_min(ahead, at.count); e++)
        prefetch_edge(&at, e, sums, sparse);
    for (size_t e = 0; e < at.count;) {
        uint32_t row = at.edges[e] >> GW_MAX_WINDOW_BITS;
        if (e + TOGETHER <= at.count && at.edges[e + TOGETHER - 1] >> GW_MAX_WINDOW_BITS == row) {
            for (size_t i = 0; i < TOGETHER; i++)
                prefetch_edge(&at, e + ahead + i, sums, sparse);
            add_edges(&at, e, TOGETHER, sums + row * at.width);
            e += TOGETHER;
        } else {
            prefetch_edge(&at, e + ahead, sums, sparse);
            add_edges(&at, e++, 1, sums + row * at.width);
        }
    }
}

size_t gw_tiles_add(const gw_tiling *tiling, void *tiles, size_t window, const float *messages) {
    parts part = parts_of(tiling, tiles);
    const float *weights = tiling->graph->weights.data;
    tile at = {part.edges + part.bounds[window], part.bounds[window + 1] - part.bounds[window],
               tiling->width, messages, weights ? weights + (window << tiling->window_bits) : NULL};
    add_tile(at, part.sums, at.count < 2 * tiling->graph->strip_rows);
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

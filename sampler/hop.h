/* The drawing of one hop's edges of one type, given the rows of the nodes that it expands. */
#pragma once

#include "base/random.h"
#include "sampler/subgraph.h"

typedef struct {
    uint64_t begin, end;
} gw_range;

static inline uint32_t gw_range_degree(gw_range range) {
    return (uint32_t)(range.end - range.begin);
}

/* Starts as {0}, and keeps its memory. The caller sets all but the last field. */
typedef struct {
    int64_t fanout;
    bool replace;
    bool latest;      /* take the end of each row */
    bool with_places; /* keep each edge's place in the CSR */
    gw_random random; /* branches by position in the subgraph, so repeated seeds draw apart */
    gw_sampled_edges *edges;
    size_t first, count; /* the nodes that are expanded */
    gw_buffer ranges;    /* gw_range [count]: their rows in the CSR */
    gw_buffer holes;     /* uint64, ascending: row << 32 | an edge of it that may not be drawn */
    size_t num_holes;

    const uint32_t *row_ends; /* [count + 1]: their edges in the subgraph */
} gw_hop;

/* Settles how many edges each node gets, and makes room for them. */
gw_status gw_hop_count(gw_hop *hop, gw_error *err);

/* Draws the edges uniformly. Each one's pick, its position within its row, is left as its source.
 */
gw_status gw_hop_draw(const gw_hop *hop, gw_error *err);

/* Draws them and reads their sources, if there are no holes. Idle members of a crew help. */
gw_status gw_hop_read(const gw_hop *hop, const uint32_t *neighbors, gw_error *err);

void gw_hop_free(gw_hop *hop);

static inline uint32_t *gw_hop_picks(const gw_hop *hop, size_t row) {
    return (uint32_t *)hop->edges->sources.data + hop->row_ends[row];
}

static inline uint32_t gw_hop_pick_count(const gw_hop *hop, size_t row) {
    return hop->row_ends[row + 1] - hop->row_ends[row];
}

/* The holes of one row. */
typedef struct {
    const uint64_t *items;
    uint32_t count;
} gw_holes;

gw_holes gw_hop_holes(const gw_hop *hop, size_t row);

/* Turns picks that do not count the holes into picks that do. */
void gw_holes_skip(gw_holes holes, uint32_t *picks, size_t count);

/* Takes the row's every edge, if that is what the hop asks of it. */
bool gw_hop_take_all(const gw_hop *hop, size_t row, uint32_t degree, gw_holes holes);

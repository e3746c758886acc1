/* The graph, read strip by strip. A strip is a run of destinations, and the unit of all work. */
#pragma once

#include "propagation/rows.h"

/* Starts as {0}. */
typedef struct {
    gw_allowance *space;
    gw_rows offsets, neighbors;
    uint64_t nodes;
    size_t strip_rows, strips; /* strip_rows is a power of two */
    gw_buffer starts;          /* uint64 [strips + 1]: the edges before each strip */
    size_t most_edges;         /* in one strip */
    gw_buffer weights;         /* float [nodes], if the aggregation has one for each node */
} gw_strips;

/* The store's graph. */
gw_status gw_strips_open(gw_strips *graph, gw_allowance *space, size_t strip_rows, gw_error *err);

/* Fills in the rest from space, offsets, neighbors and strip_rows. */
gw_status gw_strips_survey(gw_strips *graph, gw_error *err);

/* Fills in weights: 1 / sqrt(d), or for GW_AGGREGATE_CUSTOM the degree without self-loops. */
gw_status gw_strips_weigh(gw_strips *graph, gw_aggregation aggregation, gw_error *err);

static inline size_t gw_strips_weights_bytes(const gw_strips *graph, gw_aggregation aggregation) {
    bool weighted = aggregation != GW_AGGREGATE_MEAN && aggregation != GW_AGGREGATE_SUM;
    return weighted ? graph->nodes * sizeof(float) : 0;
}

void gw_strips_free(gw_strips *graph);

static inline uint64_t gw_strip_first(const gw_strips *graph, size_t strip) {
    return gw_min(strip * graph->strip_rows, graph->nodes);
}

static inline uint64_t gw_edges_between(const gw_strips *graph, size_t first_strip, size_t end) {
    const uint64_t *starts = graph->starts.data;
    return starts[end] - starts[first_strip];
}

typedef struct {
    uint64_t first;
    size_t count;
    const uint64_t *offsets; /* [count + 1], from 0 */
    const uint32_t *neighbors;
} gw_strip;

static inline size_t gw_strip_bytes(const gw_strips *graph) {
    return (graph->strip_rows + 1) * sizeof(uint64_t) + graph->most_edges * sizeof(uint32_t);
}

/* Reads into gw_strip_bytes of memory. Thread-safe. */
gw_status gw_strip_read(const gw_strips *graph, size_t number, void *memory, gw_strip *strip,
                        gw_error *err);

/* Lists the set's members from *next on until there are most, and moves *next past them. */
size_t gw_members_list(const gw_rank_set *set, uint64_t *next, size_t most, uint32_t *members);

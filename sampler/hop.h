/* One hop of neighbour sampling, in steps, so that the graph may be read in between: from memory
 * for one batch, or by one sweep for many.
 *
 *   gw_hop_begin, fill ranges, gw_hop_count, then gw_hop_read or gw_hop_draw and fill the edges,
 *   gw_hop_finish */
#pragma once

#include "base/random.h"
#include "graph/csr.h"
#include "sampler/node_map.h"
#include "sampler/subgraph.h"

typedef struct {
    uint64_t begin, end;
} gw_range;

/* Starts as {0}, and keeps its memory. The caller sets the first five fields. */
typedef struct {
    const gw_csr *csr;
    uint64_t num_sources; /* nodes of the type that the edges come from */
    int64_t fanout;
    bool replace;
    gw_random random; /* branches by position in the subgraph, so repeated seeds draw apart */

    gw_subgraph *subgraph;
    size_t first, count;      /* the nodes that are expanded */
    gw_buffer ranges;         /* gw_range [count]: their rows in the CSR */
    const uint32_t *row_ends; /* [count + 1]: their edges in the subgraph */
} gw_hop;

gw_status gw_hop_begin(gw_hop *hop, gw_subgraph *subgraph, gw_error *err);

static inline const uint32_t *gw_hop_frontier(const gw_hop *hop) {
    return (const uint32_t *)hop->subgraph->slots.data + hop->first;
}

/* Settles how many edges each node gets, and makes room for them. */
gw_status gw_hop_count(gw_hop *hop, gw_error *err);

/* Draws the edges, leaving each one's position within its row in the subgraph's sources. */
gw_status gw_hop_draw(const gw_hop *hop, gw_error *err);

/* Draws them and reads their sources and ids from the mapping. Idle members of a crew help. */
gw_status gw_hop_read(const gw_hop *hop, gw_error *err);

/* Adds the sources that are new to the subgraph, and turns all from slots into positions. */
gw_status gw_hop_finish(const gw_hop *hop, gw_node_map *map, gw_error *err);

void gw_hop_free(gw_hop *hop);

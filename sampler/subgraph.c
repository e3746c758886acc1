#include "sampler/subgraph.h"

#include "base/vectors.h"

gw_status gw_subgraph_start(gw_subgraph *subgraph, size_t seeds, bool resampled,
                            size_t edge_id_bytes, gw_error *err) {
    subgraph->shape = (gw_subgraph_shape){.resampled = resampled,
                                          .edge_id_bytes = edge_id_bytes,
                                          .nodes = seeds,
                                          .node_ends = {(uint32_t)seeds}};
    GW_TRY(gw_buffer_reserve(&subgraph->row_ends, 1, sizeof(uint32_t), err));
    *(uint32_t *)subgraph->row_ends.data = 0;
    return gw_buffer_reserve(&subgraph->slots, seeds, sizeof(uint32_t), err);
}

gw_subgraph_part gw_subgraph_part_at(gw_subgraph *subgraph, int part) {
    const gw_subgraph_shape *shape = &subgraph->shape;
    const gw_subgraph_part parts[GW_SUBGRAPH_PARTS] = {
        {&subgraph->slots, shape->nodes * sizeof(uint32_t)},
        {&subgraph->sources, shape->edges * sizeof(uint32_t)},
        {&subgraph->row_ends, (shape->rows + 1) * sizeof(uint32_t)},
        {&subgraph->edge_ids, shape->edges * shape->edge_id_bytes},
    };
    return parts[part];
}

void gw_subgraph_free(gw_subgraph *subgraph) {
    for (int part = 0; part < GW_SUBGRAPH_PARTS; part++)
        gw_buffer_free(gw_subgraph_part_at(subgraph, part).buffer);
}

/* Most rows are short, so each is written as a fixed run that the next row overwrites. */
GW_DISPATCHED static void write_destinations(const uint32_t *row_ends, size_t first, size_t end,
                                             size_t edges, int64_t *out) {
    enum { RUN = 8 };
    for (size_t node = first; node < end; node++, row_ends++) {
        size_t e = row_ends[0];
        if (e + RUN <= edges)
            for (size_t last = e + RUN; e < last; e++)
                out[e] = (int64_t)node;
        for (; e < row_ends[1]; e++)
            out[e] = (int64_t)node;
    }
}

void gw_subgraph_expand(const gw_subgraph *subgraph, int64_t *edge_index, int64_t *edge_offsets) {
    const gw_subgraph_shape *shape = &subgraph->shape;
    const uint32_t *row_ends = subgraph->row_ends.data;
    gw_widen(subgraph->sources.data, shape->edges, edge_index);
    edge_offsets[0] = 0;
    for (int hop = 0; hop < shape->hops; hop++) {
        size_t first = gw_subgraph_frontier(shape, hop), end = shape->node_ends[hop];
        write_destinations(row_ends, first, end, shape->edges, edge_index + shape->edges);
        row_ends += end - first;
        edge_offsets[hop + 1] = *row_ends;
    }
}

#include "sampler/subgraph.h"

#include <stdlib.h>
#include <string.h>

#include "base/vectors.h"

enum { NODE_PARTS = 2, EDGE_PARTS = 3 };

gw_status gw_subgraph_start(gw_subgraph *subgraph, size_t node_types, size_t edge_types,
                            gw_error *err) {
    if (!subgraph->nodes && !(subgraph->nodes = gw_new(node_types, sizeof *subgraph->nodes, err)))
        return GW_ENOMEM;
    subgraph->num_node_types = node_types;
    if (!subgraph->edges && !(subgraph->edges = gw_new(edge_types, sizeof *subgraph->edges, err)))
        return GW_ENOMEM;
    subgraph->num_edge_types = edge_types;
    subgraph->hops = 0;
    for (gw_sampled_nodes *nodes = subgraph->nodes; nodes < subgraph->nodes + node_types; nodes++)
        *nodes = (gw_sampled_nodes){.slots = nodes->slots, .trees = nodes->trees};
    for (gw_sampled_edges *edges = subgraph->edges; edges < subgraph->edges + edge_types; edges++) {
        edges->count = edges->rows = edges->value_bytes = 0;
        edges->merged = false;
        GW_TRY(gw_buffer_reserve(&edges->row_ends, 1, sizeof(uint32_t), err));
        *(uint32_t *)edges->row_ends.data = 0;
    }
    return GW_OK;
}

gw_status gw_subgraph_shape_like(gw_subgraph *subgraph, const gw_subgraph *model, gw_error *err) {
    GW_TRY(gw_subgraph_start(subgraph, model->num_node_types, model->num_edge_types, err));
    subgraph->hops = model->hops;
    subgraph->resampled = model->resampled;
    subgraph->disjoint = model->disjoint;
    for (size_t t = 0; t < model->num_node_types; t++)
        memcpy(&subgraph->nodes[t], &model->nodes[t], offsetof(gw_sampled_nodes, slots));
    for (size_t t = 0; t < model->num_edge_types; t++)
        memcpy(&subgraph->edges[t], &model->edges[t], offsetof(gw_sampled_edges, sources));
    for (size_t number = 0; number < gw_subgraph_parts(subgraph); number++) {
        gw_subgraph_part part = gw_subgraph_part_at(subgraph, number);
        GW_TRY(gw_buffer_grow(part.buffer, part.bytes, 1, err));
    }
    return GW_OK;
}

gw_status gw_subgraph_check_size(uint64_t nodes_and_edges, gw_error *err) {
    if (nodes_and_edges < INT32_MAX)
        return GW_OK;
    return gw_fail(err, GW_ERANGE,
                   "a batch of %" PRIu64 " is past the limit of 2^31 nodes and edges; use fewer "
                   "seeds or smaller fan-outs",
                   nodes_and_edges);
}

size_t gw_subgraph_parts(const gw_subgraph *subgraph) {
    return NODE_PARTS * subgraph->num_node_types + EDGE_PARTS * subgraph->num_edge_types;
}

gw_subgraph_part gw_subgraph_part_at(const gw_subgraph *subgraph, size_t part) {
    if (part < NODE_PARTS * subgraph->num_node_types) {
        gw_sampled_nodes *nodes = &subgraph->nodes[part / NODE_PARTS];
        const gw_subgraph_part parts[NODE_PARTS] = {
            {&nodes->slots, nodes->count * sizeof(uint32_t)},
            {&nodes->trees, subgraph->disjoint ? nodes->count * sizeof(uint32_t) : 0},
        };
        return parts[part % NODE_PARTS];
    }
    part -= NODE_PARTS * subgraph->num_node_types;
    gw_sampled_edges *edges = &subgraph->edges[part / EDGE_PARTS];
    const gw_subgraph_part parts[EDGE_PARTS] = {
        {&edges->sources, edges->count * sizeof(uint32_t)},
        {&edges->row_ends, (edges->rows + 1) * sizeof(uint32_t)},
        {&edges->values, edges->count * edges->value_bytes},
    };
    return parts[part % EDGE_PARTS];
}

void gw_subgraph_free(gw_subgraph *subgraph) {
    for (size_t part = 0; part < gw_subgraph_parts(subgraph); part++)
        gw_buffer_free(gw_subgraph_part_at(subgraph, part).buffer);
    for (size_t t = 0; t < subgraph->num_edge_types; t++)
        gw_buffer_free(&subgraph->edges[t].places);
    free(subgraph->nodes);
    free(subgraph->edges);
    *subgraph = (gw_subgraph){0};
}

/* Rows are written in whole runs, whose excess the next row overwrites. */
GW_DISPATCHED static void write_destinations(const uint32_t *row_ends, size_t first, size_t end,
                                             size_t edges, int64_t *out) {
    enum { RUN = 8 };
    for (size_t node = first; node < end; node++, row_ends++) {
        size_t e = row_ends[0];
        if ((size_t)row_ends[1] + RUN <= edges)
            do
                for (size_t last = e + RUN; e < last; e++)
                    out[e] = (int64_t)node;
            while (e < row_ends[1]);
        for (; e < row_ends[1]; e++)
            out[e] = (int64_t)node;
    }
}

void gw_subgraph_expand(const gw_subgraph *subgraph, size_t type, size_t destination,
                        int64_t *edge_index, int64_t *offsets) {
    const gw_sampled_edges *edges = &subgraph->edges[type];
    const uint32_t *row_ends = edges->row_ends.data;
    gw_widen(edges->sources.data, edges->count, edge_index);
    if (edges->merged)
        write_destinations(row_ends, 0, edges->rows, edges->count, edge_index + edges->count);
    offsets[0] = 0;
    for (int hop = 0; hop < subgraph->hops; hop++) {
        size_t first = gw_subgraph_frontier(subgraph, destination, hop);
        size_t end = edges->merged ? first : subgraph->nodes[destination].ends[hop];
        write_destinations(row_ends, first, end, edges->count, edge_index + edges->count);
        row_ends += end - first;
        offsets[hop + 1] = edges->merged ? (int64_t)edges->count : *row_ends;
    }
}

/* Neighbour sampling. In each hop, each edge type draws from the frontier of its destinations, and
 * then each node type takes in the sources that are new to it. */
#include "sampler/samplers.h"
#include "sampler/search.h"

enum { TREES, REGIONS }; /* work */

static const gw_relation *relation_of(const gw_group *group) {
    return &group->scheme->relations[group->type];
}

GW_STAGE(find_ranges) {
    const gw_scheme *scheme = group->scheme;
    const gw_relation *relation = relation_of(group);
    const gw_sampled_nodes *nodes = &sample->subgraph.nodes[relation->destination];
    gw_hop *hop = &sample->hop;
    hop->fanout = relation->fanouts[group->step];
    hop->latest = scheme->time.latest && relation->drawn.timed;
    hop->replace = scheme->replace && !hop->latest;
    hop->with_places = relation->values && scheme->subgraph != GW_INDUCED;
    hop->random = gw_random_branch(sample->random, group->type * GW_MAX_HOPS + group->step);
    hop->edges = &sample->subgraph.edges[group->type];
    hop->first = gw_subgraph_frontier(&sample->subgraph, relation->destination, (int)group->step);
    hop->count = nodes->count - hop->first;
    hop->num_holes = 0;
    if (hop->fanout == 0 || hop->count == 0)
        return gw_hop_count(hop, err);
    GW_TRY(gw_buffer_grow(&hop->ranges, hop->count, sizeof(gw_range), err));
    return gw_sample_fetch(sample, relation->drawn.ranges,
                           (const uint32_t *)nodes->slots.data + hop->first, hop->count,
                           hop->ranges.data, err);
}

GW_STAGE(check_ranges) {
    return gw_adjacency_check_ranges(&relation_of(group)->drawn, sample->hop.ranges.data,
                                     sample->hop.count, err);
}

/* A row is in the order of time, so what a seed may see is one stretch of it. */
static gw_status narrow_rows(const gw_group *group, gw_sample *sample, const gw_row *rows,
                             size_t count, gw_error *err) {
    (void)err;
    size_t type = relation_of(group)->destination;
    bool windowed = group->scheme->time.window > 0;
    gw_probe probes[2 * GW_ROWS_AT_ONCE], *starts = probes + count;
    for (size_t i = 0; i < count; i++) {
        const gw_period *period = (const gw_period *)sample->periods.data +
                                  gw_sample_owner(sample, type, sample->hop.first + rows[i].item);
        probes[i] = (gw_probe){rows[i].keys, rows[i].degree, period->until};
        starts[i] = (gw_probe){rows[i].keys, rows[i].degree, period->after};
    }
    gw_search_together(probes, count << windowed, sizeof(int64_t));
    for (size_t i = 0; i < count; i++) {
        gw_range *range = (gw_range *)sample->hop.ranges.data + rows[i].item;
        range->end = range->begin + (uint64_t)((const int64_t *)probes[i].at - rows[i].keys);
        range->begin += (uint64_t)((const int64_t *)starts[i].at - rows[i].keys);
        range->begin = gw_min(range->begin, range->end);
    }
    return GW_OK;
}

GW_STAGE(narrow_to_period) {
    gw_visit visit = {NULL, relation_of(group)->drawn.keys, narrow_rows, sample->hop.ranges.data,
                      sample->hop.count};
    return gw_sample_visit(group, sample, visit, err);
}

static bool draws_by_row(const gw_group *group) {
    return group->scheme->labor || relation_of(group)->drawn.weighted;
}

GW_STAGE(draw_by_row) {
    const gw_adjacency *adjacency = &relation_of(group)->drawn;
    gw_hop *hop = &sample->hop;
    if (hop->count == 0)
        return GW_OK;
    GW_TRY(gw_hop_count(hop, err));
    gw_visit visit = {adjacency->neighbors, NULL, gw_draw_labor, hop->ranges.data, hop->count};
    if (adjacency->weighted)
        visit = (gw_visit){NULL, adjacency->keys, gw_draw_weighted, visit.ranges, visit.count};
    return gw_sample_visit(group, sample, visit, err);
}

static gw_status read_picks(gw_sample *sample, const gw_adjacency *adjacency, gw_error *err) {
    gw_hop *hop = &sample->hop;
    const gw_range *ranges = hop->ranges.data;
    uint32_t *picks = gw_hop_picks(hop, 0), first = hop->row_ends[0];
    size_t count = hop->edges->count - first;
    gw_buffer *room = &hop->edges->places;
    GW_TRY(gw_buffer_grow(room, count, sizeof(uint64_t), err));
    uint64_t *places = (uint64_t *)room->data + (hop->with_places ? first : 0);
    for (size_t i = 0, e = 0; i < hop->count; i++)
        for (size_t end = hop->row_ends[i + 1] - first; e < end; e++)
            places[e] = ranges[i].begin + picks[e];
    GW_TRY(gw_sample_fetch_neighbors(sample, adjacency, places, count, picks, err));
    /* A whole group waits for the sweep, so each holds as little as it can. */
    if (sample->wanted) {
        gw_hop_free(hop);
        if (!hop->with_places)
            gw_buffer_free(room);
    }
    return GW_OK;
}

GW_STAGE(read_edges) {
    const gw_adjacency *adjacency = &relation_of(group)->drawn;
    const gw_column *neighbors = adjacency->neighbors->columns;
    gw_hop *hop = &sample->hop;
    if (hop->count == 0)
        return GW_OK;
    if (!draws_by_row(group)) {
        GW_TRY(gw_hop_count(hop, err));
        if (neighbors->resident && hop->num_holes == 0)
            return gw_hop_read(hop, (const uint32_t *)neighbors->data, err);
        GW_TRY(gw_hop_draw(hop, err));
    }
    return read_picks(sample, adjacency, err);
}

static gw_status draw_edges(const gw_group *group, gw_error *err) {
    const gw_relation *relation = relation_of(group);
    GW_TRY(gw_group_run(group, find_ranges, err));
    if (relation->fanouts[group->step] == 0)
        return GW_OK;
    GW_TRY(gw_group_run(group, check_ranges, err));
    if (relation->drawn.timed)
        GW_TRY(gw_group_run(group, narrow_to_period, err));
    if (gw_bars_apply(group->scheme, group->type))
        GW_TRY(gw_bars_find_holes(group, err));
    if (draws_by_row(group))
        GW_TRY(gw_group_run(group, draw_by_row, err));
    return gw_group_run(group, read_edges, err);
}

/* ---- Taking in the sources ---- */

/* The latest hop's edges of one type. */
typedef struct {
    size_t first_node, rows;
    const uint32_t *row_ends;
    uint32_t *sources;
    size_t count;
} drawn;

static drawn drawn_in_hop(const gw_group *group, const gw_subgraph *subgraph, size_t type) {
    size_t destination = group->scheme->relations[type].destination;
    const gw_sampled_edges *edges = &subgraph->edges[type];
    drawn hop = {gw_subgraph_frontier(subgraph, destination, (int)group->step)};
    hop.rows = subgraph->nodes[destination].ends[group->step] - hop.first_node;
    hop.row_ends = (const uint32_t *)edges->row_ends.data + edges->rows - hop.rows;
    hop.sources = (uint32_t *)edges->sources.data + hop.row_ends[0];
    hop.count = edges->count - hop.row_ends[0];
    return hop;
}

static gw_status list_trees(gw_sample *sample, size_t destination, drawn hop, gw_error *err) {
    GW_TRY(gw_buffer_grow(&sample->work[TREES], hop.count, sizeof(uint32_t), err));
    const uint32_t *trees = sample->subgraph.nodes[destination].trees.data;
    uint32_t *out = sample->work[TREES].data;
    for (size_t i = 0; i < hop.rows; i++)
        for (size_t e = hop.row_ends[i]; e < hop.row_ends[i + 1]; e++)
            *out++ = trees[hop.first_node + i];
    return GW_OK;
}

/* Lists the most nodes of the type that each tree can have after this hop. */
static gw_status measure_trees(const gw_group *group, gw_sample *sample, size_t type, size_t count,
                               gw_error *err) {
    const gw_subgraph *subgraph = &sample->subgraph;
    GW_TRY(gw_buffer_reserve(&sample->work[REGIONS], count + 1, sizeof(uint32_t), err));
    uint32_t *sizes =
        (uint32_t *)memset(sample->work[REGIONS].data, 0, (count + 1) * sizeof *sizes) + 1;
    for (size_t i = 0; i < subgraph->nodes[type].count; i++)
        sizes[((const uint32_t *)subgraph->nodes[type].trees.data)[i]]++;
    for (size_t t = 0; t < subgraph->num_edge_types; t++) {
        const gw_relation *relation = &group->scheme->relations[t];
        const uint32_t *trees = subgraph->nodes[relation->destination].trees.data;
        drawn hop = drawn_in_hop(group, subgraph, t);
        for (size_t i = 0; i < hop.rows && relation->source == type; i++)
            sizes[trees[hop.first_node + i]] += hop.row_ends[i + 1] - hop.row_ends[i];
    }
    return GW_OK;
}

static gw_status take_in(const gw_group *group, gw_sample *sample, size_t type, gw_node_map *map,
                         gw_error *err) {
    const gw_scheme *scheme = group->scheme;
    gw_subgraph *subgraph = &sample->subgraph;
    size_t edges = 0;
    for (size_t t = 0; t < subgraph->num_edge_types; t++)
        edges += scheme->relations[t].source == type ? drawn_in_hop(group, subgraph, t).count : 0;
    if (edges == 0)
        return GW_OK;
    size_t trees = 0;
    for (size_t t = 0; t < subgraph->num_node_types; t++)
        trees += subgraph->nodes[t].ends[0];
    if (scheme->disjoint)
        GW_TRY(measure_trees(group, sample, type, trees, err));
    GW_TRY(gw_node_map_open(map, &subgraph->nodes[type], scheme->nodes[type].rows, edges,
                            scheme->disjoint ? sample->work[REGIONS].data : NULL, trees, err));
    gw_status status = GW_OK;
    for (size_t t = 0; t < subgraph->num_edge_types && status == GW_OK; t++) {
        const gw_relation *relation = &scheme->relations[t];
        drawn hop = drawn_in_hop(group, subgraph, t);
        if (relation->source != type || hop.count == 0)
            continue;
        status = gw_adjacency_check_slots(&relation->drawn, hop.sources, hop.count, err);
        if (status == GW_OK && scheme->disjoint)
            status = list_trees(sample, relation->destination, hop, err);
        if (status == GW_OK)
            gw_node_map_relabel(map, hop.sources, sample->work[TREES].data, hop.count);
    }
    gw_node_map_close(map);
    return status;
}

GW_STAGE(finish_hop) {
    gw_subgraph *subgraph = &sample->subgraph;
    subgraph->hops++;
    for (size_t type = 0; type < subgraph->num_node_types; type++) {
        GW_TRY(take_in(group, sample, type, map, err));
        subgraph->nodes[type].ends[subgraph->hops] = (uint32_t)subgraph->nodes[type].count;
    }
    return GW_OK;
}

gw_status gw_sample_neighbors(gw_group *group, gw_error *err) {
    for (group->step = 0; group->step < (size_t)group->scheme->hops; group->step++) {
        for (group->type = 0; group->type < group->scheme->manifest->num_edge_types; group->type++)
            GW_TRY(draw_edges(group, err));
        GW_TRY(gw_group_run(group, finish_hop, err));
    }
    return GW_OK;
}

/* Every edge among a subgraph's nodes. Their rows are scanned in the order of the layout, against a
 * set of two bits a node, which stays in the cache. */
#include "base/rank_set.h"
#include "sampler/samplers.h"

/* work. SOURCES and DESTINATIONS are the words of the two sets. */
enum { SOURCES, DESTINATIONS, POSITIONS, ROWS, RANGES, STARTS, FOUND, PICKS };
enum { ROWS_AHEAD = 4 };

static const gw_relation *relation_of(const gw_group *group) {
    return &group->scheme->relations[group->type];
}

static gw_rank_set set_of(const gw_group *group, const gw_sample *sample, size_t end) {
    const gw_relation *relation = relation_of(group);
    size_t type = end == SOURCES ? relation->source : relation->destination;
    return (gw_rank_set){sample->work[type == relation->source ? SOURCES : DESTINATIONS],
                         group->scheme->nodes[type].rows};
}

/* Returns the number of distinct nodes in *count. */
static gw_status fill_set(const gw_group *group, gw_sample *sample, size_t end, size_t type,
                          size_t *count, gw_error *err) {
    const gw_sampled_nodes *nodes = &sample->subgraph.nodes[type];
    size_t bytes = gw_rank_set_bytes(group->scheme->nodes[type].rows);
    GW_TRY(gw_buffer_reserve(&sample->work[end], bytes, 1, err));
    memset(sample->work[end].data, 0, bytes);
    gw_rank_set set = set_of(group, sample, end);
    for (size_t i = 0; i < nodes->count; i++) {
        uint32_t slot = ((const uint32_t *)nodes->slots.data)[i];
        gw_rank_set_word(&set, slot)->members |= 1U << slot % 32;
    }
    gw_rank_set_seal(&set);
    *count = set.count;
    return GW_OK;
}

GW_STAGE(find_ranges) {
    const gw_relation *relation = relation_of(group);
    size_t sources, rows;
    GW_TRY(fill_set(group, sample, SOURCES, relation->source, &sources, err));
    rows = sources;
    if (relation->destination != relation->source)
        GW_TRY(fill_set(group, sample, DESTINATIONS, relation->destination, &rows, err));
    GW_TRY(gw_buffer_grow(&sample->work[POSITIONS], sources, sizeof(uint32_t), err));
    GW_TRY(gw_buffer_grow(&sample->work[ROWS], rows, sizeof(uint32_t), err));
    GW_TRY(gw_buffer_grow(&sample->work[RANGES], rows, sizeof(gw_range), err));
    GW_TRY(gw_buffer_grow(&sample->work[STARTS], rows, 2 * sizeof(uint32_t), err));
    memset(sample->work[STARTS].data, 0, rows * 2 * sizeof(uint32_t));
    gw_rank_set set = set_of(group, sample, SOURCES);
    const gw_sampled_nodes *nodes = &sample->subgraph.nodes[relation->source];
    for (size_t i = nodes->count; i-- > 0;) /* so that a repeated seed has its first position */
        ((uint32_t *)sample->work[POSITIONS]
             .data)[gw_rank_set_rank(&set, ((const uint32_t *)nodes->slots.data)[i])] = (uint32_t)i;
    set = set_of(group, sample, DESTINATIONS);
    nodes = &sample->subgraph.nodes[relation->destination];
    uint32_t *slots = sample->work[ROWS].data;
    for (size_t i = 0; i < nodes->count; i++) {
        uint32_t slot = ((const uint32_t *)nodes->slots.data)[i];
        slots[gw_rank_set_rank(&set, slot)] = slot;
    }
    sample->asked = rows;
    sample->alive = 0; /* edges found */
    return gw_sample_fetch(sample, relation->whole.ranges, slots, rows, sample->work[RANGES].data,
                           err);
}

/* Lists the rows' neighbours that are in the set, and gives the new end of that list. */
GW_SPECIALISED size_t keep_members(gw_sample *sample, const gw_row *rows, size_t count,
                                   gw_rank_set set, uint32_t *restrict picks) {
    const gw_rank_word *words = set.words.data;
    uint32_t *restrict found = sample->work[FOUND].data, *starts = sample->work[STARTS].data;
    uint32_t limit = (uint32_t)set.limit;
    size_t end = sample->alive;
    for (size_t i = 0; i < count; i++) {
        const gw_row *coming = &rows[gw_min(i + ROWS_AHEAD, count - 1)];
        gw_prefetch_row((const char *)coming->neighbors, coming->degree * sizeof(uint32_t));
        const uint32_t *neighbors = rows[i].neighbors;
        starts[2 * (size_t)rows[i].item] = (uint32_t)end;
        for (uint32_t e = 0, degree = rows[i].degree; e < degree; e++) {
            uint32_t slot =
                neighbors[e] < limit ? neighbors[e] : limit; /* No member, if damaged. */
            found[end] = slot;
            if (picks)
                picks[end] = e;
            end += words[slot / 32].members >> slot % 32 & 1;
        }
        starts[2 * (size_t)rows[i].item + 1] = (uint32_t)end;
    }
    return end;
}

GW_DISPATCHED static void find_members(gw_sample *sample, const gw_row *rows, size_t count,
                                       gw_rank_set set, uint32_t *picks) {
    size_t first = sample->alive;
    size_t end = sample->alive = picks ? keep_members(sample, rows, count, set, picks)
                                       : keep_members(sample, rows, count, set, NULL);
    uint32_t *restrict found = sample->work[FOUND].data;
    const uint32_t *positions = sample->work[POSITIONS].data;
    for (size_t e = first; e < end; e++)
        found[e] = positions[gw_rank_set_rank(&set, found[e])];
}

static gw_status scan_rows(const gw_group *group, gw_sample *sample, const gw_row *rows,
                           size_t count, gw_error *err) {
    size_t most = sample->alive;
    for (size_t i = 0; i < count; i++)
        most += rows[i].degree;
    GW_TRY(gw_subgraph_check_size(most, err));
    GW_TRY(gw_buffer_grow(&sample->work[FOUND], most, sizeof(uint32_t), err));
    if (relation_of(group)->values)
        GW_TRY(gw_buffer_grow(&sample->work[PICKS], most, sizeof(uint32_t), err));
    find_members(sample, rows, count, set_of(group, sample, SOURCES),
                 relation_of(group)->values ? sample->work[PICKS].data : NULL);
    return GW_OK;
}

GW_STAGE(find_edges) {
    const gw_adjacency *adjacency = &relation_of(group)->whole;
    gw_visit visit = {adjacency->neighbors, NULL, scan_rows, sample->work[RANGES].data,
                      sample->asked};
    GW_TRY(gw_adjacency_check_ranges(adjacency, visit.ranges, visit.count, err));
    return gw_sample_visit(group, sample, visit, err);
}

/* Drops the barred ones among the last edges, from first on. */
static void drop_barred(gw_sampled_edges *edges, size_t first, gw_bars bars, const uint32_t *slots,
                        bool with_places) {
    uint32_t *sources = edges->sources.data;
    uint64_t *places = edges->places.data;
    size_t kept = first;
    for (size_t e = first; e < edges->count; e++) {
        sources[kept] = sources[e];
        if (with_places)
            places[kept] = places[e];
        kept += !gw_bars_have(bars, slots[sources[e]]);
    }
    edges->count = kept;
}

GW_STAGE(order_by_position) {
    const gw_relation *relation = relation_of(group);
    const gw_sampled_nodes *nodes = &sample->subgraph.nodes[relation->destination];
    gw_sampled_edges *edges = &sample->subgraph.edges[group->type];
    gw_rank_set set = set_of(group, sample, DESTINATIONS);
    const uint32_t *starts = sample->work[STARTS].data, *found = sample->work[FOUND].data,
                   *picks = sample->work[PICKS].data;
    GW_TRY(gw_buffer_grow(&edges->row_ends, nodes->count + 1, sizeof(uint32_t), err));
    /* The ranks first, where the ends of the rows will be, so that those can be prefetched. */
    uint32_t *row_ends = edges->row_ends.data, *ranks = row_ends + 1;
    uint64_t total = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        ranks[i] = gw_rank_set_rank(&set, ((const uint32_t *)nodes->slots.data)[i]);
        total += starts[2 * (size_t)ranks[i] + 1] - starts[2 * (size_t)ranks[i]];
    }
    GW_TRY(gw_subgraph_check_size(total + nodes->count, err));
    GW_TRY(gw_buffer_grow(&edges->sources, total, sizeof(uint32_t), err));
    GW_TRY(gw_buffer_grow(&edges->places, relation->values ? total : 0, sizeof(uint64_t), err));
    bool barred = gw_bars_apply(group->scheme, group->type);
    edges->merged = true;
    edges->rows = nodes->count;
    edges->count = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        size_t rank = ranks[i], first = starts[2 * rank], count = starts[2 * rank + 1] - first;
        size_t last = nodes->count - 1, at = edges->count;
        __builtin_prefetch(&starts[2 * (size_t)ranks[gw_min(i + 4 * ROWS_AHEAD, last)]]);
        if (count > 0) {
            __builtin_prefetch(found + starts[2 * (size_t)ranks[gw_min(i + 2 * ROWS_AHEAD, last)]]);
            memcpy((uint32_t *)edges->sources.data + at, found + first, count * sizeof *found);
        }
        for (size_t e = 0; relation->values && e < count; e++)
            ((uint64_t *)edges->places.data)[at + e] =
                ((const gw_range *)sample->work[RANGES].data)[rank].begin + picks[first + e];
        edges->count += count;
        if (barred && i < nodes->ends[0])
            drop_barred(edges, at, gw_bars_into(group->scheme, sample, group->type, i),
                        sample->subgraph.nodes[relation->source].slots.data, relation->values);
        row_ends[i + 1] = (uint32_t)edges->count;
    }
    return GW_OK;
}

gw_status gw_induce(gw_group *group, gw_error *err) {
    for (group->type = 0; group->type < group->scheme->manifest->num_edge_types; group->type++) {
        GW_TRY(gw_group_run(group, find_ranges, err));
        GW_TRY(gw_group_run(group, find_edges, err));
        GW_TRY(gw_group_run(group, order_by_position, err));
    }
    return GW_OK;
}

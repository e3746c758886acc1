/* Bidirectional subgraphs. Each edge type gets the reverses of its mirror's edges, and is sorted by
 * destination and then source. Of the edges between two nodes the first is kept, so a reverse only
 * where none was drawn. It has the values of the edge that it came from. */
#include <stdlib.h>

#include "base/sort.h"
#include "sampler/samplers.h"

enum { DESTINATIONS, MIRROR_DESTINATIONS, ENTRIES, PLACES }; /* work */
enum { FEW_ENTRIES = 48, AHEAD = 32 };

/* The edges of one type, as two lists. */
typedef struct {
    const uint32_t *sources, *destinations;
    size_t count;
} edge_list;

static gw_status list_edges(const gw_scheme *scheme, const gw_subgraph *subgraph, size_t type,
                            gw_buffer *room, edge_list *list, gw_error *err) {
    const gw_sampled_edges *edges = &subgraph->edges[type];
    const gw_sampled_nodes *nodes = &subgraph->nodes[scheme->relations[type].destination];
    GW_TRY(gw_buffer_grow(room, edges->count, sizeof(uint32_t), err));
    const uint32_t *row_ends = edges->row_ends.data;
    uint32_t *destinations = room->data;
    /* Without resampling, row i is node i's. */
    for (size_t node = 0; node < edges->rows && node < nodes->count; node++)
        for (size_t e = row_ends[node]; e < row_ends[node + 1]; e++)
            destinations[e] = (uint32_t)node;
    *list = (edge_list){edges->sources.data, destinations, edges->count};
    return GW_OK;
}

static void sort_row(uint64_t *entries, size_t count) {
    if (count > FEW_ENTRIES)
        qsort(entries, count, sizeof *entries, gw_compare_keys);
    for (size_t i = 1; i < count && count <= FEW_ENTRIES; i++) {
        uint64_t entry = entries[i];
        size_t at = i;
        for (; at > 0 && entries[at - 1] > entry; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* Deals source << 32 | number into rows, where the reverses are numbered after the edges. Row r
 * ends up between ends[r] and ends[r + 1]. */
static void deal_into_rows(edge_list own, edge_list mirror, size_t rows, uint32_t *ends,
                           uint64_t *entries) {
    memset(ends, 0, (rows + 2) * sizeof *ends);
    for (size_t e = 0; e < own.count; e++)
        ends[own.destinations[e] + 2]++;
    for (size_t e = 0; e < mirror.count; e++)
        ends[mirror.sources[e] + 2]++;
    for (size_t row = 0; row < rows; row++)
        ends[row + 2] += ends[row + 1];
    /* The reverses first: they ascend, and most rows have nothing else. */
    for (size_t e = 0; e < mirror.count; e++) {
        __builtin_prefetch(&entries[ends[mirror.sources[gw_min(e + AHEAD, mirror.count - 1)] + 1]]);
        entries[ends[mirror.sources[e] + 1]++] =
            (uint64_t)mirror.destinations[e] << 32 | (own.count + e);
    }
    for (size_t e = 0; e < own.count; e++)
        entries[ends[own.destinations[e] + 1]++] = (uint64_t)own.sources[e] << 32 | e;
}

static gw_status merge(const gw_scheme *scheme, gw_sample *sample, size_t type, gw_error *err) {
    const gw_relation *relation = &scheme->relations[type];
    gw_subgraph *subgraph = &sample->subgraph;
    gw_sampled_edges *edges = &subgraph->edges[type];
    gw_buffer *work = sample->work;
    edge_list own, mirror;
    GW_TRY(list_edges(scheme, subgraph, type, &work[DESTINATIONS], &own, err));
    mirror = own;
    if ((size_t)relation->mirror != type)
        GW_TRY(list_edges(scheme, subgraph, (size_t)relation->mirror, &work[MIRROR_DESTINATIONS],
                          &mirror, err));
    size_t rows = subgraph->nodes[relation->destination].count, most = own.count + mirror.count;
    GW_TRY(gw_subgraph_check_size(rows + most, err));
    GW_TRY(gw_buffer_grow(&work[ENTRIES], most, sizeof(uint64_t), err));
    GW_TRY(gw_buffer_grow(&edges->row_ends, rows + 2, sizeof(uint32_t), err));
    uint64_t *entries = work[ENTRIES].data;
    uint32_t *ends = edges->row_ends.data;
    deal_into_rows(own, mirror, rows, ends, entries);
    GW_TRY(gw_buffer_grow(&edges->sources, most, sizeof(uint32_t), err));
    uint32_t *sources = edges->sources.data;
    size_t kept = 0;
    for (size_t row = 0, first = 0; row < rows; row++) {
        sort_row(entries + first, ends[row + 1] - first);
        for (uint64_t last = UINT64_MAX; first < ends[row + 1]; first++) {
            uint64_t entry = entries[kept] = entries[first];
            sources[kept] = (uint32_t)(entry >> 32);
            kept += entry >> 32 != last;
            last = entry >> 32;
        }
        ends[row + 1] = (uint32_t)kept;
    }
    if (relation->values) { /* Then it is its own mirror. */
        GW_TRY(gw_buffer_grow(&work[PLACES], kept, sizeof(uint64_t), err));
        gw_buffer drawn = edges->places;
        for (size_t e = 0; e < kept; e++) {
            size_t number = (uint32_t)entries[e];
            ((uint64_t *)work[PLACES].data)[e] =
                ((const uint64_t *)drawn.data)[number - (number < own.count ? 0 : own.count)];
        }
        edges->places = work[PLACES];
        work[PLACES] = drawn;
    }
    edges->merged = true;
    edges->rows = rows;
    edges->count = kept;
    return GW_OK;
}

/* The second of two mirrors finds its own edges again among the first one's, which does no harm. */
GW_STAGE(merge_all) {
    for (size_t type = 0; type < sample->subgraph.num_edge_types; type++)
        if (group->scheme->relations[type].mirror >= 0)
            GW_TRY(merge(group->scheme, sample, type, err));
    return GW_OK;
}

gw_status gw_mirror(const gw_group *group, gw_error *err) {
    return gw_group_run(group, merge_all, err);
}

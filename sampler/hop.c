/* Sampling is bound by memory latency. So nodes pass through three stages, a block apart: their
 * edges are drawn, then prefetched, then read. The first edge of each row is prefetched in a tight
 * loop of its own: it misses the TLB, and only there do those page walks overlap. */
#include "sampler/hop.h"

#include <stdatomic.h>

#include "base/crew.h"
#include "base/vectors.h"
#include "sampler/draw.h"

enum { PIECE_NODES = 4096, BLOCK_NODES = 32, MAX_PREFETCHES = 32 };

gw_status gw_hop_begin(gw_hop *hop, gw_subgraph *subgraph, gw_error *err) {
    hop->subgraph = subgraph;
    hop->first = gw_subgraph_frontier(&subgraph->shape, subgraph->shape.hops);
    hop->count = subgraph->shape.nodes - hop->first;
    return gw_buffer_grow(&hop->ranges, hop->count, sizeof(gw_range), err);
}

gw_status gw_hop_count(gw_hop *hop, gw_error *err) {
    gw_subgraph *subgraph = hop->subgraph;
    gw_subgraph_shape *shape = &subgraph->shape;
    GW_TRY(
        gw_buffer_grow(&subgraph->row_ends, shape->rows + hop->count + 1, sizeof(uint32_t), err));
    uint32_t *row_ends = (uint32_t *)subgraph->row_ends.data + shape->rows;
    const gw_range *ranges = hop->ranges.data;
    uint64_t edges = shape->edges, stored = gw_csr_edges(hop->csr);
    for (size_t i = 0; i < hop->count; i++) {
        uint64_t degree = ranges[i].end - ranges[i].begin;
        if (GW_UNLIKELY(ranges[i].end > stored || degree > gw_min(ranges[i].end, UINT32_MAX)))
            return gw_fail(err, GW_EFORMAT,
                           "%s: is damaged: slot %u has the edges from %" PRIu64 " to %" PRIu64,
                           hop->csr->offsets.file.path, gw_hop_frontier(hop)[i], ranges[i].begin,
                           ranges[i].end);
        edges += gw_draw_count(degree, hop->fanout, hop->replace);
        row_ends[i + 1] = (uint32_t)edges;
    }
    if (edges + shape->nodes >= INT32_MAX)
        return gw_fail(err, GW_ERANGE,
                       "a batch of %" PRIu64 " edges is past the limit of 2^31 "
                       "nodes and edges; use fewer seeds or smaller fan-outs",
                       edges);
    hop->row_ends = row_ends;
    shape->rows += hop->count;
    shape->edges = edges;
    if (shape->edge_id_bytes)
        GW_TRY(gw_buffer_grow(&subgraph->edge_ids, edges, shape->edge_id_bytes, err));
    return gw_buffer_grow(&subgraph->sources, edges, sizeof(uint32_t), err);
}

/* fanout is a constant where it is a common one, which unrolls the draws. */
GW_SPECIALISED void draw_row(const gw_hop *hop, int64_t fanout, size_t i, uint32_t degree,
                             uint32_t count, uint32_t *set, uint32_t *picks) {
    gw_random random = gw_random_branch(hop->random, hop->first + i);
    if (hop->replace && fanout >= 0)
        for (uint32_t j = 0; j < count; j++)
            picks[j] = (uint32_t)gw_random_below(&random, degree);
    else if (count < degree)
        gw_draw_distinct(&random, degree, (uint32_t)fanout, set, picks);
    else
        for (uint32_t j = 0; j < count; j++)
            picks[j] = j;
}

/* The arrays of a hop, in locals that no store can alias. */
typedef struct {
    const gw_range *ranges;
    const uint32_t *row_ends, *neighbors;
    const char *stored_ids;
    uint32_t *sources;
    char *edge_ids;
} arrays;

GW_SPECIALISED void prefetch_edges(arrays at, size_t id_bytes, size_t i, size_t first,
                                   size_t count) {
    for (size_t e = first; e < first + count; e++) {
        uint64_t position = at.ranges[i].begin + at.sources[e];
        __builtin_prefetch(&at.neighbors[position]);
        if (id_bytes)
            __builtin_prefetch(at.stored_ids + position * id_bytes);
    }
}

GW_SPECIALISED void read_edges(arrays at, size_t id_bytes, size_t i, size_t count) {
    uint64_t begin = at.ranges[i].begin;
    for (size_t e = at.row_ends[i], end = e + count; e < end; e++) {
        uint64_t position = begin + at.sources[e];
        at.sources[e] = at.neighbors[position];
        if (id_bytes == sizeof(uint32_t))
            memcpy(at.edge_ids + e * id_bytes, at.stored_ids + position * id_bytes,
                   sizeof(uint32_t));
        else if (id_bytes)
            memcpy(at.edge_ids + e * id_bytes, at.stored_ids + position * id_bytes,
                   sizeof(uint64_t));
    }
}

static inline uint32_t edges_of(arrays at, size_t i) {
    return at.row_ends[i + 1] - at.row_ends[i];
}

GW_SPECIALISED void sample_rows(const gw_hop *hop, int64_t fanout, size_t id_bytes, bool read,
                                size_t first, size_t end, uint32_t *set) {
    const gw_csr *csr = hop->csr;
    arrays at = {hop->ranges.data,
                 hop->row_ends,
                 csr->neighbors.array.data,
                 csr->edge_ids.array.data,
                 hop->subgraph->sources.data,
                 hop->subgraph->edge_ids.data};
    /* A full row takes the branch whose count may be a constant. */
    size_t full = __builtin_constant_p(fanout) ? (size_t)fanout : SIZE_MAX;
    for (size_t block = first; block < end + 2 * BLOCK_NODES; block += BLOCK_NODES) {
        for (size_t i = block; i < block + BLOCK_NODES; i++) {
            if (i < end)
                draw_row(hop, fanout, i, (uint32_t)(at.ranges[i].end - at.ranges[i].begin),
                         edges_of(at, i), set, at.sources + at.row_ends[i]);
            size_t drawn = i - BLOCK_NODES, fetched = drawn - BLOCK_NODES;
            if (read && drawn >= first && drawn < end) {
                if (edges_of(at, drawn) == full)
                    prefetch_edges(at, id_bytes, drawn, at.row_ends[drawn] + 1, full - 1);
                else
                    prefetch_edges(at, id_bytes, drawn, at.row_ends[drawn],
                                   gw_min(edges_of(at, drawn), MAX_PREFETCHES));
            }
            if (read && fetched >= first && fetched < end) {
                if (edges_of(at, fetched) == full)
                    read_edges(at, id_bytes, fetched, full);
                else
                    read_edges(at, id_bytes, fetched, edges_of(at, fetched));
            }
        }
        for (size_t i = block; read && i < gw_min(block + BLOCK_NODES, end); i++)
            prefetch_edges(at, id_bytes, i, at.row_ends[i], edges_of(at, i) > 0);
    }
}

GW_SPECIALISED void sample_with_fanout(const gw_hop *hop, int64_t fanout, bool read, size_t first,
                                       size_t end, uint32_t *set) {
    size_t id_bytes = hop->subgraph->shape.edge_id_bytes;
    if (read && id_bytes == 0)
        sample_rows(hop, fanout, 0, true, first, end, set);
    else
        sample_rows(hop, fanout, id_bytes, read, first, end, set);
}

typedef struct {
    const gw_hop *hop;
    bool read;
    atomic_bool failed;
} sampling;

static void sample_piece(void *context, size_t first, size_t end) {
    sampling *job = context;
    const gw_hop *hop = job->hop;
    bool read = job->read;
    GW_SCOPED(gw_buffer) set = {0};
    size_t set_size = gw_draw_set_size(gw_min(hop->fanout < 0 ? 0 : (uint64_t)hop->fanout,
                                              hop->row_ends[end] - hop->row_ends[first]));
    if (set_size && gw_buffer_reserve(&set, set_size, sizeof(uint32_t), NULL) != GW_OK)
        job->failed = true;
    else if (hop->fanout == 5)
        sample_with_fanout(hop, 5, read, first, end, NULL);
    else if (hop->fanout == 10)
        sample_with_fanout(hop, 10, read, first, end, NULL);
    else
        sample_with_fanout(hop, hop->fanout, read, first, end, set.data);
}

static gw_status sample_frontier(const gw_hop *hop, bool read, gw_error *err) {
    sampling job = {hop, read};
    gw_share(hop->count, PIECE_NODES, sample_piece, &job);
    return job.failed ? gw_fail(err, GW_ENOMEM, "no memory to draw %" PRId64 " edges", hop->fanout)
                      : GW_OK;
}

gw_status gw_hop_draw(const gw_hop *hop, gw_error *err) {
    return sample_frontier(hop, false, err);
}

gw_status gw_hop_read(const gw_hop *hop, gw_error *err) {
    return sample_frontier(hop, true, err);
}

gw_status gw_hop_finish(const gw_hop *hop, gw_node_map *map, gw_error *err) {
    gw_subgraph *subgraph = hop->subgraph;
    gw_subgraph_shape *shape = &subgraph->shape;
    uint32_t *sources = (uint32_t *)subgraph->sources.data + hop->row_ends[0];
    size_t count = shape->edges - hop->row_ends[0];
    if (count > 0 && gw_largest(sources, count) >= hop->num_sources)
        return gw_fail(err, GW_EFORMAT, "%s: is damaged: it names slot %u of %" PRIu64,
                       hop->csr->neighbors.file.path, gw_largest(sources, count), hop->num_sources);
    size_t room = shape->nodes + gw_min(count, hop->num_sources) + 1;
    GW_TRY(gw_buffer_grow(&subgraph->slots, room, sizeof(uint32_t), err));
    GW_TRY(gw_node_map_relabel(map, hop->num_sources, subgraph->slots.data, &shape->nodes, sources,
                               count, err));
    shape->node_ends[++shape->hops] = (uint32_t)shape->nodes;
    return GW_OK;
}

void gw_hop_free(gw_hop *hop) {
    gw_buffer_free(&hop->ranges);
}

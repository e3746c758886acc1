/* Sampling is bound by memory latency. So nodes pass through three stages, a block apart: their
 * edges are drawn, then prefetched, then read. The first edge of each row is prefetched in a tight
 * loop of its own: it misses the TLB, and only there do those page walks overlap. */
#include "sampler/hop.h"

#include <stdatomic.h>

#include "base/crew.h"
#include "base/sort.h"
#include "sampler/draw.h"

enum { PIECE_NODES = 4096, BLOCK_NODES = 32, MAX_PREFETCHES = 32 };

gw_holes gw_hop_holes(const gw_hop *hop, size_t row) {
    if (hop->num_holes == 0)
        return (gw_holes){0};
    const uint64_t *holes = hop->holes.data;
    size_t first = gw_lower_bound(holes, hop->num_holes, (uint64_t)row << 32), end = first;
    while (end < hop->num_holes && holes[end] >> 32 == row)
        end++;
    return (gw_holes){holes + first, (uint32_t)(end - first)};
}

void gw_holes_skip(gw_holes holes, uint32_t *picks, size_t count) {
    for (size_t i = 0; i < count && holes.count > 0; i++) {
        uint32_t before = 0; /* Hole h has (its position - h) edges before it. */
        for (uint32_t left = holes.count, half; left > 0; left = half) {
            half = left / 2;
            before += (uint32_t)holes.items[before + half] - (before + half) <= picks[i]
                          ? left - half
                          : 0;
        }
        picks[i] += before;
    }
}

bool gw_hop_take_all(const gw_hop *hop, size_t row, uint32_t degree, gw_holes holes) {
    uint32_t count = gw_hop_pick_count(hop, row), *picks = gw_hop_picks(hop, row);
    if (count > 0 && ((hop->replace && hop->fanout >= 0) || count < degree - holes.count))
        return false;
    for (uint32_t j = 0; j < count; j++)
        picks[j] = j;
    gw_holes_skip(holes, picks, count);
    return true;
}

/* Shortens the rows by their holes, or restores them. */
static void move_ends(const gw_hop *hop, int64_t by) {
    for (size_t h = 0; h < hop->num_holes; h++)
        ((gw_range *)hop->ranges.data)[((const uint64_t *)hop->holes.data)[h] >> 32].end +=
            (uint64_t)by;
}

gw_status gw_hop_count(gw_hop *hop, gw_error *err) {
    gw_sampled_edges *edges = hop->edges;
    GW_TRY(gw_buffer_grow(&edges->row_ends, edges->rows + hop->count + 1, sizeof(uint32_t), err));
    uint32_t *row_ends = (uint32_t *)edges->row_ends.data + edges->rows;
    const gw_range *ranges = hop->ranges.data;
    uint64_t count = edges->count;
    move_ends(hop, -1);
    for (size_t i = 0; i < hop->count; i++) {
        count +=
            hop->fanout ? gw_draw_count(gw_range_degree(ranges[i]), hop->fanout, hop->replace) : 0;
        row_ends[i + 1] = (uint32_t)count;
    }
    move_ends(hop, 1);
    GW_TRY(gw_subgraph_check_size(count + hop->first + hop->count, err));
    hop->row_ends = row_ends;
    edges->rows += hop->count;
    edges->count = count;
    if (hop->with_places)
        GW_TRY(gw_buffer_grow(&edges->places, count, sizeof(uint64_t), err));
    return gw_buffer_grow(&edges->sources, count, sizeof(uint32_t), err);
}

/* fanout is a constant where it is a common one, which unrolls the draws. */
GW_SPECIALISED void draw_row(const gw_hop *hop, int64_t fanout, size_t i, uint32_t degree,
                             uint32_t count, uint32_t *set, uint32_t *picks) {
    gw_random random = gw_random_branch(hop->random, hop->first + i);
    if (hop->replace && fanout >= 0)
        for (uint32_t j = 0; j < count; j++)
            picks[j] = (uint32_t)gw_random_below(&random, degree);
    else if (count < degree && !hop->latest)
        gw_draw_distinct(&random, degree, (uint32_t)fanout, set, picks);
    else
        for (uint32_t j = 0; j < count; j++)
            picks[j] = degree - count + j;
}

/* The arrays of a hop, in locals that no store can alias. */
typedef struct {
    const gw_range *ranges;
    const uint32_t *row_ends, *neighbors;
    uint32_t *sources;
    uint64_t *places;
} arrays;

GW_SPECIALISED void prefetch_edges(arrays at, size_t i, size_t first, size_t count) {
    for (size_t e = first; e < first + count; e++)
        __builtin_prefetch(&at.neighbors[at.ranges[i].begin + at.sources[e]]);
}

GW_SPECIALISED void read_edges(arrays at, bool with_places, size_t i, size_t count) {
    uint64_t begin = at.ranges[i].begin;
    for (size_t e = at.row_ends[i], end = e + count; e < end; e++) {
        uint64_t place = begin + at.sources[e];
        at.sources[e] = at.neighbors[place];
        if (with_places)
            at.places[e] = place;
    }
}

static inline uint32_t edges_of(arrays at, size_t i) {
    return at.row_ends[i + 1] - at.row_ends[i];
}

typedef struct {
    const gw_hop *hop;
    const uint32_t *neighbors; /* NULL to draw only */
    atomic_bool failed;
} sampling;

GW_SPECIALISED void sample_rows(const sampling *job, int64_t fanout, bool with_places, bool read,
                                size_t first, size_t end, uint32_t *set) {
    const gw_hop *hop = job->hop;
    arrays at = {hop->ranges.data, hop->row_ends, job->neighbors, hop->edges->sources.data,
                 hop->edges->places.data};
    /* A full row takes the branch whose count may be a constant. */
    size_t full = __builtin_constant_p(fanout) ? (size_t)fanout : SIZE_MAX;
    for (size_t block = first; block < end + 2 * BLOCK_NODES; block += BLOCK_NODES) {
        for (size_t i = block; i < block + BLOCK_NODES; i++) {
            if (i < end)
                draw_row(hop, fanout, i, gw_range_degree(at.ranges[i]), edges_of(at, i), set,
                         at.sources + at.row_ends[i]);
            size_t drawn = i - BLOCK_NODES, fetched = drawn - BLOCK_NODES;
            if (read && drawn >= first && drawn < end) {
                if (edges_of(at, drawn) == full)
                    prefetch_edges(at, drawn, at.row_ends[drawn] + 1, full - 1);
                else
                    prefetch_edges(at, drawn, at.row_ends[drawn],
                                   gw_min(edges_of(at, drawn), MAX_PREFETCHES));
            }
            if (read && fetched >= first && fetched < end) {
                if (edges_of(at, fetched) == full)
                    read_edges(at, with_places, fetched, full);
                else
                    read_edges(at, with_places, fetched, edges_of(at, fetched));
            }
        }
        for (size_t i = block; read && i < gw_min(block + BLOCK_NODES, end); i++)
            prefetch_edges(at, i, at.row_ends[i], edges_of(at, i) > 0);
    }
}

GW_SPECIALISED void sample_with_fanout(const sampling *job, int64_t fanout, size_t first,
                                       size_t end, uint32_t *set) {
    if (job->neighbors && !job->hop->with_places)
        sample_rows(job, fanout, false, true, first, end, set);
    else
        sample_rows(job, fanout, true, job->neighbors != NULL, first, end, set);
}

static void sample_piece(void *context, size_t first, size_t end) {
    sampling *job = context;
    const gw_hop *hop = job->hop;
    GW_SCOPED(gw_buffer) set = {0};
    size_t set_size = gw_draw_set_size(gw_min(hop->fanout < 0 ? 0 : (uint64_t)hop->fanout,
                                              hop->row_ends[end] - hop->row_ends[first]));
    if (set_size && gw_buffer_reserve(&set, set_size, sizeof(uint32_t), NULL) != GW_OK)
        job->failed = true;
    else if (hop->fanout == 5)
        sample_with_fanout(job, 5, first, end, NULL);
    else if (hop->fanout == 10)
        sample_with_fanout(job, 10, first, end, NULL);
    else
        sample_with_fanout(job, hop->fanout, first, end, set.data);
}

gw_status gw_hop_read(const gw_hop *hop, const uint32_t *neighbors, gw_error *err) {
    sampling job = {hop, neighbors};
    gw_share(hop->count, PIECE_NODES, sample_piece, &job);
    return job.failed ? gw_fail(err, GW_ENOMEM, "no memory to draw %" PRId64 " edges", hop->fanout)
                      : GW_OK;
}

gw_status gw_hop_draw(const gw_hop *hop, gw_error *err) {
    move_ends(hop, -1);
    gw_status status = gw_hop_read(hop, NULL, err);
    move_ends(hop, 1);
    for (size_t h = 0; h < hop->num_holes && status == GW_OK;) {
        size_t row = ((const uint64_t *)hop->holes.data)[h] >> 32;
        gw_holes holes = gw_hop_holes(hop, row);
        gw_holes_skip(holes, gw_hop_picks(hop, row), gw_hop_pick_count(hop, row));
        h += holes.count;
    }
    return status;
}

void gw_hop_free(gw_hop *hop) {
    gw_buffer_free(&hop->ranges);
    gw_buffer_free(&hop->holes);
}

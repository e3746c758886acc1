#include "graph/sketch.h"

#include "base/random.h"
#include "io/sorter.h"

enum { PIECE = 1024, AHEAD = 16, MAX_SHARDS = 4 };

typedef struct {
    gw_sketch *sketch;
    gw_per_thread counts; /* uint32 by node; threads share a few copies */
    int shards;
    bool shared;
    _Atomic uint64_t asymmetry;
    unsigned bits;            /* a key is node << bits | neighbour */
    uint64_t keep_below[256]; /* by rank: an entry is kept if its hash is below this */
    gw_sorter sorter;
    uint64_t last_key;
} sketching;

/* Four steps for each doubling of the degree. */
static uint8_t rank_of(uint32_t degree) {
    unsigned width = gw_bit_width(degree);
    return (uint8_t)(width < 4 ? degree : 4 * (width - 3) + (degree >> (width - 3)));
}

static uint64_t least_degree(unsigned rank) {
    return rank < 8 ? rank : (uint64_t)(4 + rank % 4) << (rank / 4 - 1);
}

static gw_status count_degrees(void *context, const gw_edge_block *block, gw_error *err) {
    (void)err;
    sketching *job = context;
    uint32_t *counts = gw_per_thread_at(&job->counts, block->thread % job->shards);
    const uint32_t *ends = &block->edges->source;
    job->asymmetry += gw_edges_asymmetry(block->edges, block->count);
    for (size_t i = 0; i < 2 * block->count; i++) {
        __builtin_prefetch(&counts[ends[gw_min(i + 2 * AHEAD, 2 * block->count - 1)]], 1);
        if (job->shared)
            __atomic_add_fetch(&counts[ends[i]], 1, __ATOMIC_RELAXED);
        else
            counts[ends[i]]++;
    }
    return GW_OK;
}

/* Ranks the nodes, and returns about how many entries will be kept. */
static size_t rank_nodes(sketching *job) {
    uint8_t *ranks = job->sketch->ranks.data;
    size_t expected = 0;
    for (uint64_t v = 0; v < job->sketch->num_nodes; v++) {
        uint32_t degree = 0;
        for (int shard = 0; shard < job->shards; shard++)
            degree += ((const uint32_t *)gw_per_thread_at(&job->counts, shard))[v];
        degree /= job->asymmetry ? 1 : 2;
        ranks[v] = rank_of(degree);
        expected += gw_min(degree, GW_SKETCH_DEGREE * 9 / 8);
    }
    for (unsigned rank = 0; rank <= rank_of(UINT32_MAX); rank++)
        job->keep_below[rank] = least_degree(rank) <= GW_SKETCH_DEGREE
                                    ? UINT64_MAX
                                    : UINT64_MAX / least_degree(rank) * GW_SKETCH_DEGREE;
    return expected;
}

static gw_status deal_entries(void *context, const gw_edge_block *block, gw_error *err) {
    sketching *job = context;
    const uint8_t *ranks = job->sketch->ranks.data;
    const uint32_t *ends = &block->edges->source;
    /* A symmetric input lists each reverse itself. */
    size_t stride = job->asymmetry ? 1 : 2, total = 2 * block->count;
    for (size_t first = 0; first < total; first += PIECE) {
        gw_record records[PIECE + 1];
        size_t count = 0;
        for (size_t i = first; i < gw_min(first + PIECE, total); i += stride) {
            __builtin_prefetch(&ranks[ends[gw_min(i + 4 * AHEAD, total - 1)]]);
            uint64_t key = (uint64_t)ends[i] << job->bits | ends[i ^ 1];
            records[count] = (gw_record){.key = key};
            count += (gw_hash(key) <= job->keep_below[ranks[ends[i]]]) & (ends[i] != ends[i ^ 1]);
        }
        GW_TRY(gw_sorter_add(&job->sorter, block->thread, records, count, err));
    }
    return GW_OK;
}

static gw_status keep_entries(void *context, const gw_record *records, size_t count,
                              gw_error *err) {
    sketching *job = context;
    gw_sketch *sketch = job->sketch;
    uint8_t *degrees = sketch->degrees.data;
    uint64_t start = sketch->file.path ? 0 : sketch->entries;
    GW_TRY(gw_buffer_grow(&sketch->neighbors, start + count, sizeof(uint32_t), err));
    uint32_t *neighbors = (uint32_t *)sketch->neighbors.data + start;
    size_t kept = 0;
    for (const gw_record *record = records; record < records + count; record++) {
        uint64_t node = record->key >> job->bits;
        if (record->key != job->last_key && degrees[node] < GW_SKETCH_MAX_DEGREE) {
            degrees[node]++;
            neighbors[kept++] = (uint32_t)(record->key ^ node << job->bits);
        }
        job->last_key = record->key;
    }
    if (sketch->file.path)
        GW_TRY(gw_file_write(&sketch->file, sketch->entries * sizeof *neighbors, neighbors,
                             kept * sizeof *neighbors, err));
    sketch->entries += kept;
    return GW_OK;
}

static gw_status build(sketching *job, const gw_edges *edges, size_t memory, const char *directory,
                       gw_task *task, gw_error *err) {
    gw_sketch *sketch = job->sketch;
    size_t nodes = sketch->num_nodes, count_bytes = nodes * sizeof(uint32_t);
    GW_TRY(gw_buffer_zeros(&sketch->degrees, nodes, 1, err));
    GW_TRY(gw_buffer_zeros(&sketch->ranks, nodes, 1, err));
    memory -= 2 * nodes;
    job->shards =
        (int)gw_clamp(memory / (count_bytes + 1), 1, gw_min((size_t)task->threads, MAX_SHARDS));
    job->shared = job->shards < task->threads;
    GW_TRY(gw_per_thread_create(&job->counts, job->shards, count_bytes, err));
    GW_TRY(gw_edges_scan(edges, task, "counting degrees", count_degrees, job, err));
    size_t expected = rank_nodes(job), kept_bytes = expected * sizeof(uint32_t);
    gw_per_thread_free(&job->counts);
    /* Clustering needs the other half. */
    if (kept_bytes > gw_minus(memory, 16 * nodes) / 2) {
        GW_TRY(gw_file_temporary(&sketch->file, directory, err));
        kept_bytes = memory / 8;
    }
    gw_sorter_options sorting = {
        0, nodes << job->bits, expected, memory - kept_bytes, task->threads, directory};
    GW_TRY(gw_sorter_create(&job->sorter, sorting, err));
    GW_TRY(gw_edges_scan(edges, task, "thinning edges", deal_entries, job, err));
    GW_TRY(gw_sorter_drain(&job->sorter, task, "thinning edges", keep_entries, job, err));
    if (sketch->file.path)
        gw_buffer_free(&sketch->neighbors);
    return GW_OK;
}

gw_status gw_sketch_build(const gw_edges *edges, size_t memory, const char *directory,
                          gw_task *task, gw_sketch *sketch, gw_error *err) {
    sketch->num_nodes = edges->num_nodes;
    sketching job = {sketch, .bits = gw_bit_width(edges->num_nodes), .last_key = UINT64_MAX};
    gw_status status = build(&job, edges, memory, directory, task, err);
    gw_per_thread_free(&job.counts);
    gw_sorter_free(&job.sorter);
    return status;
}

void gw_sketch_free(gw_sketch *sketch) {
    gw_buffer_free(&sketch->degrees);
    gw_buffer_free(&sketch->ranks);
    gw_buffer_free(&sketch->neighbors);
    gw_file_free(&sketch->file);
}

gw_status gw_sketch_next(const gw_sketch *sketch, size_t most, gw_sketch_rows *rows,
                         gw_error *err) {
    rows->first += rows->count;
    rows->count = gw_min(most, sketch->num_nodes - rows->first);
    GW_TRY(gw_buffer_reserve(&rows->offset_space, most + 1, sizeof(uint32_t), err));
    uint32_t *offsets = rows->offset_space.data;
    offsets[0] = 0;
    for (size_t i = 0; i < rows->count; i++)
        offsets[i + 1] = offsets[i] + ((const uint8_t *)sketch->degrees.data)[rows->first + i];
    rows->offsets = offsets;
    uint64_t position = rows->position, entries = offsets[rows->count];
    rows->position += entries;
    if (!sketch->file.path) {
        rows->neighbors = (const uint32_t *)sketch->neighbors.data + position;
        return GW_OK;
    }
    GW_TRY(gw_buffer_grow(&rows->neighbor_space, entries, sizeof(uint32_t), err));
    rows->neighbors = rows->neighbor_space.data;
    return gw_file_read(&sketch->file, position * sizeof(uint32_t), rows->neighbor_space.data,
                        entries * sizeof(uint32_t), err);
}

void gw_sketch_rows_free(gw_sketch_rows *rows) {
    gw_buffer_free(&rows->offset_space);
    gw_buffer_free(&rows->neighbor_space);
}

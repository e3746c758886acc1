#include "graph/edges.h"

#include "base/dtype.h"
#include "base/random.h"
#include "base/rank_set.h"
#include "io/sorter.h"

gw_status gw_edges_open_array(gw_edges *edges, const gw_input *input, gw_error *err) {
    gw_source *pairs = &edges->pairs;
    GW_TRY(gw_source_open(pairs, input, err));
    const gw_array *array = &pairs->layout.array;
    if (array->ndim != 2 || (array->shape[0] != 2 && array->shape[1] != 2) ||
        array->dtype == GW_BOOL)
        return gw_fail(err, GW_EINVAL,
                       "%s: is %s %s, but edges are integers shaped (2, M) or (M, 2)", pairs->label,
                       gw_dtype_name(array->dtype), gw_array_shape_text(array).text);
    if (input->path && array->shape[0] == array->shape[1]) {
        int64_t ids[4];
        GW_TRY(gw_source_read_integers(pairs, 0, 2, ids, err));
        if (ids[1] != ids[2])
            return gw_fail(err, GW_EINVAL,
                           "%s: with the shape (2, 2), an edge could be a row or a "
                           "column; give the two edges as text",
                           pairs->label);
    }
    if (array->shape[0] == 2)
        gw_source_transpose(pairs);
    return GW_OK;
}

void gw_edges_free(gw_edges *edges) {
    gw_source_free(&edges->pairs);
}

typedef struct {
    const gw_edges *edges;
    bool raw; /* visit the ids as they are */
    gw_edge_block_fn visit;
    void *context;
    gw_per_thread blocks;
} scanning;

static gw_status index_block(const gw_edges *edges, gw_edge_block *block, gw_error *err) {
    if (edges->ids)
        gw_id_map_translate(edges->ids, block->ids, 2 * block->count);
    uint32_t *ends = &block->edges->source;
    for (size_t i = 0; i < 2 * block->count; i++) {
        if (GW_UNLIKELY((uint64_t)block->ids[i] >= edges->num_nodes))
            return gw_fail(err, GW_ERANGE,
                           "%s: edge %zu: node %" PRId64 " is outside [0, %" PRIu64 "), %s",
                           edges->pairs.label, block->first + i / 2, block->ids[i],
                           edges->num_nodes, edges->why);
        ends[i] = (uint32_t)block->ids[i];
    }
    return GW_OK;
}

static gw_status scan_block(void *context, size_t number, int thread, gw_error *err) {
    scanning *scan = context;
    gw_edge_block block = {.first = number * GW_EDGE_BLOCK, .thread = thread};
    block.count = gw_min(GW_EDGE_BLOCK, gw_source_rows(&scan->edges->pairs) - block.first);
    block.ids = gw_per_thread_at(&scan->blocks, thread);
    block.edges = (gw_edge *)(block.ids + 2 * block.count);
    GW_TRY(gw_source_read_integers(&scan->edges->pairs, block.first, block.count, block.ids, err));
    if (!scan->raw)
        GW_TRY(index_block(scan->edges, &block, err));
    return scan->visit(scan->context, &block, err);
}

static gw_status run_scan(scanning scan, gw_task *task, const char *stage, gw_error *err) {
    size_t bytes = GW_EDGE_BLOCK * (2 * sizeof(int64_t) + sizeof(gw_edge));
    GW_TRY(gw_per_thread_create(&scan.blocks, task->threads, bytes, err));
    size_t blocks = gw_ceil_div(gw_source_rows(&scan.edges->pairs), GW_EDGE_BLOCK);
    gw_status status = gw_task_loop(task, (gw_loop){stage, blocks, scan_block, NULL, &scan}, err);
    gw_per_thread_free(&scan.blocks);
    return status;
}

gw_status gw_edges_scan(const gw_edges *edges, gw_task *task, const char *stage,
                        gw_edge_block_fn visit, void *context, gw_error *err) {
    return run_scan((scanning){edges, .visit = visit, .context = context}, task, stage, err);
}

uint64_t gw_edges_asymmetry(const gw_edge *edges, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t from = edges[i].source, to = edges[i].destination;
        sum += gw_hash(from << 32 | to) - gw_hash(to << 32 | from);
    }
    return sum;
}

/* ---- The ids that occur: marked in a bitmap if their range is narrow, else sorted ---- */

#define STAGE "finding the ids"

typedef struct {
    const gw_edges *edges;
    size_t memory;
    int64_t least[GW_MAX_THREADS], most[GW_MAX_THREADS]; /* by thread, then overall in [0] */
    gw_rank_set marks;
    gw_sorter sorter;
    gw_id_map *ids;
} collecting;

static gw_status widen_range(void *context, const gw_edge_block *block, gw_error *err) {
    (void)err;
    collecting *job = context;
    int64_t least = job->least[block->thread], most = job->most[block->thread];
    for (size_t i = 0; i < 2 * block->count; i++) {
        least = block->ids[i] < least ? block->ids[i] : least;
        most = block->ids[i] > most ? block->ids[i] : most;
    }
    job->least[block->thread] = least;
    job->most[block->thread] = most;
    return GW_OK;
}

static gw_status note_ids(void *context, const gw_edge_block *block, gw_error *err) {
    collecting *job = context;
    for (size_t i = 0; i < 2 * block->count; i++) {
        gw_record record = {.key = (uint64_t)block->ids[i] - (uint64_t)job->least[0]};
        if (job->marks.limit)
            gw_rank_set_add(&job->marks, record.key);
        else
            GW_TRY(gw_sorter_add(&job->sorter, block->thread, &record, 1, err));
    }
    return GW_OK;
}

static gw_status keep_id(collecting *job, uint64_t key, gw_error *err) {
    gw_id_map *ids = job->ids;
    int64_t id = (int64_t)(key + (uint64_t)job->least[0]);
    if (ids->count > 0 && ((int64_t *)ids->ids.data)[ids->count - 1] == id)
        return GW_OK;
    if (ids->count == GW_MAX_NODES)
        return gw_fail(err, GW_ERANGE, "%s: has more ids than the limit of %" PRId64 " nodes",
                       job->edges->pairs.label, GW_MAX_NODES);
    if (ids->count * GW_ID_MAP_BYTES_PER_ID > job->memory / 2)
        return gw_fail(err, GW_ENOMEM, "%s: has over %zu ids, which need more than %s of memory",
                       job->edges->pairs.label, ids->count, gw_format_size(job->memory).text);
    return gw_id_map_append(ids, id, err);
}

static gw_status keep_sorted(void *context, const gw_record *records, size_t count, gw_error *err) {
    for (size_t i = 0; i < count; i++)
        GW_TRY(keep_id(context, records[i].key, err));
    return GW_OK;
}

static gw_status collect(collecting *job, const char *directory, gw_task *task, gw_error *err) {
    size_t ends = 2 * gw_source_rows(&job->edges->pairs);
    for (int thread = 0; thread < task->threads; thread++) {
        job->least[thread] = INT64_MAX;
        job->most[thread] = INT64_MIN;
    }
    scanning scan = {job->edges, .raw = true, .visit = widen_range, .context = job};
    GW_TRY(run_scan(scan, task, STAGE, err));
    for (int thread = 1; thread < task->threads; thread++) {
        job->least[0] = job->least[thread] < job->least[0] ? job->least[thread] : job->least[0];
        job->most[0] = job->most[thread] > job->most[0] ? job->most[thread] : job->most[0];
    }
    uint64_t span = (uint64_t)job->most[0] - (uint64_t)job->least[0];
    gw_sorter_options sorting = {0, span, ends, job->memory / 2, task->threads, directory};
    bool narrow = span / 8 < ends && gw_rank_set_bytes(span) < job->memory / 2;
    GW_TRY(narrow ? gw_rank_set_create(&job->marks, span + 1, err)
                  : gw_sorter_create(&job->sorter, sorting, err));
    scan.visit = note_ids;
    GW_TRY(run_scan(scan, task, STAGE, err));
    if (!narrow)
        return gw_sorter_drain(&job->sorter, task, STAGE, keep_sorted, job, err);
    for (uint64_t key = 0; key <= span; key++)
        if (gw_rank_set_has(&job->marks, key))
            GW_TRY(keep_id(job, key, err));
    return GW_OK;
}

gw_status gw_edges_collect_ids(const gw_edges *edges, size_t memory, const char *directory,
                               gw_task *task, gw_id_map *ids, gw_error *err) {
    if (gw_source_rows(&edges->pairs) == 0)
        return GW_OK;
    collecting job = {edges, memory, .ids = ids};
    gw_status status = collect(&job, directory, task, err);
    gw_rank_set_free(&job.marks);
    gw_sorter_free(&job.sorter);
    return status == GW_OK ? gw_id_map_seal(ids, err) : status;
}

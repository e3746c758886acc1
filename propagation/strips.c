#include "propagation/strips.h"

#include <math.h>

#include "base/vectors.h"

static gw_status fail_damaged(const gw_strips *graph, uint64_t slot, gw_error *err) {
    return gw_fail(err, GW_EFORMAT, "%s: is damaged: the edges near slot %" PRIu64 " make no sense",
                   graph->space->store->info.path, slot);
}

static gw_status read_offsets(const gw_strips *graph, size_t number, uint64_t *offsets,
                              gw_strip *strip, gw_error *err) {
    uint64_t first = gw_strip_first(graph, number);
    *strip = (gw_strip){first, gw_strip_first(graph, number + 1) - first, offsets};
    GW_TRY(gw_rows_read(&graph->offsets, first, strip->count + 1, offsets, err));
    bool valid = offsets[strip->count] <= graph->neighbors.count;
    for (size_t row = 0; row < strip->count; row++)
        valid &= offsets[row] <= offsets[row + 1];
    return valid ? GW_OK : fail_damaged(graph, first, err);
}

gw_status gw_strip_read(const gw_strips *graph, size_t number, void *memory, gw_strip *strip,
                        gw_error *err) {
    uint64_t *offsets = memory;
    uint32_t *neighbors = (uint32_t *)(offsets + graph->strip_rows + 1);
    GW_TRY(read_offsets(graph, number, offsets, strip, err));
    uint64_t start = offsets[0], edges = offsets[strip->count] - start;
    for (size_t row = 0; row <= strip->count; row++)
        offsets[row] -= start;
    strip->neighbors = neighbors;
    GW_TRY(gw_rows_read(&graph->neighbors, start, edges, neighbors, err));
    return gw_largest(neighbors, edges) < graph->nodes ? GW_OK
                                                       : fail_damaged(graph, strip->first, err);
}

gw_status gw_strips_survey(gw_strips *graph, gw_error *err) {
    graph->nodes = graph->offsets.count - 1;
    graph->strips = gw_ceil_div(graph->nodes, graph->strip_rows);
    GW_TRY(gw_buffer_zeros(&graph->starts, graph->strips + 1, sizeof(uint64_t), err));
    uint64_t *starts = graph->starts.data, offsets[GW_MAX_STRIP_ROWS + 1];
    for (size_t number = 0; number < graph->strips; number++) {
        gw_strip strip;
        GW_TRY(gw_task_report(graph->space->task, "planning", (int64_t)number,
                              (int64_t)graph->strips, err));
        GW_TRY(read_offsets(graph, number, offsets, &strip, err));
        starts[number + 1] = offsets[strip.count];
        graph->most_edges = gw_max(graph->most_edges, offsets[strip.count] - offsets[0]);
    }
    if (graph->most_edges > INT32_MAX)
        return gw_fail(err, GW_ERANGE, "%s: %zu nodes in a row have %zu in-edges; the limit is %d",
                       graph->space->store->info.path, graph->strip_rows, graph->most_edges,
                       INT32_MAX);
    return GW_OK;
}

gw_status gw_strips_open(gw_strips *graph, gw_allowance *space, size_t strip_rows, gw_error *err) {
    const gw_csr *csr = &space->store->manifest.edge_types->csr;
    graph->space = space;
    graph->strip_rows = strip_rows;
    gw_rows_borrow(&graph->offsets, space, gw_column_of(&csr->offsets), csr->offsets.array);
    gw_rows_borrow(&graph->neighbors, space, gw_column_of(&csr->neighbors), csr->neighbors.array);
    return gw_strips_survey(graph, err);
}

typedef struct {
    const gw_strips *graph;
    gw_aggregation aggregation;
    bool by_index; /* and not by slot */
    float *weights;
    gw_per_thread memory;
} weighing;

static float weight_of(gw_aggregation aggregation, uint64_t degree) {
    if (aggregation == GW_AGGREGATE_CUSTOM)
        return (float)degree;
    degree += aggregation == GW_AGGREGATE_GCN;
    return degree ? 1 / sqrtf((float)degree) : 0;
}

static gw_status weigh_strip(void *context, size_t number, int thread, gw_error *err) {
    const weighing *job = context;
    const gw_strips *graph = job->graph;
    void *memory = gw_per_thread_at(&job->memory, thread);
    bool drops_loops = job->aggregation != GW_AGGREGATE_SYMMETRIC;
    gw_strip strip;
    uint32_t indices[GW_MAX_STRIP_ROWS];
    GW_TRY(drops_loops ? gw_strip_read(graph, number, memory, &strip, err)
                       : read_offsets(graph, number, memory, &strip, err));
    if (job->by_index)
        GW_TRY(gw_read_indices(graph->space->store, strip.first, strip.count, indices, err));
    for (size_t row = 0; row < strip.count; row++) {
        uint64_t degree = strip.offsets[row + 1] - strip.offsets[row];
        for (uint64_t e = strip.offsets[row]; drops_loops && e < strip.offsets[row + 1]; e++)
            degree -= strip.neighbors[e] == strip.first + row;
        job->weights[job->by_index ? indices[row] : strip.first + row] =
            weight_of(job->aggregation, degree);
    }
    return GW_OK;
}

static gw_status weigh(weighing job, gw_error *err) {
    gw_task *task = job.graph->space->task;
    GW_TRY(gw_per_thread_create(&job.memory, task->threads, gw_strip_bytes(job.graph), err));
    gw_loop loop = {"counting degrees", job.graph->strips, weigh_strip, .context = &job};
    gw_status status = gw_task_loop(task, loop, err);
    gw_per_thread_free(&job.memory);
    return status;
}

gw_status gw_strips_weigh(gw_strips *graph, gw_aggregation aggregation, gw_error *err) {
    size_t bytes = gw_strips_weights_bytes(graph, aggregation);
    if (bytes == 0)
        return GW_OK;
    GW_TRY(gw_allowance_take(graph->space, bytes, err));
    GW_TRY(gw_buffer_reserve(&graph->weights, bytes, 1, err));
    return weigh((weighing){graph, aggregation, .weights = graph->weights.data}, err);
}

void gw_strips_free(gw_strips *graph) {
    if (graph->weights.data)
        graph->space->room += graph->nodes * sizeof(float);
    gw_rows_free(&graph->offsets);
    gw_rows_free(&graph->neighbors);
    gw_buffer_free(&graph->starts);
    gw_buffer_free(&graph->weights);
}

typedef struct {
    gw_store *store;
    float *degrees;
} degree_request;

static gw_status count_degrees(gw_task *task, void *argument, gw_error *err) {
    const degree_request *request = argument;
    gw_allowance space = gw_allowance_start(request->store, task);
    GW_SCOPED(gw_strips) graph = {0};
    GW_TRY(gw_strips_open(&graph, &space, GW_MAX_STRIP_ROWS, err));
    return weigh((weighing){&graph, GW_AGGREGATE_CUSTOM, true, request->degrees}, err);
}

gw_status gw_store_gcn_degrees(gw_store *store, float *degrees, const gw_resources *resources,
                               gw_error *err) {
    return gw_allowance_run(store, resources, count_degrees, &(degree_request){store, degrees},
                            err);
}

size_t gw_members_list(const gw_rank_set *set, uint64_t *next, size_t most, uint32_t *members) {
    size_t count = 0;
    while (*next < set->limit && count < most) {
        uint32_t bits = gw_rank_set_word(set, *next)->members >> *next % 32;
        *next += bits ? (uint64_t)__builtin_ctz(bits) : 32 - *next % 32;
        if (bits)
            members[count++] = (uint32_t)(*next)++;
    }
    return count;
}

/* A layer that the caller computes, neighbourhood by neighbourhood. If the input is in a file, one
 * sweep fetches the rows for as many neighbourhoods as the memory holds. */
#include <string.h>

#include "base/dtype.h"
#include "base/sort.h"
#include "propagation/layer.h"

/* A framework makes a few copies of each edge's message, at a width that is not known here. Past
 * some 32 MiB, malloc maps each copy anew, and page faults double the time. */
enum { CALLERS_EDGE_BYTES = 4096, MAX_NEIGHBORHOOD = 1 << 15 };

typedef struct {
    const gw_layer_job *job;
    size_t limit; /* of a neighbourhood's edges and targets together */
    size_t taken;
    gw_buffer strip, keys, slots, x, edge_index, degrees;
    size_t capacity; /* of fetched, which holds the rows of wanted */
    gw_rank_set wanted;
    gw_buffer fetched;
} convolution;

static void convolution_free(convolution *run) {
    gw_buffer *buffers[] = {&run->strip,      &run->keys,    &run->slots,  &run->x,
                            &run->edge_index, &run->degrees, &run->fetched};
    for (size_t b = 0; b < GW_COUNT(buffers); b++)
        gw_buffer_free(buffers[b]);
    gw_rank_set_free(&run->wanted);
    run->job->graph->space->room += run->taken;
}

static size_t size_of(const gw_strips *graph, size_t first, size_t end) {
    return gw_edges_between(graph, first, end) + (end - first) * graph->strip_rows;
}

static size_t end_of_neighborhood(const convolution *run, size_t first) {
    const gw_strips *graph = run->job->graph;
    size_t end = first + 1;
    while (end < graph->strips && size_of(graph, first, end + 1) <= run->limit)
        end++;
    return end;
}

static gw_status plan(convolution *run, gw_error *err) {
    const gw_strips *graph = run->job->graph;
    const gw_rows *input = run->job->input;
    gw_allowance *space = graph->space;
    size_t row_bytes = gw_rows_gather_bytes(input), edge_bytes = 5 * sizeof(uint64_t);
    size_t spare = gw_minus(space->room, space->reserve);
    run->limit = gw_max(gw_min(spare / 4 / (CALLERS_EDGE_BYTES + 4 * row_bytes), MAX_NEIGHBORHOOD),
                        graph->most_edges + graph->strip_rows);
    size_t nodes = gw_min(run->limit, graph->nodes);
    size_t bytes = run->limit * edge_bytes + nodes * row_bytes;
    if (!input->column.resident) {
        bytes += gw_rank_set_bytes(graph->nodes);
        run->capacity = gw_clamp(gw_minus(spare / 4 * 3, bytes) / row_bytes, nodes, graph->nodes);
        bytes += run->capacity * row_bytes;
    }
    /* The caller's share is set aside as far as it goes. */
    bytes = gw_max(bytes, gw_min(bytes + run->limit * CALLERS_EDGE_BYTES, spare));
    GW_TRY(gw_allowance_take(space, bytes, err));
    run->taken = bytes;
    GW_TRY(gw_buffer_reserve(&run->strip, gw_strip_bytes(graph), 1, err));
    GW_TRY(gw_buffer_reserve(&run->keys, run->limit, 2 * sizeof(uint64_t), err));
    GW_TRY(gw_buffer_reserve(&run->edge_index, run->limit, 2 * sizeof(int64_t), err));
    GW_TRY(gw_buffer_reserve(&run->slots, gw_max(nodes, run->capacity), sizeof(uint32_t), err));
    GW_TRY(gw_buffer_reserve(&run->degrees, nodes, sizeof(float), err));
    return gw_buffer_reserve(&run->x, nodes, input->width * sizeof(float), err);
}

static gw_status want_strip(convolution *run, size_t number, gw_error *err) {
    gw_strip strip;
    GW_TRY(gw_strip_read(run->job->graph, number, run->strip.data, &strip, err));
    for (size_t i = 0; i < strip.count + strip.offsets[strip.count]; i++) {
        uint64_t slot = i < strip.count ? strip.first + i : strip.neighbors[i - strip.count];
        run->wanted.count += !gw_rank_set_has(&run->wanted, slot);
        gw_rank_set_add(&run->wanted, slot);
    }
    return gw_task_check(run->job->graph->space->task, err);
}

/* Fetches the rows for the strips from first on, and says how far it came. */
static gw_status fetch(convolution *run, size_t first, size_t *end, gw_error *err) {
    const gw_strips *graph = run->job->graph;
    GW_TRY(gw_rank_set_create(&run->wanted, graph->nodes, err));
    for (*end = first; *end < graph->strips;) {
        size_t next = end_of_neighborhood(run, *end);
        if (gw_min(run->wanted.count + size_of(graph, *end, next), graph->nodes) > run->capacity)
            break;
        while (*end < next)
            GW_TRY(want_strip(run, (*end)++, err));
    }
    gw_rank_set_seal(&run->wanted);
    size_t count = gw_members_list(&run->wanted, &(uint64_t){0}, SIZE_MAX, run->slots.data);
    GW_TRY(gw_buffer_reserve(&run->fetched, count, run->job->input->width * sizeof(float), err));
    return gw_rows_gather(run->job->input, run->slots.data, count, run->fetched.data, err);
}

/* Numbers the targets in order, and then the other sources in order. Leaves their slots. */
static gw_status number_nodes(convolution *run, size_t first, size_t end, gw_neighborhood *nodes,
                              gw_error *err) {
    const gw_strips *graph = run->job->graph;
    uint64_t base = gw_strip_first(graph, first), targets = gw_strip_first(graph, end) - base;
    uint64_t *keys = run->keys.data, edges = gw_edges_between(graph, first, end), outside = 0;
    int64_t *sources = run->edge_index.data, *destinations = sources + edges;
    uint32_t *slots = run->slots.data;
    for (size_t number = first, at = 0; number < end; number++) {
        gw_strip strip;
        GW_TRY(gw_strip_read(graph, number, run->strip.data, &strip, err));
        for (uint64_t row = 0, target = strip.first - base; row < strip.count; row++, target++) {
            slots[target] = (uint32_t)(base + target);
            for (uint64_t e = strip.offsets[row]; e < strip.offsets[row + 1]; e++, at++) {
                sources[at] = (int64_t)(strip.neighbors[e] - base);
                destinations[at] = (int64_t)target;
                if (strip.neighbors[e] - base >= targets)
                    keys[outside++] = (uint64_t)strip.neighbors[e] << 32 | at;
            }
        }
    }
    gw_sort_keys(keys, keys + run->limit, outside, 32, 32 + gw_bit_width(graph->nodes));
    uint64_t count = targets;
    for (size_t i = 0; i < outside; i++) {
        if (i == 0 || keys[i] >> 32 != keys[i - 1] >> 32)
            slots[count++] = (uint32_t)(keys[i] >> 32);
        sources[(uint32_t)keys[i]] = (int64_t)count - 1;
    }
    *nodes = (gw_neighborhood){
        (int64_t)targets, (int64_t)count, (int64_t)edges,   (int64_t)run->job->input->width,
        run->x.data,      sources,        run->degrees.data};
    return GW_OK;
}

static gw_status fill_rows(const convolution *run, const gw_neighborhood *nodes, gw_error *err) {
    const float *degrees = run->job->graph->weights.data;
    uint32_t *slots = run->slots.data;
    size_t count = (size_t)nodes->num_nodes, bytes = (size_t)nodes->width * sizeof(float);
    for (size_t i = 0; i < count; i++)
        nodes->degrees[i] = degrees[slots[i]];
    if (!run->fetched.data)
        return gw_rows_gather(run->job->input, slots, count, nodes->x, err);
    for (size_t i = 0; i < count; i++)
        slots[i] = gw_rank_set_rank(&run->wanted, slots[i]);
    gw_rows fetched = {.column = {NULL, run->fetched.data, bytes, bytes, true}, .dtype = GW_F32};
    return gw_rows_gather(&fetched, slots, count, nodes->x, err);
}

static gw_status convolve(convolution *run, size_t first, size_t end, gw_error *err) {
    const gw_layer_job *job = run->job;
    uint64_t base = gw_strip_first(job->graph, first);
    gw_neighborhood nodes;
    gw_array out = {0};
    GW_TRY(gw_task_report(job->graph->space->task, job->stage, (int64_t)base,
                          (int64_t)job->graph->nodes, err));
    GW_TRY(number_nodes(run, first, end, &nodes, err));
    GW_TRY(fill_rows(run, &nodes, err));
    GW_TRY(job->layer->convolve(job->layer->context, &nodes, &out, err));
    size_t width = first == 0 ? (size_t)out.shape[1] : job->output->width;
    if (out.dtype != GW_F32 || out.ndim != 2 || out.shape[0] != nodes.num_targets ||
        out.shape[1] < 1 || (size_t)out.shape[1] != width)
        return gw_fail(err, GW_EINVAL,
                       "%s gave the shape %s for %" PRId64 " nodes: it must give a float32 row "
                       "for each, always of one width",
                       job->stage, gw_array_shape_text(&out).text, nodes.num_targets);
    if (first == 0)
        GW_TRY(gw_layer_start_output(job, width, err));
    GW_TRY(gw_check_finite(out.data, base, (size_t)nodes.num_targets, width, job->invalid, err));
    return gw_rows_put(job->output, base, (size_t)nodes.num_targets, out.data, err);
}

gw_status gw_layer_convolve(const gw_layer_job *job, gw_error *err) {
    GW_SCOPED(convolution) run = {job};
    GW_TRY(plan(&run, err));
    size_t fetched_end = job->input->column.resident ? job->graph->strips : 0;
    for (size_t first = 0, end; first < job->graph->strips; first = end) {
        if (first == fetched_end) {
            gw_rank_set_free(&run.wanted);
            GW_TRY(fetch(&run, first, &fetched_end, err));
        }
        end = end_of_neighborhood(&run, first);
        GW_TRY(convolve(&run, first, end, err));
    }
    return GW_OK;
}

/* If the messages fit in memory, each strip is summed and updated in one go. If not, as many strips
 * as fit form a block, whose sums stay in memory while all the messages stream past. */
#include <math.h>
#include <string.h>

#include "propagation/layer.h"
#include "propagation/tiles.h"

/* Large windows make tiles with enough edges to prefetch. Inputs gain nothing from their size. */
#define MAX_MESSAGE_WINDOW (128 * GW_MIB)
#define MAX_INPUT_WINDOW (16 * GW_MIB)
enum { WINDOWS_SHARE = 8 }; /* of the memory, which the block could use */

GW_DISPATCHED static bool are_finite(const float *values, size_t count) {
    int finite = 1;
    for (size_t i = 0; i < count; i++)
        finite &= fabsf(values[i]) < INFINITY;
    return finite;
}

gw_status gw_check_finite(const float *rows, uint64_t first, size_t count, size_t width,
                          uint64_t *invalid, gw_error *err) {
    if (are_finite(rows, count * width))
        return GW_OK;
    for (; are_finite(rows, width); rows += width)
        first++;
    __atomic_store_n(invalid, first, __ATOMIC_RELAXED);
    return gw_fail(err, GW_ERANGE, "a value is not finite");
}

/* ---- Making a table, strip by strip ---- */

typedef struct mapping mapping;
struct mapping {
    const gw_strips *graph;
    const gw_rows *input; /* optional, like the output */
    gw_rows *output;
    gw_status (*make)(const mapping *map, size_t strip, int thread, const float *input, float *out,
                      gw_error *err);
    const void *context;
    size_t window_rows;
    gw_window window;
    gw_per_thread widened, made;
};

static size_t rows_of(const gw_strips *graph, size_t strip) {
    return gw_strip_first(graph, strip + 1) - gw_strip_first(graph, strip);
}

static size_t choose_window_rows(const gw_strips *graph, const gw_rows *rows, size_t most_bytes) {
    const gw_allowance *space = graph->space;
    size_t memory = gw_min(gw_minus(space->room, space->reserve) / WINDOWS_SHARE,
                           GW_READER_SLOTS * (most_bytes + GW_PAGE));
    size_t window_rows = graph->strip_rows;
    while (window_rows < gw_min(graph->nodes, 1 << GW_MAX_WINDOW_BITS) &&
           gw_scan_bytes(2 * window_rows, rows->column.stride) <= memory)
        window_rows *= 2;
    return window_rows;
}

static gw_status mapping_prepare(mapping *map, gw_error *err) {
    int threads = map->graph->space->task->threads;
    size_t rows = map->graph->strip_rows;
    if (map->input)
        map->window_rows = choose_window_rows(map->graph, map->input, MAX_INPUT_WINDOW);
    GW_TRY(gw_per_thread_create(&map->widened, threads,
                                map->input ? rows * gw_rows_widening_bytes(map->input) : 0, err));
    return gw_per_thread_create(&map->made, threads,
                                map->output ? rows * map->output->column.stride : 0, err);
}

static void mapping_free(mapping *map) {
    gw_per_thread_free(&map->widened);
    gw_per_thread_free(&map->made);
}

static gw_status put_strip(void *context, size_t item, int thread, gw_error *err) {
    const mapping *map = context;
    size_t strip = map->window.first / map->graph->strip_rows + item;
    uint64_t first = gw_strip_first(map->graph, strip);
    return gw_rows_put(map->output, first, rows_of(map->graph, strip),
                       gw_rows_place(map->output, first, gw_per_thread_at(&map->made, thread)),
                       err);
}

static gw_status make_strip(void *context, size_t item, int thread, gw_error *err) {
    const mapping *map = context;
    size_t skipped = item * map->graph->strip_rows;
    size_t strip = map->window.first / map->graph->strip_rows + item;
    size_t count = rows_of(map->graph, strip);
    const float *input = NULL;
    float *out = gw_per_thread_at(&map->made, thread);
    if (map->input)
        input =
            gw_rows_as_floats(map->input, map->window.data + skipped * map->input->column.stride,
                              count, gw_per_thread_at(&map->widened, thread));
    if (map->output)
        out = gw_rows_place(map->output, map->window.first + skipped, out);
    GW_TRY(map->make(map, strip, thread, input, out, err));
    map->graph->space->task->done += (int64_t)count;
    return map->output && !gw_rows_are_ordered(map->output) ? put_strip(context, item, thread, err)
                                                            : GW_OK;
}

static gw_status map_window(void *context, gw_window window, gw_error *err) {
    mapping *map = context;
    map->window = window;
    gw_loop loop = {.count = gw_ceil_div(window.end - window.first, map->graph->strip_rows),
                    .work = make_strip,
                    .finish = map->output && gw_rows_are_ordered(map->output) ? put_strip : NULL,
                    .context = map};
    return gw_task_loop(map->graph->space->task, loop, err);
}

static gw_status map_strips(mapping *map, size_t first, size_t end, gw_error *err) {
    gw_scan scan = {gw_strip_first(map->graph, first), gw_strip_first(map->graph, end),
                    map->window_rows, map_window, map};
    return map->input ? gw_rows_scan(map->input, scan, err)
                      : map_window(map, (gw_window){NULL, scan.first, scan.end}, err);
}

static gw_status check_strip(const mapping *map, size_t strip, int thread, const float *input,
                             float *out, gw_error *err) {
    (void)thread, (void)out;
    return gw_check_finite(input, gw_strip_first(map->graph, strip), rows_of(map->graph, strip),
                           map->input->width, (uint64_t *)map->context, err);
}

gw_status gw_check_table(const gw_strips *graph, const gw_rows *rows, uint64_t *invalid,
                         gw_error *err) {
    GW_SCOPED(mapping) map = {graph, rows, .make = check_strip, .context = invalid};
    GW_TRY(mapping_prepare(&map, err));
    return map_strips(&map, 0, graph->strips, err);
}

/* ---- Messages ---- */

static gw_status make_messages(const mapping *map, size_t strip, int thread, const float *input,
                               float *out, gw_error *err) {
    (void)thread;
    const gw_layer *layer = map->context;
    size_t count = rows_of(map->graph, strip);
    if (layer->message)
        return layer->message(layer->context, input, count, out, err);
    memcpy(out, input, count * map->output->column.stride);
    return GW_OK;
}

static gw_status write_messages(const gw_layer_job *job, gw_rows *messages, gw_error *err) {
    const gw_strips *graph = job->graph;
    GW_TRY(gw_rows_create(messages, graph->space, GW_F32, graph->nodes,
                          gw_layer_message_width(job->layer, job->input->width), err));
    GW_SCOPED(mapping) map = {graph, job->input, messages, make_messages, job->layer};
    GW_TRY(mapping_prepare(&map, err));
    return map_strips(&map, 0, graph->strips, err);
}

/* ---- Sums ---- */

typedef struct {
    const gw_layer_job *job;
    const gw_rows *messages;
    gw_tiling tiling;
    gw_per_thread strips, tiles; /* tiles only if there is no block */
    gw_buffer block;
    size_t first_strip, end_strip;
    gw_window window;
} summing;

static void summing_free(summing *sum) {
    gw_per_thread_free(&sum->strips);
    gw_per_thread_free(&sum->tiles);
    gw_buffer_free(&sum->block);
}

static size_t block_bytes(const summing *sum, size_t end_strip) {
    return gw_tiles_bytes(&sum->tiling, end_strip - sum->first_strip,
                          gw_edges_between(sum->job->graph, sum->first_strip, end_strip));
}

static void *tiles_of(const summing *sum, size_t strip, int thread) {
    return sum->block.data ? (char *)sum->block.data + block_bytes(sum, strip)
                           : gw_per_thread_at(&sum->tiles, thread);
}

static gw_status build_tiles(void *context, size_t item, int thread, gw_error *err) {
    const summing *sum = context;
    size_t number = sum->first_strip + item;
    gw_strip strip;
    GW_TRY(gw_strip_read(sum->job->graph, number, gw_per_thread_at(&sum->strips, thread), &strip,
                         err));
    gw_tiles_build(&sum->tiling, &strip, tiles_of(sum, number, thread));
    return GW_OK;
}

enum { STRIPS_TOGETHER = 8 };

static gw_status add_to_strips(void *context, size_t item, int thread, gw_error *err) {
    (void)err;
    const summing *sum = context;
    size_t first = sum->first_strip + item * STRIPS_TOGETHER, edges = 0;
    for (size_t strip = first; strip < gw_min(first + STRIPS_TOGETHER, sum->end_strip); strip++)
        edges += gw_tiles_add(&sum->tiling, tiles_of(sum, strip, thread),
                              sum->window.first >> sum->tiling.window_bits,
                              (const float *)sum->window.data);
    sum->job->graph->space->task->done += (int64_t)edges;
    return GW_OK;
}

static gw_status add_window(void *context, gw_window window, gw_error *err) {
    summing *sum = context;
    sum->window = window;
    gw_loop loop = {.count = gw_ceil_div(sum->end_strip - sum->first_strip, STRIPS_TOGETHER),
                    .work = add_to_strips,
                    .context = sum};
    return gw_task_loop(sum->job->graph->space->task, loop, err);
}

static gw_status sum_from_memory(const summing *sum, size_t strip, int thread, gw_error *err) {
    const gw_column *messages = &sum->messages->column;
    GW_TRY(build_tiles((void *)sum, strip, thread, err));
    for (size_t window = 0; window < gw_tiling_windows(&sum->tiling); window++)
        sum->job->graph->space->task->done += (int64_t)gw_tiles_add(
            &sum->tiling, tiles_of(sum, strip, thread), window,
            (const float *)(messages->data + (window << GW_MAX_WINDOW_BITS) * messages->stride));
    return GW_OK;
}

static gw_status make_outputs(const mapping *map, size_t strip, int thread, const float *input,
                              float *out, gw_error *err) {
    const summing *sum = map->context;
    const gw_layer *layer = sum->job->layer;
    size_t count = rows_of(map->graph, strip);
    float *tiles = tiles_of(sum, strip, thread);
    if (!sum->block.data)
        GW_TRY(sum_from_memory(sum, strip, thread, err));
    gw_tiles_finish(&sum->tiling, tiles, count, layer->update ? tiles : out);
    if (layer->update)
        GW_TRY(layer->update(layer->context, tiles, input, count, out, err));
    return gw_check_finite(out, gw_strip_first(map->graph, strip), count, map->output->width,
                           sum->job->invalid, err);
}

static gw_status sum_in_blocks(summing *sum, mapping *map, gw_error *err) {
    const gw_strips *graph = map->graph;
    const gw_allowance *space = graph->space;
    gw_scan scan = {0, graph->nodes, choose_window_rows(graph, sum->messages, MAX_MESSAGE_WINDOW),
                    add_window, sum};
    sum->tiling.window_bits = gw_bit_width(scan.window_rows) - 1;
    size_t windows =
        gw_max(gw_scan_bytes(scan.window_rows, sum->messages->column.stride),
               map->input ? gw_scan_bytes(map->window_rows, map->input->column.stride) : 0);
    size_t room = gw_minus(space->room, space->reserve + windows);
    for (; sum->first_strip < graph->strips; sum->first_strip = sum->end_strip) {
        do
            sum->end_strip++;
        while (sum->end_strip < graph->strips && block_bytes(sum, sum->end_strip + 1) <= room);
        GW_TRY(gw_buffer_reserve(&sum->block, block_bytes(sum, sum->end_strip), 1, err));
        gw_loop loop = {
            .count = sum->end_strip - sum->first_strip, .work = build_tiles, .context = sum};
        GW_TRY(gw_task_loop(space->task, loop, err));
        GW_TRY(gw_rows_scan(sum->messages, scan, err));
        GW_TRY(map_strips(map, sum->first_strip, sum->end_strip, err));
    }
    return GW_OK;
}

gw_status gw_layer_aggregate(const gw_layer_job *job, gw_error *err) {
    const gw_strips *graph = job->graph;
    const gw_layer *layer = job->layer;
    gw_task *task = graph->space->task;
    bool transforms = layer->message || !gw_rows_are_floats(job->input);
    size_t width = gw_layer_width(layer, job->input->width);
    uint64_t work = graph->neighbors.count +
                    graph->nodes * (1U + transforms + (job->aggregation == GW_AGGREGATE_GCN));
    GW_TRY(gw_task_report(task, job->stage, 0, (int64_t)work, err));
    GW_SCOPED(gw_rows) transformed = {0};
    if (transforms)
        GW_TRY(write_messages(job, &transformed, err));
    if (transforms && !layer->keeps_input)
        gw_rows_free(job->input);
    GW_TRY(gw_layer_start_output(job, width, err));
    const gw_rows *messages = transforms ? &transformed : job->input;
    GW_SCOPED(summing)
    sum = {job, messages, {graph, job->aggregation, messages->width, GW_MAX_WINDOW_BITS}};
    GW_SCOPED(mapping)
    map = {graph, layer->keeps_input ? job->input : NULL, job->output, make_outputs, &sum};
    GW_TRY(mapping_prepare(&map, err));
    GW_TRY(gw_per_thread_create(&sum.strips, task->threads, gw_strip_bytes(graph), err));
    if (!messages->column.resident)
        return sum_in_blocks(&sum, &map, err);
    GW_TRY(gw_per_thread_create(&sum.tiles, task->threads,
                                gw_tiles_bytes(&sum.tiling, 1, graph->most_edges), err));
    return map_strips(&map, 0, graph->strips, err);
}

size_t gw_layer_aggregate_minimum(const gw_strips *graph, const gw_rows *features, size_t widest) {
    const gw_task *task = graph->space->task;
    size_t rows = graph->strip_rows;
    size_t row_bytes = gw_max(widest * sizeof(float), features->column.stride);
    gw_tiling tiling = {graph, .width = widest, .window_bits = gw_bit_width(rows) - 1};
    size_t each = gw_strip_bytes(graph) + gw_tiles_bytes(&tiling, 1, graph->most_edges) +
                  rows * (row_bytes + gw_rows_widening_bytes(features));
    return (size_t)task->threads * each + gw_scan_bytes(rows, row_bytes) +
           gw_array_writer_bytes(task->memory) + graph->starts.bytes;
}

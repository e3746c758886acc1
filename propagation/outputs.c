#include "propagation/outputs.h"

#include <stdlib.h>

enum { ROWS_TOGETHER = 1 << 16 };

void gw_outputs_free(gw_outputs *outputs) {
    if (!outputs)
        return;
    gw_rows_free(&outputs->tables[0]);
    gw_rows_free(&outputs->tables[1]);
    gw_closure_free(&outputs->closure);
    gw_buffer_free(&outputs->nodes);
    gw_store_close(outputs->space.store);
    free(outputs);
}

gw_array gw_outputs_shape(const gw_outputs *outputs) {
    return (gw_array){NULL, GW_F32, 2, {(int64_t)outputs->count, (int64_t)outputs->last->width}};
}

size_t gw_outputs_piece(const gw_outputs *outputs, size_t other_bytes) {
    const gw_allowance *space = &outputs->space;
    size_t memory = gw_minus(space->room, space->reserve / 2 + other_bytes);
    size_t rows = memory / (gw_rows_gather_bytes(outputs->last) + sizeof(int64_t));
    /* Each piece costs a sweep, if the rows are in a file. */
    size_t most = outputs->last->column.resident ? 4 * ROWS_TOGETHER : SIZE_MAX;
    return gw_clamp(rows, 1, gw_min(most, outputs->count));
}

typedef struct {
    const gw_rows *table;
    const uint32_t *wanted;
    size_t count, together;
    float *rows;
} gathering;

static gw_status gather_some(void *context, size_t item, int thread, gw_error *err) {
    (void)thread;
    const gathering *job = context;
    size_t first = item * job->together;
    return gw_rows_gather(job->table, job->wanted + first,
                          gw_min(job->together, job->count - first),
                          job->rows + first * job->table->width, err);
}

gw_status gw_outputs_gather(const gw_outputs *outputs, size_t first, size_t count, float *rows,
                            gw_error *err) {
    const gw_store *store = outputs->space.store;
    GW_SCOPED(gw_buffer) nodes = {0};
    GW_SCOPED(gw_buffer) slots = {0};
    GW_TRY(gw_buffer_reserve(&nodes, count, sizeof(int64_t), err));
    GW_TRY(gw_buffer_reserve(&slots, count, sizeof(uint32_t), err));
    uint32_t *wanted = slots.data;
    for (size_t i = 0; i < count; i++)
        ((int64_t *)nodes.data)[i] = gw_outputs_node(outputs, first + i);
    GW_TRY(gw_store_slots(store, store->manifest.node_types, nodes.data, count, wanted, err));
    for (size_t i = 0; i < count; i++)
        wanted[i] = gw_closure_row(&outputs->closure, wanted[i]);
    gathering job = {outputs->last, wanted, count,
                     outputs->last->column.resident ? ROWS_TOGETHER : count, rows};
    gw_loop loop = {.count = gw_ceil_div(count, job.together), gather_some, .context = &job};
    return gw_task_loop(outputs->space.task, loop, err);
}

gw_status gw_outputs_copy(const gw_outputs *outputs, float *rows, gw_error *err) {
    for (size_t first = 0, count; first < outputs->count; first += count) {
        count = gw_min(gw_outputs_piece(outputs, 0), outputs->count - first);
        GW_TRY(gw_task_report(outputs->space.task, "reading", (int64_t)first,
                              (int64_t)outputs->count, err));
        GW_TRY(gw_outputs_gather(outputs, first, count, rows + first * outputs->last->width, err));
    }
    return GW_OK;
}

typedef struct {
    gw_outputs *outputs;
    float *rows;
} reading;

static gw_status read_all(gw_task *task, void *argument, gw_error *err) {
    const reading *job = argument;
    job->outputs->space.task = task;
    return gw_outputs_copy(job->outputs, job->rows, err);
}

gw_status gw_outputs_read(gw_outputs *outputs, float *rows, const gw_resources *resources,
                          gw_error *err) {
    return gw_allowance_run(outputs->space.store, resources, read_all, &(reading){outputs, rows},
                            err);
}

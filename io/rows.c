#include "io/rows.h"

#include <string.h>

static gw_status append_to_source(void *source, const void *rows, size_t count, gw_error *err) {
    return gw_source_append(source, rows, count, err);
}

static gw_status append_to_writer(void *context, const void *rows, size_t count, gw_error *err) {
    gw_array_writer *writer = context;
    return gw_array_writer_append(writer, rows, count * gw_array_row_bytes(&writer->result->array),
                                  err);
}

gw_sink gw_sink_to_source(gw_source *source) {
    return (gw_sink){append_to_source, source};
}

gw_sink gw_sink_to_writer(gw_array_writer *writer) {
    return (gw_sink){append_to_writer, writer};
}

typedef struct {
    gw_production plan;
    gw_sink sink;
    gw_per_thread memory;
} producing;

static gw_block block_at(const producing *job, size_t number, int thread) {
    size_t most = job->plan.block_rows, first = number * most;
    char *out = gw_per_thread_at(&job->memory, thread);
    return (gw_block){first, gw_min(most, job->plan.rows - first), out,
                      out + gw_round_up(most * job->plan.row_bytes, 64), thread};
}

static gw_status fill_block(void *context, size_t number, int thread, gw_error *err) {
    const producing *job = context;
    gw_block block = block_at(job, number, thread);
    return job->plan.fill(job->plan.context, &block, err);
}

static gw_status pass_block(void *context, size_t number, int thread, gw_error *err) {
    const producing *job = context;
    gw_block block = block_at(job, number, thread);
    return job->sink.append(job->sink.context, block.out, block.count, err);
}

gw_status gw_produce(gw_workspace space, gw_production plan, gw_sink sink, gw_error *err) {
    size_t each = gw_max(plan.row_bytes + plan.spare_bytes, 1);
    size_t bytes = gw_clamp(space.memory / 16 / (size_t)space.task->threads, 64 * GW_KIB, GW_MIB);
    plan.block_rows = gw_clamp(plan.block_rows ?: bytes / each, 1, gw_max(plan.rows, 1));
    producing job = {plan, sink};
    GW_TRY(
        gw_per_thread_create(&job.memory, space.task->threads, plan.block_rows * each + 64, err));
    gw_loop loop = {plan.stage, gw_ceil_div(plan.rows, plan.block_rows),
                    fill_block, sink.append ? pass_block : NULL,
                    &job,       plan.rows};
    gw_status status = gw_task_loop(space.task, loop, err);
    gw_per_thread_free(&job.memory);
    return status;
}

gw_status gw_produce_source(gw_workspace space, gw_production plan, gw_array row, const char *label,
                            gw_source *out, gw_error *err) {
    GW_SCOPED(gw_source) made = {0};
    plan.row_bytes = gw_array_row_bytes(&row);
    GW_TRY(gw_source_create(&made, row, label, space.directory, err));
    GW_TRY(gw_produce(space, plan, gw_sink_to_source(&made), err));
    gw_source_move(out, &made);
    return GW_OK;
}

static gw_status read_block(void *source, const gw_block *block, gw_error *err) {
    return gw_source_read(source, block->first, block->count, block->out, err);
}

gw_status gw_copy_rows(gw_workspace space, const char *stage, const gw_source *source, gw_sink sink,
                       gw_error *err) {
    gw_production plan = {stage,      gw_source_rows(source), gw_source_row_bytes(source), 0,
                          read_block, (void *)source};
    return gw_produce(space, plan, sink, err);
}

static gw_status interleave_block(void *context, const gw_block *block, gw_error *err) {
    const gw_source *const *halves = (const gw_source *const *)context;
    size_t bytes = gw_source_row_bytes(halves[0]);
    for (size_t start = 0; start < gw_min(2, block->count); start++) {
        size_t row = block->first + start, count = (block->count - start + 1) / 2;
        GW_TRY(gw_source_read(halves[row % 2], row / 2, count, block->spare, err));
        for (size_t i = 0; i < count; i++)
            memcpy((char *)block->out + (start + 2 * i) * bytes, (char *)block->spare + i * bytes,
                   bytes);
    }
    return GW_OK;
}

gw_status gw_interleave_rows(gw_workspace space, const gw_source *even, const gw_source *odd,
                             gw_source *out, gw_error *err) {
    gw_production plan = {"adding reverses", 2 * gw_source_rows(even),
                          .spare_bytes = gw_round_up(gw_source_row_bytes(even), 8),
                          interleave_block, (void *)(const gw_source *[]){even, odd}};
    return gw_produce_source(space, plan, even->layout.array, even->label, out, err);
}

gw_status gw_workspace_check_room(gw_workspace space, uint64_t bytes, const char *what,
                                  gw_error *err) {
    size_t room = SIZE_MAX;
    if (space.directory)
        GW_TRY(gw_directory_free_space(space.directory, &room, err));
    return bytes <= room
               ? GW_OK
               : gw_fail(err, GW_EIO, "%s: needs at least %s of disk space, and %s is free in %s",
                         what, gw_format_size(bytes).text, gw_format_size(room).text,
                         space.directory);
}

gw_status gw_check_scratch_room(const char *directory, uint64_t bytes, size_t left,
                                const char *what, gw_error *err) {
    return bytes <= left
               ? gw_workspace_check_room((gw_workspace){.directory = directory}, bytes, what, err)
               : gw_fail(err, GW_EIO, "%s: needs %s in %s, and %s of the scratch size is left",
                         what, gw_format_size(bytes).text, directory, gw_format_size(left).text);
}

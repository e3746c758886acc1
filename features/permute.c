/* Rows are dealt into buckets by where they belong, and each bucket is then put in order in
 * memory. A tensor that fits is one bucket, and skips the dealing. */
#include "features/permute.h"

#include "base/task.h"
#include "io/buckets.h"

#define BUCKET_BYTES (32 * GW_MIB)
#define STAGE "writing tensors"

typedef struct {
    const gw_source *source;
    const uint32_t *places;
    gw_array_writer *writer;
    size_t rows, row_bytes, block_rows, bucket_rows;
    gw_per_thread blocks;
    gw_buckets buckets;
    gw_buffer whole;
} permuting;

static size_t rows_in(const permuting *job, size_t block) {
    return gw_min(job->block_rows, job->rows - block * job->block_rows);
}

static gw_status read_block(void *context, size_t block, int thread, gw_error *err) {
    permuting *job = context;
    return gw_source_read(job->source, block * job->block_rows, rows_in(job, block),
                          gw_per_thread_at(&job->blocks, thread), err);
}

static gw_status write_block(void *context, size_t block, int thread, gw_error *err) {
    permuting *job = context;
    return gw_array_writer_append(job->writer, gw_per_thread_at(&job->blocks, thread),
                                  rows_in(job, block) * job->row_bytes, err);
}

static gw_status deal_block(void *context, size_t block, int thread, gw_error *err) {
    permuting *job = context;
    GW_TRY(read_block(context, block, thread, err));
    const char *row = gw_per_thread_at(&job->blocks, thread);
    const uint32_t *places = job->places + block * job->block_rows;
    for (size_t i = 0, count = rows_in(job, block); i < count; i++, row += job->row_bytes) {
        if (job->whole.data) {
            memcpy((char *)job->whole.data + places[i] * job->row_bytes, row, job->row_bytes);
            continue;
        }
        gw_stream *stream = gw_buckets_stream(&job->buckets, thread, places[i] / job->bucket_rows);
        GW_TRY(gw_stream_write(stream, &places[i], sizeof *places, err));
        GW_TRY(gw_stream_write(stream, row, job->row_bytes, err));
    }
    return GW_OK;
}

static gw_status order_bucket(void *context, size_t bucket, int thread, gw_error *err) {
    permuting *job = context;
    char *rows = gw_per_thread_at(&job->blocks, thread);
    GW_SCOPED(gw_intake) intake = {0};
    for (int writer = 0; writer < job->buckets.threads; writer++) {
        gw_stream *stream = gw_buckets_stream(&job->buckets, writer, bucket);
        uint32_t place;
        for (size_t left = stream->bytes / (sizeof place + job->row_bytes); left > 0; left--) {
            GW_TRY(gw_stream_read(stream, &place, sizeof place, &intake, err));
            GW_TRY(gw_stream_read(stream,
                                  rows + (place - bucket * job->bucket_rows) * job->row_bytes,
                                  job->row_bytes, &intake, err));
        }
        gw_stream_free(stream);
    }
    return GW_OK;
}

static gw_status write_whole_block(void *context, size_t block, int thread, gw_error *err) {
    (void)thread;
    permuting *job = context;
    const char *rows = (char *)job->whole.data + block * job->block_rows * job->row_bytes;
    return gw_array_writer_append(job->writer, rows, rows_in(job, block) * job->row_bytes, err);
}

static gw_status run(permuting *job, gw_task *task, gw_step_fn work, gw_step_fn finish,
                     gw_error *err) {
    gw_loop loop = {STAGE, gw_ceil_div(job->rows, job->block_rows), work, finish, job};
    return gw_task_loop(task, loop, err);
}

static gw_status permute(permuting *job, size_t memory, const char *directory, gw_task *task,
                         gw_error *err) {
    size_t bytes = job->rows * job->row_bytes, share = memory / 2 / (size_t)task->threads;
    job->block_rows = gw_ceil_div(gw_min(share / 4, 4 * GW_MIB), job->row_bytes);
    GW_TRY(
        gw_per_thread_create(&job->blocks, task->threads, job->block_rows * job->row_bytes, err));
    if (!job->places)
        return run(job, task, read_block, write_block, err);
    if (bytes + job->blocks.all.bytes <= memory) {
        GW_TRY(gw_buffer_reserve(&job->whole, bytes, 1, err));
        GW_TRY(run(job, task, deal_block, NULL, err));
        return run(job, task, NULL, write_whole_block, err);
    }
    job->bucket_rows = gw_max(gw_min(share, BUCKET_BYTES) / job->row_bytes,
                              gw_ceil_div(job->rows, gw_buckets_limit(memory / 2, task->threads)));
    size_t bucket_bytes = job->bucket_rows * job->row_bytes;
    size_t working = gw_max(job->blocks.all.bytes, bucket_bytes * (size_t)task->threads);
    GW_TRY(gw_buckets_create(&job->buckets, gw_ceil_div(job->rows, job->bucket_rows), task->threads,
                             bytes, gw_minus(memory / 16 * 15, working), directory, err));
    GW_TRY(run(job, task, deal_block, NULL, err));
    GW_TRY(gw_buckets_seal(&job->buckets, err));
    job->block_rows = job->bucket_rows;
    GW_TRY(gw_per_thread_create(&job->blocks, task->threads, bucket_bytes, err));
    return run(job, task, order_bucket, write_block, err);
}

gw_status gw_permute_rows(const gw_source *source, const uint32_t *places, gw_array_writer *writer,
                          size_t memory, const char *directory, gw_task *task, gw_error *err) {
    permuting job = {source, places, writer, .rows = gw_source_rows(source),
                     .row_bytes = gw_array_row_bytes(&source->layout.array)};
    if (job.rows == 0 || job.row_bytes == 0)
        return GW_OK;
    gw_status status = permute(&job, memory, directory, task, err);
    gw_per_thread_free(&job.blocks);
    gw_buckets_free(&job.buckets);
    gw_buffer_free(&job.whole);
    return status;
}

size_t gw_permute_minimum(const gw_source *source, int threads) {
    /* Half the memory holds a bucket for each thread, and half the chunks that fill the buckets. */
    size_t row_bytes = gw_array_row_bytes(&source->layout.array), memory = GW_MIB;
    while (memory / 2 / (size_t)threads <
           gw_ceil_div(gw_source_rows(source), gw_buckets_limit(memory / 2, threads)) * row_bytes)
        memory += memory / 8;
    return memory;
}

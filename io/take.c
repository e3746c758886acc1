/* A source that fits in memory is loaded and picked from. A larger one is cut into chunks that do,
 * and the result into blocks. Each block sorts its picks by chunk; each chunk is loaded once and
 * answers every block, into a temporary file; and each block undoes its sort on the answers,
 * whose disk space then goes to the result. */
#include "io/take.h"

#include <string.h>

#define MAX_BLOCK_BYTES (64 * GW_MIB)
enum { AHEAD = 16 };

typedef struct {
    gw_workspace space;
    const char *stage;
    const gw_source *source, *picks;
    size_t row_bytes;
    const char *rows; /* of the source, or of the chunk that is loaded */
    gw_buffer loaded;
    size_t chunk, chunks, block_rows;
    unsigned shift;   /* a row's chunk is row >> shift */
    gw_buffer starts; /* uint32 [blocks][chunks + 1]: where a block's picks from a chunk begin */
    gw_file requests, answers;
} taking;

static void taking_free(taking *job) {
    gw_buffer_free(&job->loaded);
    gw_buffer_free(&job->starts);
    gw_file_free(&job->requests);
    gw_file_free(&job->answers);
}

static gw_status read_picks(const taking *job, const gw_block *block, gw_error *err) {
    const uint64_t *picks = block->spare;
    GW_TRY(gw_source_read_integers(job->picks, block->first, block->count, block->spare, err));
    for (size_t i = 0, rows = gw_source_rows(job->source); i < block->count; i++)
        if (GW_UNLIKELY(picks[i] >= rows))
            return gw_fail(err, GW_ERANGE, "%s: has %zu rows, but %s names row %" PRIu64,
                           job->source->label, rows, job->picks->label, picks[i]);
    return GW_OK;
}

GW_SPECIALISED void pick_rows(const char *rows, size_t bytes, const uint64_t *picks, size_t count,
                              char *out) {
    for (size_t i = 0; i < count; i++) {
        const char *coming = rows + picks[gw_min(i + AHEAD, count - 1)] * bytes;
        for (size_t at = 0; at < gw_min(bytes, 512); at += 64)
            __builtin_prefetch(coming + at);
        memcpy(out + i * bytes, rows + picks[i] * bytes, bytes);
    }
}

static void pick(const char *rows, size_t bytes, const uint64_t *picks, size_t count, char *out) {
    if (bytes == 4)
        pick_rows(rows, 4, picks, count, out);
    else if (bytes == 8)
        pick_rows(rows, 8, picks, count, out);
    else
        pick_rows(rows, bytes, picks, count, out);
}

static gw_status load_block(void *context, const gw_block *block, gw_error *err) {
    const taking *job = context;
    return gw_source_read(job->source, (job->chunk << job->shift) + block->first, block->count,
                          (char *)job->loaded.data + block->first * job->row_bytes, err);
}

static gw_status load_chunk(taking *job, const char *stage, size_t rows, gw_error *err) {
    GW_TRY(gw_buffer_reserve(&job->loaded, rows, job->row_bytes, err));
    job->rows = job->loaded.data;
    gw_production loading = {stage, rows, .fill = load_block, job,
                             gw_ceil_div(4 * GW_MIB, job->row_bytes)};
    return gw_produce(job->space, loading, (gw_sink){0}, err);
}

static gw_status pick_block(void *context, const gw_block *block, gw_error *err) {
    const taking *job = context;
    GW_TRY(read_picks(job, block, err));
    pick(job->rows, job->row_bytes, block->spare, block->count, block->out);
    return GW_OK;
}

static uint32_t *starts_of(const taking *job, const gw_block *block) {
    return (uint32_t *)job->starts.data + block->first / job->block_rows * (job->chunks + 1);
}

/* starts[c + 1] moves from the start of chunk c's picks to their end. */
static gw_status request_block(void *context, const gw_block *block, gw_error *err) {
    const taking *job = context;
    GW_TRY(read_picks(job, block, err));
    const uint64_t *picks = block->spare;
    uint32_t *next = starts_of(job, block) + 1, *requests = block->out;
    for (size_t i = 0; i < block->count; i++)
        next[picks[i] >> job->shift]++;
    for (uint32_t chunk = 0, total = 0; chunk < job->chunks; chunk++) {
        total += next[chunk];
        next[chunk] = total - next[chunk];
    }
    for (size_t i = 0; i < block->count; i++)
        requests[next[picks[i] >> job->shift]++] =
            (uint32_t)(picks[i] & ((1ULL << job->shift) - 1));
    return gw_file_write(&job->requests, block->first * sizeof *requests, requests,
                         block->count * sizeof *requests, err);
}

static gw_status answer_block(void *context, const gw_block *block, gw_error *err) {
    const taking *job = context;
    const uint32_t *starts = starts_of(job, block) + job->chunk;
    size_t first = block->first + starts[0], count = starts[1] - starts[0];
    uint64_t *picks = block->spare;
    uint32_t *requests = (uint32_t *)(picks + block->count);
    GW_TRY(gw_file_read(&job->requests, first * sizeof *requests, requests,
                        count * sizeof *requests, err));
    for (size_t i = 0; i < count; i++)
        picks[i] = requests[i];
    pick(job->rows, job->row_bytes, picks, count, block->out);
    return gw_file_write(&job->answers, first * job->row_bytes, block->out, count * job->row_bytes,
                         err);
}

static gw_status order_block(void *context, const gw_block *block, gw_error *err) {
    const taking *job = context;
    uint64_t *picks = block->spare;
    uint32_t *next = starts_of(job, block);
    char *answers = (char *)(picks + block->count);
    GW_TRY(read_picks(job, block, err));
    GW_TRY(gw_file_read(&job->answers, block->first * job->row_bytes, answers,
                        block->count * job->row_bytes, err));
    gw_file_discard(&job->answers, block->first * job->row_bytes, block->count * job->row_bytes);
    for (size_t i = 0; i < block->count; i++)
        picks[i] = next[picks[i] >> job->shift]++;
    pick(answers, job->row_bytes, picks, block->count, block->out);
    return GW_OK;
}

static gw_status take_in_chunks(taking *job, gw_sink sink, gw_error *err) {
    gw_workspace space = job->space;
    size_t rows = gw_source_rows(job->source), count = gw_source_rows(job->picks);
    size_t share = gw_min(space.memory / 8 * 3 / (size_t)space.task->threads, MAX_BLOCK_BYTES);
    size_t spare = gw_round_up(job->row_bytes, 8) + sizeof(uint64_t);
    job->shift = (unsigned)gw_clamp(gw_bit_width(space.memory / 2 / job->row_bytes), 1, 33) - 1;
    job->chunks = gw_ceil_div(rows, (size_t)1 << job->shift);
    job->block_rows = gw_max(share / (2 * spare), 1);
    size_t cells = gw_ceil_div(count, job->block_rows) * (job->chunks + 1);
    if (cells * sizeof(uint32_t) > gw_max(space.memory / 8, 256 * GW_KIB))
        return gw_fail(err, GW_ENOMEM, "%s: reordering %s needs more than %s of memory",
                       job->source->label, gw_format_size(rows * job->row_bytes).text,
                       gw_format_size(space.task->memory).text);
    GW_TRY(gw_workspace_check_room(space, count * (job->row_bytes + sizeof(uint32_t)),
                                   job->source->label, err));
    GW_TRY(gw_buffer_zeros(&job->starts, cells, sizeof(uint32_t), err));
    GW_TRY(gw_file_temporary(&job->requests, space.directory, err));
    GW_TRY(gw_file_temporary(&job->answers, space.directory, err));
    gw_production pass = {NULL,          count, sizeof(uint32_t), sizeof(uint64_t),
                          request_block, job,   job->block_rows};
    GW_TRY(gw_produce(space, pass, (gw_sink){0}, err));
    pass = (gw_production){NULL, count, job->row_bytes, spare, answer_block, job, job->block_rows};
    for (size_t first = 0; first < rows; first = ++job->chunk << job->shift) {
        GW_TRY(gw_task_report(space.task, "reordering rows", (int64_t)first, (int64_t)rows, err));
        GW_TRY(load_chunk(job, NULL, gw_min(rows - first, (size_t)1 << job->shift), err));
        GW_TRY(gw_produce(space, pass, (gw_sink){0}, err));
    }
    gw_buffer_free(&job->loaded);
    pass.stage = job->stage;
    pass.fill = order_block;
    return gw_produce(space, pass, sink, err);
}

gw_status gw_take_rows(gw_workspace space, const char *stage, const gw_source *source,
                       const gw_source *picks, gw_sink sink, gw_error *err) {
    GW_SCOPED(taking)
    job = {space,
           stage,
           source,
           picks,
           gw_source_row_bytes(source),
           .rows = source->layout.array.data};
    size_t rows = gw_source_rows(source);
    if (job.row_bytes == 0)
        return sink.append(sink.context, "", gw_source_rows(picks), err);
    if (source->file.path || source->stride || source->layout.column_major) {
        if (rows * job.row_bytes > gw_max(space.memory / 8 * 7, 256 * GW_KIB))
            return take_in_chunks(&job, sink, err);
        GW_TRY(load_chunk(&job, "reading rows", rows, err));
    }
    gw_production picking = {
        stage, gw_source_rows(picks), job.row_bytes, sizeof(int64_t), pick_block, &job};
    return gw_produce(space, picking, sink, err);
}

gw_status gw_take_source(gw_workspace space, const char *stage, const gw_source *source,
                         const gw_source *picks, gw_source *out, gw_error *err) {
    GW_SCOPED(gw_source) made = {0};
    GW_TRY(gw_source_create(&made, source->layout.array, picks->label, space.directory, err));
    GW_TRY(gw_take_rows(space, stage, source, picks, gw_sink_to_source(&made), err));
    gw_source_move(out, &made);
    return GW_OK;
}

gw_status gw_take_to_writer(gw_workspace space, const gw_source *source, const gw_source *picks,
                            gw_array_writer *writer, gw_error *err) {
    gw_sink sink = gw_sink_to_writer(writer);
    GW_TRY(picks ? gw_take_rows(space, "writing rows", source, picks, sink, err)
                 : gw_copy_rows(space, "writing rows", source, sink, err));
    return gw_array_writer_close(writer, gw_source_rows(picks ?: source), err);
}

#include "io/spool.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>

#define IN_FILE (1U << 31) /* marks a chunk's number */
#define READ_AHEAD_BYTES (8 * GW_MIB)

/* Hands out numbers, the latest returned first: those are warm, and the rest stay untouched. */
typedef struct {
    gw_buffer returned;
    size_t num_returned, next;
} number_pool;

struct gw_spool {
    gw_spool_options options;
    gw_buffer memory;
    gw_array_file disk;
    pthread_mutex_t lock;
    pthread_cond_t freed;
    number_pool in_memory, in_file;
    size_t kept, spilled; /* full chunks in each */
    bool canceled;
};

gw_status gw_spool_create(gw_spool_options options, gw_spool **out, gw_error *err) {
    gw_spool *spool = *out = gw_new(1, sizeof *spool, err);
    if (!spool)
        return GW_ENOMEM;
    *spool =
        (gw_spool){options, .lock = PTHREAD_MUTEX_INITIALIZER, .freed = PTHREAD_COND_INITIALIZER};
    gw_status status = gw_buffer_reserve(&spool->memory, options.writers + options.memory_chunks,
                                         options.chunk_bytes, err);
    if (status != GW_OK) {
        gw_spool_destroy(spool);
        *out = NULL;
        return status;
    }
    /* A last huge page would count in full against the budget, however little of it is used. */
    gw_buffer_trim(&spool->memory, (options.writers + options.memory_chunks) * options.chunk_bytes);
    return GW_OK;
}

void gw_spool_destroy(gw_spool *spool) {
    if (!spool)
        return;
    gw_buffer_free(&spool->memory);
    gw_buffer_free(&spool->in_memory.returned);
    gw_buffer_free(&spool->in_file.returned);
    gw_array_file_free(&spool->disk);
    free(spool);
}

void gw_spool_cancel(gw_spool *spool) {
    pthread_mutex_lock(&spool->lock);
    spool->canceled = true;
    pthread_cond_broadcast(&spool->freed);
    pthread_mutex_unlock(&spool->lock);
}

static gw_status take_number(number_pool *pool, uint32_t *number, gw_error *err) {
    if (pool->num_returned > 0) {
        *number = ((uint32_t *)pool->returned.data)[--pool->num_returned];
        return GW_OK;
    }
    /* The room to return it is made now, so that returning cannot fail. */
    GW_TRY(gw_buffer_grow(&pool->returned, pool->next + 1, sizeof *number, err));
    *number = (uint32_t)pool->next++;
    return GW_OK;
}

static void return_number(number_pool *pool, uint32_t number) {
    ((uint32_t *)pool->returned.data)[pool->num_returned++] = number;
}

static uint64_t offset_of(const gw_spool *spool, uint32_t chunk) {
    return (uint64_t)(chunk & ~IN_FILE) * spool->options.chunk_bytes;
}

static void advise(const gw_spool *spool, uint32_t chunk, int advice) {
    if (chunk & IN_FILE)
        posix_fadvise(spool->disk.file.fd, (off_t)offset_of(spool, chunk),
                      (off_t)spool->options.chunk_bytes, advice);
}

static void release_full_chunk(gw_spool *spool, uint32_t chunk) {
    if (chunk & IN_FILE && spool->options.shrinks)
        gw_file_discard(&spool->disk.file, offset_of(spool, chunk), spool->options.chunk_bytes);
    advise(spool, chunk, POSIX_FADV_DONTNEED);
    pthread_mutex_lock(&spool->lock);
    return_number(chunk & IN_FILE ? &spool->in_file : &spool->in_memory, chunk & ~IN_FILE);
    --*(chunk & IN_FILE ? &spool->spilled : &spool->kept);
    pthread_cond_broadcast(&spool->freed);
    pthread_mutex_unlock(&spool->lock);
}

static gw_status take_chunk(gw_stream *stream, gw_error *err) {
    gw_spool *spool = stream->spool;
    pthread_mutex_lock(&spool->lock);
    gw_status status = take_number(&spool->in_memory, &stream->current, err);
    pthread_mutex_unlock(&spool->lock);
    GW_TRY(status);
    stream->cursor = (char *)spool->memory.data + offset_of(spool, stream->current);
    stream->end = stream->cursor + spool->options.chunk_bytes;
    return GW_OK;
}

/* Decides, under the lock, whether *chunk stays where it is or gets a place in the file. */
static gw_status find_place(gw_spool *spool, uint32_t *chunk, gw_error *err) {
    while (spool->kept == spool->options.memory_chunks &&
           spool->spilled == spool->options.file_chunks) {
        if (spool->canceled)
            return gw_fail_canceled(err);
        pthread_cond_wait(&spool->freed, &spool->lock);
    }
    if (spool->kept < spool->options.memory_chunks) {
        spool->kept++;
        return GW_OK;
    }
    if (!spool->disk.file.path) {
        GW_TRY(gw_file_temporary(&spool->disk.file, spool->options.directory, err));
        /* What follows a chunk in the file is another stream's. */
        posix_fadvise(spool->disk.file.fd, 0, 0, POSIX_FADV_RANDOM);
        if (spool->options.direct && spool->options.chunk_bytes % GW_PAGE == 0 &&
            spool->memory.bytes >= GW_BUFFER_PAGED)
            gw_file_reopen_direct(&spool->disk.direct, &spool->disk.file);
    }
    GW_TRY(take_number(&spool->in_file, chunk, err));
    *chunk |= IN_FILE;
    spool->spilled++;
    return GW_OK;
}

static void drop_current(gw_stream *stream) {
    pthread_mutex_lock(&stream->spool->lock);
    return_number(&stream->spool->in_memory, stream->current);
    pthread_mutex_unlock(&stream->spool->lock);
}

gw_status gw_stream_seal(gw_stream *stream, gw_error *err) {
    if (!stream->end)
        return GW_OK;
    gw_spool *spool = stream->spool;
    uint32_t chunk = stream->current;
    GW_TRY(gw_buffer_grow(&stream->chunks, stream->num_chunks + 1, sizeof chunk, err));
    pthread_mutex_lock(&spool->lock);
    gw_status status = find_place(spool, &chunk, err);
    pthread_mutex_unlock(&spool->lock);
    GW_TRY(status);
    ((uint32_t *)stream->chunks.data)[stream->num_chunks++] = chunk;
    if (chunk & IN_FILE) {
        size_t bytes = spool->options.chunk_bytes;
        stream->spilled = true;
        double start = gw_now();
        const gw_file *file = spool->disk.direct.path ? &spool->disk.direct : &spool->disk.file;
        status = gw_file_write(file, offset_of(spool, chunk), stream->end - bytes, bytes, err);
        gw_traffic_add(spool->options.written, bytes, start);
        drop_current(stream);
    }
    stream->cursor = stream->end = NULL;
    return status;
}

gw_status gw_stream_write_across(gw_stream *stream, const void *data, size_t bytes, gw_error *err) {
    for (size_t done = 0, length; done < bytes; done += length) {
        if (stream->cursor == stream->end) {
            GW_TRY(gw_stream_seal(stream, err));
            GW_TRY(take_chunk(stream, err));
        }
        length = gw_min(bytes - done, (size_t)(stream->end - stream->cursor));
        memcpy(stream->cursor, (const char *)data + done, length);
        stream->cursor += length;
    }
    return GW_OK;
}

static const uint32_t *chunks_of(const gw_stream *stream) {
    return stream->chunks.data;
}

static gw_status fetch_buffered(const gw_stream *stream, size_t next, gw_intake *intake,
                                const char **data, gw_error *err) {
    const gw_spool *spool = stream->spool;
    const uint32_t *chunks = chunks_of(stream);
    size_t bytes = spool->options.chunk_bytes, ahead = gw_ceil_div(READ_AHEAD_BYTES, bytes);
    for (size_t i = next ? next + ahead : 0; i <= next + ahead && i < stream->num_chunks; i++)
        advise(spool, chunks[i], POSIX_FADV_WILLNEED);
    if (!(chunks[next] & IN_FILE))
        return GW_OK;
    GW_TRY(gw_buffer_reserve(&intake->bounce, bytes, 1, err));
    *data = intake->bounce.data;
    return gw_file_read(&spool->disk.file, offset_of(spool, chunks[next]), intake->bounce.data,
                        bytes, err);
}

/* Each request is for those of a run of chunks that are in the file. */
static gw_status fetch_directly(const gw_stream *stream, size_t next, gw_intake *intake,
                                const char **data, gw_error *err) {
    const gw_spool *spool = stream->spool;
    const uint32_t *chunks = chunks_of(stream);
    gw_reader *reader = intake->reader;
    size_t bytes = spool->options.chunk_bytes,
           run = gw_min(intake->slot_bytes / bytes, GW_INTAKE_CHUNKS);
    if (next % run == 0) {
        if (intake->awaited > 0)
            reader->release(reader, (int)((intake->awaited - 1) % GW_READER_SLOTS));
        for (size_t first;
             intake->submitted - intake->awaited < GW_READER_SLOTS &&
             (first = next + (intake->submitted - intake->awaited) * run) < stream->num_chunks;) {
            int slot = (int)(intake->submitted++ % GW_READER_SLOTS);
            gw_request request = {.extents = intake->extents[slot]};
            for (size_t i = first; i < gw_min(first + run, stream->num_chunks); i++)
                if (chunks[i] & IN_FILE)
                    request.extents[request.count++] =
                        (gw_extent){&spool->disk, offset_of(spool, chunks[i]), bytes};
            GW_TRY(reader->submit(reader, slot, request, err));
        }
        GW_TRY(reader->wait(reader, (int)(intake->awaited++ % GW_READER_SLOTS), err));
        intake->next_extent = 0;
    }
    if (chunks[next] & IN_FILE)
        *data =
            intake->extents[(intake->awaited - 1) % GW_READER_SLOTS][intake->next_extent++].data;
    return GW_OK;
}

static gw_status read_next_chunk(gw_stream *stream, gw_intake *intake, gw_error *err) {
    gw_spool *spool = stream->spool;
    size_t bytes = spool->options.chunk_bytes, next = stream->next_chunk++;
    uint32_t chunk = chunks_of(stream)[next];
    if (next > 0)
        release_full_chunk(spool, chunks_of(stream)[next - 1]);
    const char *data = (char *)spool->memory.data + (chunk & IN_FILE ? 0 : offset_of(spool, chunk));
    if (stream->spilled) {
        bool direct = intake->reader && spool->disk.direct.path && bytes <= intake->slot_bytes;
        double start = gw_now();
        GW_TRY((direct ? fetch_directly : fetch_buffered)(stream, next, intake, &data, err));
        gw_traffic_add(intake->read, chunk & IN_FILE ? bytes : 0, start);
    }
    stream->cursor = (char *)data;
    stream->end = stream->cursor + bytes;
    return GW_OK;
}

gw_status gw_stream_read_across(gw_stream *stream, void *data, size_t bytes, gw_intake *intake,
                                gw_error *err) {
    for (size_t done = 0, length; done < bytes; done += length) {
        if (stream->cursor == stream->end)
            GW_TRY(read_next_chunk(stream, intake, err));
        length = gw_min(bytes - done, (size_t)(stream->end - stream->cursor));
        memcpy((char *)data + done, stream->cursor, length);
        stream->cursor += length;
    }
    return GW_OK;
}

void gw_intake_free(gw_intake *intake) {
    if (intake->reader)
        intake->reader->destroy(intake->reader);
    intake->reader = NULL;
    gw_buffer_free(&intake->bounce);
}

void gw_stream_free(gw_stream *stream) {
    if (stream->end && stream->next_chunk == 0)
        drop_current(stream);
    for (size_t i = gw_minus(stream->next_chunk, 1); i < stream->num_chunks; i++)
        release_full_chunk(stream->spool, ((uint32_t *)stream->chunks.data)[i]);
    gw_buffer_free(&stream->chunks);
    *stream = (gw_stream){.spool = stream->spool};
}

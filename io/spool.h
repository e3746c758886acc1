/* Many byte streams, each written once and read once, in one pool of chunks. Full chunks stay in
 * memory while there is room and go to a temporary file after that. Reading frees them. */
#pragma once

#include <stdatomic.h>
#include <string.h>

#include "base/buffer.h"

typedef struct gw_spool gw_spool;

typedef struct {
    size_t chunk_bytes;
    size_t writers;        /* streams being written at once; each holds one chunk more */
    size_t memory_chunks;  /* full chunks kept in memory */
    size_t file_chunks;    /* and in the file. When both are used up, writers wait for readers. */
    const char *directory; /* of the file; borrowed */
    atomic_size_t *read_bytes, *written_bytes; /* optional counters of the file's traffic */
} gw_spool_options;

#define GW_SPOOL_UNLIMITED ((size_t)1 << 31)

gw_status gw_spool_create(gw_spool_options options, gw_spool **out, gw_error *err);
void gw_spool_destroy(gw_spool *spool);

/* Makes writers that wait for room fail, now and later. */
void gw_spool_cancel(gw_spool *spool);

/* Starts as {.spool = spool}. One thread at a time may use a stream. */
typedef struct {
    gw_spool *spool;
    char *cursor, *end; /* in the current chunk */
    uint32_t current;
    uint32_t num_chunks, next_chunk;
    gw_buffer chunks; /* their numbers */
    uint64_t bytes;   /* written */
} gw_stream;

gw_status gw_stream_write_across(gw_stream *stream, const void *data, size_t bytes, gw_error *err);

static inline gw_status gw_stream_write(gw_stream *stream, const void *data, size_t bytes,
                                        gw_error *err) {
    stream->bytes += bytes;
    if (GW_UNLIKELY(bytes >= (size_t)(stream->end - stream->cursor)))
        return gw_stream_write_across(stream, data, bytes, err);
    memcpy(stream->cursor, data, bytes);
    stream->cursor += bytes;
    return GW_OK;
}

/* Ends the writing. */
gw_status gw_stream_seal(gw_stream *stream, gw_error *err);

gw_status gw_stream_read_across(gw_stream *stream, void *data, size_t bytes, gw_buffer *bounce,
                                gw_error *err);

/* Reads the next bytes of a sealed stream. Chunks from the file pass through bounce, which must be
 * the same buffer each time. */
static inline gw_status gw_stream_read(gw_stream *stream, void *data, size_t bytes,
                                       gw_buffer *bounce, gw_error *err) {
    if (GW_UNLIKELY(bytes >= (size_t)(stream->end - stream->cursor)))
        return gw_stream_read_across(stream, data, bytes, bounce, err);
    memcpy(data, stream->cursor, bytes);
    stream->cursor += bytes;
    return GW_OK;
}

/* Gives back whatever was not read. */
void gw_stream_free(gw_stream *stream);

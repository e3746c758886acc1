/* Many byte streams, each written once and read once, in one pool of chunks. Full chunks stay in
 * memory while there is room and go to a temporary file after that. Reading frees them. */
#pragma once

#include <stdatomic.h>
#include <string.h>

#include "io/reader.h"

typedef struct gw_spool gw_spool;

typedef struct {
    size_t chunk_bytes;
    size_t writers;        /* streams being written at once; each holds one chunk more */
    size_t memory_chunks;  /* full chunks kept in memory */
    size_t file_chunks;    /* and in the file. When both are used up, writers wait for readers. */
    const char *directory; /* of the file; borrowed */
    bool direct;           /* write it past the page cache, where that works */
    bool shrinks;          /* what has been read gives its disk space back */
    gw_traffic *written;   /* optional: counts what goes to the file */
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
    bool spilled; /* some chunks are in the file */
    uint32_t num_chunks, next_chunk;
    gw_buffer chunks; /* their numbers */
    uint64_t bytes;   /* written */
} gw_stream;

gw_status gw_stream_write_across(gw_stream *stream, const void *data, size_t bytes, gw_error *err);

static inline gw_status gw_stream_write(gw_stream *stream, const void *data, size_t bytes,
                                        gw_error *err) {
    if (bytes == 0) /* data may then be NULL */
        return GW_OK;
    stream->bytes += bytes;
    if (GW_UNLIKELY(bytes >= (size_t)(stream->end - stream->cursor)))
        return gw_stream_write_across(stream, data, bytes, err);
    memcpy(stream->cursor, data, bytes);
    stream->cursor += bytes;
    return GW_OK;
}

/* Ends the writing. */
gw_status gw_stream_seal(gw_stream *stream, gw_error *err);

/* The way in for chunks from the file, for one stream after another. Starts as {0}. */
enum { GW_INTAKE_CHUNKS = 32 };
typedef struct {
    gw_buffer bounce;
    /* Optional: a direct reader, for requests of slot_bytes. The intake owns it. */
    gw_reader *reader;
    size_t slot_bytes;
    gw_extent extents[GW_READER_SLOTS][GW_INTAKE_CHUNKS];
    size_t submitted, awaited, next_extent;
    gw_traffic *read; /* optional: counts what comes from the file */
} gw_intake;

void gw_intake_free(gw_intake *intake);

gw_status gw_stream_read_across(gw_stream *stream, void *data, size_t bytes, gw_intake *intake,
                                gw_error *err);

/* Reads the next bytes of a sealed stream, through the same intake each time. */
static inline gw_status gw_stream_read(gw_stream *stream, void *data, size_t bytes,
                                       gw_intake *intake, gw_error *err) {
    if (GW_UNLIKELY(bytes >= (size_t)(stream->end - stream->cursor)))
        return gw_stream_read_across(stream, data, bytes, intake, err);
    memcpy(data, stream->cursor, bytes);
    stream->cursor += bytes;
    return GW_OK;
}

/* Gives back whatever was not read. */
void gw_stream_free(gw_stream *stream);

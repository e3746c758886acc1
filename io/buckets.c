#include "io/buckets.h"

#define MIN_CHUNK (4 * GW_KIB)
#define MAX_CHUNK GW_MIB
#define MAX_BUCKETS 2048 /* beyond this, the chunks being filled crowd the cache */

size_t gw_buckets_limit(size_t memory, int threads) {
    return gw_clamp(memory / 2 / MIN_CHUNK / (size_t)threads, 2, MAX_BUCKETS);
}

gw_status gw_buckets_create(gw_buckets *buckets, size_t count, int threads, size_t expected_bytes,
                            size_t memory, const char *directory, gw_error *err) {
    size_t writers = count * (size_t)threads;
    size_t chunk = gw_clamp(gw_min(memory / 2, expected_bytes / 8) / writers, MIN_CHUNK, MAX_CHUNK);
    chunk = (size_t)1 << (gw_bit_width(chunk) - 1);
    size_t room = gw_minus(gw_minus(memory, writers * 2 * sizeof(gw_stream)) / chunk, writers);
    gw_spool_options options = {.chunk_bytes = chunk,
                                .writers = writers,
                                .memory_chunks = gw_min(room, expected_bytes / chunk + writers),
                                .file_chunks = GW_SPOOL_UNLIMITED,
                                .directory = directory,
                                .shrinks = true};
    GW_TRY(gw_spool_create(options, &buckets->spool, err));
    GW_TRY(gw_buffer_reserve(&buckets->streams, writers, sizeof(gw_stream), err));
    buckets->count = count;
    buckets->threads = threads;
    for (size_t i = 0; i < writers; i++)
        *gw_buckets_stream(buckets, 0, i) = (gw_stream){.spool = buckets->spool};
    return GW_OK;
}

void gw_buckets_free(gw_buckets *buckets) {
    for (size_t i = 0; i < buckets->count * (size_t)buckets->threads; i++)
        gw_stream_free(gw_buckets_stream(buckets, 0, i));
    gw_buffer_free(&buckets->streams);
    gw_spool_destroy(buckets->spool);
    *buckets = (gw_buckets){0};
}

gw_status gw_buckets_seal(gw_buckets *buckets, gw_error *err) {
    for (size_t i = 0; i < buckets->count * (size_t)buckets->threads; i++)
        GW_TRY(gw_stream_seal(gw_buckets_stream(buckets, 0, i), err));
    return GW_OK;
}

uint64_t gw_buckets_bytes(const gw_buckets *buckets, size_t bucket) {
    uint64_t bytes = 0;
    for (int thread = 0; thread < buckets->threads; thread++)
        bytes += gw_buckets_stream(buckets, thread, bucket)->bytes;
    return bytes;
}

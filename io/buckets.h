/* A team's threads deal items into buckets, which are then read one by one: the common first half
 * of external sorting and external permuting. */
#pragma once

#include "io/spool.h"

/* Starts as {0}. */
typedef struct {
    gw_spool *spool;
    gw_buffer streams; /* [threads][count] */
    size_t count;
    int threads;
} gw_buckets;

/* The most buckets that memory has room for. */
size_t gw_buckets_limit(size_t memory, int threads);

/* What does not fit in memory goes to a temporary file in directory. */
gw_status gw_buckets_create(gw_buckets *buckets, size_t count, int threads, size_t expected_bytes,
                            size_t memory, const char *directory, gw_error *err);
void gw_buckets_free(gw_buckets *buckets);

/* A bucket is one stream from each thread. */
static inline gw_stream *gw_buckets_stream(const gw_buckets *buckets, int thread, size_t bucket) {
    return (gw_stream *)buckets->streams.data + (size_t)thread * buckets->count + bucket;
}

gw_status gw_buckets_seal(gw_buckets *buckets, gw_error *err);
uint64_t gw_buckets_bytes(const gw_buckets *buckets, size_t bucket);

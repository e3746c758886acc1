#include "io/sorter.h"

#include "base/task.h"

enum { BUCKET_RECORDS = 1 << 15, PIECE_RECORDS = 1024, LOOK_AHEAD = 16 };
#define MIN_MEMORY (256 * GW_KIB)

gw_status gw_sorter_create(gw_sorter *sorter, gw_sorter_options options, gw_error *err) {
    size_t memory = gw_max(options.memory, MIN_MEMORY), for_buckets = memory / 4 * 3;
    size_t wanted = gw_clamp(options.expected / BUCKET_RECORDS, 16,
                             gw_max(16, gw_buckets_limit(for_buckets, options.threads)));
    uint64_t span = options.most - options.least;
    *sorter = (gw_sorter){.base = options.least,
                          .least = {options.least, 0},
                          .most = {options.most, UINT64_MAX},
                          .memory = memory,
                          .directory = options.directory};
    while (span >> sorter->shift >= wanted)
        sorter->shift++;
    return gw_buckets_create(&sorter->buckets, (span >> sorter->shift) + 1, options.threads,
                             options.expected * sizeof(gw_record), for_buckets, options.directory,
                             err);
}

void gw_sorter_free(gw_sorter *sorter) {
    gw_buckets_free(&sorter->buckets);
}

gw_status gw_sorter_add(gw_sorter *sorter, int thread, const gw_record *records, size_t count,
                        gw_error *err) {
    gw_stream *streams = gw_buckets_stream(&sorter->buckets, thread, 0);
    const uint64_t *words = (const uint64_t *)records + sorter->by_value, base = sorter->base;
    unsigned shift = sorter->shift;
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count)
            __builtin_prefetch(streams[(words[2 * (i + LOOK_AHEAD)] - base) >> shift].cursor, 1);
        GW_TRY(gw_stream_write(&streams[(words[2 * i] - base) >> shift], &records[i],
                               sizeof *records, err));
    }
    return GW_OK;
}

typedef struct {
    gw_buffer records;
    gw_intake intake;
    const gw_record *sorted; /* NULL if the bucket is too large */
    size_t count;
} workspace;

typedef struct {
    gw_sorter *sorter;
    gw_task *task;
    size_t thread_memory;
    workspace *spaces;
    gw_sorted_fn take;
    void *context;
} draining;

static gw_status sort_bucket(void *context, size_t bucket, int thread, gw_error *err) {
    draining *drain = context;
    const gw_buckets *buckets = &drain->sorter->buckets;
    workspace *space = &drain->spaces[thread];
    size_t bytes = gw_buckets_bytes(buckets, bucket), count = bytes / sizeof(gw_record);
    space->sorted = NULL;
    space->count = count;
    if (2 * bytes > drain->thread_memory)
        return GW_OK;
    GW_TRY(gw_buffer_reserve(&space->records, 2, bytes, err));
    char *end = space->records.data;
    for (int writer = 0; writer < buckets->threads; writer++) {
        gw_stream *stream = gw_buckets_stream(buckets, writer, bucket);
        GW_TRY(gw_stream_read(stream, end, stream->bytes, &space->intake, err));
        end += stream->bytes;
        gw_stream_free(stream);
    }
    space->sorted = gw_sort_records(space->records.data, (gw_record *)end, count);
    return GW_OK;
}

/* Moves a bucket into a sorter of its own, whose bounds become those of the records seen. */
static gw_status deal_again(const draining *drain, size_t bucket, gw_intake *intake,
                            gw_sorter *inner, gw_error *err) {
    const gw_buckets *buckets = &drain->sorter->buckets;
    gw_record least = {UINT64_MAX, UINT64_MAX}, most = {0, 0};
    for (int writer = 0; writer < buckets->threads; writer++) {
        gw_stream *stream = gw_buckets_stream(buckets, writer, bucket);
        for (size_t left = stream->bytes / sizeof(gw_record), count; left > 0; left -= count) {
            gw_record piece[PIECE_RECORDS];
            count = gw_min(left, PIECE_RECORDS);
            GW_TRY(gw_task_check(drain->task, err));
            GW_TRY(gw_stream_read(stream, piece, count * sizeof *piece, intake, err));
            GW_TRY(gw_sorter_add(inner, 0, piece, count, err));
            for (const gw_record *r = piece; r < piece + count; r++) {
                least = (gw_record){gw_min(least.key, r->key), gw_min(least.value, r->value)};
                most = (gw_record){gw_max(most.key, r->key), gw_max(most.value, r->value)};
            }
        }
        gw_stream_free(stream);
    }
    inner->least = least;
    inner->most = most;
    return GW_OK;
}

/* An inner sorter has a task of its own, which nobody cancels. */
static gw_status take_unless_canceled(void *context, const gw_record *records, size_t count,
                                      gw_error *err) {
    const draining *drain = context;
    GW_TRY(gw_task_check(drain->task, err));
    return drain->take(drain->context, records, count, err);
}

static gw_status pass_large_bucket(draining *drain, size_t bucket, workspace *space,
                                   gw_error *err) {
    const gw_sorter *outer = drain->sorter;
    size_t count = gw_buckets_bytes(&outer->buckets, bucket) / sizeof(gw_record);
    gw_record least = outer->least, most = outer->most;
    uint64_t *low = outer->by_value ? &least.value : &least.key;
    uint64_t *high = outer->by_value ? &most.value : &most.key;
    uint64_t first = outer->base + ((uint64_t)bucket << outer->shift);
    *low = gw_max(*low, first);
    *high = first + gw_min(*high - first, ((uint64_t)1 << outer->shift) - 1);
    bool by_value = least.key == most.key;
    if (by_value && least.value == most.value) {
        for (size_t i = 0; i < count; i++)
            GW_TRY(take_unless_canceled(drain, &least, 1, err));
        return GW_OK;
    }
    gw_buffer_free(&space->records);
    gw_sorter_options options = {.least = by_value ? least.value : least.key,
                                 .most = by_value ? most.value : most.key,
                                 .expected = count,
                                 .memory = drain->thread_memory,
                                 .threads = 1,
                                 .directory = outer->directory};
    GW_SCOPED(gw_sorter) inner = {0};
    GW_TRY(gw_sorter_create(&inner, options, err));
    inner.by_value = by_value;
    GW_TRY(deal_again(drain, bucket, &space->intake, &inner, err));
    gw_task alone = {.threads = 1};
    return gw_sorter_drain(&inner, &alone, NULL, take_unless_canceled, drain, err);
}

static gw_status pass_bucket(void *context, size_t bucket, int thread, gw_error *err) {
    draining *drain = context;
    workspace *space = &drain->spaces[thread];
    return space->sorted ? drain->take(drain->context, space->sorted, space->count, err)
                         : pass_large_bucket(drain, bucket, space, err);
}

gw_status gw_sorter_drain(gw_sorter *sorter, gw_task *task, const char *stage, gw_sorted_fn take,
                          void *context, gw_error *err) {
    GW_TRY(gw_buckets_seal(&sorter->buckets, err));
    GW_SCOPED(gw_buffer) spaces = {0};
    GW_TRY(gw_buffer_zeros(&spaces, (size_t)task->threads, sizeof(workspace), err));
    draining drain = {sorter,      task, sorter->memory / 4 / (size_t)task->threads,
                      spaces.data, take, context};
    gw_loop loop = {stage, sorter->buckets.count, sort_bucket, pass_bucket, &drain};
    for (size_t bucket = 0; bucket < loop.count; bucket++)
        loop.units += gw_buckets_bytes(&sorter->buckets, bucket) / sizeof(gw_record);
    gw_status status = gw_task_loop(task, loop, err);
    for (int thread = 0; thread < task->threads; thread++) {
        gw_buffer_free(&drain.spaces[thread].records);
        gw_intake_free(&drain.spaces[thread].intake);
    }
    gw_sorter_free(sorter);
    return status;
}

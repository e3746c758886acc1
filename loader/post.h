/* Messages among ranks, in rounds of the caller's all-to-all.
 *
 * Every round begins with notes of one size. So ranks that are out of step find that out, and a
 * rank that has failed can tell the others in place of whatever they expect. Functions that take a
 * status do so, and then fail on all ranks. err must not be NULL. */
#pragma once

#include "base/buffer.h"
#include "io/file.h"

enum {
    GW_GATHERING,
    GW_MEETING,
    GW_AGREEING,
    GW_POLLING, /* From here on, they are at a batch. */
    GW_ORDERING,
    GW_SHIPPING
};

/* What the ranks are doing, which must be the same for all. */
typedef struct {
    uint64_t loader;
    int64_t epoch, batch;
    int64_t task; /* one of the above */
} gw_post_topic;

typedef struct {
    gw_post_topic topic;
    int64_t status;
    int64_t bytes; /* that follow for the rank that gets this note */
    int64_t sends; /* whether any follow for anyone */
    int64_t facts[6];
} gw_note;

/* Takes whole records that a rank has sent. */
typedef gw_status (*gw_receive_fn)(void *context, int from, const char *records, size_t bytes,
                                   gw_error *err);

/* Starts with its options set. */
typedef struct {
    gw_rank_options ranks;
    gw_post_topic topic;
    gw_note *notes; /* from each rank, in the latest round */
    gw_traffic *traffic;

    gw_note *sent;
    int64_t *filled, *send_bytes, *receive_bytes;
    gw_error *failures; /* a copy of this rank's for each */
    gw_buffer lists, outbox, inbox;
    size_t section; /* of the boxes, for each rank */
    gw_receive_fn receive;
    void *context;
    bool told; /* all ranks know of the failure, or cannot be reached */
} gw_post;

gw_status gw_post_open(gw_post *post, gw_error *err);
void gw_post_free(gw_post *post);

/* Gives every rank these facts, and fills notes with theirs. */
gw_status gw_post_announce(gw_post *post, const int64_t *facts, size_t count, gw_status status,
                           gw_error *err);

/* Succeeds on all ranks or on none. */
static inline gw_status gw_post_confirm(gw_post *post, gw_status status, gw_error *err) {
    return gw_post_announce(post, &(int64_t){0}, 0, status, err);
}

/* Needed for records, with the same section on all ranks: no less than the longest record. */
gw_status gw_post_open_boxes(gw_post *post, size_t section, gw_error *err);
void gw_post_close_boxes(gw_post *post);

/* Between these two, every rank may add records for any. */
void gw_post_begin(gw_post *post, gw_receive_fn receive, void *context);
gw_status gw_post_finish(gw_post *post, gw_status status, gw_error *err);

gw_status gw_post_flush(gw_post *post, gw_error *err);

/* Makes room for a record, to be filled before the next call. */
static inline gw_status gw_post_add(gw_post *post, size_t to, size_t bytes, char **record,
                                    gw_error *err) {
    if (GW_UNLIKELY((size_t)post->filled[to] + bytes > post->section))
        GW_TRY(gw_post_flush(post, err));
    *record = (char *)post->outbox.data + to * post->section + post->filled[to];
    post->filled[to] += (int64_t)bytes;
    return GW_OK;
}

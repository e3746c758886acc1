#include "loader/post.h"

#include <stdio.h>
#include <string.h>

static size_t world_of(const gw_post *post) {
    return (size_t)post->ranks.world_size;
}

gw_status gw_post_open(gw_post *post, gw_error *err) {
    size_t world = world_of(post);
    GW_TRY(gw_buffer_zeros(&post->lists, world,
                           2 * sizeof(gw_note) + 3 * sizeof(int64_t) + sizeof(gw_error), err));
    post->notes = post->lists.data;
    post->sent = post->notes + world;
    post->filled = (int64_t *)(post->sent + world);
    post->send_bytes = post->filled + world;
    post->receive_bytes = post->send_bytes + world;
    post->failures = (gw_error *)(post->receive_bytes + world);
    return GW_OK;
}

gw_status gw_post_open_boxes(gw_post *post, size_t section, gw_error *err) {
    post->section = section;
    GW_TRY(gw_buffer_reserve(&post->outbox, world_of(post), section, err));
    return gw_buffer_reserve(&post->inbox, world_of(post), section, err);
}

void gw_post_close_boxes(gw_post *post) {
    gw_buffer_free(&post->outbox);
    gw_buffer_free(&post->inbox);
}

void gw_post_free(gw_post *post) {
    gw_post_close_boxes(post);
    gw_buffer_free(&post->lists);
}

static gw_status all_to_all(gw_post *post, const void *send, void *receive, gw_error *err) {
    gw_error failure = {GW_EIO, "the ranks cannot reach each other"};
    if (post->ranks.all_to_all(post->ranks.context, send, post->send_bytes, receive,
                               post->receive_bytes, &failure) == GW_OK)
        return GW_OK;
    post->told = true;
    return gw_fail_with(err, &failure);
}

static gw_status spread_failure(gw_post *post, size_t failed, gw_status own, gw_error *err) {
    gw_error cause;
    for (size_t r = 0; r < world_of(post); r++) {
        post->send_bytes[r] = (size_t)post->ranks.rank == failed ? sizeof cause : 0;
        post->receive_bytes[r] = r == failed ? sizeof cause : 0;
        if (own != GW_OK)
            post->failures[r] = *err;
    }
    GW_TRY(all_to_all(post, post->failures, &cause, err));
    post->told = true;
    return own != GW_OK ? own
                        : gw_fail(err, (gw_status)post->notes[failed].status, "rank %zu: %.*s",
                                  failed, (int)sizeof cause.message - 32, cause.message);
}

typedef struct {
    char text[80];
} activity;

static activity activity_of(gw_post_topic topic) {
    activity doing = {"beginning a loader or a loop"};
    if (topic.task >= GW_POLLING)
        snprintf(doing.text, sizeof doing.text, "at batch %" PRId64 " of epoch %" PRId64,
                 topic.batch, topic.epoch);
    return doing;
}

static gw_status swap_notes(gw_post *post, gw_status status, gw_error *err) {
    for (size_t r = 0; r < world_of(post); r++) {
        post->sent[r].topic = post->topic;
        post->sent[r].status = status;
        post->send_bytes[r] = post->receive_bytes[r] = sizeof(gw_note);
    }
    GW_TRY(all_to_all(post, post->sent, post->notes, err));
    for (size_t r = 0; r < world_of(post); r++)
        if (post->notes[r].status != GW_OK)
            return spread_failure(post, r, status, err);
    for (size_t r = 1; r < world_of(post); r++) {
        gw_post_topic first = post->notes->topic, other = post->notes[r].topic;
        if ((post->told = memcmp(&first, &other, sizeof first) != 0))
            return gw_fail(
                err, GW_EINVAL, "the ranks are out of step: rank 0 is %s, and rank %zu %s%s",
                activity_of(first).text, r, activity_of(other).text,
                first.loader && other.loader && first.loader != other.loader ? " of another loader"
                                                                             : "");
    }
    return GW_OK;
}

gw_status gw_post_announce(gw_post *post, const int64_t *facts, size_t count, gw_status status,
                           gw_error *err) {
    for (size_t r = 0; r < world_of(post); r++) {
        post->sent[r] = (gw_note){0};
        memcpy(post->sent[r].facts, facts, count * sizeof *facts);
    }
    return swap_notes(post, status, err);
}

void gw_post_begin(gw_post *post, gw_receive_fn receive, void *context) {
    post->receive = receive;
    post->context = context;
    post->told = false;
    memset(post->filled, 0, world_of(post) * sizeof *post->filled);
}

/* Closes the gaps between the sections, and empties them. */
static gw_status send_sections(gw_post *post, gw_error *err) {
    char *outbox = post->outbox.data;
    size_t end = 0;
    for (size_t r = 0; r < world_of(post); r++) {
        size_t bytes = (size_t)(post->send_bytes[r] = post->filled[r]);
        if (end == 0 && bytes > 0)
            outbox += r * post->section;
        else
            memmove(outbox + end, (char *)post->outbox.data + r * post->section, bytes);
        end += bytes;
        post->filled[r] = 0;
        post->receive_bytes[r] = post->notes[r].bytes;
    }
    if (post->traffic)
        post->traffic->bytes += end;
    return all_to_all(post, outbox, post->inbox.data, err);
}

/* *quiet says that all are done, and none had anything left. */
static gw_status run_round(gw_post *post, bool done, gw_status status, bool *quiet, gw_error *err) {
    size_t own = (size_t)post->ranks.rank;
    if (status == GW_OK)
        status =
            post->receive(post->context, (int)own, (char *)post->outbox.data + own * post->section,
                          (size_t)post->filled[own], err);
    post->filled[own] = 0;
    bool sends = false;
    for (size_t r = 0; r < world_of(post); r++)
        sends |= post->filled[r] > 0;
    for (size_t r = 0; r < world_of(post); r++)
        post->sent[r] = (gw_note){.bytes = post->filled[r], .sends = sends, .facts = {done}};
    GW_TRY(swap_notes(post, status, err));
    for (size_t r = 0; r < world_of(post); r++) {
        sends |= post->notes[r].sends != 0;
        done &= post->notes[r].facts[0] != 0;
    }
    *quiet = done && !sends;
    if (!sends)
        return GW_OK;
    GW_TRY(send_sections(post, err));
    const char *records = post->inbox.data;
    for (size_t r = 0; r < world_of(post); records += post->receive_bytes[r++])
        GW_TRY(post->receive(post->context, (int)r, records, (size_t)post->receive_bytes[r], err));
    return GW_OK;
}

gw_status gw_post_flush(gw_post *post, gw_error *err) {
    return run_round(post, false, GW_OK, &(bool){false}, err);
}

gw_status gw_post_finish(gw_post *post, gw_status status, gw_error *err) {
    for (bool quiet = false; !quiet && !post->told;)
        status = run_round(post, true, status, &quiet, err);
    return status;
}

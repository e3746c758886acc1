#include "loader/window.h"

#include <math.h>

#include "loader/assemble.h"

/* The table is cut into zones. Batches board between them. */
enum { MIN_ZONES = 8, MAX_ZONES = 256 };
#define ZONE_BYTES (16 * GW_MIB)

typedef struct {
    gw_window *window;
    size_t zones;
    size_t tick;                /* zones passed since the start */
    size_t promised[MAX_ZONES]; /* by zone: the chunks in use when the sweep next leaves it */
    size_t capacity;            /* chunks */
    double next_boarding;       /* the tick from which the next batch is due */
    gw_buffer riders;
} circling;

static uint64_t zone_start(const circling *state, size_t zone) {
    return state->window->table->rows * zone / state->zones;
}

/* The chunks that the job would hold after each of the coming zones. Returns their mean. */
static double project(const circling *state, gw_job *job, size_t *chunks) {
    size_t here = state->tick % state->zones, bytes = gw_job_packed_bytes(job);
    size_t row_bytes = gw_job_packed_row_bytes(state->window->table), total = 0;
    for (size_t step = 0; step < state->zones; step++) {
        size_t zone = (here + step) % state->zones;
        bytes += row_bytes * (gw_rider_count_before(&job->rider, zone_start(state, zone + 1)) -
                              gw_rider_count_before(&job->rider, zone_start(state, zone)));
        total += chunks[step] = gw_ceil_div(bytes, state->window->plan.spool.chunk_bytes);
    }
    return (double)total / (double)state->zones;
}

static bool has_room(const circling *state, const size_t *chunks, size_t capacity) {
    for (size_t step = 0; step < state->zones; step++)
        if (state->promised[(state->tick + step) % state->zones] + chunks[step] > capacity)
            return false;
    return true;
}

static void join_here(const circling *state, gw_rider *rider) {
    rider->next = gw_rider_count_before(rider, zone_start(state, state->tick % state->zones));
}

static bool hot_rows_ride(const gw_window *window) {
    return window->hot && !gw_hot_rows_filled(window->hot);
}

static bool is_empty(const gw_window *window) {
    return !window->aboard.first && !hot_rows_ride(window);
}

/* Passes on the jobs that have all their rows. They count on the hot rows, so those come first. */
static gw_status let_off(gw_window *window, gw_error *err) {
    for (gw_job *job; !hot_rows_ride(window) && (job = window->aboard.first) &&
                      job->rider.delivered == job->rider.count;) {
        gw_rider_free(&job->rider);
        GW_TRY(gw_stream_seal(&job->stream, err));
        gw_channel_push(window->swept, gw_channel_pop(&window->aboard));
    }
    return GW_OK;
}

/* A rider whose last rows are on their way has no promise left, but still holds its chunks. If the
 * spool made a writer wait for those, it would wait for ever. */
static bool someone_is_leaving(const gw_window *window) {
    const gw_job *first = window->aboard.first;
    return first && first->rider.requested == first->rider.count;
}

static gw_status board(circling *state, gw_error *err) {
    gw_window *window = state->window;
    gw_job *job;
    while ((is_empty(window) || (double)state->tick >= state->next_boarding) &&
           window->aboard.length < gw_max(window->plan.riders, 1) &&
           (job = gw_channel_peek(window->sampled))) {
        size_t chunks[MAX_ZONES] = {0};
        double mean = window->spool ? project(state, job, chunks) : 0;
        size_t full = chunks[state->zones - 1];
        if (!window->spool || full > state->capacity) {
            if (!is_empty(window))
                break;
            gw_channel_await_length(window->swept, 0);
            gw_channel_push(window->swept, gw_channel_pop(window->sampled));
            continue;
        }
        if (is_empty(window))
            memset(state->promised, 0, sizeof state->promised);
        if (!has_room(state, chunks, state->capacity))
            break;
        for (size_t step = 0; step < state->zones; step++)
            state->promised[(state->tick + step) % state->zones] += chunks[step];
        /* So spaced, the riders just fill the spool. The last ones need not wait for each other. */
        size_t left = (size_t)(window->batches - job->number - 1);
        double share = mean / ((double)state->capacity - (double)full / 2);
        bool last_ones = (left + window->aboard.length + 1) * full <= state->capacity;
        state->next_boarding = fmax(state->next_boarding, (double)state->tick - 1) +
                               (last_ones ? 0 : share * (double)state->zones);
        gw_channel_push(&window->aboard, gw_channel_pop(window->sampled));
        join_here(state, &job->rider);
        GW_TRY(gw_job_pack(job, window->spool, err));
    }
    return GW_OK;
}

static gw_status pass_zone(circling *state, gw_error *err) {
    gw_window *window = state->window;
    GW_TRY(gw_buffer_grow(&state->riders, window->aboard.length + 1, sizeof(void *), err));
    gw_rider **riders = state->riders.data;
    size_t count = 0, zone = state->tick++ % state->zones;
    if (hot_rows_ride(window))
        riders[count++] = &window->hot->rider;
    for (gw_job *job = window->aboard.first; job; job = job->next)
        riders[count++] = &job->rider;
    state->promised[zone] = 0;
    return gw_sweep_advance(window->sweep, window->table, riders, count, zone_start(state, zone),
                            zone_start(state, zone + 1), err);
}

static gw_status circle(circling *state, gw_error *err) {
    gw_window *window = state->window;
    for (;;) {
        GW_TRY(board(state, err));
        if (is_empty(window))
            return GW_OK;
        GW_TRY(pass_zone(state, err));
        if (someone_is_leaving(window) || !window->aboard.first)
            GW_TRY(gw_sweep_drain(window->sweep, err));
        GW_TRY(let_off(window, err));
    }
}

gw_status gw_window_run(gw_window *window, gw_error *err) {
    size_t bytes = window->table->rows * gw_table_swept_width(window->table);
    circling state = {window, gw_clamp(bytes / ZONE_BYTES, MIN_ZONES, MAX_ZONES),
                      .capacity =
                          window->plan.spool.memory_chunks + window->plan.spool.file_chunks};
    gw_status status = circle(&state, err);
    gw_buffer_free(&state.riders);
    return status;
}

#include "loader/window.h"

#include <math.h>

#include "loader/packing.h"

/* The tables are cut into zones, each into at least one. Batches board between them. */
enum { MIN_CUTS = 8, MAX_CUTS = 256, MAX_ZONES = MAX_CUTS + GW_MAX_TYPES };
#define ZONE_BYTES (16 * GW_MIB)

typedef struct {
    size_t type;
    uint64_t first, end;
} zone;

typedef struct {
    gw_window *window;
    zone map[MAX_ZONES];
    size_t zones;
    size_t tick;                /* zones passed since the start */
    size_t promised[MAX_ZONES]; /* by zone: the chunks in use when the sweep next leaves it */
    size_t capacity;            /* chunks */
    double next_boarding;       /* the tick from which the next batch is due */
    size_t last_leaving;        /* the tick by which the latest to board has gone round */
    gw_buffer riders;
} circling;

/* A type gets its share of what a batch collects, so that riders fill at an even pace. */
static void cut_zones(circling *state) {
    const gw_recipe *recipe = state->window->recipe;
    const size_t *nodes = state->window->demand->sizes.nodes;
    size_t bytes = 0, collected = 0;
    for (size_t t = 0; t < recipe->num_node_types; t++) {
        bytes += recipe->own[t].rows * gw_table_swept_width(&recipe->own[t]);
        collected += nodes[t] * gw_table_swept_width(&recipe->own[t]);
    }
    size_t cuts = gw_clamp(bytes / ZONE_BYTES, MIN_CUTS, MAX_CUTS);
    for (size_t t = 0; t < recipe->num_node_types; t++) {
        size_t width = gw_table_swept_width(&recipe->own[t]), rows = recipe->own[t].rows;
        size_t own = gw_clamp(cuts * nodes[t] * width / gw_max(collected, 1), 1, gw_max(rows, 1));
        for (size_t z = 0; z < own && width > 0; z++)
            state->map[state->zones++] = (zone){t, rows * z / own, rows * (z + 1) / own};
    }
}

static const zone *zone_after(const circling *state, size_t steps) {
    return &state->map[(state->tick + steps) % state->zones];
}

/* The chunks that the job would hold after each of the coming zones. Returns their mean. *full is
 * what it collects in all. */
static double project(const circling *state, gw_job *job, size_t *chunks, size_t *full) {
    size_t bytes = gw_job_packed_bytes(job), total = 0,
           chunk = state->window->plan.spool.chunk_bytes, gone = 0;
    for (size_t step = 0; step < state->zones; step++) {
        const zone *next = zone_after(state, step);
        const gw_rider *rider = &job->riders[next->type];
        bytes +=
            gw_job_packed_row_bytes(&state->window->recipe->own[next->type]) *
            (gw_rider_count_before(rider, next->end) - gw_rider_count_before(rider, next->first));
        total += chunks[step] = gw_ceil_div(bytes - gone, chunk);
        gone = state->tick + step + 1 == job->cut_tick ? bytes : gone;
    }
    *full = gw_ceil_div(bytes, chunk);
    return (double)total / (double)state->zones;
}

static bool has_room(const circling *state, const size_t *chunks, size_t capacity) {
    for (size_t step = 0; step < state->zones; step++)
        if (state->promised[(state->tick + step) % state->zones] + chunks[step] > capacity)
            return false;
    return true;
}

static void join_here(const circling *state, gw_job *job) {
    const zone *here = zone_after(state, 0);
    gw_rider *rider = &job->riders[here->type];
    rider->next = gw_rider_count_before(rider, here->first);
    job->first_type = here->type;
    job->first_rows = rider->count - rider->next;
}

static bool hot_rows_ride(const gw_window *window) {
    return !gw_hot_set_filled(window->hot);
}

/* Whether all the job's rows have been requested, or delivered too. */
static bool has_all_rows(const gw_job *job, bool delivered) {
    bool all = true;
    for (size_t t = 0; t < job->sample.subgraph.num_node_types; t++)
        all &= (delivered ? job->riders[t].delivered : job->riders[t].requested) ==
               job->riders[t].count;
    return all;
}

static bool is_empty(const gw_window *window) {
    return !window->aboard.first && !hot_rows_ride(window);
}

/* Passes on the jobs that have all their rows. They count on the hot rows, so those come first. */
static gw_status let_off(gw_window *window, gw_error *err) {
    for (gw_job *job;
         !hot_rows_ride(window) && (job = window->aboard.first) && has_all_rows(job, true);) {
        for (size_t t = 0; t < window->recipe->num_node_types; t++)
            gw_rider_free(&job->riders[t]);
        GW_TRY(gw_stream_seal(&job->stream, err));
        window->cut = NULL;
        gw_channel_push(window->swept, gw_channel_pop(&window->aboard));
    }
    return GW_OK;
}

/* A rider whose last rows are on their way has no promise left, but still holds its chunks. If the
 * spool made a writer wait for those, it would wait for ever. */
static bool someone_is_leaving(const gw_window *window) {
    const gw_job *first = window->aboard.first;
    return first && has_all_rows(first, false);
}

/* Riders wait for the next job, so that it shares their reads, unless that is waiting for them. */
static gw_job *next_in_line(gw_window *window) {
    return (is_empty(window) ? gw_channel_peek : gw_channel_peek_unless_hurried)(window->sampled);
}

static gw_status board(circling *state, gw_error *err) {
    gw_window *window = state->window;
    gw_job *job;
    while ((is_empty(window) || (double)state->tick >= state->next_boarding) &&
           window->aboard.length < gw_max(window->plan.riders, 1) && (job = next_in_line(window))) {
        size_t chunks[MAX_ZONES] = {0}, full = 0;
        bool follows = window->aboard.first && state->last_leaving < state->tick + state->zones;
        job->cut_tick = job->orders && follows ? state->last_leaving : 0;
        double mean = window->spool ? project(state, job, chunks, &full) : 0;
        if (!window->spool || full > state->capacity) {
            if (!is_empty(window))
                break;
            gw_channel_await_length(window->swept, 0);
            if (job->orders)
                GW_TRY(gw_job_pack_alone(job, window->recipe, window->sweep, err));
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
        size_t left = (size_t)(window->demand->batches - job->number - 1);
        double share = mean / ((double)state->capacity - (double)full / 2);
        bool last_ones = (left + window->aboard.length + 1) * full <= state->capacity;
        state->next_boarding = fmax(state->next_boarding, (double)state->tick - 1) +
                               (last_ones ? 0 : share * (double)state->zones);
        gw_channel_push(&window->aboard, gw_channel_pop(window->sampled));
        state->last_leaving = state->tick + state->zones;
        join_here(state, job);
        GW_TRY(gw_job_pack(job, window->spool, err));
    }
    return GW_OK;
}

static gw_status pass_zone(circling *state, gw_error *err) {
    gw_window *window = state->window;
    GW_TRY(gw_buffer_grow(&state->riders, window->aboard.length + 1, sizeof(void *), err));
    gw_rider **riders = state->riders.data;
    const zone *here = zone_after(state, 0);
    gw_hot_rows *hot = gw_hot_set_rows(window->hot, here->type);
    size_t count = 0;
    if (hot && !gw_hot_rows_filled(hot))
        riders[count++] = &hot->rider;
    for (gw_job *job = window->aboard.first; job; job = job->next)
        riders[count++] = &job->riders[here->type];
    state->promised[state->tick++ % state->zones] = 0;
    return gw_sweep_advance(window->sweep, &window->recipe->own[here->type], riders, count,
                            here->first, here->end, err);
}

/* Its promise shrinks from here on. Those before it have left, so its batch is the next due. */
static gw_status cut_if_due(circling *state, gw_error *err) {
    gw_window *window = state->window;
    gw_job *job = window->aboard.first;
    if (!job || job->cut_tick != state->tick)
        return GW_OK;
    GW_TRY(gw_sweep_drain(window->sweep, err));
    GW_TRY(gw_job_cut(job, err));
    window->cut = job;
    return GW_OK;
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
        GW_TRY(cut_if_due(state, err));
    }
}

gw_status gw_window_run(gw_window *window, gw_error *err) {
    circling state = {window, .capacity = window->plan.spool.memory_chunks +
                                          window->plan.spool.file_chunks};
    cut_zones(&state);
    state.zones = gw_max(state.zones, 1); /* With nothing to sweep, no one boards. */
    gw_status status = circle(&state, err);
    gw_buffer_free(&state.riders);
    return status;
}

#include "propagation/closure.h"

#include <math.h>
#include <string.h>

#define MAX_PIECE_BYTES (64 * GW_MIB)

static bool has_members(const gw_rank_set *set, const gw_strips *graph, size_t strip) {
    return gw_rank_set_rank(set, gw_strip_first(graph, strip + 1)) >
           gw_rank_set_rank(set, gw_strip_first(graph, strip));
}

typedef struct {
    const gw_strips *graph;
    gw_rank_set inner; /* the nodes whose in-edges count */
    gw_rank_set *reached;
    gw_per_thread strips;
    _Atomic uint64_t edges;
} search;

static void search_free(search *state) {
    gw_rank_set_free(&state->inner);
    gw_per_thread_free(&state->strips);
}

static gw_status reach_sources(void *context, size_t number, int thread, gw_error *err) {
    search *state = context;
    if (!has_members(&state->inner, state->graph, number))
        return GW_OK;
    gw_strip strip;
    GW_TRY(
        gw_strip_read(state->graph, number, gw_per_thread_at(&state->strips, thread), &strip, err));
    for (size_t row = 0; row < strip.count; row++) {
        if (!gw_rank_set_has(&state->inner, strip.first + row))
            continue;
        state->edges += strip.offsets[row + 1] - strip.offsets[row];
        for (uint64_t e = strip.offsets[row]; e < strip.offsets[row + 1]; e++)
            gw_rank_set_add(state->reached, strip.neighbors[e]);
    }
    return GW_OK;
}

/* Appends a strip's members to part. *edges counts those that it has so far. */
static gw_status copy_strip(const search *state, size_t number, gw_strips *part, uint64_t *edges,
                            gw_error *err) {
    const float *weights = state->graph->weights.data;
    gw_strip strip;
    GW_TRY(gw_strip_read(state->graph, number, state->strips.all.data, &strip, err));
    uint64_t ends[GW_MAX_STRIP_ROWS], first = gw_rank_set_rank(state->reached, strip.first);
    uint32_t *kept = (uint32_t *)strip.neighbors;
    size_t rows = 0, count = 0;
    for (uint64_t row = 0, slot = strip.first; row < strip.count; row++, slot++) {
        if (gw_rank_set_has(&state->inner, slot))
            for (uint64_t e = strip.offsets[row]; e < strip.offsets[row + 1]; e++)
                kept[count++] = gw_rank_set_rank(state->reached, strip.neighbors[e]);
        if (!gw_rank_set_has(state->reached, slot))
            continue;
        if (weights)
            ((float *)part->weights.data)[first + rows] = weights[slot];
        ends[rows++] = *edges + count;
    }
    GW_TRY(gw_rows_put(&part->offsets, first + 1, rows, ends, err));
    *edges += count;
    return gw_rows_put(&part->neighbors, *edges - count, count, kept, err);
}

static gw_status copy_graph(const search *state, gw_strips *part, gw_error *err) {
    const gw_strips *whole = state->graph;
    gw_allowance *space = whole->space;
    *part = (gw_strips){space, .nodes = state->reached->count, .strip_rows = whole->strip_rows};
    if (whole->weights.data) {
        GW_TRY(gw_allowance_take(space, part->nodes * sizeof(float), err));
        GW_TRY(gw_buffer_reserve(&part->weights, part->nodes, sizeof(float), err));
    }
    GW_TRY(gw_rows_create(&part->offsets, space, GW_U64, part->nodes + 1, 1, err));
    GW_TRY(gw_rows_create(&part->neighbors, space, GW_U32, state->edges, 1, err));
    uint64_t edges = 0;
    GW_TRY(gw_rows_put(&part->offsets, 0, 1, &edges, err));
    for (size_t strip = 0; strip < whole->strips; strip++) {
        GW_TRY(gw_task_check(space->task, err));
        if (has_members(state->reached, whole, strip))
            GW_TRY(copy_strip(state, strip, part, &edges, err));
    }
    return gw_strips_survey(part, err);
}

static void copy_set(gw_rank_set *to, const gw_rank_set *from) {
    memcpy(to->words.data, from->words.data, gw_rank_set_bytes(from->limit));
}

gw_status gw_closure_find(gw_closure *closure, const gw_strips *whole, const uint32_t *slots,
                          size_t count, size_t hops, gw_strips *part, gw_error *err) {
    gw_task *task = whole->space->task;
    gw_rank_set *reached = &closure->members;
    GW_SCOPED(search) state = {whole, .reached = reached};
    /* One number more, so that the end of the last strip has a rank. */
    GW_TRY(gw_rank_set_create(&closure->asked, whole->nodes + 1, err));
    GW_TRY(gw_rank_set_create(reached, whole->nodes + 1, err));
    GW_TRY(gw_rank_set_create(&state.inner, whole->nodes + 1, err));
    GW_TRY(gw_per_thread_create(&state.strips, task->threads, gw_strip_bytes(whole), err));
    for (size_t i = 0; i < count; i++)
        gw_rank_set_add(&closure->asked, slots[i]);
    copy_set(reached, &closure->asked);
    gw_rank_set_seal(reached);
    for (size_t hop = 0; hop < hops && reached->count <= whole->nodes / 2; hop++) {
        copy_set(&state.inner, reached);
        state.edges = 0;
        gw_loop loop = {"finding neighbours", whole->strips, reach_sources, .context = &state};
        GW_TRY(gw_task_loop(task, loop, err));
        gw_rank_set_seal(reached);
    }
    if (reached->count <= whole->nodes / 2)
        return copy_graph(&state, part, err);
    gw_rank_set_free(reached);
    return GW_OK;
}

void gw_closure_free(gw_closure *closure) {
    gw_rank_set_free(&closure->asked);
    gw_rank_set_free(&closure->members);
}

/* Rows on their way from one table to another. */
typedef struct {
    size_t capacity;
    gw_buffer slots, values;
} piece;

static gw_status piece_create(piece *rows, const gw_rows *from, gw_error *err) {
    const gw_allowance *space = from->space;
    size_t memory = gw_min(space->room - space->reserve / 2, MAX_PIECE_BYTES);
    rows->capacity = gw_max(memory / gw_rows_gather_bytes(from), 1);
    GW_TRY(gw_buffer_reserve(&rows->slots, rows->capacity, sizeof(uint32_t), err));
    return gw_buffer_reserve(&rows->values, rows->capacity, from->width * sizeof(float), err);
}

static void piece_free(piece *rows) {
    gw_buffer_free(&rows->slots);
    gw_buffer_free(&rows->values);
}

gw_status gw_closure_extract(const gw_closure *closure, const gw_rows *whole, gw_rows *part,
                             gw_error *err) {
    GW_SCOPED(piece) rows = {0};
    GW_TRY(gw_rows_create(part, whole->space, GW_F32, closure->members.count, whole->width, err));
    GW_TRY(piece_create(&rows, whole, err));
    for (uint64_t first = 0, next = 0, count; first < part->count; first += count) {
        GW_TRY(gw_task_report(whole->space->task, "reading features", (int64_t)first,
                              (int64_t)part->count, err));
        count = gw_members_list(&closure->members, &next, rows.capacity, rows.slots.data);
        float *values = gw_rows_place(part, first, rows.values.data);
        GW_TRY(gw_rows_gather(whole, rows.slots.data, count, values, err));
        GW_TRY(gw_rows_put(part, first, count, values, err));
    }
    return GW_OK;
}

gw_status gw_closure_expand(const gw_closure *closure, const gw_rows *part, gw_rows *whole,
                            gw_error *err) {
    GW_SCOPED(piece) rows = {0};
    GW_TRY(piece_create(&rows, part, err));
    uint32_t *wanted = rows.slots.data;
    float *values = rows.values.data;
    for (uint64_t first = 0, count, width = part->width; first < whole->count; first += count) {
        GW_TRY(gw_task_report(part->space->task, "saving", (int64_t)first, (int64_t)whole->count,
                              err));
        count = gw_min(rows.capacity, whole->count - first);
        size_t found = 0;
        for (uint32_t slot = (uint32_t)first; slot < first + count; slot++)
            if (gw_rank_set_has(&closure->asked, slot))
                wanted[found++] = gw_closure_row(closure, slot);
        GW_TRY(gw_rows_gather(part, wanted, found, values, err));
        for (size_t row = count; row-- > 0;) /* from the back, so that they can spread in place */
            if (gw_rank_set_has(&closure->asked, first + row))
                memmove(values + row * width, values + --found * width, width * sizeof *values);
            else
                for (size_t c = 0; c < width; c++)
                    values[row * width + c] = NAN;
        GW_TRY(gw_rows_put(whole, first, count, values, err));
    }
    return GW_OK;
}

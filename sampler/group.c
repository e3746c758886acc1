#include "sampler/group.h"

#include "features/gather.h"
#include "io/damage.h"

typedef struct {
    const gw_group *group;
    gw_stage_fn stage;
} staging;

static gw_status run_stage(void *context, size_t item, int thread, gw_error *err) {
    const staging *job = context;
    gw_sample *sample = job->group->samples[item];
    sample->wanted = NULL;
    sample->visit.visit = NULL;
    return job->stage(job->group, sample, &job->group->maps[thread], err);
}

static gw_status sweep_for_all(const gw_group *group, const gw_table *table, gw_error *err) {
    GW_SCOPED(gw_buffer) space = {0};
    GW_TRY(gw_buffer_reserve(&space, group->count, sizeof(void *), err));
    gw_rider **riders = space.data;
    size_t count = 0;
    for (size_t s = 0; s < group->count; s++)
        if (group->samples[s]->wanted)
            riders[count++] = &group->samples[s]->rider;
    return gw_sweep_all(group->sweep, table, riders, count, err);
}

gw_status gw_group_run(const gw_group *group, gw_stage_fn stage, gw_error *err) {
    staging job = {group, stage};
    gw_loop loop = {.count = group->count, .work = run_stage, .context = &job};
    GW_TRY(gw_task_check(group->task, err));
    GW_TRY(group->count == 1 ? run_stage(&job, 0, 0, err) : gw_task_loop(group->task, loop, err));
    for (size_t s = 0; s < group->count; s++) {
        const gw_sample *sample = group->samples[s];
        if (sample->wanted)
            return sweep_for_all(group, sample->wanted, err);
        if (sample->visit.visit)
            return gw_group_scan(group, &sample->visit, err);
    }
    return GW_OK;
}

bool gw_group_is_pending(const gw_group *group) {
    bool pending = false;
    for (size_t s = 0; s < group->count; s++)
        pending |= group->samples[s]->pending > 0;
    return pending;
}

static void await_sweep(gw_sample *sample, const gw_table *table, char *const *arrays) {
    memcpy(sample->targets, arrays, table->count * sizeof *arrays);
    sample->wanted = table;
    sample->rider.deliver = gw_rider_scatter;
    sample->rider.context = sample->targets;
}

gw_status gw_sample_fetch(gw_sample *sample, const gw_table *table, const uint32_t *rows,
                          size_t count, void *out, gw_error *err) {
    if (table->columns->resident || count == 0) {
        gw_gather(table->columns, rows, count, out);
        return GW_OK;
    }
    await_sweep(sample, table, (char *[GW_MAX_COLUMNS]){out});
    return gw_rider_want_rows(&sample->rider, rows, count, table->rows, err);
}

/* gw_gather takes rows of 32 bits. In a longer column, each row is given as a column's first. */
static void gather_places(gw_column column, uint64_t rows, const uint64_t *places, size_t count,
                          char *out, size_t width) {
    enum { PIECE = 8192, AHEAD = 32 };
    uint32_t narrow[PIECE];
    for (size_t first = 0; rows <= UINT32_MAX && first < count; first += PIECE) {
        size_t length = gw_min(PIECE, count - first);
        for (size_t i = 0; i < length; i++)
            narrow[i] = (uint32_t)places[first + i];
        gw_gather(&column, narrow, length, out + first * width);
    }
    const char *data = column.data;
    for (size_t i = 0; rows > UINT32_MAX && i < count; i++) {
        __builtin_prefetch(data + places[gw_min(i + AHEAD, count - 1)] * column.stride);
        column.data = data + places[i] * column.stride;
        gw_gather(&column, &(uint32_t){0}, 1, out + i * width);
    }
}

gw_status gw_sample_fetch_places(gw_sample *sample, const gw_table *table, const uint64_t *places,
                                 size_t count, char *const *arrays, const size_t *widths,
                                 gw_error *err) {
    if (count > 0 && gw_table_swept_width(table) > 0) {
        await_sweep(sample, table, arrays);
        GW_TRY(gw_rider_reserve(&sample->rider, count, table->rows, err));
        for (size_t i = 0; i < count; i++)
            gw_rider_want(&sample->rider, places[i], i);
        GW_TRY(gw_rider_sort(&sample->rider, table->rows, err));
    }
    for (size_t c = table->count; c-- > 0;)
        if (table->columns[c].resident && widths[c] > 0)
            gather_places(table->columns[c], table->rows, places, count, arrays[c], widths[c]);
    return GW_OK;
}

gw_status gw_sample_fetch_neighbors(gw_sample *sample, const gw_adjacency *adjacency,
                                    const uint64_t *places, size_t count, uint32_t *out,
                                    gw_error *err) {
    return gw_sample_fetch_places(sample, adjacency->neighbors, places, count,
                                  (char *[GW_MAX_COLUMNS]){(char *)out},
                                  (size_t[GW_MAX_COLUMNS]){sizeof *out}, err);
}

static bool is_at_hand(const gw_table *table) {
    return !table || table->columns->resident;
}

gw_status gw_sample_visit(const gw_group *group, gw_sample *sample, gw_visit visit, gw_error *err) {
    const gw_range *ranges = sample->visit.ranges = visit.ranges;
    if (!is_at_hand(visit.neighbors) || !is_at_hand(visit.keys)) {
        uint64_t edges = (visit.neighbors ?: visit.keys)->rows;
        sample->visit = visit;
        GW_TRY(gw_rider_reserve(&sample->rider, visit.count, edges, err));
        for (size_t i = 0; i < visit.count; i++)
            if (ranges[i].begin < ranges[i].end)
                gw_rider_want(&sample->rider, ranges[i].begin, i);
        return gw_rider_sort(&sample->rider, edges, err);
    }
    const uint32_t *neighbors = visit.neighbors ? (const void *)visit.neighbors->columns->data : 0;
    const int64_t *keys = visit.keys ? (const void *)visit.keys->columns->data : NULL;
    for (size_t i = 0; i < visit.count;) {
        gw_row rows[GW_ROWS_AT_ONCE];
        size_t count = 0;
        for (; i < visit.count && count < GW_ROWS_AT_ONCE; i++) {
            rows[count] = (gw_row){(uint32_t)i, gw_range_degree(ranges[i]),
                                   neighbors ? neighbors + ranges[i].begin : NULL,
                                   keys ? keys + ranges[i].begin : NULL};
            count += rows[count].degree > 0;
        }
        GW_TRY(visit.visit(group, sample, rows, count, err));
    }
    return GW_OK;
}

GW_DISPATCHED static bool are_sound(const gw_range *ranges, size_t count, uint64_t edges) {
    uint64_t faults = 0;
    /* No sound file reaches the top bit, so it shows a difference that wrapped. */
    for (size_t i = 0; i < count; i++)
        faults |= (ranges[i].begin | ranges[i].end | (edges - ranges[i].end)) >> 63 |
                  (ranges[i].end - ranges[i].begin) >> 32;
    return faults == 0;
}

gw_status gw_adjacency_check_ranges(const gw_adjacency *adjacency, const gw_range *ranges,
                                    size_t count, gw_error *err) {
    uint64_t edges = gw_csr_edges(adjacency->csr);
    if (are_sound(ranges, count, edges))
        return GW_OK;
    while (are_sound(ranges, 1, edges))
        ranges++;
    return gw_fail(err, GW_EFORMAT,
                   "%s: is damaged: a slot has the edges from %" PRIu64 " to %" PRIu64,
                   adjacency->csr->offsets.file.path, ranges->begin, ranges->end);
}

gw_status gw_adjacency_check_slots(const gw_adjacency *adjacency, const uint32_t *slots,
                                   size_t count, gw_error *err) {
    return gw_check_below(&adjacency->csr->neighbors, "slot", slots, count, adjacency->num_sources,
                          err);
}

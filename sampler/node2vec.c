#include "sampler/node2vec.h"

/* work. BEHIND is by walker: t's row. The rest go with the pending walkers, or those that ask. */
enum { BEHIND = GW_WALK_MORE, PENDING, RANGES, DRAWN, VERDICTS, ASKING, COPIES };
enum { COPIED_EDGES = 1 << 14 };

static uint32_t came_from(const gw_group *group, const gw_sample *sample, size_t walker) {
    size_t number = ((const uint32_t *)sample->work[GW_WALK_NUMBERS].data)[walker];
    return ((const uint32_t *)sample->trail.data)[(group->step - 1) * sample->size + number];
}

GW_STAGE(look_back) {
    const size_t item_bytes[] = {sizeof(gw_range), sizeof(uint32_t), sizeof(gw_range),
                                 sizeof(uint32_t), sizeof(uint8_t),  sizeof(uint32_t)};
    for (size_t b = 0; b < GW_COUNT(item_bytes); b++)
        GW_TRY(gw_buffer_reserve(&sample->work[BEHIND + b], sample->size, item_bytes[b], err));
    uint32_t *before = sample->work[DRAWN].data;
    sample->pending = sample->alive;
    for (size_t i = 0; i < sample->alive; i++) {
        ((uint32_t *)sample->work[PENDING].data)[i] = (uint32_t)i;
        before[i] = came_from(group, sample, i);
    }
    return gw_sample_fetch(sample, gw_walk_leg(group)->sorted.ranges, before, sample->alive,
                           sample->work[BEHIND].data, err);
}

/* Lists the ranges of the first count pending walkers, from one of the lists by walker. */
static gw_range *list_ranges(gw_sample *sample, size_t list, size_t count) {
    const gw_range *by_walker = sample->work[list].data;
    const uint32_t *pending = sample->work[PENDING].data;
    gw_range *ranges = sample->work[RANGES].data;
    for (size_t i = 0; i < count; i++)
        ranges[i] = by_walker[pending[i]];
    return ranges;
}

/* ---- A round ---- */

GW_STAGE(draw_edges) {
    return gw_walk_draw(group, sample, list_ranges(sample, GW_WALK_RANGES, sample->pending),
                        sample->work[PENDING].data, sample->pending, err);
}

GW_STAGE(read_edges) {
    return gw_sample_fetch_neighbors(sample, &gw_walk_leg(group)->drawn,
                                     sample->work[GW_WALK_PLACES].data, sample->pending,
                                     sample->work[DRAWN].data, err);
}

static gw_status look_up(const gw_group *group, gw_sample *sample, const gw_row *rows, size_t count,
                         gw_error *err) {
    (void)group, (void)err;
    const uint32_t *asking = sample->work[ASKING].data, *drawn = sample->work[DRAWN].data;
    uint8_t *verdicts = sample->work[VERDICTS].data;
    gw_probe probes[GW_ROWS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        probes[i] = gw_node2vec_probe(rows[i].neighbors, rows[i].degree, sizeof(uint32_t),
                                      drawn[asking[rows[i].item]]);
    gw_search_together(probes, count, sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        uint8_t *verdict = &verdicts[asking[rows[i].item]];
        *verdict = (uint8_t)gw_node2vec_settle(*verdict, &probes[i], sizeof(uint32_t));
    }
    return GW_OK;
}

GW_STAGE(judge) {
    const gw_biases biases = gw_biases_of(&group->scheme->walks);
    const uint32_t *pending = sample->work[PENDING].data, *drawn = sample->work[DRAWN].data;
    const gw_range *behind = sample->work[BEHIND].data;
    gw_random *random = sample->work[GW_WALK_RANDOM].data;
    uint8_t *restrict verdicts = sample->work[VERDICTS].data;
    uint32_t *restrict asking = sample->work[ASKING].data;
    gw_range *restrict ranges = sample->work[RANGES].data;
    size_t count = 0;
    for (size_t i = 0, end = sample->pending; i < end; i++) {
        bool goes_back = drawn[i] == came_from(group, sample, pending[i]);
        unsigned verdict = gw_node2vec_judge(biases, goes_back, &random[pending[i]]);
        verdicts[i] = (uint8_t)verdict;
        asking[count] = (uint32_t)i;
        ranges[count] = behind[pending[i]];
        count += gw_node2vec_must_ask(verdict);
    }
    gw_visit visit = {gw_walk_leg(group)->sorted.neighbors, NULL, look_up, ranges, count};
    return gw_sample_visit(group, sample, visit, err);
}

GW_STAGE(settle) {
    uint32_t *pending = sample->work[PENDING].data, *at = sample->work[GW_WALK_AT].data;
    const uint32_t *drawn = sample->work[DRAWN].data;
    const uint8_t *verdicts = sample->work[VERDICTS].data;
    size_t left = 0;
    for (size_t i = 0, end = sample->pending; i < end; i++) {
        at[pending[i]] = drawn[i];
        pending[left] = pending[i];
        left += verdicts[i] != GW_TAKEN;
    }
    sample->pending = left;
    return GW_OK;
}

/* ---- Weighing whole rows. The two rows may not be in memory at once, so t's is copied. ---- */

static gw_status copy_rows(const gw_group *group, gw_sample *sample, const gw_row *rows,
                           size_t count, gw_error *err) {
    (void)group, (void)err;
    const uint32_t *starts = sample->work[ASKING].data;
    for (const gw_row *row = rows; row < rows + count; row++)
        memcpy((uint32_t *)sample->work[COPIES].data + starts[row->item], row->neighbors,
               row->degree * sizeof(uint32_t));
    return GW_OK;
}

GW_STAGE(copy_behind) {
    const uint32_t *pending = sample->work[PENDING].data;
    size_t count = 0, edges = 0;
    for (; count < sample->pending && edges < COPIED_EDGES; count++) {
        ((uint32_t *)sample->work[ASKING].data)[count] = (uint32_t)edges;
        edges += gw_range_degree(((const gw_range *)sample->work[BEHIND].data)[pending[count]]);
    }
    sample->asked = count;
    GW_TRY(gw_buffer_grow(&sample->work[COPIES], edges, sizeof(uint32_t), err));
    gw_visit visit = {gw_walk_leg(group)->sorted.neighbors, NULL, copy_rows,
                      list_ranges(sample, BEHIND, count), count};
    return gw_sample_visit(group, sample, visit, err);
}

static gw_status weigh_rows(const gw_group *group, gw_sample *sample, const gw_row *rows,
                            size_t count, gw_error *err) {
    (void)err;
    const gw_buffer *work = sample->work;
    for (const gw_row *row = rows; row < rows + count; row++) {
        size_t walker = ((const uint32_t *)work[PENDING].data)[row->item];
        gw_node_list near = {(const uint32_t *)work[COPIES].data +
                                 ((const uint32_t *)work[ASKING].data)[row->item],
                             gw_range_degree(((const gw_range *)work[BEHIND].data)[walker])};
        ((uint32_t *)work[GW_WALK_AT].data)[walker] =
            (uint32_t)gw_node2vec_weigh(gw_biases_of(&group->scheme->walks),
                                        (gw_node_list){row->neighbors, row->degree, row->keys},
                                        near, came_from(group, sample, walker), sizeof(uint32_t),
                                        (gw_random *)work[GW_WALK_RANDOM].data + walker);
    }
    return GW_OK;
}

GW_STAGE(weigh) {
    const gw_adjacency *adjacency = &gw_walk_leg(group)->drawn;
    gw_visit visit = {adjacency->neighbors, adjacency->keys, weigh_rows,
                      list_ranges(sample, GW_WALK_RANGES, sample->asked), sample->asked};
    return gw_sample_visit(group, sample, visit, err);
}

GW_STAGE(pass_weighed) {
    uint32_t *pending = sample->work[PENDING].data;
    sample->pending -= sample->asked;
    memmove(pending, pending + sample->asked, sample->pending * sizeof *pending);
    return GW_OK;
}

gw_status gw_node2vec_step(const gw_group *group, gw_error *err) {
    static const gw_stage_fn round[] = {draw_edges, read_edges, judge, settle},
                             weighing[] = {copy_behind, weigh, pass_weighed};
    GW_TRY(gw_group_run(group, look_back, err));
    for (size_t rounds = 0; rounds < GW_NODE2VEC_TRIES && gw_group_is_pending(group); rounds++)
        for (size_t s = 0; s < GW_COUNT(round); s++)
            GW_TRY(gw_group_run(group, round[s], err));
    while (gw_group_is_pending(group))
        for (size_t s = 0; s < GW_COUNT(weighing); s++)
            GW_TRY(gw_group_run(group, weighing[s], err));
    return GW_OK;
}

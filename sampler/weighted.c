/* Drawing in proportion to weights, by searching their running sums.
 *
 * Every pick is first drawn from the whole row, so that the searches can advance together. One that
 * turns out to be taken is drawn again from what is left, which gives exactly the law of successive
 * draws. A row's weights ascend, so a light one is never lost in the rounding of heavy ones. */
#include "sampler/samplers.h"
#include "sampler/search.h"
#include "sampler/times.h"

enum { TAKEN }; /* work */

static double sum_before(const gw_row *row, uint32_t edge) {
    return edge == 0 ? 0 : gw_double_of_key(row->keys[edge - 1]);
}

static double weight_of(const gw_row *row, uint32_t edge) {
    return sum_before(row, edge + 1) - sum_before(row, edge);
}

/* The position at which pick is, or belongs, among the ascending taken ones. */
static size_t rank_among(const uint32_t *taken, size_t count, uint32_t pick) {
    return gw_count_up_to(taken, count, sizeof *taken, (int64_t)pick - 1);
}

static bool is_among(const uint32_t *taken, size_t count, uint32_t pick) {
    size_t rank = rank_among(taken, count, pick);
    return rank < count && taken[rank] == pick;
}

static uint32_t draw_from_rest(const gw_row *row, const uint32_t *taken, size_t count,
                               gw_random *random) {
    uint32_t end = row->degree;
    for (; count > 0 && taken[count - 1] == end - 1; count--)
        end--;
    double rest = sum_before(row, end);
    for (size_t t = 0; t < count; t++)
        rest -= weight_of(row, taken[t]);
    for (;;) { /* Only rounding can make it miss. */
        double lot = gw_random_unit(random) * rest;
        for (size_t t = 0; t < count && lot >= sum_before(row, taken[t]); t++)
            lot += weight_of(row, taken[t]);
        uint32_t pick =
            (uint32_t)gw_count_up_to(row->keys, end, sizeof(int64_t), gw_key_of_double(lot));
        if (pick < end && !is_among(taken, count, pick))
            return pick;
    }
}

static bool surely_distinct(const uint32_t *picks, uint32_t count) {
    enum { FEW = 32 };
    bool repeats = count > FEW;
    for (uint32_t i = 1; i < count && count <= FEW; i++)
        for (uint32_t j = 0; j < i; j++)
            repeats |= picks[i] == picks[j];
    return !repeats;
}

static gw_status redraw_taken(gw_sample *sample, const gw_row *row, gw_error *err) {
    const gw_hop *hop = &sample->hop;
    gw_holes holes = gw_hop_holes(hop, row->item);
    uint32_t count = gw_hop_pick_count(hop, row->item), *picks = gw_hop_picks(hop, row->item);
    if (holes.count == 0 && (hop->replace || surely_distinct(picks, count)))
        return GW_OK;
    GW_TRY(gw_buffer_grow(&sample->work[TAKEN], holes.count + count, sizeof(uint32_t), err));
    uint32_t *taken = sample->work[TAKEN].data;
    size_t num_taken = 0;
    for (; num_taken < holes.count; num_taken++)
        taken[num_taken] = (uint32_t)holes.items[num_taken];
    gw_random random = gw_random_branch(gw_random_branch(hop->random, hop->first + row->item), 0);
    for (uint32_t j = 0; j < count; j++) {
        if (is_among(taken, num_taken, picks[j]))
            picks[j] = draw_from_rest(row, taken, num_taken, &random);
        if (hop->replace)
            continue;
        size_t at = num_taken++;
        for (; at > 0 && taken[at - 1] > picks[j]; at--)
            taken[at] = taken[at - 1];
        taken[at] = picks[j];
    }
    return GW_OK;
}

typedef struct {
    gw_probe probes[GW_MAX_PROBES];
    const int64_t *rows[GW_MAX_PROBES];
    uint32_t *picks[GW_MAX_PROBES];
    size_t count;
} searches;

static void finish_searches(searches *waiting) {
    gw_search_together(waiting->probes, waiting->count, sizeof(int64_t));
    for (size_t i = 0; i < waiting->count; i++)
        *waiting->picks[i] = (uint32_t)((const int64_t *)waiting->probes[i].at - waiting->rows[i]);
    waiting->count = 0;
}

gw_status gw_draw_weighted(const gw_group *group, gw_sample *sample, const gw_row *rows,
                           size_t count, gw_error *err) {
    (void)group;
    const gw_hop *hop = &sample->hop;
    const gw_row *drawing[GW_ROWS_AT_ONCE];
    size_t num_drawing = 0;
    for (const gw_row *row = rows; row < rows + count; row++)
        if (!gw_hop_take_all(hop, row->item, row->degree, gw_hop_holes(hop, row->item))) {
            __builtin_prefetch(&row->keys[row->degree - 1]);
            drawing[num_drawing++] = row;
        }
    searches waiting;
    waiting.count = 0;
    for (size_t i = 0; i < num_drawing; i++) {
        const gw_row *row = drawing[i];
        gw_random random = gw_random_branch(hop->random, hop->first + row->item);
        double total = sum_before(row, row->degree);
        uint32_t *picks = gw_hop_picks(hop, row->item);
        for (uint32_t j = gw_hop_pick_count(hop, row->item); j > 0; j--) {
            waiting.probes[waiting.count] = (gw_probe){
                row->keys, row->degree - 1, gw_key_of_double(gw_random_unit(&random) * total)};
            waiting.rows[waiting.count] = row->keys;
            waiting.picks[waiting.count] = picks++;
            if (++waiting.count == GW_MAX_PROBES)
                finish_searches(&waiting);
        }
    }
    finish_searches(&waiting);
    for (size_t i = 0; i < num_drawing; i++)
        GW_TRY(redraw_taken(sample, drawing[i], err));
    return GW_OK;
}

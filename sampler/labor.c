/* Layer-neighbour sampling (Balin and Catalyurek, 2023), with exact counts. In each hop every node
 * has one random number, and a row takes its neighbours with the lowest. So each row's choice is
 * uniform, but rows agree where they can. A repeat of an edge gets a number of its own. */
#include <math.h>
#include <stdlib.h>

#include "base/sort.h"
#include "sampler/samplers.h"

enum { CANDIDATES }; /* work */
enum { LANES = 8, FEW_CANDIDATES = 96, ROWS_AHEAD = 6 };

typedef uint32_t lanes
    __attribute__((vector_size(LANES * sizeof(uint32_t)), aligned(4), may_alias));

typedef struct {
    uint32_t first, second, repeat;
} salts;

/* Lists number << 32 | pick for the edges whose number is at most limit. out needs LANES to spare.
 */
GW_DISPATCHED static size_t list_lowest(const gw_row *row, uint32_t row_salt, salts salt,
                                        uint32_t limit, uint64_t *out) {
    const uint32_t *neighbors = row->neighbors;
    uint32_t degree = row->degree;
    size_t count = 0;
    lanes picks = {0, 1, 2, 3, 4, 5, 6, 7};
    for (uint32_t first = 0; first < degree; first += LANES, picks += LANES) {
        lanes slots, before;
        if (first > 0 && first + LANES <= degree) {
            slots = *(const lanes *)(neighbors + first);
            before = *(const lanes *)(neighbors + first - 1);
        } else {
            for (uint32_t l = 0; l < LANES; l++) {
                slots[l] = neighbors[gw_min(first + l, degree - 1)];
                before[l] = first + l ? neighbors[gw_min(first + l, degree) - 1] : ~neighbors[0];
            }
        }
        lanes x = slots ^ salt.first ^
                  ((lanes)(slots == before) & (picks * 0x9e3779b1U + salt.repeat + row_salt));
        x = (x ^ x >> 16) * 0x21f0aaadU + salt.second;
        x = (x ^ x >> 15) * 0x735a2d97U;
        x = (x ^ x >> 15) * 0x2c1b3c6dU;
        lanes low = (lanes)(x <= limit) & (lanes)(picks < degree);
#pragma GCC unroll 8
        for (uint32_t l = 0; l < LANES; l++) {
            out[count] = (uint64_t)x[l] << 32 | (first + l);
            count -= (size_t)(int64_t)(int32_t)low[l];
        }
    }
    return count;
}

GW_DISPATCHED static void take_lowest(uint64_t *candidates, size_t count, uint32_t wanted,
                                      uint32_t *picks) {
    if (count > FEW_CANDIDATES) {
        qsort(candidates, count, sizeof *candidates, gw_compare_keys);
        for (uint32_t j = 0; j < wanted; j++)
            picks[j] = (uint32_t)candidates[j];
        return;
    }
    uint32_t ranked[FEW_CANDIDATES];
    for (size_t i = 0; i < count; i++) {
        size_t rank = 0;
        for (size_t j = 0; j < count; j++)
            rank += candidates[j] < candidates[i];
        ranked[rank] = (uint32_t)candidates[i];
    }
    memcpy(picks, ranked, wanted * sizeof *picks);
}

static size_t drop_holes(uint64_t *candidates, size_t count, gw_holes holes) {
    size_t kept = 0;
    for (size_t i = 0, h = 0; i < count; i++) {
        while (h < holes.count && (uint32_t)holes.items[h] < (uint32_t)candidates[i])
            h++;
        candidates[kept] = candidates[i];
        kept += h == holes.count || (uint32_t)holes.items[h] != (uint32_t)candidates[i];
    }
    return kept;
}

gw_status gw_draw_labor(const gw_group *group, gw_sample *sample, const gw_row *rows, size_t count,
                        gw_error *err) {
    const gw_hop *hop = &sample->hop;
    gw_random random =
        gw_random_branch(gw_random_branch(sample->random, GW_LABOR_BRANCH),
                         group->scheme->relations[group->type].source * GW_MAX_HOPS + group->step);
    uint64_t word = gw_random_next(&random);
    salts salt = {(uint32_t)word, (uint32_t)(word >> 32), (uint32_t)gw_random_next(&random)};
    /* So many numbers below the limit are nearly always enough. */
    double expected = (double)hop->fanout + 2 * sqrt(fabs((double)hop->fanout)) + 1;
    for (size_t i = 0; i < count; i++) {
        const gw_row *row = &rows[i], *coming = &rows[gw_min(i + ROWS_AHEAD, count - 1)];
        gw_prefetch_row((const char *)coming->neighbors, coming->degree * sizeof(uint32_t));
        gw_holes holes = gw_hop_holes(hop, row->item);
        if (gw_hop_take_all(hop, row->item, row->degree, holes))
            continue;
        GW_TRY(
            gw_buffer_grow(&sample->work[CANDIDATES], row->degree + LANES, sizeof(uint64_t), err));
        uint64_t *candidates = sample->work[CANDIDATES].data;
        uint32_t wanted = gw_hop_pick_count(hop, row->item);
        uint32_t row_salt = (uint32_t)gw_random_branch(hop->random, hop->first + row->item).state;
        size_t found = 0;
        for (uint64_t limit = (uint64_t)(expected / row->degree * 0x1p32); found < wanted;
             limit = 2 * limit + 1) {
            found =
                list_lowest(row, row_salt, salt, (uint32_t)gw_min(limit, UINT32_MAX), candidates);
            found = holes.count ? drop_holes(candidates, found, holes) : found;
        }
        take_lowest(candidates, found, wanted, gw_hop_picks(hop, row->item));
    }
    return GW_OK;
}

/* Negatives, by rejection. Each has a stream of proposals, and takes the first that is no true
 * edge. A round looks up as many of each one's as it has had so far, so a hard one takes few. */
#include "base/sort.h"
#include "sampler/samplers.h"
#include "sampler/search.h"
#include "sampler/times.h"

enum { WAITING, PROPOSALS, DESTINATIONS, RANGES }; /* work */

/* If a single pair is left, a uniform draw misses it for this long once in e^24 times. */
enum { TRIES_PER_PAIR = 24, MAX_TRIES = 1 << 26, SPARE_PROPOSALS = 1 << 14 };

typedef struct {
    uint32_t pair, tries;
} waiting;

typedef struct {
    uint64_t ends;
    uint32_t pair;
    bool refused;
} proposal;

static const gw_period *period_of(const gw_sample *sample, size_t pair) {
    return (const gw_period *)sample->periods.data + pair % sample->size;
}

/* How many candidates for this end there are at the pair's time. */
static size_t count_eligible(const gw_scheme *scheme, const gw_sample *sample, size_t pair,
                             int end) {
    const gw_candidates *from = &scheme->links.ends[end];
    if (end == 0 && scheme->links.triplet)
        return 1;
    return from->times ? gw_count_up_to(from->times, from->count, sizeof(int64_t),
                                        period_of(sample, pair)->until)
                       : from->count;
}

static uint32_t draw_end(const gw_candidates *from, size_t eligible, gw_random *random) {
    size_t at;
    if (from->sums) {
        double lot = gw_random_unit(random) * gw_double_of_key(from->sums[eligible - 1]);
        at = gw_count_up_to(from->sums, eligible - 1, sizeof(int64_t), gw_key_of_double(lot));
    } else {
        at = gw_random_below(random, eligible);
    }
    return from->slots ? from->slots[at] : (uint32_t)at;
}

static bool is_listed(const gw_link_scheme *links, uint64_t ends) {
    size_t at = gw_lower_bound(links->listed, links->num_listed, ends);
    return at < links->num_listed && links->listed[at] == ends;
}

static proposal propose(const gw_scheme *scheme, const gw_sample *sample, waiting negative,
                        const size_t eligible[2]) {
    const gw_link_scheme *links = &scheme->links;
    const gw_relation *relation = &scheme->relations[links->type];
    uint64_t link = ((const uint64_t *)sample->pairs.data)[negative.pair % sample->size];
    gw_random random = gw_random_branch(gw_random_branch(sample->random, GW_NEGATIVE_BRANCH),
                                        (uint64_t)negative.pair << 32 | negative.tries);
    uint64_t from = links->triplet ? (uint32_t)link : draw_end(links->ends, eligible[0], &random);
    uint64_t to = draw_end(links->ends + 1, eligible[1], &random), ends = to << 32 | from;
    bool one_type = relation->source == relation->destination;
    bool undirected = one_type && !scheme->manifest->edge_types[links->type].csr.directed;
    bool refused = (one_type && from == to) || ends == link || is_listed(links, ends) ||
                   (undirected && ((from << 32 | to) == link || is_listed(links, from << 32 | to)));
    return (proposal){ends, negative.pair, refused && !links->unchecked};
}

static gw_status give_up(const gw_scheme *scheme, const gw_sample *sample, waiting negative,
                         gw_error *err) {
    return gw_fail(err, GW_EINVAL, "%s: link %" PRIu64 " has no possible negative: %s",
                   scheme->manifest->path,
                   ((const uint64_t *)sample->input.data)[negative.pair % sample->size],
                   negative.tries == 0     ? "there is no node to draw at its time"
                   : scheme->links.triplet ? "its source has an edge to every node that was drawn"
                                           : "every pair of nodes that was drawn is an edge");
}

GW_STAGE(list_waiting) {
    size_t pairs = gw_scheme_pairs(group->scheme, sample->size);
    sample->pending = pairs - sample->size;
    GW_TRY(gw_buffer_reserve(&sample->work[WAITING], sample->pending, sizeof(waiting), err));
    for (size_t i = 0; i < sample->pending; i++)
        ((waiting *)sample->work[WAITING].data)[i] = (waiting){(uint32_t)(sample->size + i)};
    return GW_OK;
}

GW_STAGE(make_proposals) {
    const gw_scheme *scheme = group->scheme;
    waiting *negatives = sample->work[WAITING].data;
    size_t spare = SPARE_PROPOSALS, count = 0;
    for (size_t i = 0; i < sample->pending; i++) {
        size_t eligible[] = {count_eligible(scheme, sample, negatives[i].pair, 0),
                             count_eligible(scheme, sample, negatives[i].pair, 1)};
        double pairs = (double)eligible[0] * (double)eligible[1];
        if (pairs == 0 || negatives[i].tries > fmin(TRIES_PER_PAIR * pairs, MAX_TRIES))
            return give_up(scheme, sample, negatives[i], err);
        size_t more = gw_min(negatives[i].tries, spare);
        spare -= more;
        GW_TRY(gw_buffer_grow(&sample->work[PROPOSALS], count + 1 + more, sizeof(proposal), err));
        for (size_t end = count + 1 + more; count < end; negatives[i].tries++)
            ((proposal *)sample->work[PROPOSALS].data)[count++] =
                propose(scheme, sample, negatives[i], eligible);
    }
    sample->asked = count;
    if (scheme->links.unchecked)
        return GW_OK;
    GW_TRY(gw_buffer_grow(&sample->work[DESTINATIONS], count, sizeof(uint32_t), err));
    GW_TRY(gw_buffer_grow(&sample->work[RANGES], count, sizeof(gw_range), err));
    uint32_t *destinations = sample->work[DESTINATIONS].data;
    for (size_t i = 0; i < count; i++)
        destinations[i] = (uint32_t)(((proposal *)sample->work[PROPOSALS].data)[i].ends >> 32);
    return gw_sample_fetch(sample, scheme->links.known.ranges, destinations, count,
                           sample->work[RANGES].data, err);
}

static gw_status refuse_edges(const gw_group *group, gw_sample *sample, const gw_row *rows,
                              size_t count, gw_error *err) {
    (void)group, (void)err;
    proposal *proposals = sample->work[PROPOSALS].data;
    gw_probe probes[GW_ROWS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        probes[i] =
            (gw_probe){rows[i].neighbors, rows[i].degree, (uint32_t)proposals[rows[i].item].ends};
    gw_search_together(probes, count, sizeof(uint32_t));
    for (size_t i = 0; i < count; i++)
        proposals[rows[i].item].refused |= probes[i].at != rows[i].neighbors &&
                                           ((const uint32_t *)probes[i].at)[-1] == probes[i].bound;
    return GW_OK;
}

/* An edge that comes after the link's time is not known yet. */
static gw_status refuse_past_edges(const gw_group *group, gw_sample *sample, const gw_row *rows,
                                   size_t count, gw_error *err) {
    (void)group, (void)err;
    for (const gw_row *row = rows; row < rows + count; row++) {
        proposal *proposed = (proposal *)sample->work[PROPOSALS].data + row->item;
        size_t past = gw_count_up_to(row->keys, row->degree, sizeof(int64_t),
                                     period_of(sample, proposed->pair)->own);
        unsigned matches = 0;
        for (size_t e = 0; e < past; e++)
            matches |= row->neighbors[e] == (uint32_t)proposed->ends;
        proposed->refused |= matches;
    }
    return GW_OK;
}

GW_STAGE(look_up_proposals) {
    const gw_adjacency *known = &group->scheme->links.known;
    gw_visit visit = {known->neighbors, known->keys, known->keys ? refuse_past_edges : refuse_edges,
                      sample->work[RANGES].data, sample->asked};
    GW_TRY(gw_adjacency_check_ranges(known, visit.ranges, visit.count, err));
    return gw_sample_visit(group, sample, visit, err);
}

GW_STAGE(accept_proposals) {
    const proposal *proposals = sample->work[PROPOSALS].data;
    waiting *negatives = sample->work[WAITING].data;
    size_t left = 0;
    for (size_t i = 0, p = 0; i < sample->pending; i++) {
        bool found = false;
        for (; p < sample->asked && proposals[p].pair == negatives[i].pair; p++) {
            if (!found)
                ((uint64_t *)sample->pairs.data)[negatives[i].pair] = proposals[p].ends;
            found |= !proposals[p].refused;
        }
        negatives[left] = negatives[i];
        left += !found;
    }
    sample->pending = left;
    return GW_OK;
}

gw_status gw_draw_negatives(const gw_group *group, gw_error *err) {
    GW_TRY(gw_group_run(group, list_waiting, err));
    while (gw_group_is_pending(group)) {
        GW_TRY(gw_group_run(group, make_proposals, err));
        if (!group->scheme->links.unchecked)
            GW_TRY(gw_group_run(group, look_up_proposals, err));
        GW_TRY(gw_group_run(group, accept_proposals, err));
    }
    return GW_OK;
}

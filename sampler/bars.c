/* Keeping a batch's links out of its subgraph. Each edge that is barred becomes a hole in its row,
 * so the draws fill their fan-outs from the rest.
 *
 * In a disjoint subgraph a link bars edges only in its own trees. Where edges have times, it bars
 * only those of its own time: earlier ones between the same nodes are its history. */
#include "base/sort.h"
#include "sampler/samplers.h"
#include "sampler/search.h"

enum { ROWS, RANGES }; /* work */

static bool bars_reverses(const gw_link_scheme *links) {
    return links->hide == GW_HIDE_BOTH_WAYS && links->reverse >= 0;
}

bool gw_bars_apply(const gw_scheme *scheme, size_t type) {
    const gw_link_scheme *links = &scheme->links;
    return scheme->kind == GW_LINKS && links->hide != GW_HIDE_NOTHING &&
           (type == links->type || (bars_reverses(links) && type == (size_t)links->reverse));
}

/* Two if the links and their reverses are of one type. */
static size_t bars_per_link(const gw_link_scheme *links) {
    return bars_reverses(links) && (size_t)links->reverse == links->type ? 2 : 1;
}

static gw_status sort_keys(uint64_t *keys, size_t count, gw_error *err) {
    GW_SCOPED(gw_buffer) spare = {0};
    GW_TRY(gw_buffer_reserve(&spare, count, sizeof *keys, err));
    gw_sort_keys(keys, spare.data, count, 0, 64);
    return GW_OK;
}

gw_status gw_bars_list(const gw_scheme *scheme, gw_sample *sample, gw_error *err) {
    const uint64_t *pairs = sample->pairs.data;
    size_t each = bars_per_link(&scheme->links), count = each * sample->size;
    for (size_t list = 0; list < 3 - each; list++) {
        GW_TRY(gw_buffer_reserve(&sample->bars[list], count, sizeof(uint64_t), err));
        uint64_t *bars = sample->bars[list].data;
        for (size_t i = 0; i < sample->size; i++) {
            uint64_t pair = pairs[i], reverse = pair << 32 | pair >> 32;
            bars[each * i] = each == 2 ? gw_min(pair, reverse) : list == 0 ? pair : reverse;
            if (each == 2)
                bars[each * i + 1] = gw_max(pair, reverse);
        }
        if (!scheme->disjoint)
            GW_TRY(sort_keys(bars, count, err));
    }
    return GW_OK;
}

gw_bars gw_bars_into(const gw_scheme *scheme, const gw_sample *sample, size_t type,
                     size_t position) {
    size_t destination = scheme->relations[type].destination, count = bars_per_link(&scheme->links);
    const gw_sampled_nodes *nodes = &sample->subgraph.nodes[destination];
    const uint64_t *bars = sample->bars[type != scheme->links.type].data;
    if (scheme->disjoint)
        bars += count * gw_sample_owner(sample, destination, position);
    else /* The ends of links are seeds. */
        count *= position < nodes->ends[0] ? sample->size : 0;
    uint64_t slot = ((const uint32_t *)nodes->slots.data)[position];
    size_t first = gw_lower_bound(bars, count, slot << 32);
    return (gw_bars){bars + first, gw_lower_bound(bars + first, count - first, (slot + 1) << 32)};
}

bool gw_bars_have(gw_bars bars, uint32_t source) {
    uint64_t pair = bars.count ? bars.pairs[0] >> 32 << 32 | source : 0;
    size_t at = gw_lower_bound(bars.pairs, bars.count, pair);
    return at < bars.count && bars.pairs[at] == pair;
}

static gw_status add_hole(gw_hop *hop, uint64_t row, size_t edge, gw_error *err) {
    GW_TRY(gw_buffer_grow(&hop->holes, hop->num_holes + 1, sizeof(uint64_t), err));
    ((uint64_t *)hop->holes.data)[hop->num_holes++] = row << 32 | edge;
    return GW_OK;
}

static gw_status find_in_row(const gw_group *group, gw_sample *sample, const gw_row *row,
                             gw_error *err) {
    const gw_scheme *scheme = group->scheme;
    const gw_relation *relation = &scheme->relations[group->type];
    gw_hop *hop = &sample->hop;
    size_t item = ((const uint32_t *)sample->work[ROWS].data)[row->item], e = 0;
    gw_bars bars = gw_bars_into(scheme, sample, group->type, hop->first + item);
    if (row->keys) {
        size_t link = gw_sample_owner(sample, relation->destination, hop->first + item);
        int64_t own = ((const gw_period *)sample->periods.data)[link].own;
        for (e = row->degree; e > 0 && row->keys[e - 1] == own;)
            e--;
    }
    if (relation->drawn.keys) {
        for (; e < row->degree; e++)
            if (gw_bars_have(bars, row->neighbors[e]))
                GW_TRY(add_hole(hop, item, e, err));
        return GW_OK;
    }
    for (size_t b = 0; b < bars.count; b++) {
        uint32_t source = (uint32_t)bars.pairs[b];
        e += gw_count_up_to(row->neighbors + e, row->degree - e, sizeof source, source - 1L);
        for (; e < row->degree && row->neighbors[e] == source; e++)
            GW_TRY(add_hole(hop, item, e, err));
    }
    return GW_OK;
}

static gw_status find_in_rows(const gw_group *group, gw_sample *sample, const gw_row *rows,
                              size_t count, gw_error *err) {
    for (size_t i = 0; i < count; i++)
        GW_TRY(find_in_row(group, sample, &rows[i], err));
    return GW_OK;
}

GW_STAGE(visit_barred_rows) {
    const gw_scheme *scheme = group->scheme;
    const gw_relation *relation = &scheme->relations[group->type];
    const gw_hop *hop = &sample->hop;
    size_t seeds = sample->subgraph.nodes[relation->destination].ends[0], count = 0;
    size_t end = scheme->disjoint ? hop->count : gw_min(hop->count, gw_minus(seeds, hop->first));
    for (size_t i = 0; i < end; i++) {
        if (gw_bars_into(scheme, sample, group->type, hop->first + i).count == 0)
            continue;
        GW_TRY(gw_buffer_grow(&sample->work[ROWS], count + 1, sizeof(uint32_t), err));
        GW_TRY(gw_buffer_grow(&sample->work[RANGES], count + 1, sizeof(gw_range), err));
        ((uint32_t *)sample->work[ROWS].data)[count] = (uint32_t)i;
        ((gw_range *)sample->work[RANGES].data)[count++] = ((gw_range *)hop->ranges.data)[i];
    }
    bool by_time = relation->drawn.timed && scheme->time.of_edges;
    gw_visit visit = {relation->drawn.neighbors, by_time ? relation->drawn.keys : NULL,
                      find_in_rows, sample->work[RANGES].data, count};
    return gw_sample_visit(group, sample, visit, err);
}

GW_STAGE(sort_holes) {
    return sort_keys(sample->hop.holes.data, sample->hop.num_holes, err);
}

gw_status gw_bars_find_holes(const gw_group *group, gw_error *err) {
    GW_TRY(gw_group_run(group, visit_barred_rows, err));
    return gw_group_run(group, sort_holes, err);
}

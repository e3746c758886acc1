/* Random walks. A batch's walkers take each step together, so that in memory their cache misses
 * overlap, and on disk a whole group shares one pass through the partitions. */
#include "sampler/walk.h"

#include "sampler/leaps.h"
#include "sampler/node2vec.h"

/* The trail has a row of slots for each step. A walker that has stopped leaves its last. */
static uint32_t *trail_at(const gw_sample *sample, size_t steps) {
    return (uint32_t *)sample->trail.data + steps * sample->size;
}

GW_STAGE(set_out) {
    size_t count = sample->alive = sample->size, length = group->scheme->walks.length;
    const size_t item_bytes[] = {[GW_WALK_AT] = sizeof(uint32_t),
                                 [GW_WALK_NUMBERS] = sizeof(uint32_t),
                                 [GW_WALK_RANDOM] = sizeof(gw_random),
                                 [GW_WALK_RANGES] = sizeof(gw_range),
                                 [GW_WALK_PLACES] = sizeof(uint64_t)};
    for (size_t b = 0; b < GW_COUNT(item_bytes); b++)
        GW_TRY(gw_buffer_reserve(&sample->work[b], count, item_bytes[b], err));
    GW_TRY(gw_buffer_reserve(&sample->lengths, count, sizeof(uint32_t), err));
    GW_TRY(gw_buffer_reserve(&sample->trail, count * (length + 1), sizeof(uint32_t), err));
    memcpy(trail_at(sample, 0), sample->work[GW_WALK_AT].data, count * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        ((uint32_t *)sample->work[GW_WALK_NUMBERS].data)[i] = (uint32_t)i;
        ((uint32_t *)sample->lengths.data)[i] = (uint32_t)length;
        ((gw_random *)sample->work[GW_WALK_RANDOM].data)[i] = gw_walk_random(sample, i);
    }
    return GW_OK;
}

GW_STAGE(find_ranges) {
    return gw_sample_fetch(sample, gw_walk_leg(group)->drawn.ranges, sample->work[GW_WALK_AT].data,
                           sample->alive, sample->work[GW_WALK_RANGES].data, err);
}

GW_DISPATCHED static bool has_dead_end(const gw_range *ranges, size_t count) {
    uint64_t dead = 0;
    for (size_t i = 0; i < count; i++)
        dead |= ranges[i].begin == ranges[i].end;
    return dead;
}

GW_STAGE(stop_at_dead_ends) {
    gw_range *ranges = sample->work[GW_WALK_RANGES].data;
    GW_TRY(gw_adjacency_check_ranges(&gw_walk_leg(group)->drawn, ranges, sample->alive, err));
    if (!has_dead_end(ranges, sample->alive))
        return GW_OK;
    uint32_t *numbers = sample->work[GW_WALK_NUMBERS].data;
    gw_random *random = sample->work[GW_WALK_RANDOM].data;
    size_t alive = 0;
    for (size_t i = 0; i < sample->alive; i++) {
        if (ranges[i].begin == ranges[i].end) {
            ((uint32_t *)sample->lengths.data)[numbers[i]] = (uint32_t)group->step;
            continue;
        }
        numbers[alive] = numbers[i];
        random[alive] = random[i];
        ranges[alive++] = ranges[i];
    }
    sample->alive = alive;
    return GW_OK;
}

/* On the way in, a place holds its lot. */
static gw_status search_weights(const gw_group *group, gw_sample *sample, const gw_row *rows,
                                size_t count, gw_error *err) {
    (void)group, (void)err;
    uint64_t *places = sample->work[GW_WALK_PLACES].data;
    gw_probe probes[GW_ROWS_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&rows[i].keys[rows[i].degree - 1]);
    for (size_t i = 0; i < count; i++) {
        double total = gw_double_of_key(rows[i].keys[rows[i].degree - 1]);
        double lot = gw_double_of_key((int64_t)places[rows[i].item]) * total;
        probes[i] = (gw_probe){rows[i].keys, rows[i].degree - 1, gw_key_of_double(lot)};
    }
    gw_search_together(probes, count, sizeof(int64_t));
    for (size_t i = 0; i < count; i++)
        places[rows[i].item] = sample->visit.ranges[rows[i].item].begin +
                               (uint64_t)((const int64_t *)probes[i].at - rows[i].keys);
    return GW_OK;
}

gw_status gw_walk_draw(const gw_group *group, gw_sample *sample, const gw_range *ranges,
                       const uint32_t *walkers, size_t count, gw_error *err) {
    const gw_adjacency *adjacency = &gw_walk_leg(group)->drawn;
    gw_random *restrict random = sample->work[GW_WALK_RANDOM].data;
    uint64_t *restrict places = sample->work[GW_WALK_PLACES].data;
    if (!adjacency->weighted) {
        for (size_t i = 0; i < count; i++)
            places[i] = ranges[i].begin + gw_random_below(&random[walkers ? walkers[i] : i],
                                                          gw_range_degree(ranges[i]));
        return GW_OK;
    }
    for (size_t i = 0; i < count; i++)
        places[i] = (uint64_t)gw_key_of_double(gw_random_unit(&random[walkers ? walkers[i] : i]));
    return gw_sample_visit(group, sample,
                           (gw_visit){NULL, adjacency->keys, search_weights, ranges, count}, err);
}

GW_STAGE(draw_edges) {
    return gw_walk_draw(group, sample, sample->work[GW_WALK_RANGES].data, NULL, sample->alive, err);
}

GW_STAGE(take_edges) {
    return gw_sample_fetch_neighbors(sample, &gw_walk_leg(group)->drawn,
                                     sample->work[GW_WALK_PLACES].data, sample->alive,
                                     sample->work[GW_WALK_AT].data, err);
}

GW_STAGE(leave_trail) {
    const gw_leg *leg = gw_walk_leg(group);
    const uint32_t *at = sample->work[GW_WALK_AT].data,
                   *numbers = sample->work[GW_WALK_NUMBERS].data;
    uint32_t *trail = trail_at(sample, group->step + 1);
    GW_TRY(gw_adjacency_check_slots(&leg->drawn, at, sample->alive, err));
    bool all_alive = sample->alive == sample->size;
    if (all_alive || leg->from == leg->to)
        memcpy(trail, all_alive ? at : trail - sample->size, sample->size * sizeof *trail);
    else /* Any node of the type will do: it is never handed out. */
        memset(trail, 0, sample->size * sizeof *trail);
    for (size_t i = 0; !all_alive && i < sample->alive; i++)
        trail[numbers[i]] = at[i];
    return GW_OK;
}

/* Turns the trail from rows of steps into rows of walks. */
GW_STAGE(list_nodes) {
    enum { TILE = 64 };
    const gw_scheme *scheme = group->scheme;
    size_t columns[GW_MAX_TYPES] = {0}, size = sample->size;
    for (size_t step = 0; step <= scheme->walks.length; step++)
        columns[gw_scheme_walk_type(scheme, step)]++;
    for (size_t type = 0; type < sample->subgraph.num_node_types; type++) {
        gw_sampled_nodes *nodes = &sample->subgraph.nodes[type];
        nodes->count = nodes->ends[0] = (uint32_t)(columns[type] * size);
        GW_TRY(gw_buffer_reserve(&nodes->slots, nodes->count, sizeof(uint32_t), err));
        for (size_t first = 0; first < size && columns[type] > 0; first += TILE) {
            uint32_t *out = nodes->slots.data;
            for (size_t step = 0; step <= scheme->walks.length; step++) {
                if (gw_scheme_walk_type(scheme, step) != type)
                    continue;
                const uint32_t *trail = trail_at(sample, step);
                for (size_t i = first; i < gw_min(first + TILE, size); i++)
                    out[i * columns[type]] = trail[i];
                out++;
            }
        }
    }
    return GW_OK;
}

GW_STAGE(leap) {
    return gw_leap(group->scheme, sample, err);
}

gw_status gw_walk(gw_group *group, gw_error *err) {
    const gw_walk_scheme *walks = &group->scheme->walks;
    if (gw_leaps_are_at_hand(group->scheme))
        return gw_group_run(group, leap, err);
    GW_TRY(gw_group_run(group, set_out, err));
    for (group->step = 0; group->step < walks->length; group->step++) {
        GW_TRY(gw_group_run(group, find_ranges, err));
        GW_TRY(gw_group_run(group, stop_at_dead_ends, err));
        if (group->step > 0 && gw_walks_look_back(walks)) {
            GW_TRY(gw_node2vec_step(group, err));
        } else {
            GW_TRY(gw_group_run(group, draw_edges, err));
            GW_TRY(gw_group_run(group, take_edges, err));
        }
        GW_TRY(gw_group_run(group, leave_trail, err));
    }
    return gw_group_run(group, list_nodes, err);
}

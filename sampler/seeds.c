/* From a batch's input to the seed nodes of its subgraph. */
#include "base/sort.h"
#include "sampler/samplers.h"
#include "sampler/times.h"

enum { SLOTS /* where gw_walk starts from */, TYPES, IDS, INDICES, KEYS }; /* work */

GW_STAGE(read_seeds) {
    const gw_scheme *scheme = group->scheme;
    gw_buffer *buffers[GW_SEED_COLUMNS] = {
        scheme->kind == GW_LINKS ? &sample->pairs : &sample->work[SLOTS], &sample->times,
        &sample->work[IDS], &sample->work[TYPES]};
    char *arrays[GW_MAX_COLUMNS] = {0};
    size_t widths[GW_MAX_COLUMNS] = {0};
    for (size_t c = 0; c < GW_SEED_COLUMNS; c++) {
        widths[c] = scheme->seeds->columns[c].width;
        size_t room = gw_max(sample->size, c == 0 ? gw_scheme_pairs(scheme, sample->size) : 0);
        if (widths[c] > 0)
            GW_TRY(gw_buffer_reserve(buffers[c], room, widths[c], err));
        arrays[c] = buffers[c]->data;
    }
    /* Walks go round their seeds once for each repeat. */
    GW_TRY(gw_buffer_reserve(&sample->work[KEYS], sample->size, sizeof(uint64_t), err));
    uint64_t *rows = sample->work[KEYS].data;
    for (size_t i = 0; i < sample->size; i++)
        rows[i] = ((const uint64_t *)sample->input.data)[i] % scheme->seeds->rows;
    return gw_sample_fetch_places(sample, scheme->seeds, rows, sample->size, arrays, widths, err);
}

static gw_period period_of(const gw_time_scheme *time, int64_t key) {
    int64_t before = key - (key > INT64_MIN);
    if (time->window == 0 && time->real_seeds == time->real) /* Long doubles are slow. */
        return (gw_period){before, time->strictly_before ? before : key, key};
    long double own = gw_time_of_key(key, time->real_seeds);
    return (gw_period){gw_key_up_to(own - time->window, true, time->real),
                       gw_key_up_to(own, time->strictly_before, time->real),
                       gw_key_up_to(own, false, time->real)};
}

GW_STAGE(settle_input) {
    const gw_time_scheme *time = &group->scheme->time;
    if (group->scheme->seeds->columns[GW_SEED_ID].width > 0)
        memcpy(sample->input.data, sample->work[IDS].data, sample->size * sizeof(uint64_t));
    if (time->used)
        GW_TRY(gw_buffer_reserve(&sample->periods, sample->size, sizeof(gw_period), err));
    for (size_t i = 0; time->used && i < sample->size; i++)
        ((gw_period *)sample->periods.data)[i] =
            period_of(time, ((int64_t *)sample->times.data)[i]);
    return GW_OK;
}

/* Adds a seed node. If disjoint, it starts this tree, which belongs to owner. */
static gw_status add_seed(gw_sample *sample, size_t type, uint32_t slot, size_t tree, size_t owner,
                          gw_error *err) {
    gw_sampled_nodes *nodes = &sample->subgraph.nodes[type];
    if ((nodes->count + 1) * sizeof slot > nodes->slots.bytes)
        GW_TRY(gw_buffer_reserve(&nodes->slots, 2 * nodes->count + 1, sizeof slot, err));
    ((uint32_t *)nodes->slots.data)[nodes->count] = slot;
    if (sample->subgraph.disjoint) {
        GW_TRY(gw_buffer_grow(&nodes->trees, nodes->count + 1, sizeof(uint32_t), err));
        GW_TRY(gw_buffer_grow(&sample->owners, tree + 1, sizeof(uint32_t), err));
        ((uint32_t *)nodes->trees.data)[nodes->count] = (uint32_t)tree;
        ((uint32_t *)sample->owners.data)[tree] = (uint32_t)owner;
    }
    nodes->ends[0] = (uint32_t)++nodes->count;
    return GW_OK;
}

GW_STAGE(plant_nodes) {
    const gw_scheme *scheme = group->scheme;
    const uint8_t *types =
        scheme->seeds->columns[GW_SEED_TYPE].width ? sample->work[TYPES].data : NULL;
    for (size_t i = 0; i < sample->size; i++)
        GW_TRY(add_seed(sample, types ? types[i] : scheme->seed_type,
                        ((const uint32_t *)sample->work[SLOTS].data)[i], i, i, err));
    return GW_OK;
}

GW_STAGE(plant_links) {
    const gw_scheme *scheme = group->scheme;
    const gw_relation *relation = &scheme->relations[scheme->links.type];
    size_t count = gw_scheme_pairs(scheme, sample->size), size = gw_max(sample->size, 1), tree = 0;
    GW_TRY(gw_buffer_reserve(&sample->labels, 2 * count, sizeof(uint32_t), err));
    uint32_t *labels = sample->labels.data;
    for (size_t end = 0; end < 2; end++, labels += count) {
        size_t type = end ? relation->destination : relation->source;
        for (size_t i = 0; i < count; i++) {
            if (end == 0 && scheme->links.triplet && i >= sample->size) {
                labels[i] = labels[i - sample->size];
                continue;
            }
            labels[i] = (uint32_t)sample->subgraph.nodes[type].count;
            uint32_t slot = (uint32_t)(((const uint64_t *)sample->pairs.data)[i] >> 32 * end);
            GW_TRY(add_seed(sample, type, slot, tree++, i % size, err));
        }
    }
    return gw_bars_list(scheme, sample, err);
}

/* In the order of the layout, so that everything of a part is read in one run. */
GW_STAGE(plant_parts) {
    const gw_array_file *file = &group->scheme->manifest->node_types->bounds;
    const uint32_t *bounds = file->array.data;
    GW_TRY(gw_buffer_reserve(&sample->work[KEYS], 2 * sample->size, sizeof(uint64_t), err));
    uint64_t *parts = sample->work[KEYS].data;
    memcpy(parts, sample->input.data, sample->size * sizeof *parts);
    gw_sort_keys(parts, parts + sample->size, sample->size, 0, 32);
    for (size_t i = 0; i < sample->size; i++) {
        uint32_t first = bounds[parts[i]], end = bounds[parts[i] + 1];
        if (first > end || end > group->scheme->nodes->rows)
            return gw_fail(err, GW_EFORMAT, "%s: is damaged: a part has the slots from %u to %u",
                           file->file.path, first, end);
        GW_TRY(gw_subgraph_check_size(sample->subgraph.nodes->count + end - first, err));
        for (uint32_t slot = first; slot < end; slot++)
            GW_TRY(add_seed(sample, 0, slot, 0, 0, err));
    }
    return GW_OK;
}

GW_STAGE(draw_roots) {
    gw_random random = gw_random_branch(sample->random, GW_ROOT_BRANCH);
    GW_TRY(gw_buffer_reserve(&sample->work[SLOTS], sample->size, sizeof(uint32_t), err));
    for (size_t i = 0; i < sample->size; i++)
        ((uint32_t *)sample->work[SLOTS].data)[i] =
            (uint32_t)gw_random_below(&random, group->scheme->nodes->rows);
    return GW_OK;
}

/* ---- Making the seed nodes of a type distinct, in the order of their indices ---- */

GW_STAGE(read_indices) {
    const gw_sampled_nodes *nodes = &sample->subgraph.nodes[group->type];
    GW_TRY(gw_buffer_reserve(&sample->work[INDICES], nodes->count, sizeof(uint32_t), err));
    if (nodes->count > 0 && !gw_present(&group->scheme->manifest->node_types[group->type].indices))
        memcpy(sample->work[INDICES].data, nodes->slots.data, nodes->count * sizeof(uint32_t));
    else
        return gw_sample_fetch(sample, group->indices, nodes->slots.data, nodes->count,
                               sample->work[INDICES].data, err);
    return GW_OK;
}

GW_STAGE(sort_seeds) {
    const gw_scheme *scheme = group->scheme;
    gw_sampled_nodes *nodes = &sample->subgraph.nodes[group->type];
    size_t count = nodes->count;
    GW_TRY(gw_buffer_reserve(&sample->work[KEYS], 2 * count, sizeof(uint64_t), err));
    uint64_t *keys = sample->work[KEYS].data, *old_slots = keys + count;
    uint32_t *slots = nodes->slots.data, *moved_to = sample->work[INDICES].data;
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint64_t)((const uint32_t *)sample->work[INDICES].data)[i] << 32 | i;
    gw_sort_keys(keys, keys + count, count, 32, 32 + gw_bit_width(scheme->nodes[group->type].rows));
    for (size_t i = 0; i < count; i++)
        old_slots[i] = slots[i];
    nodes->count = 0;
    for (size_t i = 0; i < count; i++) {
        nodes->count += i == 0 || keys[i] >> 32 != keys[i - 1] >> 32;
        slots[nodes->count - 1] = (uint32_t)old_slots[(uint32_t)keys[i]];
        moved_to[(uint32_t)keys[i]] = (uint32_t)nodes->count - 1;
    }
    nodes->ends[0] = (uint32_t)nodes->count;
    const gw_relation *relation = &scheme->relations[scheme->links.type];
    size_t pairs = gw_scheme_pairs(scheme, sample->size);
    uint32_t *labels = sample->labels.data;
    for (size_t i = 0; i < 2 * pairs; i++)
        if (group->type == (i < pairs ? relation->source : relation->destination))
            labels[i] = moved_to[labels[i]];
    return GW_OK;
}

static gw_status make_distinct(gw_group *group, size_t type, gw_error *err) {
    const gw_table *nodes = &group->scheme->nodes[type];
    gw_table indices = {{nodes->columns[0]}, 1, nodes->rows};
    gw_group sorting = *group;
    sorting.type = type;
    sorting.indices = &indices;
    GW_TRY(gw_group_run(&sorting, read_indices, err));
    return gw_group_run(&sorting, sort_seeds, err);
}

static gw_status plant_links_and_negatives(gw_group *group, gw_error *err) {
    const gw_relation *relation = &group->scheme->relations[group->scheme->links.type];
    GW_TRY(gw_draw_negatives(group, err));
    GW_TRY(gw_group_run(group, plant_links, err));
    if (group->scheme->disjoint)
        return GW_OK;
    if (relation->source != relation->destination)
        GW_TRY(make_distinct(group, relation->source, err));
    return make_distinct(group, relation->destination, err);
}

gw_status gw_plant_seeds(gw_group *group, gw_error *err) {
    gw_batch_kind kind = group->scheme->kind;
    if (kind == GW_CLUSTERS)
        return gw_group_run(group, plant_parts, err);
    if (kind == GW_SAINT) {
        GW_TRY(gw_group_run(group, draw_roots, err));
        GW_TRY(gw_walk(group, err));
        return make_distinct(group, 0, err);
    }
    GW_TRY(gw_group_run(group, read_seeds, err));
    GW_TRY(gw_group_run(group, settle_input, err));
    return kind == GW_NODES   ? gw_group_run(group, plant_nodes, err)
           : kind == GW_LINKS ? plant_links_and_negatives(group, err)
                              : gw_walk(group, err);
}

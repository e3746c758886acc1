/* A loader's seed links, and what their negatives are drawn from. */
#include <math.h>

#include "base/sort.h"
#include "loader/seeds.h"
#include "loader/shelf.h"
#include "sampler/times.h"

enum { SLOTS, TIMES, SUMS }; /* candidates */
enum { PIECE = 1 << 14, MAX_NEGATIVES = 1 << 20 };

static gw_status list_pairs(gw_seeds *seeds, const gw_recipe *recipe, const int64_t *links,
                            gw_error *err) {
    const gw_store *store = recipe->store;
    const gw_relation *relation = &recipe->scheme.relations[recipe->scheme.links.type];
    size_t count = seeds->table.rows, most = gw_min(count, gw_max(store->info.memory / 256, PIECE));
    GW_TRY(gw_seeds_add_column(seeds, GW_SEED_NODE, sizeof(uint64_t), err));
    GW_SCOPED(gw_buffer) room = {0};
    GW_TRY(gw_buffer_reserve(&room, most, sizeof(int64_t) + sizeof(uint32_t), err));
    uint64_t *pairs = seeds->columns[GW_SEED_NODE].data;
    int64_t *nodes = room.data;
    uint32_t *slots = (uint32_t *)(nodes + most);
    for (size_t first = 0; first < count; first += most)
        for (size_t end = 0, length = gw_min(most, count - first); end < 2; end++) {
            size_t type = end ? relation->destination : relation->source;
            for (size_t i = 0; i < length; i++)
                nodes[i] = links[2 * (first + i) + end];
            GW_TRY(gw_store_slots(store, &store->manifest.node_types[type], nodes, length, slots,
                                  err));
            for (size_t i = 0; i < length; i++)
                pairs[first + i] = end ? pairs[first + i] | (uint64_t)slots[i] << 32 : slots[i];
        }
    return GW_OK;
}

static gw_status refuse_without_times(const gw_recipe *recipe, const char *name, gw_error *err) {
    return gw_fail(err, GW_EINVAL, "%s: the links have no '%s' of their own, so give seed times",
                   recipe->store->info.path, name);
}

/* They are too many to list in memory. */
static gw_status use_all_edges(gw_seeds *seeds, gw_recipe *recipe, const char *time,
                               gw_error *err) {
    gw_scheme *scheme = &recipe->scheme;
    const gw_edge_type *type = &scheme->manifest->edge_types[scheme->links.type];
    const gw_named_array *tensor = time ? gw_named_find(type->tensors, time) : NULL;
    gw_derivation from = {recipe->store, scheme->links.type, &type->csr,
                          recipe->nodes[type->source].rows};
    if (time && !tensor)
        return refuse_without_times(recipe, time, err);
    if (tensor)
        GW_TRY(gw_values_of(recipe->store, tensor, false, &from.values, err));
    const gw_derived *links;
    GW_TRY(gw_shelf_get(recipe, gw_derive_links, &from, (gw_shelf_mark){tensor}, &links, err));
    gw_table table = {{[GW_SEED_NODE] = gw_column_of(&links->more[0]),
                       [GW_SEED_TIME] = tensor ? gw_column_of(&links->keys) : (gw_column){0},
                       [GW_SEED_ID] = gw_column_of(&links->more[1])},
                      GW_SEED_COLUMNS,
                      seeds->count = gw_csr_edges(&type->csr)};
    scheme->time.real_seeds = scheme->time.real;
    return gw_recipe_use(recipe, &table, GW_FOR_SEEDS, (gw_table **)&scheme->seeds, err);
}

static gw_status add_times(gw_seeds *seeds, gw_recipe *recipe, const gw_loader_options *options,
                           const gw_named_array *split, gw_error *err) {
    const char *name = options->sample.time.tensor;
    if (options->seed_times.data)
        return gw_seeds_add_times(seeds, recipe, &options->seed_times, err);
    const gw_named_array *own = split ? gw_named_find(split->tensors, name) : NULL;
    return own ? gw_seeds_add_times(seeds, recipe, &own->file.array, err)
               : refuse_without_times(recipe, name, err);
}

/* ---- Negatives ---- */

static gw_status read_node_keys(const gw_store *store, size_t type, const gw_named_array *tensor,
                                bool weights, gw_buffer *keys, gw_error *err) {
    gw_values values;
    GW_TRY(gw_values_of(store, tensor, weights, &values, err));
    GW_SCOPED(gw_buffer) room = {0};
    GW_SCOPED(gw_buffer) raw = {0};
    GW_TRY(gw_buffer_reserve(keys, values.rows, sizeof(int64_t), err));
    GW_TRY(gw_buffer_reserve(&raw, PIECE, sizeof(int64_t), err));
    for (size_t first = 0; first < values.rows; first += PIECE) {
        size_t length = gw_min(PIECE, values.rows - first);
        double fault;
        GW_TRY(gw_values_read(&values, first, length, &room, raw.data, err));
        size_t converted = gw_values_convert(raw.data, values.dtype, weights, length,
                                             (int64_t *)keys->data + first, &fault);
        if (converted < length)
            return gw_fail(err, GW_EINVAL, "%s: node %s has %g in '%s', but %s", store->info.path,
                           gw_slot_name(store, type, (uint32_t)(first + converted)).text, fault,
                           tensor->name, gw_values_rule(weights));
    }
    return GW_OK;
}

/* Lists the nodes that have weight, in the order of their times. lists holds their keys by slot. */
static gw_status order_candidates(gw_buffer *lists, gw_candidates *candidates, gw_error *err) {
    int64_t *times = lists[TIMES].data, *sums = lists[SUMS].data;
    GW_SCOPED(gw_buffer) room = {0};
    GW_TRY(gw_buffer_reserve(&room, 2 * candidates->count, sizeof(gw_record), err));
    gw_record *records = room.data;
    size_t count = 0;
    for (size_t slot = 0; slot < candidates->count; slot++) {
        records[count] = (gw_record){times ? (uint64_t)times[slot] ^ GW_SIGN_BIT : 0, slot};
        count += !sums || sums[slot] != 0;
    }
    records = gw_sort_records(records, records + count, count);
    GW_TRY(gw_buffer_reserve(&lists[SLOTS], count, sizeof(uint32_t), err));
    uint32_t *slots = lists[SLOTS].data;
    for (size_t i = 0; i < count; i++) {
        slots[i] = (uint32_t)records[i].value;
        records[i].value = sums ? (uint64_t)sums[slots[i]] : 0;
    }
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (times)
            times[i] = (int64_t)(records[i].key ^ GW_SIGN_BIT);
        if (sums)
            sums[i] = gw_key_of_double(sum += gw_double_of_key((int64_t)records[i].value));
    }
    *candidates = (gw_candidates){count, slots, times, sums};
    return GW_OK;
}

static gw_status add_candidates(gw_seeds *seeds, gw_recipe *recipe, size_t end, const char *time,
                                const char *weights, gw_error *err) {
    const gw_store *store = recipe->store;
    const gw_relation *relation = &recipe->scheme.relations[recipe->scheme.links.type];
    size_t type = end ? relation->destination : relation->source;
    const gw_node_type *nodes = &store->manifest.node_types[type];
    const gw_named_array *times = time ? gw_named_find(nodes->tensors, time) : NULL;
    gw_candidates *candidates = &recipe->scheme.links.ends[end];
    gw_buffer *lists = seeds->candidates[end];
    candidates->count = nodes->count;
    if (!times && !weights)
        return GW_OK;
    size_t needed = nodes->count * 2 * (sizeof(gw_record) + sizeof(int64_t));
    if (needed > store->info.memory / 2)
        return gw_fail(err, GW_ENOMEM,
                       "%s: negatives by the times or weights of %" PRIu64
                       " nodes need %s of memory, and the budget is %s",
                       store->info.path, nodes->count, gw_format_size(2 * needed + GW_PAGE).text,
                       gw_format_size(store->info.memory).text);
    if (times)
        GW_TRY(read_node_keys(store, type, times, false, &lists[TIMES], err));
    if (weights) {
        gw_found found;
        GW_TRY(gw_manifest_find(&store->manifest, GW_NODE_TENSOR,
                                gw_qualified_name(nodes->name, weights).text, &found, err));
        GW_TRY(read_node_keys(store, type, found.item, true, &lists[SUMS], err));
    }
    return order_candidates(lists, candidates, err);
}

/* Links that were given may be missing from the graph, and are true all the same. */
static gw_status sort_listed(gw_seeds *seeds, gw_link_scheme *links, gw_error *err) {
    size_t count = seeds->table.rows;
    GW_SCOPED(gw_buffer) spare = {0};
    GW_TRY(gw_buffer_reserve(&seeds->listed, count, sizeof(uint64_t), err));
    GW_TRY(gw_buffer_reserve(&spare, count, sizeof(uint64_t), err));
    memcpy(seeds->listed.data, seeds->columns[GW_SEED_NODE].data, count * sizeof(uint64_t));
    gw_sort_keys(seeds->listed.data, spare.data, count, 0, 64);
    links->listed = seeds->listed.data;
    links->num_listed = count;
    return GW_OK;
}

static gw_status add_negatives(gw_seeds *seeds, gw_recipe *recipe, const gw_loader_options *options,
                               const gw_named_array *split, gw_error *err) {
    gw_link_scheme *links = &recipe->scheme.links;
    const char *time = options->sample.time.tensor;
    if (!links->triplet)
        GW_TRY(add_candidates(seeds, recipe, 0, time, options->links.source_weights, err));
    GW_TRY(add_candidates(seeds, recipe, 1, time, options->links.destination_weights, err));
    if (links->unchecked)
        return GW_OK;
    if (options->seeds && !time)
        GW_TRY(sort_listed(seeds, links, err));
    /* In training, negatives that avoided the held-out edges would give those away. */
    bool held_out = split && split->hides != GW_HIDES_NOTHING;
    return gw_recipe_known_edges(recipe, links->type, time, held_out, &links->known, err);
}

static gw_status settle_types(gw_scheme *scheme, const gw_loader_options *options,
                              const gw_named_array **split, gw_error *err) {
    const gw_manifest *manifest = scheme->manifest;
    gw_link_scheme *links = &scheme->links;
    if (options->split) {
        gw_found found;
        bool qualify = options->type && !strchr(options->split, ':');
        GW_TRY(gw_manifest_find(manifest, GW_EDGE_SPLIT,
                                qualify ? gw_qualified_name(options->type, options->split).text
                                        : options->split,
                                &found, err));
        links->type = found.type;
        *split = found.item;
    } else {
        GW_TRY(gw_manifest_edge_type(manifest, options->type, &links->type, err));
    }
    scheme->seed_type = scheme->relations[links->type].destination;
    links->reverse = gw_opposite_type(manifest, links->type);
    size_t reverse;
    if (!options->links.reverse)
        return GW_OK;
    GW_TRY(gw_manifest_edge_type(manifest, options->links.reverse, &reverse, err));
    links->reverse = (int)reverse;
    if (scheme->relations[reverse].source == scheme->seed_type &&
        scheme->relations[reverse].destination == scheme->relations[links->type].source)
        return GW_OK;
    return gw_fail(err, GW_EINVAL, "%s: %s does not run the other way from %s", manifest->path,
                   gw_edge_type_name(manifest, reverse).text,
                   gw_edge_type_name(manifest, links->type).text);
}

gw_status gw_seeds_add_links(gw_seeds *seeds, gw_recipe *recipe, const gw_loader_options *options,
                             gw_error *err) {
    const gw_link_options *given = &options->links;
    if (!(given->negatives >= 0 && given->negatives <= MAX_NEGATIVES) ||
        (given->triplet && given->negatives != floor(given->negatives)))
        return gw_fail(err, GW_EINVAL,
                       "%g negatives for a link are not from 0 to %d, or for triplets not whole",
                       given->negatives, MAX_NEGATIVES);
    if ((unsigned)given->hide > GW_HIDE_NOTHING)
        return gw_fail(err, GW_EINVAL, "%d is not a gw_hide", (int)given->hide);
    recipe->scheme.links = (gw_link_scheme){.negatives = given->negatives,
                                            .triplet = given->triplet,
                                            .unchecked = given->unchecked,
                                            .hide = given->hide};
    const gw_named_array *split = NULL;
    GW_TRY(settle_types(&recipe->scheme, options, &split, err));
    if (split || options->seeds) {
        seeds->count = seeds->table.rows =
            split ? (size_t)split->file.array.shape[0] : options->num_seeds;
        GW_TRY(list_pairs(seeds, recipe, split ? split->file.array.data : options->seeds, err));
        if (recipe->scheme.time.used)
            GW_TRY(add_times(seeds, recipe, options, split, err));
    } else if (options->seed_times.data) {
        return gw_fail(err, GW_EINVAL, "seed times go with a split or a list of links");
    } else {
        GW_TRY(use_all_edges(seeds, recipe, options->sample.time.tensor, err));
    }
    return given->negatives > 0 ? add_negatives(seeds, recipe, options, split, err) : GW_OK;
}

/* The part of a recipe that says which edges the samplers read: the store's, or derived ones. */
#include <math.h>

#include "loader/ledger.h"
#include "sampler/leaps.h"

enum { MAX_WALK_LENGTH = 1 << 20 };

int gw_opposite_type(const gw_manifest *manifest, size_t type) {
    const gw_edge_type *types = manifest->edge_types, *own = &types[type];
    int named = gw_manifest_reverse_type(manifest, type), only = -1;
    if (own->source == own->destination || (named >= 0 && (size_t)named != type))
        return named >= 0 ? named : (int)type;
    size_t same = 0, opposite = 0;
    for (size_t t = 0; t < manifest->num_edge_types; t++) {
        same += types[t].source == own->source && types[t].destination == own->destination;
        if (types[t].source == own->destination && types[t].destination == own->source) {
            only = (int)t;
            opposite++;
        }
    }
    return same == 1 && opposite == 1 ? only : -1;
}

static gw_status use_file(gw_recipe *recipe, const gw_array_file *file, gw_reach reach,
                          const gw_table **out, gw_error *err) {
    gw_table table = {{gw_column_of(file)}, 1, (uint64_t)file->array.shape[0]};
    return gw_recipe_use(recipe, &table, reach, (gw_table **)out, err);
}

/* keys is optional. */
static gw_status use_csr(gw_recipe *recipe, const gw_csr *csr, const gw_array_file *keys,
                         uint64_t num_sources, gw_reach reach, gw_adjacency *out, gw_error *err) {
    gw_table ranges = gw_csr_ranges(csr);
    *out = (gw_adjacency){csr, num_sources};
    GW_TRY(gw_recipe_use(recipe, &ranges, reach, (gw_table **)&out->ranges, err));
    GW_TRY(use_file(recipe, &csr->neighbors, reach, &out->neighbors, err));
    return keys ? use_file(recipe, keys, reach, &out->keys, err) : GW_OK;
}

static void reads_whole_rows(gw_recipe *recipe, const gw_adjacency *adjacency) {
    size_t width = sizeof(uint32_t) + (adjacency->keys ? sizeof(int64_t) : 0);
    recipe->longest_row =
        gw_max(recipe->longest_row, ((size_t)adjacency->csr->max_degree + 1) * width);
}

static gw_derivation derivation_of(const gw_recipe *recipe, size_t type) {
    const gw_edge_type *edges = &recipe->store->manifest.edge_types[type];
    return (gw_derivation){recipe->store, type, &edges->csr, recipe->nodes[edges->source].rows};
}

/* tensor may be NULL. */
static gw_status set_values(gw_derivation *from, const gw_named_array *tensor, bool weights,
                            gw_error *err) {
    return tensor ? gw_values_of(from->store, tensor, weights, &from->values, err) : GW_OK;
}

static gw_status use_ordered(gw_recipe *recipe, const gw_derivation *from,
                             const gw_named_array *tensor, gw_reach reach, gw_adjacency *out,
                             gw_error *err) {
    const gw_derived *ordered;
    GW_TRY(gw_shelf_get(recipe, gw_derive_ordered, from, (gw_shelf_mark){tensor}, &ordered, err));
    GW_TRY(use_csr(recipe, &ordered->csr, &ordered->keys, from->num_sources, reach, out, err));
    out->weighted = from->values.weights;
    out->timed = !out->weighted;
    gw_time_scale_merge(&recipe->times, ordered->scale);
    reads_whole_rows(recipe, out);
    return GW_OK;
}

static size_t count_tensors(const gw_manifest *manifest, gw_named_kind kind, const char *name,
                            size_t *real) {
    size_t types = kind == GW_NODE_TENSOR ? manifest->num_node_types : manifest->num_edge_types;
    size_t count = 0;
    for (size_t t = 0; t < types; t++) {
        const gw_named_array *tensor = gw_named_find(*gw_manifest_list(manifest, kind, t), name);
        count += tensor != NULL;
        *real += tensor && gw_dtype_is_real(gw_tensor_rows(tensor).dtype);
    }
    return count;
}

static gw_status check_weights(const gw_manifest *manifest, const char *name, gw_error *err) {
    if (!name || count_tensors(manifest, GW_EDGE_TENSOR, name, &(size_t){0}) > 0)
        return GW_OK;
    return gw_fail(err, GW_ENAME, "%s: no edge type has a tensor '%s' to draw by", manifest->path,
                   name);
}

static gw_status settle_times(gw_scheme *scheme, const char *name, gw_error *err) {
    const gw_manifest *manifest = scheme->manifest;
    size_t real = 0, nodes = count_tensors(manifest, GW_NODE_TENSOR, name, &real);
    size_t edges = count_tensors(manifest, GW_EDGE_TENSOR, name, &real);
    scheme->time.of_edges = edges > 0;
    scheme->time.real = real > 0;
    if (nodes + edges == 0)
        return gw_fail(err, GW_ENAME, "%s: no type has a tensor '%s' of times", manifest->path,
                       name);
    if (nodes > 0 && edges > 0)
        return gw_fail(err, GW_EINVAL, "%s: both nodes and edges have times called '%s'",
                       manifest->path, name);
    if (real > 0 && real < nodes + edges)
        return gw_fail(err, GW_EINVAL, "%s: '%s' is integers for some types and floats for others",
                       manifest->path, name);
    return GW_OK;
}

static gw_status set_fanouts(gw_recipe *recipe, const gw_sample_options *options, gw_error *err) {
    size_t bytes = (size_t)options->num_hops * sizeof(int64_t), type;
    for (type = 0; type < recipe->num_edge_types && options->fanouts; type++)
        memcpy(recipe->scheme.relations[type].fanouts, options->fanouts, bytes);
    for (size_t t = 0; t < options->num_typed_fanouts && bytes > 0; t++) {
        GW_TRY(gw_store_edge_type(recipe->store, options->typed_fanouts[t].edge_type, &type, err));
        memcpy(recipe->scheme.relations[type].fanouts, options->typed_fanouts[t].fanouts, bytes);
    }
    return GW_OK;
}

static gw_status add_drawn(gw_recipe *recipe, size_t type, const gw_sample_options *options,
                           gw_error *err) {
    const gw_scheme *scheme = &recipe->scheme;
    const gw_manifest *manifest = scheme->manifest;
    gw_relation *relation = &scheme->relations[type];
    gw_derivation from = derivation_of(recipe, type);
    const char *name = options->weights ?: options->time.tensor;
    from.by_source = scheme->time.used && !scheme->time.of_edges;
    gw_named_arrays tensors = from.by_source ? manifest->node_types[relation->source].tensors
                                             : manifest->edge_types[type].tensors;
    const gw_named_array *tensor = name ? gw_named_find(tensors, name) : NULL;
    if (!tensor) {
        GW_TRY(
            use_csr(recipe, from.csr, NULL, from.num_sources, GW_EACH_HOP, &relation->drawn, err));
        if (scheme->labor || scheme->kind == GW_LINKS)
            reads_whole_rows(recipe, &relation->drawn);
        return GW_OK;
    }
    GW_TRY(set_values(&from, tensor, options->weights, err));
    GW_TRY(use_ordered(recipe, &from, tensor, GW_EACH_HOP, &relation->drawn, err));
    if (!relation->values || scheme->subgraph == GW_INDUCED)
        return GW_OK;
    return use_file(recipe, &relation->drawn.csr->edge_ids, GW_ONCE, &relation->drawn.origins, err);
}

gw_status gw_recipe_add_hops(gw_recipe *recipe, const gw_sample_options *options, gw_error *err) {
    gw_scheme *scheme = &recipe->scheme;
    GW_TRY(check_weights(scheme->manifest, options->weights, err));
    if (options->time.tensor)
        GW_TRY(settle_times(scheme, options->time.tensor, err));
    GW_TRY(set_fanouts(recipe, options, err));
    for (size_t type = 0; type < recipe->num_edge_types; type++) {
        gw_relation *relation = &scheme->relations[type];
        bool drawn = false;
        for (int hop = 0; hop < scheme->hops; hop++)
            drawn |= relation->fanouts[hop] != 0;
        if (drawn)
            GW_TRY(add_drawn(recipe, type, options, err));
        if (scheme->subgraph != GW_INDUCED)
            continue;
        gw_derivation from = derivation_of(recipe, type);
        GW_TRY(use_csr(recipe, from.csr, NULL, from.num_sources, GW_ONCE, &relation->whole, err));
        reads_whole_rows(recipe, &relation->whole);
    }
    return GW_OK;
}

gw_status gw_recipe_known_edges(gw_recipe *recipe, size_t type, const char *time, bool held_out,
                                gw_adjacency *known, gw_error *err) {
    const gw_edge_type *edges = &recipe->store->manifest.edge_types[type];
    gw_derivation from = derivation_of(recipe, type);
    /* In a store that shows the held-out edges, the two CSRs have changed places. */
    held_out &= gw_present(&edges->whole_csr.offsets) &&
                gw_csr_edges(&edges->whole_csr) > gw_csr_edges(&edges->csr);
    from.csr = held_out ? &edges->whole_csr : &edges->csr;
    const gw_named_array *tensor =
        time ? gw_named_find(held_out ? edges->whole_tensors : edges->tensors, time) : NULL;
    GW_TRY(set_values(&from, tensor, false, err));
    GW_TRY(tensor ? use_ordered(recipe, &from, tensor, GW_FOR_SEEDS, known, err)
                  : use_csr(recipe, from.csr, NULL, from.num_sources, GW_FOR_SEEDS, known, err));
    reads_whole_rows(recipe, known);
    return GW_OK;
}

/* ---- Walks ---- */

static gw_status add_leg(gw_recipe *recipe, size_t type, const char *weights, gw_leg *leg,
                         gw_error *err) {
    const gw_edge_type *edges = &recipe->store->manifest.edge_types[type];
    const gw_walk_scheme *walks = &recipe->scheme.walks;
    const gw_named_array *tensor = weights ? gw_named_find(edges->tensors, weights) : NULL;
    *leg = (gw_leg){type, edges->source, edges->destination};
    gw_derivation from = derivation_of(recipe, type);
    const gw_derived *transposed = NULL;
    /* An edge and its reverse may differ in weight, so only unweighted ones stand for each other.
     */
    if (tensor || edges->csr.directed || leg->from != leg->to) {
        GW_TRY(set_values(&from, tensor, true, err));
        GW_TRY(gw_shelf_get(recipe, gw_derive_transposed, &from, (gw_shelf_mark){tensor},
                            &transposed, err));
        from.csr = &transposed->csr;
    }
    from.num_sources = recipe->nodes[leg->to].rows;
    bool second_order = gw_walks_look_back(walks);
    if (second_order || !tensor)
        GW_TRY(use_csr(recipe, from.csr, NULL, from.num_sources, GW_EACH_STEP, &leg->sorted, err));
    if (second_order)
        reads_whole_rows(recipe, &leg->sorted);
    leg->drawn = leg->sorted;
    if (!tensor)
        return GW_OK;
    from.values.column = gw_column_of(&transposed->keys);
    from.values.dtype = GW_F64;
    return use_ordered(recipe, &from, NULL, GW_EACH_STEP, &leg->drawn, err);
}

static gw_status check_walks(const gw_walk_options *options, gw_walk_scheme *walks, gw_error *err) {
    *walks = (gw_walk_scheme){(size_t)options->length, gw_max(options->metapath.count, 1),
                              .p = options->p == 0 ? 1 : options->p,
                              .q = options->q == 0 ? 1 : options->q, .stay = options->stay};
    if (options->length < 0 || options->length > MAX_WALK_LENGTH)
        return gw_fail(err, GW_EINVAL,
                       "a walk of %" PRId64 " steps is outside the limits of 0 to %d",
                       options->length, MAX_WALK_LENGTH);
    if (!(walks->p >= 1e-9 && walks->p <= 1e9 && walks->q >= 1e-9 && walks->q <= 1e9))
        return gw_fail(err, GW_EINVAL, "p (%g) and q (%g) must be from 1e-9 to 1e9", walks->p,
                       walks->q);
    if (walks->num_legs > 1 && gw_walks_look_back(walks))
        return gw_fail(err, GW_EINVAL, "p and q cannot be combined with a metapath of %zu types",
                       walks->num_legs);
    return GW_OK;
}

gw_status gw_recipe_add_walks(gw_recipe *recipe, const gw_loader_options *options, gw_error *err) {
    const gw_manifest *manifest = recipe->scheme.manifest;
    gw_walk_scheme *walks = &recipe->scheme.walks;
    gw_texts path = options->walks.metapath;
    GW_TRY(check_walks(&options->walks, walks, err));
    GW_TRY(check_weights(manifest, options->sample.weights, err));
    gw_leg *legs = gw_arena_new(&recipe->arena, walks->num_legs, sizeof *legs, err);
    if (!(walks->legs = legs))
        return GW_ENOMEM;
    for (size_t l = 0, type; l < walks->num_legs; l++) {
        GW_TRY(gw_manifest_edge_type(manifest, path.count ? path.items[l] : NULL, &type, err));
        GW_TRY(add_leg(recipe, type, options->sample.weights, &legs[l], err));
    }
    for (size_t step = 1; step < gw_min(walks->length, walks->num_legs + 1); step++) {
        size_t reached = legs[step - 1].to, next = legs[step < walks->num_legs ? step : 0].from;
        if (reached != next)
            return gw_fail(
                err, GW_EINVAL,
                "%s: after step %zu a walk is at a node of type '%s', but its next edges "
                "start from '%s'",
                manifest->path, step, manifest->node_types[reached].name,
                manifest->node_types[next].name);
    }
    for (size_t l = 0; l < walks->num_legs && walks->stay; l++)
        if (legs[l].from != legs[l].to)
            return gw_fail(err, GW_EINVAL, "a walk through several node types cannot stay put");
    return GW_OK;
}

gw_status gw_recipe_add_leaps(gw_recipe *recipe, size_t walks, gw_error *err) {
    gw_walk_scheme *scheme = &recipe->scheme.walks;
    const gw_leg *leg = scheme->legs;
    const gw_store_info *info = &recipe->store->info;
    uint64_t edges = gw_csr_edges(leg->drawn.csr);
    if (scheme->num_legs > 1 || leg->from != leg->to || leg->drawn.weighted ||
        (gw_walks_look_back(scheme) && info->edge_types[leg->type].directed) ||
        !gw_leaps_fit(leg->drawn.csr) ||
        info->topology_bytes + edges * sizeof(uint64_t) > info->memory / 3)
        return GW_OK;
    gw_ledger *ledger;
    GW_TRY(gw_ledger_of(recipe->store, &ledger, err));
    ledger->walked += gw_min(walks, edges) * scheme->length;
    /* Building them takes about as long as a step for each edge, and loaders run many epochs. */
    if (ledger->walked < edges / 4)
        return GW_OK;
    gw_derivation from = {recipe->store, leg->type, leg->drawn.csr, leg->drawn.num_sources};
    const gw_derived *leaps;
    gw_status status =
        gw_shelf_get(recipe, gw_derive_leaps, &from, (gw_shelf_mark){0}, &leaps, err);
    if (status == GW_EIO || status == GW_ENOENT) /* With no room for them, walks do without. */
        return GW_OK;
    GW_TRY(status);
    return use_file(recipe, &leaps->more[0], GW_FOR_SEEDS, &scheme->leaps, err);
}

#include "loader/recipe.h"

#include <math.h>
#include <stdio.h>

static gw_status check_fanouts(const int64_t *fanouts, int hops, gw_error *err) {
    for (int hop = 0; fanouts && hop < hops; hop++)
        if (fanouts[hop] < -1 || fanouts[hop] > INT32_MAX)
            return gw_fail(err, GW_EINVAL, "the fan-out %" PRId64 " is neither -1 nor from 0 to %d",
                           fanouts[hop], INT32_MAX);
    return GW_OK;
}

/* The first two options that do not go together, or NULL. */
static const char *find_clash(const gw_loader_options *options) {
    const gw_sample_options *sample = &options->sample;
    const gw_time_options *time = &sample->time;
    bool disjoint = sample->disjoint || time->tensor, hops = options->kind <= GW_LINKS;
    const struct {
        bool found;
        const char *text;
    } clashes[] = {
        {sample->weights && time->tensor, "weights cannot be combined with times"},
        {sample->labor && (sample->weights || disjoint || sample->replace),
         "LABOR cannot be combined with weights, times, disjoint subgraphs or replacement"},
        {sample->subgraph == GW_INDUCED && disjoint,
         "an induced subgraph cannot be disjoint, or use times"},
        {sample->subgraph != GW_DIRECTIONAL && sample->resample,
         "only a directional subgraph can be resampled"},
        {!time->tensor && (time->latest || time->strictly_before || time->window != 0 ||
                           options->seed_times.data),
         "seed times, a window and the choice by time need a tensor of times"},
        {!hops && (sample->num_hops > 0 || disjoint || sample->labor ||
                   sample->subgraph != GW_DIRECTIONAL),
         "walks and clusters take no fan-outs, times or kinds of subgraph"},
        {options->kind == GW_WALKS &&
             sample->num_tensors + sample->num_borrowed + sample->num_edge_tensors > 0,
         "walks have no tensors"},
        {options->kind == GW_CLUSTERS && sample->weights, "clusters are not drawn by weights"},
        {options->kind != GW_LINKS && options->links.negatives != 0, "only links have negatives"},
        {options->replay && sample->omitted.tensor, "replayed batches cannot omit rows"},
        {!sample->allocator.allocate != !sample->allocator.release,
         "an allocator needs both allocate and release"},
    };
    for (size_t c = 0; c < GW_COUNT(clashes); c++)
        if (clashes[c].found)
            return clashes[c].text;
    return NULL;
}

static gw_status check_options(const gw_store *store, const gw_loader_options *options,
                               gw_error *err) {
    const gw_sample_options *sample = &options->sample;
    if ((unsigned)options->kind > GW_SAINT || (unsigned)sample->subgraph > GW_INDUCED)
        return gw_fail(err, GW_EINVAL, "%d is not a gw_batch_kind, or %d not a gw_subgraph_type",
                       (int)options->kind, (int)sample->subgraph);
    if (sample->num_hops < 0 || sample->num_hops > GW_MAX_HOPS)
        return gw_fail(err, GW_EINVAL, "%d hops are outside the limits of 0 to %d",
                       sample->num_hops, GW_MAX_HOPS);
    GW_TRY(check_fanouts(sample->fanouts, sample->num_hops, err));
    for (size_t t = 0; t < sample->num_typed_fanouts; t++)
        GW_TRY(check_fanouts(sample->typed_fanouts[t].fanouts, sample->num_hops, err));
    if (!(sample->time.window >= 0 && isfinite(sample->time.window)))
        return gw_fail(err, GW_EINVAL, "the window %g is negative or not finite",
                       sample->time.window);
    if (options->kind >= GW_CLUSTERS && store->info.num_node_types > 1)
        return gw_fail(err, GW_EINVAL,
                       "%s: has %zu node types, but clusters and GraphSAINT need one",
                       store->info.path, store->info.num_node_types);
    return find_clash(options) ? gw_fail(err, GW_EINVAL, "%s", find_clash(options)) : GW_OK;
}

gw_status gw_recipe_init(gw_recipe *recipe, gw_store *store, const gw_loader_options *options,
                         gw_error *err) {
    const gw_sample_options *sample = &options->sample;
    const gw_manifest *manifest = &store->manifest;
    size_t node_types = manifest->num_node_types, edge_types = manifest->num_edge_types;
    *recipe = (gw_recipe){
        .store = gw_store_retain(store),
        .scheme = {.manifest = manifest,
                   .kind = options->kind,
                   .hops = sample->num_hops,
                   .replace = sample->replace,
                   .resample = sample->resample,
                   .disjoint = sample->disjoint || sample->time.tensor,
                   .labor = sample->labor,
                   .subgraph = options->kind >= GW_CLUSTERS ? GW_INDUCED : sample->subgraph,
                   .time = {.used = sample->time.tensor,
                            .latest = sample->time.latest,
                            .strictly_before = sample->time.strictly_before,
                            .window = sample->time.window}},
        .random = gw_random_seed(sample->seed),
        .allocator = sample->allocator,
        .watcher = {.progress = options->progress, .progress_context = options->progress_context},
        .num_node_types = node_types,
        .num_edge_types = edge_types};
    GW_TRY(check_options(store, options, err));
    gw_arena *arena = &recipe->arena;
    if (!(recipe->scheme.nodes = recipe->own = recipe->nodes =
              gw_arena_new(arena, node_types, sizeof(gw_table), err)) ||
        !(recipe->node_types = gw_arena_new(arena, node_types, sizeof(gw_node_recipe), err)) ||
        !(recipe->edge_types = gw_arena_new(arena, edge_types, sizeof(gw_edge_recipe), err)) ||
        !(recipe->scheme.relations = gw_arena_new(arena, edge_types, sizeof(gw_relation), err)))
        return GW_ENOMEM;
    for (size_t t = 0; t < edge_types; t++) {
        gw_relation *relation = &recipe->scheme.relations[t];
        relation->source = manifest->edge_types[t].source;
        relation->destination = manifest->edge_types[t].destination;
        relation->mirror =
            sample->subgraph == GW_BIDIRECTIONAL ? gw_opposite_type(manifest, t) : -1;
    }
    GW_TRY(gw_recipe_add_tensors(recipe, options, err));
    if (options->kind == GW_WALKS || options->kind == GW_SAINT)
        GW_TRY(gw_recipe_add_walks(recipe, options, err));
    if (options->kind == GW_SAINT && options->walks.coverage != 0)
        GW_TRY(gw_recipe_add_norms(recipe, options, err));
    return gw_recipe_add_hops(recipe, sample, err);
}

gw_status gw_recipe_use(gw_recipe *recipe, const gw_table *table, gw_reach reach, gw_table **out,
                        gw_error *err) {
    gw_use **link = &recipe->uses;
    while (*link && (table->count != 1 || (*link)->table.count != 1 ||
                     (*link)->table.columns->file != table->columns->file))
        link = &(*link)->next;
    if (!*link) {
        if (!(*link = gw_arena_new(&recipe->arena, 1, sizeof **link, err)))
            return GW_ENOMEM;
        (*link)->table = *table;
    }
    (*link)->reach = reach > (*link)->reach ? reach : (*link)->reach;
    *out = &(*link)->table;
    return GW_OK;
}

static void list_columns(gw_recipe *recipe, gw_table *table) {
    gw_table_set_resident(table, false);
    if (gw_table_swept_width(table) > 0)
        recipe->sweep_minimum = gw_max(recipe->sweep_minimum, gw_sweep_minimum(table));
    gw_table_set_resident(table, true);
    for (size_t c = 0; c < table->count; c++)
        if (table->columns[c].file)
            recipe->columns[recipe->num_columns++] = &table->columns[c];
}

gw_status gw_recipe_seal(gw_recipe *recipe, gw_error *err) {
    size_t most = recipe->num_columns = 0;
    for (size_t t = 0; t < recipe->num_node_types; t++)
        most += recipe->nodes[t].count;
    for (const gw_use *use = recipe->uses; use; use = use->next)
        most += use->table.count;
    if (!(recipe->columns = gw_arena_new(&recipe->arena, most, sizeof(gw_column *), err)))
        return GW_ENOMEM;
    for (size_t t = 0; t < recipe->num_node_types; t++)
        list_columns(recipe, &recipe->own[t]);
    for (gw_use *use = recipe->uses; use; use = use->next)
        list_columns(recipe, &use->table);
    return GW_OK;
}

static void keep_range(gw_table *table, const gw_node_type *type, gw_slots range) {
    table->rows = range.end - range.first;
    for (gw_column *column = table->columns; column < table->columns + table->count; column++) {
        bool is_whole = (uint64_t)column->file->array.shape[0] == type->count;
        column->skipped = (range.first - (is_whole ? 0 : type->held.first)) * column->stride;
        column->data += column->skipped;
    }
}

gw_status gw_recipe_divide(gw_recipe *recipe, gw_owners owners, gw_error *err) {
    gw_table *own = gw_arena_new(&recipe->arena, recipe->num_node_types, sizeof *own, err);
    if (!own)
        return GW_ENOMEM;
    for (size_t t = 0; t < recipe->num_node_types; t++) {
        const uint32_t *range = gw_owners_firsts(&owners, t) + owners.own;
        own[t] = recipe->nodes[t];
        keep_range(&own[t], &recipe->store->manifest.node_types[t], (gw_slots){range[0], range[1]});
        gw_table_set_resident(&recipe->nodes[t], false);
        owners.section = gw_max(owners.section, GW_RECORD_HEAD_BYTES + gw_table_width(&own[t]));
    }
    recipe->own = own;
    recipe->owners = owners;
    return gw_recipe_seal(recipe, err);
}

void gw_recipe_free(gw_recipe *recipe) {
    gw_rank_set_free(&recipe->omitted.slots);
    gw_arena_free(&recipe->arena);
    gw_store_close(recipe->store);
    recipe->store = NULL;
}

void gw_recipe_set_resident(const gw_recipe *recipe, bool resident) {
    for (size_t c = 0; c < recipe->num_columns; c++)
        recipe->columns[c]->resident = resident || recipe->columns[c]->width == 0;
}

size_t gw_recipe_stored_bytes(const gw_recipe *recipe) {
    size_t bytes = 0;
    for (size_t c = 0; c < recipe->num_columns; c++)
        bytes += gw_array_file_charge(recipe->columns[c]->file);
    return bytes;
}

size_t gw_recipe_swept_bytes(const gw_recipe *recipe) {
    size_t bytes = 0;
    for (size_t c = 0; c < recipe->num_columns; c++)
        bytes += recipe->columns[c]->resident ? 0 : gw_array_file_charge(recipe->columns[c]->file);
    return bytes;
}

gw_long_name gw_qualified_name(const char *type, const char *name) {
    gw_long_name qualified;
    snprintf(qualified.text, sizeof qualified.text, "%s:%s", type, name);
    return qualified;
}

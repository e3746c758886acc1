#include "loader/seeds.h"

#include "base/dtype.h"
#include "io/damage.h"

gw_status gw_seeds_add_column(gw_seeds *seeds, size_t column, size_t width, gw_error *err) {
    GW_TRY(gw_buffer_reserve(&seeds->columns[column], seeds->table.rows, width, err));
    seeds->table.columns[column] = (gw_column){
        .data = seeds->columns[column].data, .stride = width, .width = width, .resident = true};
    return GW_OK;
}

/* Calendar times are at least 1e8 in seconds or any finer unit, and units differ by 1,000. */
static bool dwarfs(gw_time_scale larger, gw_time_scale smaller) {
    return smaller.most > 0 && larger.least >= 1e8 && larger.least >= 100 * smaller.most;
}

gw_status gw_seeds_add_times(gw_seeds *seeds, gw_recipe *recipe, const gw_array *times,
                             gw_error *err) {
    size_t count = seeds->table.rows, bytes;
    size_t given = times->ndim == 0 ? gw_min(count, 1) : count;
    gw_array list = times->ndim == 0 ? gw_vector(times->dtype, times->data, given) : *times;
    GW_TRY(gw_array_check(&list, "seed_times", &bytes, err));
    if ((size_t)list.shape[0] != given || bytes != given * gw_dtype_size(list.dtype))
        return gw_fail(err, GW_EINVAL, "the seed times have the shape %s, but there are %zu seeds",
                       gw_array_shape_text(times).text, count);
    GW_TRY(gw_seeds_add_column(seeds, GW_SEED_TIME, sizeof(int64_t), err));
    int64_t *keys = seeds->columns[GW_SEED_TIME].data;
    double fault;
    size_t converted = gw_values_convert(times->data, times->dtype, false, given, keys, &fault);
    if (converted < given)
        return gw_fail(err, GW_EINVAL, "seed %zu has the time %g, but %s", converted, fault,
                       gw_values_rule(false));
    for (size_t i = given; i < count; i++)
        keys[i] = keys[0];
    gw_time_scale own = {0}, graph = recipe->times;
    recipe->scheme.time.real_seeds = gw_dtype_is_real(times->dtype);
    gw_time_scale_add(&own, keys, count, recipe->scheme.time.real_seeds);
    if (dwarfs(own, graph) || dwarfs(graph, own))
        return gw_fail(err, GW_EINVAL,
                       "%s: the seed times, from %g to %g, are in another unit than the graph's, "
                       "from %g to %g",
                       recipe->store->info.path, own.least, own.most, graph.least, graph.most);
    return GW_OK;
}

/* ---- Seed nodes ---- */

static gw_status list_all_nodes(const gw_node_type *type, uint32_t *slots, gw_error *err) {
    for (size_t node = 0; node < type->count; node++)
        slots[node] = (uint32_t)node;
    if (!gw_present(&type->slots))
        return GW_OK;
    GW_TRY(gw_file_read(&type->slots.file, GW_PAGE, slots, type->count * sizeof *slots, err));
    return gw_check_below(&type->slots, "slot", slots, type->count, type->count, err);
}

static gw_status list_mixed_nodes(gw_seeds *seeds, const gw_store *store, const int64_t *nodes,
                                  const uint8_t *types, gw_error *err) {
    size_t count = seeds->table.rows;
    GW_TRY(gw_seeds_add_column(seeds, GW_SEED_TYPE, sizeof *types, err));
    memcpy(seeds->columns[GW_SEED_TYPE].data, types, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && types[end] == types[first])
            end++;
        if (types[first] >= store->info.num_node_types)
            return gw_fail(err, GW_ERANGE, "%s: has no node type %d", store->info.path,
                           types[first]);
        GW_TRY(gw_store_slots(store, &store->manifest.node_types[types[first]], nodes + first,
                              end - first, (uint32_t *)seeds->columns->data + first, err));
    }
    return GW_OK;
}

static gw_status add_own_times(gw_seeds *seeds, gw_recipe *recipe, const char *name,
                               const int64_t *nodes, gw_error *err) {
    const gw_node_type *type = &recipe->store->manifest.node_types[recipe->scheme.seed_type];
    const gw_named_array *tensor = gw_named_find(type->tensors, name);
    if (!tensor || seeds->table.columns[GW_SEED_TYPE].width)
        return gw_fail(err, GW_EINVAL,
                       "%s: the seeds have no '%s' of their own, so give seed times",
                       recipe->store->info.path, name);
    size_t count = seeds->table.rows;
    gw_array times = gw_tensor_rows(tensor);
    GW_SCOPED(gw_buffer) rows = {0};
    GW_SCOPED(gw_buffer) all = {0};
    GW_TRY(gw_buffer_reserve(&rows, count, gw_array_row_bytes(&times), err));
    GW_TRY(gw_buffer_reserve(&all, nodes ? 0 : count, sizeof *nodes, err));
    for (size_t node = 0; !nodes && node < count; node++)
        ((int64_t *)all.data)[node] = (int64_t)node;
    GW_TRY(gw_store_gather(recipe->store, gw_qualified_name(type->name, name).text,
                           nodes ?: all.data, count, times.data = rows.data, err));
    times.shape[0] = (int64_t)count;
    return gw_seeds_add_times(seeds, recipe, &times, err);
}

/* Finds the seeds' type and, if they are a split, their list. */
static gw_status find_nodes(gw_scheme *scheme, const gw_loader_options *options,
                            const int64_t **nodes, size_t *count, gw_error *err) {
    const gw_manifest *manifest = scheme->manifest;
    const char *type = options->type;
    if (!type && options->kind == GW_WALKS)
        type = manifest->node_types[scheme->walks.legs->from].name;
    if (options->split) {
        gw_found found;
        bool qualify = type && !strchr(options->split, ':');
        GW_TRY(gw_manifest_find(manifest, GW_NODE_SPLIT,
                                qualify && manifest->num_node_types > 1
                                    ? gw_qualified_name(type, options->split).text
                                    : options->split,
                                &found, err));
        scheme->seed_type = found.type;
        *nodes = found.item->file.array.data;
        *count = (size_t)found.item->file.array.shape[0];
    } else if (!options->seed_types) {
        GW_TRY(gw_manifest_node_type(manifest, type, &scheme->seed_type, err));
        *count = *nodes ? *count : manifest->node_types[scheme->seed_type].count;
    }
    if (options->kind == GW_WALKS && scheme->seed_type != scheme->walks.legs->from)
        return gw_fail(err, GW_EINVAL, "%s: the walks start at nodes of type '%s', not '%s'",
                       manifest->path, manifest->node_types[scheme->walks.legs->from].name,
                       manifest->node_types[scheme->seed_type].name);
    return GW_OK;
}

static gw_status add_nodes(gw_seeds *seeds, gw_recipe *recipe, const gw_loader_options *options,
                           gw_error *err) {
    const gw_store *store = recipe->store;
    const int64_t *nodes = options->seeds;
    size_t count = options->num_seeds;
    GW_TRY(find_nodes(&recipe->scheme, options, &nodes, &count, err));
    const gw_node_type *type = &store->manifest.node_types[recipe->scheme.seed_type];
    seeds->count = seeds->table.rows = count;
    GW_TRY(gw_seeds_add_column(seeds, GW_SEED_NODE, sizeof(uint32_t), err));
    GW_TRY(options->seed_types ? list_mixed_nodes(seeds, store, nodes, options->seed_types, err)
           : nodes ? gw_store_slots(store, type, nodes, count, seeds->columns->data, err)
                   : list_all_nodes(type, seeds->columns->data, err));
    if (options->kind == GW_WALKS &&
        (options->walks.repeats < 0 ||
         __builtin_mul_overflow(count, gw_max((size_t)options->walks.repeats, 1), &seeds->count) ||
         seeds->count > INT64_MAX))
        return gw_fail(err, GW_ERANGE, "%" PRId64 " walks from each of %zu nodes are out of range",
                       options->walks.repeats, count);
    if (!recipe->scheme.time.used)
        return GW_OK;
    return options->seed_times.data
               ? gw_seeds_add_times(seeds, recipe, &options->seed_times, err)
               : add_own_times(seeds, recipe, options->sample.time.tensor, nodes, err);
}

static gw_status check_options(const gw_loader_options *options, gw_error *err) {
    if (options->batch_size < 0 || options->max_batches < 0)
        return gw_fail(err, GW_EINVAL,
                       "the batch size (%" PRId64 ") and the number of batches (%" PRId64
                       ") cannot be negative",
                       options->batch_size, options->max_batches);
    if ((unsigned)options->shuffle > GW_SHUFFLE_COMMUNITY)
        return gw_fail(err, GW_EINVAL, "%d is not a gw_shuffle", (int)options->shuffle);
    if (options->split && options->seeds)
        return gw_fail(err, GW_EINVAL, "give a split or seeds, not both");
    if (options->seed_types && (options->kind != GW_NODES || !options->seeds))
        return gw_fail(err, GW_EINVAL, "seed types go with a list of seed nodes");
    if (options->kind >= GW_CLUSTERS && (options->split || options->seeds))
        return gw_fail(err, GW_EINVAL, "clusters and GraphSAINT take no seeds");
    if (options->kind == GW_SAINT &&
        (options->max_batches == 0 ||
         options->max_batches > INT32_MAX / (options->ranks.world_size ?: 1) ||
         options->batch_size > INT32_MAX))
        return gw_fail(err, GW_EINVAL,
                       "GraphSAINT needs from 1 to %d batches in an epoch, and roots", INT32_MAX);
    return GW_OK;
}

gw_status gw_seeds_init(gw_seeds *seeds, gw_recipe *recipe, const gw_loader_options *options,
                        gw_error *err) {
    GW_TRY(check_options(options, err));
    const gw_node_type *type = recipe->store->manifest.node_types;
    size_t size = gw_batch_size(recipe->store, options);
    seeds->table.count = GW_SEED_COLUMNS;
    seeds->shuffle = options->kind == GW_SAINT ? GW_SHUFFLE_NONE : options->shuffle;
    seeds->epoch = -1;
    seeds->rank = (size_t)options->ranks.rank;
    seeds->world_size = (size_t)options->ranks.world_size ?: 1;
    gw_table_set_resident(&seeds->table, true);
    recipe->scheme.seeds = &seeds->table;
    if (options->kind == GW_CLUSTERS)
        seeds->count = (size_t)type->bounds.array.shape[0] - 1;
    else if (options->kind == GW_SAINT)
        seeds->count =
            type->count > 0 ? size * (size_t)options->max_batches * seeds->world_size : 0;
    else
        GW_TRY(options->kind == GW_LINKS ? gw_seeds_add_links(seeds, recipe, options, err)
                                         : add_nodes(seeds, recipe, options, err));
    seeds->computes_order = recipe->scheme.seeds != &seeds->table || seeds->count > GW_MAX_NODES;
    if (seeds->shuffle == GW_SHUFFLE_COMMUNITY &&
        (seeds->computes_order || seeds->count != seeds->table.rows || options->seed_types))
        return gw_fail(err, GW_EINVAL,
                       "shuffling by community needs a split or list of seeds, of one type");
    size_t most = gw_ceil_div(seeds->count, seeds->world_size);
    size_t batches =
        options->drop_last ? seeds->count / seeds->world_size / size : gw_ceil_div(most, size);
    seeds->batches =
        (int64_t)(options->max_batches ? gw_min(batches, (size_t)options->max_batches) : batches);
    seeds->batch_size = gw_min(size, most);
    if (options->kind == GW_WALKS)
        GW_TRY(gw_recipe_add_leaps(
            recipe, gw_min(seeds->count, (size_t)seeds->batches * seeds->batch_size), err));
    return gw_recipe_seal(recipe, err);
}

void gw_seeds_free(gw_seeds *seeds) {
    for (size_t c = 0; c < GW_SEED_COLUMNS; c++)
        gw_buffer_free(&seeds->columns[c]);
    for (size_t c = 0; c < 2 * GW_COUNT(*seeds->candidates); c++)
        gw_buffer_free(&seeds->candidates[c % 2][c / 2]);
    gw_buffer_free(&seeds->listed);
    gw_buffer_free(&seeds->order);
}

size_t gw_seeds_bytes(const gw_seeds *seeds) {
    static const size_t lists[] = {
        [GW_SHUFFLE_NONE] = 0, [GW_SHUFFLE_UNIFORM] = 1, [GW_SHUFFLE_COMMUNITY] = 2};
    size_t bytes = seeds->listed.bytes;
    for (size_t c = 0; c < GW_SEED_COLUMNS; c++)
        bytes += seeds->columns[c].bytes;
    for (size_t c = 0; c < 2 * GW_COUNT(*seeds->candidates); c++)
        bytes += seeds->candidates[c % 2][c / 2].bytes;
    return bytes +
           (seeds->computes_order ? 0 : lists[seeds->shuffle] * seeds->count * sizeof(uint32_t));
}

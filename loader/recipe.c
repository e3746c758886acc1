#include "loader/recipe.h"

#include <stdio.h>
#include <string.h>

#include "base/dtype.h"

static void add_column(gw_table *table, const gw_array_file *file) {
    table->columns[table->count++] = gw_column_of(file);
}

static gw_status add_kind(gw_recipe *recipe, const char *name, gw_array row, gw_error *err) {
    for (size_t t = 0; t < recipe->num_tensors; t++)
        if (strcmp(recipe->tensors[t].name, name) == 0)
            return gw_fail(err, GW_EINVAL, "the tensor '%s' is asked for twice", name);
    gw_tensor_kind *kind = &recipe->tensors[recipe->num_tensors++];
    snprintf(kind->name, sizeof kind->name, "%s", name);
    kind->row = row;
    return GW_OK;
}

static gw_status add_borrowed(gw_recipe *recipe, const gw_tensor *tensor, gw_error *err) {
    size_t bytes, width;
    GW_TRY(gw_array_check(&tensor->array, tensor->name, &bytes, err));
    if (tensor->array.shape[0] != recipe->store->info.num_nodes)
        return gw_fail(err, GW_EINVAL,
                       "array '%s': has %" PRId64 " rows, but %s has %" PRId64 " nodes",
                       tensor->name, tensor->array.shape[0], recipe->store->info.path,
                       recipe->store->info.num_nodes);
    width = gw_array_row_bytes(&tensor->array);
    recipe->borrowed.columns[recipe->borrowed.count++] =
        (gw_column){.data = tensor->array.data, .stride = width, .width = width, .resident = true};
    return add_kind(recipe, tensor->name, tensor->array, err);
}

static gw_status check_options(const gw_sample_options *options, gw_error *err) {
    if (options->num_hops < 0 || options->num_hops > GW_MAX_HOPS)
        return gw_fail(err, GW_EINVAL, "%d hops are outside the limits of 0 to %d",
                       options->num_hops, GW_MAX_HOPS);
    for (int hop = 0; hop < options->num_hops; hop++)
        if (options->fanouts[hop] < -1 || options->fanouts[hop] > INT32_MAX)
            return gw_fail(err, GW_EINVAL, "the fan-out %" PRId64 " is neither -1 nor from 0 to %d",
                           options->fanouts[hop], INT32_MAX);
    if (options->num_tensors + options->num_borrowed > GW_MAX_TENSORS)
        return gw_fail(err, GW_EINVAL, "%zu tensors are past the limit of %d in a batch",
                       options->num_tensors + options->num_borrowed, GW_MAX_TENSORS);
    if (!options->allocator.allocate != !options->allocator.release)
        return gw_fail(err, GW_EINVAL, "an allocator needs both allocate and release");
    return GW_OK;
}

gw_status gw_recipe_init(gw_recipe *recipe, gw_store *store, const gw_sample_options *options,
                         gw_error *err) {
    GW_TRY(check_options(options, err));
    if (store->info.num_node_types > 1 || store->info.num_edge_types > 1)
        return gw_fail(err, GW_EINVAL, "%s: has several types, and only plain graphs are sampled",
                       store->info.path);
    const gw_node_type *type = store->manifest.node_types;
    *recipe = (gw_recipe){.store = store,
                          .hops = options->num_hops,
                          .replace = options->replace,
                          .resample = options->resample,
                          .random = gw_random_seed(options->seed),
                          .allocator = options->allocator,
                          .ranges = gw_csr_ranges(&store->manifest.edge_types->csr),
                          .edges.rows = gw_csr_edges(&store->manifest.edge_types->csr),
                          .nodes.rows = type->count,
                          .has_indices = gw_present(&type->indices),
                          .has_ids = gw_present(&type->ids)};
    for (int hop = 0; hop < recipe->hops; hop++)
        recipe->fanouts[hop] = options->fanouts[hop];
    add_column(&recipe->edges, &store->manifest.edge_types->csr.neighbors);
    if (options->edge_ids)
        add_column(&recipe->edges, &store->manifest.edge_types->csr.edge_ids);
    if (recipe->has_indices)
        add_column(&recipe->nodes, &type->indices);
    if (recipe->has_ids)
        add_column(&recipe->nodes, recipe->has_indices ? &type->slot_ids : &type->ids);
    for (size_t t = 0; t < options->num_tensors; t++) {
        gw_found found;
        GW_TRY(
            gw_manifest_find(&store->manifest, GW_NODE_TENSOR, options->tensors[t], &found, err));
        GW_TRY(add_kind(recipe, options->tensors[t], gw_tensor_rows(found.item), err));
        recipe->nodes.columns[recipe->nodes.count++] = gw_tensor_column(found.item);
    }
    for (size_t t = 0; t < options->num_borrowed; t++)
        GW_TRY(add_borrowed(recipe, &options->borrowed[t], err));
    gw_recipe_set_resident(recipe, true);
    return GW_OK;
}

size_t gw_recipe_columns(gw_recipe *recipe, gw_column *columns[GW_RECIPE_COLUMNS]) {
    gw_table *tables[] = {&recipe->ranges, &recipe->edges, &recipe->nodes};
    size_t count = 0;
    for (size_t t = 0; t < GW_COUNT(tables); t++)
        for (size_t c = 0; c < tables[t]->count; c++)
            columns[count++] = &tables[t]->columns[c];
    return count;
}

size_t gw_recipe_stored_bytes(gw_recipe *recipe) {
    gw_column *columns[GW_RECIPE_COLUMNS];
    size_t bytes = 0;
    for (size_t c = gw_recipe_columns(recipe, columns); c-- > 0;)
        bytes += columns[c]->file->file.size;
    return bytes;
}

void gw_recipe_set_resident(gw_recipe *recipe, bool resident) {
    gw_table_set_resident(&recipe->ranges, resident);
    gw_table_set_resident(&recipe->edges, resident);
    gw_table_set_resident(&recipe->nodes, resident);
}

size_t gw_recipe_sweep_minimum(const gw_recipe *recipe) {
    const gw_table *tables[] = {&recipe->ranges, &recipe->edges, &recipe->nodes};
    size_t bytes = 0;
    for (size_t t = 0; t < GW_COUNT(tables); t++)
        if (gw_table_swept_width(tables[t]) > 0)
            bytes = gw_max(bytes, gw_sweep_minimum(tables[t]));
    return bytes;
}

size_t gw_recipe_row_bytes(const gw_recipe *recipe) {
    size_t bytes = 0;
    for (size_t t = 0; t < recipe->num_tensors; t++)
        bytes += gw_array_row_bytes(&recipe->tensors[t].row);
    return bytes;
}

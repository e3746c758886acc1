/* The part of a recipe that says which rows go with a batch's nodes and edges. */
#include <string.h>

#include "base/dtype.h"
#include "loader/recipe.h"

static gw_status add_kind(gw_recipe *recipe, gw_tensor_kinds *kinds, gw_tensor_kind kind,
                          gw_error *err) {
    for (size_t t = 0; t < kinds->count; t++)
        if (strcmp(kinds->items[t].name, kind.name) == 0)
            return gw_fail(err, GW_EINVAL, "the tensor '%s' is asked for twice", kind.name);
    if (kinds->count == GW_MAX_TENSORS)
        return gw_fail(err, GW_EINVAL, "'%s' is past the limit of %d tensors for a type in a batch",
                       kind.name, GW_MAX_TENSORS);
    if (!(kind.name = gw_arena_format(&recipe->arena, err, "%.*s", GW_MAX_NAME, kind.name)))
        return GW_ENOMEM;
    kinds->items[kinds->count++] = kind;
    return GW_OK;
}

static gw_status add_edge_column(gw_recipe *recipe, size_t type, gw_column column, size_t width,
                                 gw_error *err) {
    gw_relation *relation = &recipe->scheme.relations[type];
    gw_table **values = &recipe->edge_types[type].values;
    if (!*values) {
        gw_table empty = {.rows = gw_csr_edges(&recipe->store->manifest.edge_types[type].csr)};
        GW_TRY(gw_recipe_use(recipe, &empty, GW_ONCE, values, err));
    }
    relation->values = *values;
    relation->value_bytes += relation->widths[(*values)->count] = width;
    (*values)->columns[(*values)->count++] = column;
    return GW_OK;
}

/* Reverses that come from another type have none of this one's values. */
static bool has_values(const gw_recipe *recipe, size_t type) {
    int mirror = recipe->scheme.relations[type].mirror;
    return recipe->scheme.kind != GW_WALKS && (mirror < 0 || (size_t)mirror == type);
}

gw_status gw_recipe_add_tensor(gw_recipe *recipe, gw_named_kind kind, size_t type,
                               gw_tensor_kind tensor, gw_column column, gw_error *err) {
    if (kind == GW_EDGE_TENSOR) {
        if (!has_values(recipe, type))
            return GW_OK;
        GW_TRY(add_kind(recipe, &recipe->edge_types[type].tensors, tensor, err));
        return add_edge_column(recipe, type, column, gw_array_row_bytes(&tensor.row), err);
    }
    gw_tensor_kinds *kinds = &recipe->node_types[type].tensors;
    GW_TRY(add_kind(recipe, kinds, tensor, err));
    gw_table *table = column.file ? &recipe->nodes[type] : &recipe->node_types[type].borrowed;
    table->columns[table->count++] = column;
    /* The stored ones come before the borrowed. */
    gw_tensor_kind *added = &kinds->items[kinds->count - 1];
    size_t borrowed = column.file ? recipe->node_types[type].borrowed.count : 0;
    tensor = *added;
    memmove(added - borrowed + 1, added - borrowed, borrowed * sizeof *added);
    *(added - borrowed) = tensor;
    return GW_OK;
}

static gw_status add_stored(gw_recipe *recipe, gw_named_kind kind, const char *name,
                            const gw_loader_options *options, gw_error *err) {
    gw_found found;
    bool exchanges = options->ranks.all_to_all && options->ranks.world_size > 1;
    GW_TRY((exchanges ? gw_manifest_find_any : gw_manifest_find)(&recipe->store->manifest, kind,
                                                                 name, &found, err));
    gw_tensor_kind tensor = {found.item->name, gw_tensor_rows(found.item), found.item};
    gw_column column = gw_tensor_column(found.item);
    if (options->sample.keep_narrow && column.encoding != GW_AS_IT_IS && !found.item->written) {
        tensor.row = found.item->file.array;
        tensor.reduced = true;
        column.encoding = GW_AS_IT_IS;
    }
    return gw_recipe_add_tensor(recipe, kind, found.type, tensor, column, err);
}

static gw_status omit_rows(gw_recipe *recipe, gw_omitted_rows rows, gw_error *err) {
    gw_found found;
    GW_TRY(
        gw_manifest_find_any(&recipe->store->manifest, GW_NODE_TENSOR, rows.tensor, &found, err));
    gw_node_recipe *wanted = &recipe->node_types[found.type];
    gw_omission *omitted = &recipe->omitted;
    omitted->type = found.type;
    while (omitted->tensor < wanted->tensors.count &&
           wanted->tensors.items[omitted->tensor].stored != found.item)
        omitted->tensor++;
    if (omitted->tensor == wanted->tensors.count)
        return gw_fail(err, GW_EINVAL, "rows of '%s' are omitted, but it is not asked for",
                       rows.tensor);
    wanted->tensors.items[omitted->tensor].reduced = true;
    omitted->column = omitted->tensor + wanted->has_indices + wanted->has_ids;
    const gw_node_type *type = &recipe->store->manifest.node_types[found.type];
    GW_TRY(gw_rank_set_create(&omitted->slots, type->count, err));
    GW_SCOPED(gw_buffer) slots = {0};
    GW_TRY(gw_buffer_reserve(&slots, rows.count, sizeof(uint32_t), err));
    GW_TRY(gw_store_slots(recipe->store, type, rows.nodes, rows.count, slots.data, err));
    for (size_t i = 0; i < rows.count; i++)
        gw_rank_set_add(&omitted->slots, ((const uint32_t *)slots.data)[i]);
    gw_rank_set_seal(&omitted->slots);
    return GW_OK;
}

static gw_status add_borrowed(gw_recipe *recipe, const gw_tensor *tensor, gw_error *err) {
    const gw_manifest *manifest = &recipe->store->manifest;
    gw_long_name owner;
    size_t bytes, type;
    const char *name = gw_name_split(tensor->name, &owner);
    GW_TRY(gw_manifest_node_type(manifest, *owner.text ? owner.text : NULL, &type, err));
    GW_TRY(gw_array_check(&tensor->array, tensor->name, &bytes, err));
    if ((uint64_t)tensor->array.shape[0] != manifest->node_types[type].count)
        return gw_fail(
            err, GW_EINVAL, "array '%s': has %" PRId64 " rows, but %s has %" PRIu64 " nodes",
            tensor->name, tensor->array.shape[0], manifest->path, manifest->node_types[type].count);
    size_t width = gw_array_row_bytes(&tensor->array);
    gw_column column = {
        .data = tensor->array.data, .stride = width, .width = width, .resident = true};
    return gw_recipe_add_tensor(recipe, GW_NODE_TENSOR, type, (gw_tensor_kind){name, tensor->array},
                                column, err);
}

static void add_numbering(gw_recipe *recipe, size_t t) {
    const gw_node_type *type = &recipe->store->manifest.node_types[t];
    gw_node_recipe *wanted = &recipe->node_types[t];
    gw_table *table = &recipe->nodes[t];
    table->rows = type->count;
    wanted->has_indices = gw_present(&type->indices);
    wanted->has_ids = gw_present(&type->ids) && recipe->scheme.kind != GW_WALKS;
    if (wanted->has_indices)
        table->columns[table->count++] = gw_column_of(&type->indices);
    if (wanted->has_ids)
        table->columns[table->count++] =
            gw_column_of(wanted->has_indices ? &type->slot_ids : &type->ids);
}

gw_status gw_recipe_add_tensors(gw_recipe *recipe, const gw_loader_options *options,
                                gw_error *err) {
    const gw_sample_options *sample = &options->sample;
    for (size_t t = 0; t < recipe->num_node_types; t++)
        add_numbering(recipe, t);
    for (size_t t = 0; t < recipe->num_edge_types && sample->edge_ids; t++) {
        gw_column ids = gw_column_of(&recipe->store->manifest.edge_types[t].csr.edge_ids);
        if (has_values(recipe, t))
            GW_TRY(
                add_edge_column(recipe, t, ids, recipe->edge_types[t].id_bytes = ids.width, err));
    }
    for (size_t t = 0; t < sample->num_tensors; t++)
        GW_TRY(add_stored(recipe, GW_NODE_TENSOR, sample->tensors[t], options, err));
    for (size_t t = 0; t < sample->num_borrowed; t++)
        GW_TRY(add_borrowed(recipe, &sample->borrowed[t], err));
    for (size_t t = 0; t < sample->num_edge_tensors; t++)
        GW_TRY(add_stored(recipe, GW_EDGE_TENSOR, sample->edge_tensors[t], options, err));
    return sample->omitted.tensor ? omit_rows(recipe, sample->omitted, err) : GW_OK;
}

size_t gw_recipe_count_stored(const gw_recipe *recipe, bool only_divided) {
    size_t count = 0;
    for (size_t t = 0; t < recipe->num_node_types; t++) {
        const gw_tensor_kinds *kinds = &recipe->node_types[t].tensors;
        for (const gw_tensor_kind *kind = kinds->items; kind < kinds->items + kinds->count; kind++)
            count += kind->stored && (kind->stored->divided || !only_divided);
    }
    return count;
}

/* The manifest as the public interface shows it. */
#include <string.h>

#include "store/store.h"

#define NEW(store, target, count)                                                                  \
    if (!((target) = gw_arena_new(&(store)->description, count, sizeof *(target), err)))           \
    return GW_ENOMEM

static gw_status show_tensors(gw_store *store, gw_named_arrays tensors, int64_t rows,
                              const gw_tensor_info **out, gw_error *err) {
    gw_tensor_info *shown;
    NEW(store, shown, tensors.count);
    *out = shown;
    for (const gw_named_array *item = tensors.items; shown < *out + tensors.count; item++) {
        *shown = (gw_tensor_info){item->name,
                                  gw_tensor_rows(item),
                                  gw_texts_of(item->columns),
                                  gw_texts_of(item->categories),
                                  gw_array_file_bytes(&item->file),
                                  item->file.array.dtype,
                                  item->file.unsealed};
        shown++->array.shape[0] = rows; /* A shard has only some of them. */
    }
    return GW_OK;
}

static gw_status show_node_type(gw_store *store, const gw_node_type *type, gw_node_type_info *info,
                                gw_error *err) {
    gw_split *splits;
    NEW(store, splits, type->splits.count);
    for (size_t s = 0; s < type->splits.count; s++) {
        const gw_named_array *item = &type->splits.items[s];
        splits[s] = (gw_split){item->name, item->file.array.data, item->file.array.shape[0],
                               item->without_in_edges};
    }
    *info = (gw_node_type_info){.name = type->name,
                                .count = (int64_t)type->count,
                                .isolated = type->isolated,
                                .order = gw_present(&type->slots) ? GW_ORDER_METIS : GW_ORDER_INPUT,
                                .parts = type->bounds.array.shape[0] - 1,
                                .ids = type->ids.array.data,
                                .string_ids = gw_present(&type->id_text),
                                .num_tensors = type->tensors.count,
                                .splits = splits,
                                .num_splits = type->splits.count};
    store->info.num_nodes += info->count;
    return show_tensors(store, type->tensors, info->count, &info->tensors, err);
}

static gw_status show_edge_split(gw_store *store, const gw_named_array *split, gw_edge_split *info,
                                 gw_error *err) {
    gw_tensor *tensors;
    NEW(store, tensors, split->tensors.count);
    for (size_t t = 0; t < split->tensors.count; t++)
        tensors[t] = (gw_tensor){split->tensors.items[t].name, split->tensors.items[t].file.array};
    *info = (gw_edge_split){split->name, split->file.array.data, split->file.array.shape[0],
                            tensors, split->tensors.count};
    return GW_OK;
}

static gw_status show_edge_type(gw_store *store, size_t position, gw_edge_type_info *info,
                                gw_error *err) {
    const gw_edge_type *type = &store->manifest.edge_types[position];
    const gw_csr *csr = &type->csr;
    gw_long_name *name;
    gw_edge_split *splits;
    NEW(store, name, 1);
    NEW(store, splits, type->splits.count);
    *name = gw_edge_type_name(&store->manifest, position);
    for (size_t s = 0; s < type->splits.count; s++)
        GW_TRY(show_edge_split(store, &type->splits.items[s], &splits[s], err));
    *info = (gw_edge_type_info){.name = name->text,
                                .relation = type->name,
                                .source = type->source,
                                .destination = type->destination,
                                .reverse = gw_manifest_reverse_type(&store->manifest, position),
                                .count = (int64_t)gw_csr_edges(csr),
                                .repeats = csr->repeats,
                                .self_loops = csr->self_loops,
                                .directed = csr->directed,
                                .cut_edges = csr->cut_edges,
                                .max_degree = csr->max_degree,
                                .num_tensors = type->tensors.count,
                                .splits = splits,
                                .num_splits = type->splits.count};
    memcpy(info->degree_bins, csr->degree_bins, sizeof info->degree_bins);
    store->info.num_edges += info->count;
    store->info.topology_bytes += csr->offsets.file.size + csr->neighbors.file.size;
    return show_tensors(store, type->tensors, info->count, &info->tensors, err);
}

gw_status gw_store_fill_info(gw_store *store, gw_error *err) {
    const gw_manifest *manifest = &store->manifest;
    gw_store_info *info = &store->info;
    gw_node_type_info *nodes;
    gw_edge_type_info *edges;
    NEW(store, nodes, manifest->num_node_types);
    NEW(store, edges, manifest->num_edge_types);
    info->path = store->directory.path;
    info->format_version = manifest->version;
    info->shard = manifest->shard.index;
    info->num_shards = manifest->shard.count;
    info->node_types = nodes;
    info->edge_types = edges;
    for (; info->num_node_types < manifest->num_node_types; info->num_node_types++)
        GW_TRY(show_node_type(store, &manifest->node_types[info->num_node_types], nodes++, err));
    for (; info->num_edge_types < manifest->num_edge_types; info->num_edge_types++)
        GW_TRY(show_edge_type(store, info->num_edge_types, edges++, err));
    info->total_bytes = gw_manifest_bytes(manifest);
    return GW_OK;
}

const gw_store_info *gw_store_describe(const gw_store *store) {
    return &store->info;
}

gw_status gw_store_node_type(const gw_store *store, const char *name, size_t *position,
                             gw_error *err) {
    return gw_manifest_node_type(&store->manifest, name, position, err);
}

gw_status gw_store_edge_type(const gw_store *store, const char *name, size_t *position,
                             gw_error *err) {
    return gw_manifest_edge_type(&store->manifest, name, position, err);
}

static gw_status find(const gw_store *store, gw_named_kind kind, const char *name, size_t *type,
                      size_t *position, gw_error *err) {
    gw_found found;
    GW_TRY(gw_manifest_find_any(&store->manifest, kind, name, &found, err));
    *type = found.type;
    *position = (size_t)(found.item - gw_manifest_list(&store->manifest, kind, *type)->items);
    return GW_OK;
}

gw_status gw_store_tensor(const gw_store *store, const char *name, const gw_tensor_info **out,
                          gw_error *err) {
    size_t type, position;
    *out = NULL;
    GW_TRY(find(store, GW_NODE_TENSOR, name, &type, &position, err));
    *out = &store->info.node_types[type].tensors[position];
    return GW_OK;
}

gw_status gw_store_split(const gw_store *store, const char *name, const gw_split **out,
                         gw_error *err) {
    size_t type, position;
    *out = NULL;
    GW_TRY(find(store, GW_NODE_SPLIT, name, &type, &position, err));
    *out = &store->info.node_types[type].splits[position];
    return GW_OK;
}

gw_status gw_store_edge_split(const gw_store *store, const char *name, const gw_edge_split **out,
                              gw_error *err) {
    size_t type, position;
    *out = NULL;
    GW_TRY(find(store, GW_EDGE_SPLIT, name, &type, &position, err));
    *out = &store->info.edge_types[type].splits[position];
    return GW_OK;
}

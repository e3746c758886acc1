#include "datasets/tensors.h"

gw_status gw_write_tensor(gw_staging *staging, const gw_staged *tensor, const gw_source *picks,
                          gw_named_arrays *list, gw_error *err) {
    const char *slash = strchr(tensor->name, '/');
    gw_named_array *stored;
    GW_TRY(gw_named_put(list, slash ? slash + 1 : tensor->name, &stored, err));
    stored->encoding = tensor->encoding;
    GW_TRY(gw_text_list_extend(&stored->columns, gw_texts_of(tensor->columns), err));
    GW_TRY(gw_text_list_extend(&stored->categories, gw_texts_of(tensor->categories), err));
    return gw_staging_write(staging,
                            tensor->kind == GW_NODE_TENSOR ? "nodes.tensor" : "edges.tensor",
                            tensor->type, &tensor->rows, picks, &stored->file, err);
}

gw_status gw_staged_of_stored(const gw_staging *staging, const gw_named_array *stored,
                              gw_staged *tensor, gw_error *err) {
    tensor->encoding = stored->encoding;
    GW_TRY(gw_text_list_extend(&tensor->columns, gw_texts_of(stored->columns), err));
    GW_TRY(gw_text_list_extend(&tensor->categories, gw_texts_of(stored->categories), err));
    return gw_source_of_stored(&tensor->rows, staging->directory, &stored->file, err);
}

gw_status gw_copy_edge_tensors(gw_staging *staging, size_t type, gw_named_arrays stored,
                               const gw_source *picks, gw_named_arrays *list, gw_error *err) {
    for (size_t t = 0; t < stored.count; t++) {
        GW_SCOPED(gw_staged) tensor = {GW_EDGE_TENSOR, type, stored.items[t].name};
        GW_TRY(gw_staged_of_stored(staging, &stored.items[t], &tensor, err));
        GW_TRY(gw_write_tensor(staging, &tensor, picks, list, err));
    }
    return GW_OK;
}

static gw_status write_by_edge_id(gw_staging *staging, const gw_staged *tensor,
                                  const gw_array_file *edge_ids, gw_named_arrays *list,
                                  gw_error *err) {
    GW_SCOPED(gw_source) picks = {0};
    if (!edge_ids || !gw_present(edge_ids))
        return GW_OK;
    GW_TRY(gw_source_of_stored(&picks, staging->directory, edge_ids, err));
    return gw_write_tensor(staging, tensor, &picks, list, err);
}

static gw_status write_for_type(gw_staging *staging, const gw_staged *tensor, gw_edge_type *type,
                                gw_error *err) {
    GW_TRY(write_by_edge_id(staging, tensor, &type->csr.edge_ids, &type->tensors, err));
    GW_TRY(write_by_edge_id(staging, tensor, &type->whole_csr.edge_ids, &type->whole_tensors, err));
    for (gw_named_array *split = type->splits.items;
         split < type->splits.items + type->splits.count; split++) {
        const gw_named_array *edge_ids = gw_named_find(split->tensors, "e_id");
        GW_TRY(write_by_edge_id(staging, tensor, edge_ids ? &edge_ids->file : NULL, &split->tensors,
                                err));
    }
    return GW_OK;
}

gw_status gw_staging_write_edge_tensors(gw_staging *staging, gw_error *err) {
    gw_edge_type *types = staging->manifest->edge_types;
    for (gw_staged *each = staging->staged; each; each = each->next) {
        if (each->kind != GW_EDGE_TENSOR)
            continue;
        int reverse = gw_manifest_reverse_type(staging->manifest, each->type);
        GW_TRY(write_for_type(staging, each, &types[each->type], err));
        if (reverse >= 0 && (size_t)reverse != each->type && types[reverse].generated)
            GW_TRY(write_for_type(staging, each, &types[reverse], err));
        gw_source_free(&each->rows);
    }
    return GW_OK;
}

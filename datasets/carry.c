#include "datasets/carry.h"

#include "base/task.h"
#include "datasets/node_columns.h"
#include "datasets/tensors.h"

static void drop_if_present(gw_named_arrays *list, const char *name) {
    gw_named_array *item = gw_named_find(*list, name);
    if (item)
        gw_named_remove(list, item);
}

static void drop_edge_tensor(gw_edge_type *type, const char *name) {
    drop_if_present(&type->tensors, name);
    drop_if_present(&type->whole_tensors, name);
    for (size_t s = 0; s < type->splits.count; s++)
        drop_if_present(&type->splits.items[s].tensors, name);
}

static gw_status drop_one(gw_manifest *manifest, const char *name, bool *hid_edges, gw_error *err) {
    size_t matches = 0;
    gw_named_kind kind = GW_NODE_TENSOR;
    gw_found found;
    for (gw_named_kind tried = GW_NODE_TENSOR; tried <= GW_EDGE_SPLIT; tried++)
        if (gw_manifest_find(manifest, tried, name, &found, NULL) == GW_OK && matches++ == 0)
            kind = tried;
    if (matches > 1)
        return gw_fail(
            err, GW_ENAME,
            "%s: has several things called '%s'; put the type before it, as in %s:%s or %s:%s",
            manifest->path, name, manifest->node_types->name, name, manifest->edge_types->name,
            name);
    GW_TRY(gw_manifest_find(manifest, kind, name, &found, err));
    *hid_edges |= found.item->hides != GW_HIDES_NOTHING;
    gw_long_name type;
    name = gw_name_split(name, &type);
    if (kind != GW_EDGE_TENSOR) {
        gw_named_remove(gw_manifest_list(manifest, kind, found.type), found.item);
        return GW_OK;
    }
    int reverse = gw_manifest_reverse_type(manifest, found.type);
    drop_edge_tensor(&manifest->edge_types[found.type], name);
    if (reverse >= 0 && manifest->edge_types[reverse].generated)
        drop_edge_tensor(&manifest->edge_types[reverse], name);
    return GW_OK;
}

gw_status gw_drop_named(gw_manifest *manifest, gw_texts names, bool *hid_edges, gw_error *err) {
    for (size_t n = 0; n < names.count; n++)
        GW_TRY(drop_one(manifest, names.items[n], hid_edges, err));
    return GW_OK;
}

static bool gives(const gw_item *item, gw_named_kind kind, const char *name) {
    const gw_node_columns *plan = item->columns;
    if (item->kind != GW_ITEM_TABLE)
        return item->kind == (kind == GW_NODE_TENSOR ? GW_ITEM_TENSOR : GW_ITEM_SPLIT) &&
               strcmp(item->own_name, name) == 0;
    if (kind == GW_NODE_TENSOR)
        return strcmp(name, "x") == 0 ? plan->num_features > 0
                                      : strcmp(name, "y") == 0 && plan->label != GW_NO_COLUMN;
    for (size_t c = 0; c < item->input.preview.width; c++)
        if (plan->columns[c].use == GW_USE_MASK &&
            (!plan->columns[c].split || strcmp(plan->columns[c].split, name) == 0))
            return true;
    return false;
}

static bool keeps_any(const gw_staging *staging, size_t old, size_t type) {
    for (gw_named_kind kind = GW_NODE_TENSOR; kind <= GW_NODE_SPLIT; kind++) {
        const gw_named_arrays *list = gw_manifest_list(staging->old, kind, old);
        for (size_t i = 0; i < list->count; i++) {
            const gw_item *item = staging->request.first;
            while (item && !(item->type == type && gives(item, kind, list->items[i].name)))
                item = item->next;
            if (!item)
                return true;
        }
    }
    return false;
}

gw_status gw_carry_fix_nodes(gw_staging *staging, gw_error *err) {
    for (size_t old = 0; old < staging->old->num_node_types; old++) {
        const gw_node_type *nodes = &staging->old->node_types[old];
        size_t type = SIZE_MAX;
        gw_manifest_node_type(staging->manifest, nodes->name, &type, NULL);
        if (!keeps_any(staging, old, type))
            continue;
        if (type == SIZE_MAX)
            return gw_fail(
                err, GW_EINVAL,
                "%s: no new edge has the node type '%s', whose tensors and splits would be "
                "left without a graph; name it in the edges' type, or drop them",
                staging->old->path, nodes->name);
        staging->nodes[type].fixed = nodes;
    }
    return GW_OK;
}

/* A new array has a new checksum, which would hide any damage to what it was made from. */
static gw_status verify(const gw_staging *staging, const gw_array_file *file, gw_error *err) {
    GW_TRY(gw_task_report(staging->space.task, "verifying", 0, (int64_t)file->file.size, err));
    return gw_present(file) ? gw_array_file_verify(file, staging->space.task, err) : GW_OK;
}

static gw_status verify_visited(gw_array_file *file, void *staging, gw_error *err) {
    return verify(staging, file, err);
}

gw_status gw_carry_verify_edges(gw_staging *staging, gw_error *err) {
    gw_manifest edges = {.edge_types = staging->manifest->edge_types,
                         .num_edge_types = staging->manifest->num_edge_types};
    return gw_manifest_visit(&edges, verify_visited, staging, err);
}

/* The same file, described for another manifest. */
static gw_array_file unopened(const gw_array_file *file) {
    gw_array_file copy = *file;
    copy.array.data = NULL;
    copy.file = copy.direct = (gw_file){0};
    return copy;
}

static gw_status carry(gw_staging *staging, size_t type, gw_named_kind kind,
                       const gw_named_array *stored, gw_error *err) {
    const gw_node_type *old = staging->nodes[type].fixed;
    gw_named_array *split;
    gw_staged *tensor;
    if (!old)
        return gw_fail(
            err, GW_EINVAL,
            "%s: the new nodes leave no place for the %s '%s'; give it again, or drop it",
            staging->old->path, gw_named_kind_text(kind), stored->name);
    if (kind == GW_NODE_SPLIT) {
        GW_TRY(
            gw_named_put(&staging->manifest->node_types[type].splits, stored->name, &split, err));
        split->file = unopened(&stored->file);
        return GW_OK;
    }
    if (stored->file.unsealed) /* Its writer's further rows would be lost. */
        GW_TRY(gw_file_lock(&stored->file.file, stored->file.file.path, err));
    GW_TRY(verify(staging, &stored->file, err));
    GW_TRY(verify(staging, &old->slots, err));
    GW_TRY(gw_stage(staging, NULL, kind, type, stored->name, &tensor, err));
    GW_TRY(gw_staged_of_stored(staging, stored, tensor, err));
    return gw_present(&old->slots)
               ? gw_source_of_stored(&tensor->row_of, staging->directory, &old->slots, err)
               : GW_OK;
}

gw_status gw_carry_over(gw_staging *staging, gw_error *err) {
    for (size_t type = 0, old; type < staging->manifest->num_node_types; type++) {
        gw_node_type *nodes = &staging->manifest->node_types[type];
        const gw_node_type *fixed = staging->nodes[type].fixed;
        if (gw_manifest_node_type(staging->old, nodes->name, &old, NULL) != GW_OK)
            continue;
        if (fixed) {
            nodes->ids = unopened(&fixed->ids);
            nodes->id_starts = unopened(&fixed->id_starts);
            nodes->id_text = unopened(&fixed->id_text);
        }
        for (gw_named_kind kind = GW_NODE_TENSOR; kind <= GW_NODE_SPLIT; kind++) {
            const gw_named_arrays *list = gw_manifest_list(staging->old, kind, old);
            for (size_t i = 0; i < list->count; i++)
                if (!gw_staged_find(staging, kind, type, list->items[i].name))
                    GW_TRY(carry(staging, type, kind, &list->items[i], err));
        }
    }
    return GW_OK;
}

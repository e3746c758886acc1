#include "store/names.h"

#include <stdio.h>
#include <string.h>

/* The choices, for a message. */
typedef struct {
    char text[512];
    size_t length;
} listing;

static void add_choice(listing *list, const char *type, const char *name) {
    if (list->length < sizeof list->text)
        list->length +=
            (size_t)snprintf(list->text + list->length, sizeof list->text - list->length,
                             "%s%s%s%s", list->length ? ", " : "", type, *type ? ":" : "", name);
}

static gw_status settle(const gw_manifest *manifest, const char *what, const char *name,
                        size_t matches, const listing *choices, gw_error *err) {
    const char *known = choices->length ? choices->text : "none";
    if (matches == 1)
        return GW_OK;
    if (matches == 0)
        return gw_fail(err, GW_ENAME, "%s: has no %s '%s' (it has %s)", manifest->path, what, name,
                       known);
    return name ? gw_fail(err, GW_ENAME, "%s: has more than one %s '%s'; choose among %s",
                          manifest->path, what, name, known)
                : gw_fail(err, GW_ENAME, "%s: has more than one %s; choose among %s",
                          manifest->path, what, known);
}

gw_long_name gw_edge_type_name(const gw_manifest *manifest, size_t type) {
    const gw_edge_type *edges = &manifest->edge_types[type];
    gw_long_name name;
    snprintf(name.text, sizeof name.text, "%s:%s:%s", manifest->node_types[edges->source].name,
             edges->name, manifest->node_types[edges->destination].name);
    return name;
}

gw_status gw_manifest_node_type(const gw_manifest *manifest, const char *name, size_t *type,
                                gw_error *err) {
    listing choices = {0};
    size_t matches = 0;
    for (size_t t = 0; t < manifest->num_node_types; t++)
        if (!name || strcmp(manifest->node_types[t].name, name) == 0) {
            *type = t;
            matches++;
        }
    for (size_t t = 0; matches != 1 && t < manifest->num_node_types; t++)
        add_choice(&choices, "", manifest->node_types[t].name);
    return settle(manifest, "node type", name ?: matches ? NULL : "", matches, &choices, err);
}

static bool names_edge_type(const gw_manifest *manifest, size_t type, const char *name) {
    return strcmp(manifest->edge_types[type].name, name) == 0 ||
           strcmp(gw_edge_type_name(manifest, type).text, name) == 0;
}

gw_status gw_manifest_edge_type(const gw_manifest *manifest, const char *name, size_t *type,
                                gw_error *err) {
    listing choices = {0};
    size_t matches = 0;
    for (size_t t = 0; t < manifest->num_edge_types; t++)
        if (!name || names_edge_type(manifest, t, name)) {
            *type = t;
            matches++;
        }
    for (size_t t = 0; matches != 1 && t < manifest->num_edge_types; t++)
        add_choice(&choices, "", gw_edge_type_name(manifest, t).text);
    return settle(manifest, "edge type", name ?: matches ? NULL : "", matches, &choices, err);
}

static bool is_named_reverse(const gw_edge_type *reverse, const gw_edge_type *type) {
    size_t prefix = strlen(GW_REVERSE_PREFIX);
    return reverse->source == type->destination && reverse->destination == type->source &&
           strncmp(reverse->name, GW_REVERSE_PREFIX, prefix) == 0 &&
           strcmp(reverse->name + prefix, type->name) == 0;
}

int gw_manifest_reverse_type(const gw_manifest *manifest, size_t type) {
    const gw_edge_type *types = manifest->edge_types;
    for (size_t t = 0; t < manifest->num_edge_types; t++)
        if (is_named_reverse(&types[t], &types[type]) || is_named_reverse(&types[type], &types[t]))
            return (int)t;
    return types[type].csr.directed ? -1 : (int)type;
}

const char *gw_named_kind_text(gw_named_kind kind) {
    return (const char *[]){"tensor", "split", "edge tensor", "edge split"}[kind];
}

gw_named_arrays *gw_manifest_list(const gw_manifest *manifest, gw_named_kind kind, size_t type) {
    if (kind < GW_EDGE_TENSOR)
        return kind == GW_NODE_TENSOR ? &manifest->node_types[type].tensors
                                      : &manifest->node_types[type].splits;
    return kind == GW_EDGE_TENSOR ? &manifest->edge_types[type].tensors
                                  : &manifest->edge_types[type].splits;
}

const char *gw_name_split(const char *name, gw_long_name *type) {
    const char *colon = strrchr(name, ':');
    snprintf(type->text, sizeof type->text, "%.*s", colon ? (int)(colon - name) : 0, name);
    return colon ? colon + 1 : name;
}

gw_status gw_manifest_find_any(const gw_manifest *manifest, gw_named_kind kind, const char *name,
                               gw_found *found, gw_error *err) {
    bool of_edges = kind >= GW_EDGE_TENSOR;
    size_t types = of_edges ? manifest->num_edge_types : manifest->num_node_types, matches = 0;
    gw_long_name owner;
    const char *own_name = gw_name_split(name, &owner);
    for (size_t t = 0; t < types; t++) {
        gw_named_array *item = gw_named_find(*gw_manifest_list(manifest, kind, t), own_name);
        if (kind == GW_EDGE_TENSOR && !*owner.text && manifest->edge_types[t].generated)
            continue; /* It only has copies. */
        if (item &&
            (!*owner.text || (of_edges ? names_edge_type(manifest, t, owner.text)
                                       : !strcmp(manifest->node_types[t].name, owner.text)))) {
            *found = (gw_found){t, item};
            matches++;
        }
    }
    listing choices = {0};
    for (size_t t = 0; matches != 1 && t < types; t++) {
        const gw_named_arrays *list = gw_manifest_list(manifest, kind, t);
        const char *type = of_edges ? manifest->edge_types[t].name : manifest->node_types[t].name;
        for (size_t i = 0; i < list->count; i++)
            add_choice(&choices, types > 1 ? type : "", list->items[i].name);
    }
    return settle(manifest, gw_named_kind_text(kind), name, matches, &choices, err);
}

gw_status gw_manifest_find(const gw_manifest *manifest, gw_named_kind kind, const char *name,
                           gw_found *found, gw_error *err) {
    GW_TRY(gw_manifest_find_any(manifest, kind, name, found, err));
    return found->item->divided
               ? gw_fail(err, GW_EINVAL,
                         "%s: is shard %d of %d, so only a distributed loader can read '%s'",
                         manifest->path, manifest->shard.index, manifest->shard.count, name)
               : GW_OK;
}

static gw_status check_spelling(const char *name, const char *what, gw_error *err) {
    return gw_name_is_valid(name)
               ? GW_OK
               : gw_fail(
                     err, GW_EINVAL,
                     "'%.140s' cannot name a %s: use up to %d letters, digits, '_', '-' and '.'",
                     name ?: "", what, GW_MAX_NAME);
}

gw_status gw_name_check(gw_named_kind kind, const char *name, gw_error *err) {
    static const char *const batch_fields[] = {"n_id",
                                               "ids",
                                               "edge_index",
                                               "e_id",
                                               "input_id",
                                               "batch_size",
                                               "num_sampled_nodes",
                                               "num_sampled_edges",
                                               "seed_time",
                                               "edge_label_index",
                                               "padding"};
    bool is_tensor = kind == GW_NODE_TENSOR || kind == GW_EDGE_TENSOR;
    GW_TRY(check_spelling(name, is_tensor ? "tensor" : "split", err));
    for (size_t f = 0; f < GW_COUNT(batch_fields); f++)
        if (is_tensor && !strcmp(name, batch_fields[f]))
            return gw_fail(err, GW_EINVAL,
                           "'%s' cannot name a tensor: batches have a field of that name", name);
    return GW_OK;
}

static gw_status check_new_type(const char *name, size_t count, gw_error *err) {
    GW_TRY(check_spelling(name, "type", err));
    return count < GW_MAX_TYPES
               ? GW_OK
               : gw_fail(err, GW_ERANGE, "'%s' is past the limit of %d types", name, GW_MAX_TYPES);
}

gw_status gw_manifest_add_node_type(gw_manifest *manifest, const char *name, size_t *type,
                                    gw_error *err) {
    if (gw_manifest_node_type(manifest, name, type, NULL) == GW_OK)
        return GW_OK;
    GW_TRY(check_new_type(name, manifest->num_node_types, err));
    if (!manifest->node_types &&
        !(manifest->node_types = gw_new(GW_MAX_TYPES, sizeof(gw_node_type), err)))
        return GW_ENOMEM;
    *type = manifest->num_node_types++;
    snprintf(manifest->node_types[*type].name, sizeof(gw_name), "%s", name);
    return GW_OK;
}

gw_status gw_manifest_add_edge_type(gw_manifest *manifest, size_t source, const char *relation,
                                    size_t destination, size_t *type, gw_error *err) {
    GW_TRY(check_new_type(relation, manifest->num_edge_types, err));
    if (!manifest->edge_types &&
        !(manifest->edge_types = gw_new(GW_MAX_TYPES, sizeof(gw_edge_type), err)))
        return GW_ENOMEM;
    gw_edge_type *added = &manifest->edge_types[ *type = manifest->num_edge_types++];
    snprintf(added->name, sizeof added->name, "%s", relation);
    added->source = source;
    added->destination = destination;
    return GW_OK;
}

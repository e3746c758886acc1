#include "store/node_ids.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "store/store.h"

static const char *string_id(const gw_node_type *type, uint64_t node) {
    const char *text = type->id_text.array.data;
    uint64_t start = ((const uint64_t *)type->id_starts.array.data)[node];
    uint64_t bytes = (uint64_t)type->id_text.array.shape[0];
    return start < bytes && !text[bytes - 1] ? text + start : ""; /* unless it is damaged */
}

const char *gw_node_id(const gw_node_type *type, uint64_t node, char digits[static 24]) {
    if (gw_present(&type->id_text))
        return string_id(type, node);
    const int64_t *ids = type->ids.array.data;
    sprintf(digits, "%" PRId64, ids ? ids[node] : (int64_t)node);
    return digits;
}

int64_t gw_node_index(const gw_node_type *type, int64_t id) {
    char digits[24];
    if (gw_present(&type->id_text))
        return gw_node_index_text(type, digits, (size_t)sprintf(digits, "%" PRId64, id));
    const int64_t *ids = type->ids.array.data;
    if (!ids)
        return (uint64_t)id < type->count ? id : -1;
    size_t low = 0;
    for (size_t left = type->count; left > 0; left /= 2)
        low += ids[low + left / 2] < id ? left - left / 2 : 0;
    return low < type->count && ids[low] == id ? (int64_t)low : -1;
}

static int64_t index_of_decimal(const gw_node_type *type, const char *id, size_t length) {
    char given[24], plain[24];
    snprintf(given, sizeof given, "%.*s", (int)gw_min(length, sizeof given), id);
    int64_t number = strtoll(given, NULL, 10);
    sprintf(plain, "%" PRId64, number);
    return strcmp(given, plain) == 0 ? gw_node_index(type, number) : -1;
}

int64_t gw_node_index_text(const gw_node_type *type, const char *id, size_t length) {
    if (!gw_present(&type->id_text))
        return index_of_decimal(type, id, length);
    size_t low = 0;
    for (size_t left = type->count; left > 0; left /= 2)
        low += strncmp(string_id(type, low + left / 2), id, length) < 0 ? left - left / 2 : 0;
    const char *found = low < type->count ? string_id(type, low) : NULL;
    return found && strlen(found) == length && memcmp(found, id, length) == 0 ? (int64_t)low : -1;
}

gw_status gw_store_index(const gw_store *store, const char *type, const int64_t *ids, size_t count,
                         int64_t *nodes, gw_error *err) {
    size_t t;
    GW_TRY(gw_store_node_type(store, type, &t, err));
    for (size_t i = 0; i < count; i++) {
        int64_t node = gw_node_index(&store->manifest.node_types[t], ids[i]);
        if (node < 0)
            return gw_fail(err, GW_ERANGE, "%s: has no %s with the id %" PRId64, store->info.path,
                           store->info.node_types[t].name, ids[i]);
        nodes[i] = node;
    }
    return GW_OK;
}

gw_status gw_store_index_texts(const gw_store *store, const char *type, gw_texts ids,
                               int64_t *nodes, gw_error *err) {
    size_t t;
    GW_TRY(gw_store_node_type(store, type, &t, err));
    for (size_t i = 0; i < ids.count; i++) {
        const char *id = ids.items[i];
        if ((nodes[i] = gw_node_index_text(&store->manifest.node_types[t], id, strlen(id))) < 0)
            return gw_fail(err, GW_ERANGE, "%s: has no %s with the id '%.200s'", store->info.path,
                           store->info.node_types[t].name, id);
    }
    return GW_OK;
}

const char *gw_store_id(const gw_store *store, size_t type, int64_t node, char digits[24]) {
    const gw_manifest *manifest = &store->manifest;
    bool exists =
        type < manifest->num_node_types && (uint64_t)node < manifest->node_types[type].count;
    return exists ? gw_node_id(&manifest->node_types[type], (uint64_t)node, digits) : NULL;
}

#include "store/manifest.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool gw_name_is_valid(const char *name) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    size_t length = name ? strlen(name) : 0;
    return length > 0 && length <= GW_MAX_NAME && name[0] != '.' && strspn(name, allowed) == length;
}

/* Doubles the room whenever count reaches a power of two. */
static gw_status make_room(void *list, size_t count, size_t item_bytes, gw_error *err) {
    void *items;
    memcpy(&items, list, sizeof items);
    if ((count & (count - 1)) == 0 && !(items = reallocarray(items, 2 * count + 1, item_bytes)))
        return gw_fail(err, GW_ENOMEM, "no memory for %zu names", count + 1);
    memcpy(list, &items, sizeof items);
    return GW_OK;
}

gw_status gw_text_list_add(gw_text_list *list, const char *text, size_t length, gw_error *err) {
    errno = 0;
    json_auto_t *valid = json_stringn(text, length);
    if (!valid && errno == ENOMEM)
        return gw_fail(err, GW_ENOMEM, "no memory for a name");
    if (!valid)
        return gw_fail(err, GW_EFORMAT, "the name '%.*s' is not UTF-8 text",
                       (int)gw_min(length, 60), text);
    GW_TRY(make_room((void *)&list->items, list->count, sizeof *list->items, err));
    char *copy = list->items[list->count++] = strndup(text, length);
    return copy ? GW_OK : gw_fail(err, GW_ENOMEM, "no memory for a name");
}

gw_status gw_text_list_extend(gw_text_list *list, gw_texts texts, gw_error *err) {
    for (size_t i = 0; i < texts.count; i++)
        GW_TRY(gw_text_list_add(list, texts.items[i], strlen(texts.items[i]), err));
    return GW_OK;
}

void gw_text_list_free(gw_text_list *list) {
    while (list->count > 0)
        free(list->items[--list->count]);
    free((void *)list->items);
    list->items = NULL;
}

gw_named_array *gw_named_find(gw_named_arrays arrays, const char *name) {
    for (size_t i = 0; i < arrays.count; i++)
        if (strcmp(arrays.items[i].name, name) == 0)
            return &arrays.items[i];
    return NULL;
}

static void empty_named(gw_named_array *item) {
    gw_array_file_free(&item->file);
    gw_text_list_free(&item->columns);
    gw_text_list_free(&item->categories);
    gw_named_arrays_free(&item->tensors);
}

gw_status gw_named_put(gw_named_arrays *arrays, const char *name, gw_named_array **out,
                       gw_error *err) {
    if ((*out = gw_named_find(*arrays, name))) {
        empty_named(*out);
    } else if (arrays->count == GW_MAX_NAMED) {
        return gw_fail(err, GW_ERANGE, "'%s' is past the limit of %d tensors or splits of one type",
                       name, GW_MAX_NAMED);
    } else {
        GW_TRY(make_room(&arrays->items, arrays->count, sizeof *arrays->items, err));
        *out = &arrays->items[arrays->count++];
    }
    **out = (gw_named_array){0};
    snprintf((*out)->name, sizeof(gw_name), "%s", name);
    return GW_OK;
}

void gw_named_remove(gw_named_arrays *arrays, gw_named_array *item) {
    empty_named(item);
    memmove(item, item + 1, (size_t)(arrays->items + --arrays->count - item) * sizeof *item);
}

void gw_named_arrays_free(gw_named_arrays *arrays) {
    while (arrays->count > 0)
        empty_named(&arrays->items[--arrays->count]);
    free(arrays->items);
    arrays->items = NULL;
}

gw_array gw_tensor_rows(const gw_named_array *tensor) {
    gw_array rows = gw_decoded_array(tensor->encoding, tensor->file.array);
    rows.data = NULL;
    return rows;
}

gw_column gw_tensor_column(const gw_named_array *tensor) {
    gw_column column = gw_column_of(&tensor->file);
    column.encoding = tensor->encoding;
    return column;
}

typedef struct {
    gw_array_visitor visit;
    void *context;
    gw_error *err;
} visitor;

static gw_status visit_files(visitor each, gw_array_file *const *files, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (gw_present(files[i]))
            GW_TRY(each.visit(files[i], each.context, each.err));
    return GW_OK;
}

static gw_status visit_named(visitor each, gw_named_arrays arrays) {
    for (size_t i = 0; i < arrays.count; i++) {
        GW_TRY(visit_files(each, (gw_array_file *[]){&arrays.items[i].file}, 1));
        GW_TRY(visit_named(each, arrays.items[i].tensors));
    }
    return GW_OK;
}

static gw_status visit_edges(visitor each, gw_csr *csr, gw_named_arrays tensors) {
    gw_array_file *files[] = {&csr->offsets, &csr->neighbors, &csr->edge_ids};
    GW_TRY(visit_files(each, files, GW_COUNT(files)));
    return visit_named(each, tensors);
}

gw_status gw_manifest_visit(const gw_manifest *manifest, gw_array_visitor visit, void *context,
                            gw_error *err) {
    visitor each = {visit, context, err};
    for (size_t t = 0; t < manifest->num_node_types; t++) {
        gw_node_type *type = &manifest->node_types[t];
        gw_array_file *files[] = {&type->slots,    &type->indices,   &type->bounds, &type->ids,
                                  &type->slot_ids, &type->id_starts, &type->id_text};
        GW_TRY(visit_files(each, files, GW_COUNT(files)));
        GW_TRY(visit_named(each, type->tensors));
        GW_TRY(visit_named(each, type->splits));
    }
    for (size_t t = 0; t < manifest->num_edge_types; t++) {
        gw_edge_type *type = &manifest->edge_types[t];
        GW_TRY(visit_edges(each, &type->csr, type->tensors));
        GW_TRY(visit_edges(each, &type->whole_csr, type->whole_tensors));
        GW_TRY(visit_named(each, type->splits));
    }
    return GW_OK;
}

static gw_status add_bytes(gw_array_file *file, void *total, gw_error *err) {
    (void)err;
    *(size_t *)total += GW_PAGE + gw_array_file_bytes(file);
    return GW_OK;
}

size_t gw_manifest_bytes(const gw_manifest *manifest) {
    size_t total = 0;
    gw_manifest_visit(manifest, add_bytes, &total, NULL);
    return total;
}

static gw_status open_array(gw_array_file *file, void *directory, gw_error *err) {
    return gw_array_file_open(file, directory, err);
}

gw_status gw_manifest_open_arrays(gw_manifest *manifest, const gw_file *directory, gw_error *err) {
    return gw_manifest_visit(manifest, open_array, (void *)directory, err);
}

static gw_status close_array(gw_array_file *file, void *context, gw_error *err) {
    (void)context, (void)err;
    gw_array_file_free(file);
    return GW_OK;
}

void gw_manifest_free(gw_manifest *manifest) {
    gw_manifest_visit(manifest, close_array, NULL, NULL);
    for (size_t t = 0; t < manifest->num_node_types; t++) {
        gw_named_arrays_free(&manifest->node_types[t].tensors);
        gw_named_arrays_free(&manifest->node_types[t].splits);
    }
    for (size_t t = 0; t < manifest->num_edge_types; t++) {
        gw_named_arrays_free(&manifest->edge_types[t].tensors);
        gw_named_arrays_free(&manifest->edge_types[t].whole_tensors);
        gw_named_arrays_free(&manifest->edge_types[t].splits);
    }
    gw_file_free(&manifest->file);
    free(manifest->node_types);
    free(manifest->edge_types);
    *manifest = (gw_manifest){0};
}

#include "store/manifest.h"

#include <stdlib.h>
#include <string.h>

bool gw_name_is_valid(const char *name) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    size_t length = name ? strlen(name) : 0;
    return length > 0 && length <= GW_MAX_NAME && name[0] != '.' && strspn(name, allowed) == length;
}

gw_status gw_node_type_add_class(gw_node_type *type, const char *name, gw_error *err) {
    char *copy = type->class_names[type->num_class_names++] = strdup(name);
    return copy ? GW_OK : gw_fail(err, GW_ENOMEM, "no memory for a class name");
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
    for (size_t i = 0; i < arrays.count; i++)
        GW_TRY(each.visit(&arrays.items[i].file, each.context, each.err));
    return GW_OK;
}

gw_status gw_manifest_visit(const gw_manifest *manifest, gw_array_visitor visit, void *context,
                            gw_error *err) {
    visitor each = {visit, context, err};
    for (size_t t = 0; t < manifest->num_node_types; t++) {
        gw_node_type *type = &manifest->node_types[t];
        gw_array_file *files[] = {&type->slots, &type->indices, &type->bounds, &type->ids,
                                  &type->slot_ids};
        GW_TRY(visit_files(each, files, GW_COUNT(files)));
        GW_TRY(visit_named(each, type->tensors));
        GW_TRY(visit_named(each, type->splits));
    }
    for (size_t t = 0; t < manifest->num_edge_types; t++) {
        gw_edge_type *type = &manifest->edge_types[t];
        gw_array_file *files[] = {&type->csr.offsets, &type->csr.neighbors, &type->csr.edge_ids};
        GW_TRY(visit_files(each, files, GW_COUNT(files)));
        GW_TRY(visit_named(each, type->tensors));
    }
    return GW_OK;
}

static gw_status close_array(gw_array_file *file, void *context, gw_error *err) {
    (void)context, (void)err;
    gw_array_file_free(file);
    return GW_OK;
}

void gw_manifest_free(gw_manifest *manifest) {
    gw_manifest_visit(manifest, close_array, NULL, NULL);
    for (size_t t = 0; t < manifest->num_node_types; t++) {
        gw_node_type *type = &manifest->node_types[t];
        free(type->tensors.items);
        free(type->splits.items);
        while (type->num_class_names > 0)
            free(type->class_names[--type->num_class_names]);
        free(type->class_names);
    }
    for (size_t t = 0; t < manifest->num_edge_types; t++)
        free(manifest->edge_types[t].tensors.items);
    free(manifest->node_types);
    free(manifest->edge_types);
    *manifest = (gw_manifest){0};
}

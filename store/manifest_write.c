/* Jansson passes a failed allocation up: packing NULL gives NULL, and frees the rest. */
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <xxhash.h>

#include "store/manifest.h"

static json_t *append(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *pack_numbers(const int64_t *numbers, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        list = append(list, json_integer(numbers[i]));
    return list;
}

static json_t *pack_array(const gw_array_file *file) {
    if (!gw_present(file))
        return json_null();
    char checksum[17];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, file->checksum);
    return json_pack("{ss ss so ss}", "file", file->name, "dtype", gw_dtype_name(file->array.dtype),
                     "shape", pack_numbers(file->array.shape, file->array.ndim), "xxh3", checksum);
}

static json_t *pack_named(gw_named_arrays arrays, bool splits) {
    json_t *list = json_array();
    for (size_t i = 0; i < arrays.count; i++) {
        const gw_named_array *item = &arrays.items[i];
        list = append(list, json_pack(splits ? "{ss so sI}" : "{ss so}", "name", item->name,
                                      "array", pack_array(&item->file), "without_in_edges",
                                      (json_int_t)item->without_in_edges));
    }
    return list;
}

static json_t *pack_node_type(const gw_node_type *type) {
    json_t *class_names = json_array();
    for (size_t i = 0; i < type->num_class_names; i++)
        class_names = append(class_names, json_string(type->class_names[i]));
    return json_pack("{ss sI so so so so so so so so}", "name", type->name, "count",
                     (json_int_t)type->count, "slots", pack_array(&type->slots), "indices",
                     pack_array(&type->indices), "bounds", pack_array(&type->bounds), "ids",
                     pack_array(&type->ids), "slot_ids", pack_array(&type->slot_ids), "tensors",
                     pack_named(type->tensors, false), "splits", pack_named(type->splits, true),
                     "class_names", class_names);
}

static json_t *pack_edge_type(const gw_edge_type *type) {
    const gw_csr *csr = &type->csr;
    int bins = GW_DEGREE_BINS;
    while (bins > 0 && csr->degree_bins[bins - 1] == 0)
        bins--;
    return json_pack(
        "{ss si si sI sb sI sI so so so so so}", "name", type->name, "source", (int)type->source,
        "destination", (int)type->destination, "count", (json_int_t)gw_csr_edges(csr), "directed",
        csr->directed, "cut_edges", (json_int_t)csr->cut_edges, "max_degree",
        (json_int_t)csr->max_degree, "degree_bins", pack_numbers(csr->degree_bins, bins), "offsets",
        pack_array(&csr->offsets), "neighbors", pack_array(&csr->neighbors), "edge_ids",
        pack_array(&csr->edge_ids), "tensors", pack_named(type->tensors, false));
}

static gw_status write_sealed(const json_t *root, const gw_file *directory, gw_error *err) {
    size_t length = root ? json_dumpb(root, NULL, 0, JSON_INDENT(2)) : 0;
    if (length + GW_MANIFEST_SEAL_BYTES > GW_MAX_MANIFEST_BYTES)
        return gw_fail(err, GW_ERANGE, "the names take more than the limit of %s",
                       gw_format_size(GW_MAX_MANIFEST_BYTES).text);
    GW_SCOPED(gw_buffer) text = {0};
    GW_TRY(gw_buffer_reserve(&text, length + GW_MANIFEST_SEAL_BYTES, 1, err));
    if (length == 0 || json_dumpb(root, text.data, length, JSON_INDENT(2)) != length)
        return gw_fail(err, GW_ENOMEM, "%s: no memory for the manifest", directory->path);
    length -= sizeof "\n}" - 1;
    length += (size_t)sprintf((char *)text.data + length, GW_MANIFEST_SEAL,
                              XXH3_64bits(text.data, length));
    GW_SCOPED(gw_file) file = {0};
    GW_TRY(gw_file_open(&file, directory, GW_MANIFEST_FILE, O_WRONLY | O_CREAT | O_EXCL, err));
    return gw_file_write(&file, 0, text.data, length, err);
}

gw_status gw_manifest_write(const gw_manifest *manifest, const gw_file *directory, gw_error *err) {
    json_t *node_types = json_array(), *edge_types = json_array();
    for (size_t t = 0; t < manifest->num_node_types; t++)
        node_types = append(node_types, pack_node_type(&manifest->node_types[t]));
    for (size_t t = 0; t < manifest->num_edge_types; t++)
        edge_types = append(edge_types, pack_edge_type(&manifest->edge_types[t]));
    json_auto_t *root =
        json_pack("{ss si so so}", "format", "graphwell", "version", GW_FORMAT_VERSION,
                  "node_types", node_types, "edge_types", edge_types);
    return write_sealed(root, directory, err);
}

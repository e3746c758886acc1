/* Jansson passes a failed allocation up: packing NULL gives NULL, and frees the rest. */
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <xxhash.h>

#include "io/replacement.h"
#include "store/manifest.h"

static json_t *append(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

/* Adds a member, unless it is zero or empty. */
static json_t *with(json_t *object, const char *key, json_t *value) {
    if (json_is_null(value) || (json_is_array(value) && json_array_size(value) == 0) ||
        (json_is_integer(value) && json_integer_value(value) == 0)) {
        json_decref(value);
    } else if (json_object_set_new(object, key, value) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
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
    json_t *entry =
        json_pack("{ss ss so ss}", "file", file->name, "dtype", gw_dtype_name(file->array.dtype),
                  "shape", pack_numbers(file->array.shape, file->array.ndim), "xxh3", checksum);
    return with(entry, "unsealed", json_integer(file->unsealed));
}

static json_t *pack_texts(gw_text_list texts) {
    json_t *list = json_array();
    for (size_t i = 0; i < texts.count; i++)
        list = append(list, json_string(texts.items[i]));
    return list;
}

static json_t *pack_named(gw_named_arrays arrays) {
    json_t *list = json_array();
    for (const gw_named_array *item = arrays.items; item < arrays.items + arrays.count; item++) {
        json_t *entry = json_pack("{ss so}", "name", item->name, "array", pack_array(&item->file));
        entry = with(entry, "widened", json_integer(item->encoding != GW_AS_IT_IS));
        entry = with(entry, "divided", json_integer(item->divided));
        entry = with(entry, "columns", pack_texts(item->columns));
        entry = with(entry, "categories", pack_texts(item->categories));
        entry = with(entry, "without_in_edges", json_integer(item->without_in_edges));
        entry = with(entry, "hides", json_integer(item->hides));
        list = append(list, with(entry, "tensors", pack_named(item->tensors)));
    }
    return list;
}

static json_t *pack_node_type(const gw_node_type *type) {
    json_t *entry =
        json_pack("{ss sI so so so so so so so}", "name", type->name, "count",
                  (json_int_t)type->count, "slots", pack_array(&type->slots), "indices",
                  pack_array(&type->indices), "bounds", pack_array(&type->bounds), "ids",
                  pack_array(&type->ids), "slot_ids", pack_array(&type->slot_ids), "tensors",
                  pack_named(type->tensors), "splits", pack_named(type->splits));
    entry = with(entry, "id_starts", pack_array(&type->id_starts));
    entry = with(entry, "id_text", pack_array(&type->id_text));
    entry = with(entry, "held_first", json_integer((json_int_t)type->held.first));
    entry = with(entry, "held_end", json_integer((json_int_t)type->held.end));
    return with(entry, "isolated", json_integer(type->isolated));
}

static json_t *pack_edges(const gw_csr *csr, gw_named_arrays tensors) {
    if (!gw_present(&csr->offsets))
        return json_null();
    int bins = GW_DEGREE_BINS;
    while (bins > 0 && csr->degree_bins[bins - 1] == 0)
        bins--;
    json_t *entry =
        json_pack("{sI sb sI sI so so so so so}", "count", (json_int_t)gw_csr_edges(csr),
                  "directed", csr->directed, "cut_edges", (json_int_t)csr->cut_edges, "max_degree",
                  (json_int_t)csr->max_degree, "degree_bins", pack_numbers(csr->degree_bins, bins),
                  "offsets", pack_array(&csr->offsets), "neighbors", pack_array(&csr->neighbors),
                  "edge_ids", pack_array(&csr->edge_ids), "tensors", pack_named(tensors));
    entry = with(entry, "input_rows", json_integer(csr->input_rows));
    entry = with(entry, "repeats", json_integer(csr->repeats));
    return with(entry, "self_loops", json_integer(csr->self_loops));
}

static json_t *pack_edge_type(const gw_edge_type *type) {
    json_t *entry = json_pack("{ss si si}", "name", type->name, "source", (int)type->source,
                              "destination", (int)type->destination);
    if (json_object_update_new(entry, pack_edges(&type->csr, type->tensors)) != 0) {
        json_decref(entry);
        return NULL;
    }
    entry = with(entry, "generated", json_integer(type->generated));
    entry = with(entry, "splits", pack_named(type->splits));
    return with(entry, "whole", pack_edges(&type->whole_csr, type->whole_tensors));
}

static json_t *pack_shard(gw_shard shard) {
    return shard.count == 0 ? json_null()
                            : json_pack("{si si sI}", "index", shard.index, "count", shard.count,
                                        "origin", (json_int_t)shard.origin);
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
    GW_SCOPED(gw_replacement) file = {0};
    GW_TRY(gw_replacement_begin_in(&file, directory, GW_MANIFEST_FILE, err));
    GW_TRY(gw_replacement_append(&file, text.data, length, err));
    return gw_replacement_publish(&file, err);
}

static gw_status sync_array(gw_array_file *array, void *directory, gw_error *err) {
    if (array->unsealed) /* Its writer flushes it. */
        return GW_OK;
    GW_SCOPED(gw_file) file = {0};
    GW_TRY(gw_file_open(&file, directory, array->name, O_RDONLY, err));
    return gw_file_sync(&file, err);
}

gw_status gw_manifest_write(const gw_manifest *manifest, const gw_file *directory, gw_error *err) {
    GW_TRY(gw_manifest_visit(manifest, sync_array, (void *)directory, err));
    GW_TRY(gw_file_sync(directory, err));
    json_t *node_types = json_array(), *edge_types = json_array();
    for (size_t t = 0; t < manifest->num_node_types; t++)
        node_types = append(node_types, pack_node_type(&manifest->node_types[t]));
    for (size_t t = 0; t < manifest->num_edge_types; t++)
        edge_types = append(edge_types, pack_edge_type(&manifest->edge_types[t]));
    json_auto_t *root =
        json_pack("{ss si so so}", "format", "graphwell", "version", GW_FORMAT_VERSION,
                  "node_types", node_types, "edge_types", edge_types);
    root = with(root, "shard", pack_shard(manifest->shard));
    return write_sealed(root, directory, err);
}

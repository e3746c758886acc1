#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/dtype.h"
#include "io/json.h"
#include "store/shard.h"

#define ANY_ROWS UINT64_MAX
#define ONLY(dtype) (1U << (dtype))
#define TENSOR 0U /* in place of a set of dtypes: any dtype, and rows of any shape */

typedef struct {
    const char *path;
    gw_error *err;
    const gw_slots *held; /* while the node tensors of a shard are read */
} reading;

static gw_status malformed(reading at, const char *key) {
    return gw_fail(at.err, GW_EFORMAT, "%s: \"%s\" is missing or wrong", at.path, key);
}

/* Counts, names and lists that are absent are zero or empty. */
static int64_t count_under(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static gw_status read_number(reading at, const json_t *object, const char *key, int64_t most,
                             int64_t *number) {
    const json_t *value = json_object_get(object, key);
    *number = json_integer_value(value);
    return json_is_integer(value) && *number >= 0 && *number <= most ? GW_OK : malformed(at, key);
}

static gw_status read_numbers(reading at, const json_t *object, const char *key, size_t most,
                              int64_t *numbers, int *count) {
    const json_t *list = json_object_get(object, key);
    if (!json_is_array(list) || json_array_size(list) > most)
        return malformed(at, key);
    for (*count = 0; *count < (int)json_array_size(list); ++*count)
        numbers[*count] = json_integer_value(json_array_get(list, (size_t)*count));
    return GW_OK;
}

/* A valid name holds no slash, so a file's cannot lead out of the store. */
static gw_status read_name(reading at, const json_t *object, const char *key, char *name,
                           size_t bytes) {
    const char *text = json_string_value(json_object_get(object, key));
    if (!gw_name_is_valid(text) || strlen(text) >= bytes)
        return malformed(at, key);
    snprintf(name, bytes, "%s", text);
    return GW_OK;
}

static gw_status read_array(reading at, const json_t *parent, const char *key, unsigned dtypes,
                            uint64_t rows, gw_array_file *file) {
    const json_t *object = json_object_get(parent, key);
    gw_array *array = &file->array;
    gw_name dtype, checksum;
    if (!json_is_object(object))
        return malformed(at, key);
    GW_TRY(read_name(at, object, "file", file->name, sizeof file->name));
    GW_TRY(read_name(at, object, "dtype", dtype, sizeof dtype));
    GW_TRY(read_name(at, object, "xxh3", checksum, sizeof checksum));
    GW_TRY(read_numbers(at, object, "shape", GW_MAX_DIMS, array->shape, &array->ndim));
    file->unsealed = count_under(object, "unsealed") != 0;
    file->checksum = strtoull(checksum, NULL, 16);
    gw_dtype_named(dtype, strlen(dtype), &array->dtype); /* An unknown one fails the check. */
    size_t bytes;
    if (gw_array_check(array, key, &bytes, NULL) != GW_OK ||
        (dtypes != TENSOR && (!(dtypes & ONLY(array->dtype)) || array->ndim != 1)) ||
        (rows != ANY_ROWS && (uint64_t)array->shape[0] != rows))
        return malformed(at, key);
    return GW_OK;
}

static gw_status read_array_if(bool present, reading at, const json_t *parent, const char *key,
                               unsigned dtypes, uint64_t rows, gw_array_file *file) {
    return present ? read_array(at, parent, key, dtypes, rows, file) : GW_OK;
}

/* Allocates an item for each element of the list under key. */
static gw_status start_list(reading at, const json_t *object, const char *key, size_t item_bytes,
                            void *items, size_t *count) {
    const json_t *list = json_object_get(object, key);
    if (json_array_size(list) < 1 || json_array_size(list) > GW_MAX_TYPES)
        return malformed(at, key);
    void *block = gw_new(json_array_size(list), item_bytes, at.err);
    if (!block)
        return GW_ENOMEM;
    memcpy(items, &block, sizeof block);
    *count = json_array_size(list);
    return GW_OK;
}

static const json_t *element(const json_t *object, const char *key, size_t i) {
    return json_array_get(json_object_get(object, key), i);
}

static size_t length_under(const json_t *object, const char *key) {
    return json_array_size(json_object_get(object, key));
}

static gw_status read_texts(reading at, const json_t *object, const char *key, gw_text_list *list) {
    for (size_t i = 0; i < length_under(object, key); i++) {
        const char *text = json_string_value(element(object, key, i));
        GW_TRY(text ? gw_text_list_add(list, text, strlen(text), at.err) : malformed(at, key));
    }
    return GW_OK;
}

static gw_status read_named(reading at, const json_t *object, const char *key, unsigned dtypes,
                            uint64_t rows, gw_named_arrays *arrays) {
    if (length_under(object, key) > GW_MAX_NAMED)
        return malformed(at, key);
    for (size_t i = 0; i < length_under(object, key); i++) {
        const json_t *entry = element(object, key, i);
        gw_named_array *item;
        gw_name name;
        GW_TRY(read_name(at, entry, "name", name, sizeof name));
        GW_TRY(gw_named_find(*arrays, name) ? malformed(at, key)
                                            : gw_named_put(arrays, name, &item, at.err));
        item = &arrays->items[i];
        item->divided = at.held && count_under(entry, "divided");
        GW_TRY(read_array(at, entry, "array", dtypes,
                          item->divided ? at.held->end - at.held->first : rows, &item->file));
        GW_TRY(read_texts(at, entry, "columns", &item->columns));
        GW_TRY(read_texts(at, entry, "categories", &item->categories));
        item->written = item->file.unsealed;
        item->encoding =
            count_under(entry, "widened") ? gw_encoding_of(item->file.array.dtype) : GW_AS_IT_IS;
        if (item->encoding == GW_AS_INT8 &&
            (item->file.array.ndim != 2 || item->file.array.shape[1] < (int64_t)sizeof(float)))
            return malformed(at, "widened");
        if (at.held && item->divided != gw_tensor_is_divisible(item))
            return malformed(at, "divided");
        item->hides = (gw_hiding)gw_min((uint64_t)count_under(entry, "hides"), GW_HIDES_ROWS);
        item->without_in_edges = count_under(entry, "without_in_edges");
    }
    return GW_OK;
}

static gw_status read_node_type(reading at, const json_t *object, bool in_shard,
                                gw_node_type *type) {
    int64_t count;
    GW_TRY(read_name(at, object, "name", type->name, sizeof type->name));
    GW_TRY(read_number(at, object, "count", GW_MAX_NODES, &count));
    uint64_t rows = type->count = (uint64_t)count;
    bool reordered = !json_is_null(json_object_get(object, "slots"));
    bool sparse = !json_is_null(json_object_get(object, "ids"));
    GW_TRY(read_array_if(reordered, at, object, "slots", ONLY(GW_U32), rows, &type->slots));
    GW_TRY(read_array_if(reordered, at, object, "indices", ONLY(GW_U32), rows, &type->indices));
    GW_TRY(read_array_if(sparse, at, object, "ids", ONLY(GW_I64), rows, &type->ids));
    GW_TRY(read_array_if(sparse && reordered, at, object, "slot_ids", ONLY(GW_I64), rows,
                         &type->slot_ids));
    GW_TRY(read_array(at, object, "bounds", ONLY(GW_U32), ANY_ROWS, &type->bounds));
    if (type->bounds.array.shape[0] < 2)
        return malformed(at, "bounds");
    bool strings = json_is_object(json_object_get(object, "id_text"));
    GW_TRY(read_array_if(strings, at, object, "id_starts", ONLY(GW_U64), rows, &type->id_starts));
    GW_TRY(read_array_if(strings, at, object, "id_text", ONLY(GW_U8), ANY_ROWS, &type->id_text));
    type->isolated = count_under(object, "isolated");
    type->held = (gw_slots){(uint64_t)count_under(object, "held_first"),
                            (uint64_t)count_under(object, "held_end")};
    if (type->held.first > type->held.end || type->held.end > rows)
        return malformed(at, "held_end");
    reading among_tensors = at;
    among_tensors.held = in_shard ? &type->held : NULL;
    GW_TRY(read_named(among_tensors, object, "tensors", TENSOR, rows, &type->tensors));
    return read_named(at, object, "splits", ONLY(GW_I64), ANY_ROWS, &type->splits);
}

static gw_status read_edges(reading at, const json_t *object, uint64_t rows, gw_csr *csr,
                            gw_named_arrays *tensors) {
    int64_t count;
    int bins;
    GW_TRY(read_number(at, object, "count", INT64_MAX, &count));
    GW_TRY(read_number(at, object, "cut_edges", count, &csr->cut_edges));
    GW_TRY(read_number(at, object, "max_degree", count, &csr->max_degree));
    GW_TRY(read_numbers(at, object, "degree_bins", GW_DEGREE_BINS, csr->degree_bins, &bins));
    csr->directed = !json_is_false(json_object_get(object, "directed"));
    csr->input_rows = count_under(object, "input_rows");
    csr->repeats = count_under(object, "repeats");
    csr->self_loops = count_under(object, "self_loops");
    uint64_t edges = (uint64_t)count;
    GW_TRY(read_array(at, object, "offsets", ONLY(GW_U64), rows + 1, &csr->offsets));
    GW_TRY(read_array(at, object, "neighbors", ONLY(GW_U32), edges, &csr->neighbors));
    GW_TRY(read_array(at, object, "edge_ids", ONLY(GW_U32) | ONLY(GW_U64), edges, &csr->edge_ids));
    return read_named(at, object, "tensors", TENSOR, edges, tensors);
}

static gw_status read_edge_splits(reading at, const json_t *object, gw_named_arrays *splits) {
    GW_TRY(read_named(at, object, "splits", TENSOR, ANY_ROWS, splits));
    for (size_t i = 0; i < splits->count; i++) {
        const gw_array *pairs = &splits->items[i].file.array;
        if (pairs->dtype != GW_I64 || pairs->ndim != 2 || pairs->shape[1] != 2)
            return malformed(at, "splits");
        GW_TRY(read_named(at, element(object, "splits", i), "tensors", TENSOR,
                          (uint64_t)pairs->shape[0], &splits->items[i].tensors));
    }
    return GW_OK;
}

static gw_status read_edge_type(reading at, const json_t *object, const gw_manifest *manifest,
                                gw_edge_type *type) {
    int64_t source, destination, last_type = (int64_t)manifest->num_node_types - 1;
    GW_TRY(read_name(at, object, "name", type->name, sizeof type->name));
    GW_TRY(read_number(at, object, "source", last_type, &source));
    GW_TRY(read_number(at, object, "destination", last_type, &destination));
    type->generated = count_under(object, "generated") != 0;
    type->source = (size_t)source;
    type->destination = (size_t)destination;
    uint64_t rows = manifest->node_types[destination].count;
    GW_TRY(read_edges(at, object, rows, &type->csr, &type->tensors));
    const json_t *whole = json_object_get(object, "whole");
    if (json_is_object(whole))
        GW_TRY(read_edges(at, whole, rows, &type->whole_csr, &type->whole_tensors));
    return read_edge_splits(at, object, &type->splits);
}

static gw_status read_shard(reading at, const json_t *object, gw_shard *shard) {
    int64_t index, count, origin;
    GW_TRY(read_number(at, object, "count", GW_MAX_RANKS, &count));
    GW_TRY(read_number(at, object, "index", count - 1, &index));
    GW_TRY(read_number(at, object, "origin", INT64_MAX, &origin));
    *shard = (gw_shard){(int)index, (int)count, (uint64_t)origin};
    return GW_OK;
}

static gw_status read_types(reading at, const json_t *root, gw_manifest *manifest) {
    const json_t *shard = json_object_get(root, "shard");
    if (shard)
        GW_TRY(read_shard(at, shard, &manifest->shard));
    GW_TRY(start_list(at, root, "node_types", sizeof(gw_node_type), &manifest->node_types,
                      &manifest->num_node_types));
    GW_TRY(start_list(at, root, "edge_types", sizeof(gw_edge_type), &manifest->edge_types,
                      &manifest->num_edge_types));
    for (size_t t = 0; t < manifest->num_node_types; t++)
        GW_TRY(read_node_type(at, element(root, "node_types", t), shard, &manifest->node_types[t]));
    for (size_t t = 0; t < manifest->num_edge_types; t++)
        GW_TRY(
            read_edge_type(at, element(root, "edge_types", t), manifest, &manifest->edge_types[t]));
    return GW_OK;
}

static bool is_sealed(const char *text, size_t length) {
    char seal[GW_MANIFEST_SEAL_BYTES + 1];
    size_t body = gw_minus(length, GW_MANIFEST_SEAL_BYTES);
    snprintf(seal, sizeof seal, GW_MANIFEST_SEAL, XXH3_64bits(text, body));
    return body > 0 && memcmp(text + body, seal, GW_MANIFEST_SEAL_BYTES) == 0;
}

gw_status gw_manifest_read(gw_manifest *manifest, const gw_file *directory, gw_error *err) {
    gw_file *file = &manifest->file;
    manifest->path = directory->path;
    GW_SCOPED(gw_buffer) text = {0};
    gw_status status = gw_file_open(file, directory, GW_MANIFEST_FILE, O_RDONLY, err);
    if (status == GW_ENOENT)
        return gw_fail(err, GW_EFORMAT, "%s: is not a store: it has no %s", directory->path,
                       GW_MANIFEST_FILE);
    GW_TRY(status);
    if (file->size > GW_MAX_MANIFEST_BYTES)
        return gw_fail(err, GW_EFORMAT, "%s: is larger than the limit of %s", file->path,
                       gw_format_size(GW_MAX_MANIFEST_BYTES).text);
    GW_TRY(gw_buffer_reserve(&text, file->size, 1, err));
    GW_TRY(gw_file_read(file, 0, text.data, file->size, err));
    json_auto_t *root = NULL;
    GW_TRY(gw_json_parse(file->path, text.data, file->size, &root, err));
    reading at = {file->path, err};
    const char *format = json_string_value(json_object_get(root, "format"));
    if (!format || strcmp(format, "graphwell") != 0)
        return malformed(at, "format");
    int64_t version;
    GW_TRY(read_number(at, root, "version", INT32_MAX, &version));
    if (version > GW_FORMAT_VERSION)
        return gw_fail(err, GW_EVERSION,
                       "%s: has format version %" PRId64 ", and Graphwell %s reads up to %d",
                       file->path, version, GW_VERSION, GW_FORMAT_VERSION);
    if (!is_sealed(text.data, file->size))
        return gw_fail(err, GW_EFORMAT, "%s: is damaged: its checksum does not match", file->path);
    manifest->version = (int)version;
    return read_types(at, root, manifest);
}

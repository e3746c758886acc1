#include "io/safetensors.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "io/json.h"
#include "io/parts.h"

typedef struct {
    gw_safetensors listed;
    gw_arena texts;
    gw_buffer tensors, metadata, files;
    size_t num_files;
    uint64_t header_bytes; /* of all the files */
    json_t *metadata_keys;
} open_set;

const char *gw_safetensors_dtype(gw_dtype dtype) {
    static const char *const names[GW_DTYPE_COUNT] = {
        [GW_BOOL] = "BOOL", [GW_I8] = "I8",   [GW_U8] = "U8",    [GW_I16] = "I16", [GW_U16] = "U16",
        [GW_I32] = "I32",   [GW_U32] = "U32", [GW_I64] = "I64",  [GW_U64] = "U64", [GW_F16] = "F16",
        [GW_F32] = "F32",   [GW_F64] = "F64", [GW_BF16] = "BF16"};
    return names[dtype];
}

bool gw_safetensors_is_index(const char *path) {
    size_t length = strlen(path), suffix = strlen(GW_SAFETENSORS_INDEX);
    return length >= suffix && strcmp(path + length - suffix, GW_SAFETENSORS_INDEX) == 0;
}

static gw_status read_json(open_set *set, const gw_file *file, uint64_t offset, uint64_t bytes,
                           json_t **out, gw_error *err) {
    if (bytes > file->size - offset)
        return gw_fail(err, GW_EFORMAT,
                       "%s: is not in safetensors format, or is cut short: its header would take "
                       "%" PRIu64 " of its %" PRIu64 " bytes",
                       file->path, bytes, file->size);
    if ((set->header_bytes += bytes) > GW_SAFETENSORS_MAX_HEADER)
        return gw_fail(err, GW_ERANGE, "%s: its header takes the set past the limit of %d bytes",
                       file->path, GW_SAFETENSORS_MAX_HEADER);
    GW_SCOPED(gw_buffer) text = {0};
    GW_TRY(gw_buffer_reserve(&text, bytes, 1, err));
    GW_TRY(gw_file_read(file, offset, text.data, bytes, err));
    return gw_json_parse(file->path, text.data, bytes, out, err);
}

/* Keeps the strings whose keys are new. */
static gw_status add_metadata(open_set *set, json_t *object, gw_error *err) {
    size_t *count = &set->listed.num_metadata;
    GW_TRY(gw_buffer_grow(&set->metadata, *count + json_object_size(object), sizeof(gw_metadata),
                          err));
    set->listed.metadata = set->metadata.data;
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (!json_is_string(value) || json_object_get(set->metadata_keys, key))
            continue;
        if (json_object_set(set->metadata_keys, key, json_true()) != 0)
            return gw_fail(err, GW_ENOMEM, "%s: no memory for its metadata", set->listed.path);
        gw_metadata item = {gw_arena_format(&set->texts, err, "%s", key),
                            gw_arena_format(&set->texts, err, "%s", json_string_value(value))};
        if (!item.key || !item.value)
            return GW_ENOMEM;
        ((gw_metadata *)set->metadata.data)[(*count)++] = item;
    }
    return GW_OK;
}

static gw_status read_shape(gw_safetensor *tensor, json_t *shape, gw_error *err) {
    gw_array *array = &tensor->array;
    for (int dtype = 0; dtype < GW_DTYPE_COUNT; dtype++)
        if (strcmp(tensor->dtype, gw_safetensors_dtype((gw_dtype)dtype)) == 0) {
            array->dtype = (gw_dtype)dtype;
            tensor->supported = true;
        }
    uint64_t bytes = gw_dtype_size(array->dtype);
    bool valid = json_is_array(shape) && json_array_size(shape) <= GW_MAX_DIMS;
    for (; valid && (size_t)array->ndim < json_array_size(shape); array->ndim++) {
        json_t *item = json_array_get(shape, (size_t)array->ndim);
        int64_t length = array->shape[array->ndim] = json_integer_value(item);
        valid = json_is_integer(item) && length >= 0 &&
                !__builtin_mul_overflow(bytes, (uint64_t)length, &bytes);
    }
    if (!valid)
        return gw_fail(err, GW_EFORMAT, "%s: the shape of '%s' is not a list of up to %d lengths",
                       tensor->path, tensor->name, GW_MAX_DIMS);
    if (tensor->supported && bytes != tensor->bytes)
        return gw_fail(err, GW_EFORMAT, "%s: '%s' has %" PRIu64 " bytes, but %s %s needs %" PRIu64,
                       tensor->path, tensor->name, tensor->bytes, tensor->dtype,
                       gw_array_shape_text(array).text, bytes);
    return GW_OK;
}

static gw_status add_tensor(open_set *set, const gw_file *file, uint64_t data_start,
                            const char *name, json_t *entry, gw_error *err) {
    const char *dtype;
    json_t *shape;
    json_int_t begin, end;
    if (json_unpack(entry, "{ss so s[II!]}", "dtype", &dtype, "shape", &shape, "data_offsets",
                    &begin, &end) != 0 ||
        begin < 0 || end < begin)
        return gw_fail(err, GW_EFORMAT, "%s: '%s' lacks a dtype, a shape or ascending data_offsets",
                       file->path, name);
    if ((uint64_t)end > file->size - data_start)
        return gw_fail(err, GW_EFORMAT,
                       "%s: is cut short: it has %" PRIu64 " bytes, and '%s' ends at %" PRIu64,
                       file->path, file->size, name, data_start + (uint64_t)end);
    gw_safetensor tensor = {.name = gw_arena_format(&set->texts, err, "%s", name),
                            .dtype = gw_arena_format(&set->texts, err, "%s", dtype),
                            .path = file->path,
                            .offset = data_start + (uint64_t)begin,
                            .bytes = (uint64_t)(end - begin)};
    if (!tensor.name || !tensor.dtype)
        return GW_ENOMEM;
    GW_TRY(read_shape(&tensor, shape, err));
    ((gw_safetensor *)set->tensors.data)[set->listed.num_tensors++] = tensor;
    return GW_OK;
}

static int by_place(const void *left, const void *right) {
    const gw_safetensor *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset) ?: (a->bytes > 0) - (b->bytes > 0);
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const gw_safetensor *)left)->name, ((const gw_safetensor *)right)->name);
}

static gw_status check_coverage(gw_safetensor *tensors, size_t count, const gw_file *file,
                                uint64_t reached, gw_error *err) {
    qsort(tensors, count, sizeof *tensors, by_place);
    for (size_t t = 0; t < count; reached += tensors[t++].bytes)
        if (tensors[t].offset != reached)
            return gw_fail(err, GW_EFORMAT, "%s: '%s' %s", file->path, tensors[t].name,
                           tensors[t].offset < reached ? "overlaps another tensor"
                                                       : "comes after a gap");
    if (reached != file->size)
        return gw_fail(err, GW_EFORMAT, "%s: has %" PRIu64 " bytes after its last tensor",
                       file->path, file->size - reached);
    return GW_OK;
}

static gw_status add_file(open_set *set, const char *path, gw_error *err) {
    GW_TRY(gw_buffer_grow(&set->files, set->num_files + 1, sizeof(gw_file), err));
    gw_file *file = (gw_file *)set->files.data + set->num_files;
    GW_TRY(gw_file_open(file, NULL, path, O_RDONLY, err));
    set->num_files++;
    uint64_t length;
    json_auto_t *header = NULL;
    GW_TRY(gw_file_read(file, 0, &length, sizeof length, err));
    GW_TRY(read_json(set, file, sizeof length, length, &header, err));
    size_t first = set->listed.num_tensors;
    GW_TRY(gw_buffer_grow(&set->tensors, first + json_object_size(header), sizeof(gw_safetensor),
                          err));
    const char *name;
    json_t *entry;
    json_object_foreach(header, name, entry) {
        GW_TRY(strcmp(name, GW_SAFETENSORS_METADATA) == 0
                   ? add_metadata(set, entry, err)
                   : add_tensor(set, file, sizeof length + length, name, entry, err));
    }
    return check_coverage((gw_safetensor *)set->tensors.data + first,
                          set->listed.num_tensors - first, file, sizeof length + length, err);
}

/* Adds those of a shard's tensors that the index looks for there. */
static gw_status add_shard(open_set *set, const char *index, json_t *places, const char *shard,
                           gw_error *err) {
    const char *slash = strrchr(index, '/');
    const char *path = gw_arena_format(&set->texts, err, "%.*s%s",
                                       slash ? (int)(slash + 1 - index) : 0, index, shard);
    size_t kept = set->listed.num_tensors;
    GW_TRY(path ? add_file(set, path, err) : GW_ENOMEM);
    gw_safetensor *tensors = set->tensors.data;
    for (size_t t = kept; t < set->listed.num_tensors; t++)
        if (strcmp(json_string_value(json_object_get(places, tensors[t].name)) ?: "", shard) == 0)
            tensors[kept++] = tensors[t];
    set->listed.num_tensors = kept;
    return GW_OK;
}

static void sort_by_name(open_set *set) {
    qsort(set->tensors.data, set->listed.num_tensors, sizeof(gw_safetensor), by_name);
    set->listed.tensors = set->tensors.data;
}

static const gw_safetensor *look_up(const gw_safetensors *set, const char *name) {
    return bsearch(&(gw_safetensor){name}, set->tensors, set->num_tensors, sizeof *set->tensors,
                   by_name);
}

static gw_status add_index(open_set *set, const char *path, gw_error *err) {
    GW_SCOPED(gw_file) file = {0};
    json_auto_t *index = NULL;
    json_auto_t *opened = json_object();
    GW_TRY(gw_file_open(&file, NULL, path, O_RDONLY, err));
    GW_TRY(read_json(set, &file, 0, file.size, &index, err));
    json_t *places = json_object_get(index, "weight_map"), *place;
    if (!json_is_object(places))
        return gw_fail(err, GW_EFORMAT, "%s: has no weight_map", path);
    const char *name;
    json_object_foreach(places, name, place) {
        const char *shard = json_string_value(place);
        if (!gw_stays_in_folder(shard))
            return gw_fail(err, GW_EFORMAT, "%s: puts '%s' in '%s', which is no file in its folder",
                           path, name, shard ?: "");
        if (!json_object_get(opened, shard))
            GW_TRY(add_shard(set, path, places, shard, err));
        json_object_set(opened, shard, json_true());
    }
    sort_by_name(set);
    json_object_foreach(places, name, place) {
        if (!look_up(&set->listed, name))
            return gw_fail(err, GW_EFORMAT, "%s: puts '%s' in '%s', which lacks it", path, name,
                           json_string_value(place));
    }
    return add_metadata(set, json_object_get(index, "metadata"), err);
}

static gw_status fill_set(open_set *set, const char *given, gw_error *err) {
    struct stat about;
    bool folder = stat(given, &about) == 0 && S_ISDIR(about.st_mode);
    char *path = gw_arena_format(&set->texts, err, "%s%s", given,
                                 folder ? "/model" GW_SAFETENSORS_INDEX : "");
    if (!path)
        return GW_ENOMEM;
    if (folder && access(path, F_OK) != 0)
        path[strlen(path) - strlen(".index.json")] = '\0';
    set->listed.path = path;
    set->metadata_keys = json_object();
    GW_TRY(gw_buffer_reserve(&set->tensors, 0, sizeof(gw_safetensor), err));
    if (gw_safetensors_is_index(path))
        return add_index(set, path, err);
    GW_TRY(add_file(set, path, err));
    sort_by_name(set);
    return GW_OK;
}

gw_status gw_safetensors_open(const char *path, gw_safetensors **out, gw_error *err) {
    open_set *set = gw_new(1, sizeof *set, err);
    gw_status status = set ? fill_set(set, path, err) : GW_ENOMEM;
    if (status != GW_OK)
        gw_safetensors_close((gw_safetensors *)set);
    *out = status == GW_OK ? &set->listed : NULL;
    return status;
}

void gw_safetensors_close(gw_safetensors *set) {
    open_set *whole = (open_set *)set;
    if (!whole)
        return;
    for (size_t f = 0; f < whole->num_files; f++)
        gw_file_free((gw_file *)whole->files.data + f);
    gw_buffer_free(&whole->files);
    gw_buffer_free(&whole->tensors);
    gw_buffer_free(&whole->metadata);
    json_decref(whole->metadata_keys);
    gw_arena_free(&whole->texts);
    free(whole);
}

gw_status gw_safetensors_find(const gw_safetensors *set, const char *name,
                              const gw_safetensor **out, gw_error *err) {
    const gw_safetensor *found = *out = look_up(set, name);
    if (!found)
        return gw_fail(err, GW_ENAME, "%s: has no tensor '%s'", set->path, name);
    if (!found->supported)
        return gw_fail(err, GW_EINVAL, "%s: '%s' has the dtype %s, which is not supported",
                       found->path, name, found->dtype);
    return GW_OK;
}

const char *gw_safetensors_metadata(const gw_safetensors *set, const char *key) {
    for (size_t i = 0; i < set->num_metadata; i++)
        if (strcmp(set->metadata[i].key, key) == 0)
            return set->metadata[i].value;
    return NULL;
}

gw_status gw_safetensors_read(const gw_safetensors *set, const gw_safetensor *tensor, void *data,
                              gw_error *err) {
    const open_set *whole = (const open_set *)set;
    const gw_file *files = whole->files.data;
    for (size_t f = 0; f < whole->num_files; f++)
        if (files[f].path == tensor->path)
            return gw_file_read(&files[f], tensor->offset, data, tensor->bytes, err);
    return gw_fail(err, GW_EINVAL, "%s: '%s' is not one of its tensors", set->path, tensor->name);
}

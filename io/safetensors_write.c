#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "io/replacement.h"
#include "io/safetensors.h"

#define DEFAULT_SHARD_BYTES (4 * GW_GIB)

typedef struct {
    const gw_tensor *tensor;
    size_t bytes, shard;
} entry;

typedef struct {
    const char *path;
    entry *entries;
    size_t count, shards, total_bytes;
    json_t *metadata;
} layout;

/* Wider types come first, which leaves every tensor aligned. */
static int by_shard_and_width(const void *left, const void *right) {
    const entry *a = left, *b = right;
    return (a->shard > b->shard) - (a->shard < b->shard)
               ?: (int)gw_dtype_size(b->tensor->array.dtype) -
                      (int)gw_dtype_size(a->tensor->array.dtype)
               ?: strcmp(a->tensor->name, b->tensor->name);
}

static gw_status no_memory(const layout *plan, gw_error *err) {
    return gw_fail(err, GW_ENOMEM, "%s: no memory for its header", plan->path);
}

static gw_status add_once(const layout *plan, json_t *object, const char *key, json_t *value,
                          gw_error *err) {
    bool taken = json_object_get(object, key);
    if (json_object_set_new(object, key, value) == 0 && !taken)
        return GW_OK;
    if (!taken && errno == ENOMEM)
        return no_memory(plan, err);
    return gw_fail(err, GW_EINVAL, "%s: '%s' %s", plan->path, key,
                   taken ? "is taken" : "or its value is not UTF-8");
}

static gw_status lay_out(layout *plan, const gw_safetensors_contents *contents, size_t limit,
                         gw_error *err) {
    json_auto_t *names = json_pack("{sn}", GW_SAFETENSORS_METADATA);
    for (size_t t = 0, filled = 0; t < plan->count; t++) {
        const gw_tensor *tensor = &contents->tensors[t];
        gw_array array = tensor->array;
        size_t bytes;
        if (array.ndim == 0)
            array.shape[array.ndim++] = 1;
        GW_TRY(gw_array_check(&array, tensor->name, &bytes, err));
        GW_TRY(add_once(plan, names, tensor->name, json_null(), err));
        if (filled > 0 && filled + bytes > limit) {
            plan->shards++;
            filled = 0;
        }
        plan->entries[t] = (entry){tensor, bytes, plan->shards - 1};
        filled += bytes;
        plan->total_bytes += bytes;
    }
    qsort(plan->entries, plan->count, sizeof(entry), by_shard_and_width);
    for (size_t i = 0; i < contents->num_metadata; i++)
        GW_TRY(add_once(plan, plan->metadata, contents->metadata[i].key,
                        json_string(contents->metadata[i].value), err));
    return GW_OK;
}

/* Pads the text with spaces to a multiple of 8 bytes. */
static gw_status dump(const layout *plan, const json_t *value, size_t flags, gw_buffer *text,
                      uint64_t *bytes, gw_error *err) {
    size_t length = json_dumpb(value, NULL, 0, flags);
    if (length == 0)
        return no_memory(plan, err);
    if (length > GW_SAFETENSORS_MAX_HEADER)
        return gw_fail(err, GW_ERANGE, "%s: its header does not fit in %d bytes", plan->path,
                       GW_SAFETENSORS_MAX_HEADER);
    *bytes = gw_round_up(length, 8);
    GW_TRY(gw_buffer_reserve(text, *bytes, 1, err));
    return json_dumpb(value, memset(text->data, ' ', *bytes), length, flags) == length
               ? GW_OK
               : no_memory(plan, err);
}

/* NULL if any allocation failed. */
static json_t *describe_shard(const layout *plan, size_t shard) {
    json_auto_t *header = json_object();
    json_int_t offset = 0;
    int failed = 0;
    if (json_object_size(plan->metadata) > 0)
        failed |= json_object_set(header, GW_SAFETENSORS_METADATA, plan->metadata);
    for (const entry *each = plan->entries; each < plan->entries + plan->count; each++) {
        if (each->shard != shard)
            continue;
        const gw_array *array = &each->tensor->array;
        json_t *shape = json_array();
        for (int d = 0; d < array->ndim; d++)
            failed |= json_array_append_new(shape, json_integer(array->shape[d]));
        failed |= json_object_set_new(
            header, each->tensor->name,
            json_pack("{ss so s[II]}", "dtype", gw_safetensors_dtype(array->dtype), "shape", shape,
                      "data_offsets", offset, offset + (json_int_t)each->bytes));
        offset += (json_int_t)each->bytes;
    }
    return failed ? NULL : json_incref(header);
}

static gw_status write_shard(const layout *plan, size_t shard, const char *path, gw_error *err) {
    json_auto_t *header = describe_shard(plan, shard);
    GW_SCOPED(gw_buffer) text = {0};
    GW_SCOPED(gw_replacement) file = {0};
    uint64_t length = 0;
    GW_TRY(dump(plan, header, JSON_COMPACT, &text, &length, err));
    GW_TRY(gw_replacement_begin(&file, path, err));
    GW_TRY(gw_replacement_append(&file, &length, sizeof length, err));
    GW_TRY(gw_replacement_append(&file, text.data, length, err));
    for (const entry *each = plan->entries; each < plan->entries + plan->count; each++)
        if (each->shard == shard)
            GW_TRY(gw_replacement_append(&file, each->tensor->array.data, each->bytes, err));
    return gw_replacement_publish(&file, err);
}

typedef struct {
    char text[PATH_MAX + 64];
} shard_path;

static size_t stem_length(const layout *plan) {
    return gw_min(strlen(plan->path) - strlen(GW_SAFETENSORS_INDEX), PATH_MAX);
}

/* The old shards must outlive the old index, so a set of as many shards adds "-v1" and so on. */
static shard_path name_shard(const layout *plan, size_t shard, unsigned version) {
    shard_path path;
    char mark[16] = "";
    if (version > 0)
        snprintf(mark, sizeof mark, "-v%u", version);
    snprintf(path.text, sizeof path.text, "%.*s%s-%05zu-of-%05zu.safetensors",
             (int)stem_length(plan), plan->path, mark, shard + 1, plan->shards);
    return path;
}

static unsigned unused_version(const layout *plan) {
    unsigned version = 0;
    for (size_t shard = 0; shard < plan->shards;) {
        bool used = access(name_shard(plan, shard, version).text, F_OK) == 0;
        version += used;
        shard = used ? 0 : shard + 1;
    }
    return version;
}

static gw_status write_shards(const layout *plan, unsigned version, gw_replacement *index,
                              gw_error *err) {
    json_auto_t *document = json_pack("{s{sI} s{}}", "metadata", "total_size",
                                      (json_int_t)plan->total_bytes, "weight_map");
    for (const entry *each = plan->entries; each < plan->entries + plan->count; each++)
        GW_TRY(add_once(plan, json_object_get(document, "weight_map"), each->tensor->name,
                        json_string(basename(name_shard(plan, each->shard, version).text)), err));
    for (size_t shard = 0; shard < plan->shards; shard++)
        GW_TRY(write_shard(plan, shard, name_shard(plan, shard, version).text, err));
    GW_SCOPED(gw_buffer) text = {0};
    uint64_t length = 0;
    GW_TRY(dump(plan, document, JSON_INDENT(2), &text, &length, err));
    GW_TRY(gw_replacement_append(index, text.data, length, err));
    return gw_replacement_publish(index, err);
}

/* What follows the stem, if the path is named as a shard of this index, and else NULL. No other
 * file is ever removed: an index may list some that the user needs. */
static const char *shard_ending(const layout *plan, const char *path) {
    static const char pattern[] = "?(-v+([0-9]))-+([0-9])-of-+([0-9]).safetensors";
    size_t stem = stem_length(plan);
    return strncmp(path, plan->path, stem) == 0 && fnmatch(pattern, path + stem, FNM_EXTMATCH) == 0
               ? path + stem
               : NULL;
}

static shard_path hidden_beside(const char *path, const char *ending) {
    shard_path hidden;
    const char *name = basename(path);
    snprintf(hidden.text, sizeof hidden.text, "%.*s.%.*s%s", (int)(name - path), path, NAME_MAX,
             name, ending);
    return hidden;
}

static gw_status note_ending(gw_replacement *journal, const char *ending, gw_error *err) {
    return ending ? gw_replacement_append(journal, ending, strlen(ending) + 1, err) : GW_OK;
}

/* The journal holds the endings of the old and the new shards while a set is replaced, so that
 * after a kill those can be told from the user's files. */
static gw_status write_journal(const layout *plan, const char *path, unsigned version,
                               const gw_safetensors *old, gw_error *err) {
    GW_SCOPED(gw_replacement) journal = {0};
    GW_TRY(gw_replacement_begin(&journal, path, err));
    for (size_t shard = 0; shard < plan->shards; shard++)
        GW_TRY(
            note_ending(&journal, name_shard(plan, shard, version).text + stem_length(plan), err));
    for (size_t t = 0; old && t < old->num_tensors; t++)
        GW_TRY(note_ending(&journal, shard_ending(plan, old->tensors[t].path), err));
    return gw_replacement_publish(&journal, err);
}

static bool lists(const gw_safetensors *set, const char *path) {
    for (size_t t = 0; set && t < set->num_tensors; t++)
        if (strcmp(set->tensors[t].path, path) == 0)
            return true;
    return false;
}

static gw_status clear_after_kill(const layout *plan, const char *path, const gw_safetensors *kept,
                                  gw_error *err) {
    GW_SCOPED(gw_file) journal = {0};
    GW_SCOPED(gw_buffer) text = {0};
    GW_TRY(gw_file_open(&journal, NULL, path, O_RDONLY, err));
    size_t bytes = gw_min(journal.size, GW_SAFETENSORS_MAX_HEADER);
    GW_TRY(gw_buffer_zeros(&text, bytes + 1, 1, err));
    GW_TRY(gw_file_read(&journal, 0, text.data, bytes, err));
    for (const char *ending = text.data, *end = ending + bytes; ending < end;
         ending += strlen(ending) + 1) {
        shard_path shard;
        snprintf(shard.text, sizeof shard.text, "%.*s%s", (int)stem_length(plan), plan->path,
                 ending);
        if (shard_ending(plan, shard.text) && !lists(kept, shard.text)) {
            unlink(shard.text);
            unlink(hidden_beside(shard.text, GW_REPLACEMENT_ENDING).text);
        }
    }
    return GW_OK;
}

static gw_status replace_set(const layout *plan, gw_replacement *index, const gw_safetensors *old,
                             gw_error *err) {
    shard_path journal = hidden_beside(plan->path, ".journal");
    /* An index that could not be read may list any of them. */
    if (access(journal.text, F_OK) == 0 && (old || access(plan->path, F_OK) != 0))
        GW_TRY(clear_after_kill(plan, journal.text, old, err));
    unsigned version = unused_version(plan);
    gw_status status = write_journal(plan, journal.text, version, old, err)
                           ?: write_shards(plan, version, index, err);
    for (size_t shard = 0; index->locked && shard < plan->shards; shard++)
        unlink(name_shard(plan, shard, version).text);
    for (size_t t = 0; old && status == GW_OK && t < old->num_tensors; t++)
        if (shard_ending(plan, old->tensors[t].path))
            unlink(old->tensors[t].path);
    if (status == GW_OK || index->locked)
        unlink(journal.text);
    return status;
}

static gw_status write_set(const layout *plan, gw_error *err) {
    GW_SCOPED(gw_replacement) index = {0};
    GW_TRY(gw_replacement_begin(&index, plan->path, err));
    gw_safetensors *old;
    gw_safetensors_open(plan->path, &old, NULL);
    gw_status status = replace_set(plan, &index, old, err);
    gw_safetensors_close(old);
    return status;
}

gw_status gw_safetensors_write(const char *path, const gw_safetensors_contents *contents,
                               gw_error *err) {
    bool sharded = gw_safetensors_is_index(path);
    if (contents->shard_bytes && !sharded)
        return gw_fail(err, GW_EINVAL, "%s: shards need an index, whose name ends in %s", path,
                       GW_SAFETENSORS_INDEX);
    errno = 0; /* Jansson has no other way to tell a lack of memory from bad text. */
    GW_SCOPED(gw_buffer) entries = {0};
    json_auto_t *metadata = json_object();
    GW_TRY(gw_buffer_reserve(&entries, contents->num_tensors, sizeof(entry), err));
    layout plan = {path, entries.data, contents->num_tensors, .shards = 1, .metadata = metadata};
    GW_TRY(lay_out(&plan, contents,
                   sharded ? contents->shard_bytes ?: DEFAULT_SHARD_BYTES : SIZE_MAX, err));
    return sharded ? write_set(&plan, err) : write_shard(&plan, 0, path, err);
}

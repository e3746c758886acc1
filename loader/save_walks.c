/* An epoch of walks as one file, in the user's ids. */
#include "io/npy.h"
#include "io/replacement.h"
#include "loader/save.h"

enum { POLL_MS = 50 };

typedef enum { INTEGERS, STRINGS, WORDS, CSV } format;

typedef struct {
    const gw_store *store;
    const gw_scheme *scheme;
    const char *path;
    format as;
    size_t width; /* of the longest id */
    gw_walk_file *result;
    gw_replacement file;
    gw_buffer text;
} saving;

static void saving_free(saving *job) {
    gw_replacement_free(&job->file);
    gw_buffer_free(&job->text);
}

static bool ends_with(const char *path, const char *end) {
    return strlen(path) >= strlen(end) && strcmp(path + strlen(path) - strlen(end), end) == 0;
}

static gw_status choose_format(saving *job, gw_error *err) {
    bool strings = false;
    job->width = sizeof "-9223372036854775808" - 1;
    job->result->padding = GW_NO_NODE;
    size_t longest = 1, visited[GW_MAX_TYPES] = {0};
    for (size_t step = 0; step <= job->scheme->walks.length; step++) {
        size_t t = gw_scheme_walk_type(job->scheme, step);
        const gw_node_type_info *type = &job->store->info.node_types[t];
        if (visited[t]++ > 0)
            continue;
        strings |= type->string_ids;
        longest = type->string_ids ? longest : gw_max(longest, job->width);
        for (int64_t node = 0; type->string_ids && node < type->count; node++)
            longest = gw_max(longest, strlen(gw_store_id(job->store, t, node, NULL)));
        if (type->ids && type->count > 0 && type->ids[0] <= job->result->padding)
            job->result->padding = type->ids[0] == INT64_MIN ? INT64_MIN : type->ids[0] - 1;
        if (type->ids && type->count > 0 && type->ids[0] == INT64_MIN &&
            ends_with(job->path, ".npy"))
            return gw_fail(err, GW_ERANGE,
                           "%s: no int64 is below every id, to pad with; write text", job->path);
    }
    job->width = longest;
    job->as = ends_with(job->path, ".csv")    ? CSV
              : !ends_with(job->path, ".npy") ? WORDS
              : strings                       ? STRINGS
                                              : INTEGERS;
    return GW_OK;
}

static void translate(const saving *job, int64_t *walk, size_t nodes) {
    for (size_t step = 0; step < nodes; step++) {
        const int64_t *ids =
            job->store->info.node_types[gw_scheme_walk_type(job->scheme, step)].ids;
        walk[step] = walk[step] == GW_NO_NODE ? job->result->padding
                     : ids                    ? ids[walk[step]]
                                              : walk[step];
    }
}

/* Writes one walk at *end, and moves that on. */
static gw_status spell(const saving *job, const int64_t *walk, size_t nodes, char **end,
                       gw_error *err) {
    for (size_t step = 0; step < nodes && (walk[step] != GW_NO_NODE || job->as == STRINGS);
         step++) {
        size_t type = gw_scheme_walk_type(job->scheme, step);
        char digits[24];
        const char *id = gw_store_id(job->store, type, walk[step], digits) ?: "";
        if (job->as == STRINGS) {
            *end = strncpy(*end, id, job->width) + job->width;
            continue;
        }
        if (job->as == WORDS && strpbrk(id, " \t\r\n"))
            return gw_fail(err, GW_EINVAL, "%s: the id '%s' has a space in it; write a .csv file",
                           job->path, id);
        if (step > 0)
            *(*end)++ = job->as == CSV ? ',' : ' ';
        bool escaped = job->as == CSV && job->store->info.node_types[type].string_ids;
        *end = escaped ? *end + gw_csv_escape(id, *end) : stpcpy(*end, id);
    }
    if (job->as != STRINGS)
        *(*end)++ = '\n';
    return GW_OK;
}

static gw_status append(saving *job, const gw_batch *batch, gw_error *err) {
    size_t nodes = (size_t)batch->walk_nodes, count = (size_t)batch->batch_size;
    job->result->walks += batch->batch_size;
    job->result->steps += gw_batch_steps(batch);
    if (job->as == INTEGERS) {
        for (size_t i = 0; i < count; i++)
            translate(job, batch->walks + i * nodes, nodes);
        return gw_replacement_append(&job->file, batch->walks, count * nodes * sizeof(int64_t),
                                     err);
    }
    size_t line = nodes * (2 * job->width + 5), piece = 64 * GW_KIB;
    GW_TRY(gw_buffer_reserve(&job->text, piece + line, 1, err));
    char *text = job->text.data, *end = text;
    for (size_t i = 0; i < count; i++) {
        GW_TRY(spell(job, batch->walks + i * nodes, nodes, &end, err));
        if (i + 1 == count || (size_t)(end - text) >= piece) {
            GW_TRY(gw_replacement_append(&job->file, text, (size_t)(end - text), err));
            end = text;
        }
    }
    return GW_OK;
}

static gw_status append_epoch(saving *job, gw_loader *loader, const gw_resources *resources,
                              gw_error *err) {
    for (;;) {
        bool ready;
        if (resources && resources->progress &&
            !resources->progress(resources->progress_context, "walking",
                                 gw_loader_tell(loader).batch, gw_loader_length(loader)))
            return gw_fail_canceled(err);
        GW_TRY(gw_loader_wait(loader, POLL_MS, &ready, err));
        gw_batch *batch = NULL;
        if (ready)
            GW_TRY(gw_loader_next(loader, &batch, err));
        if (ready && !batch)
            return GW_OK;
        gw_status status = batch ? append(job, batch, err) : GW_OK;
        gw_batch_release(batch);
        GW_TRY(status);
    }
}

gw_status gw_loader_save_walks(gw_loader *loader, const char *path, const gw_resources *resources,
                               gw_walk_file *result, gw_error *err) {
    const gw_recipe *recipe = gw_loader_recipe(loader);
    *result = (gw_walk_file){0};
    if (recipe->scheme.kind != GW_WALKS)
        return gw_fail(err, GW_EINVAL, "%s: only a loader of walks has walks to save", path);
    GW_SCOPED(saving) job = {recipe->store, &recipe->scheme, path, .result = result};
    GW_TRY(choose_format(&job, err));
    GW_TRY(gw_replacement_begin(&job.file, path, err));
    char header[GW_NPY_HEADER_BYTES] = {0};
    size_t header_bytes = job.as <= STRINGS ? sizeof header : 0;
    GW_TRY(gw_replacement_append(&job.file, header, header_bytes, err));
    GW_TRY(append_epoch(&job, loader, resources, err));
    gw_array shape = {NULL, GW_I64, 2, {result->walks, (int64_t)recipe->scheme.walks.length + 1}};
    if (job.as == STRINGS)
        gw_npy_format_strings_header(&shape, job.width, header);
    else
        gw_npy_format_header(&shape, header, sizeof header);
    GW_TRY(gw_file_write(&job.file.file, 0, header, header_bytes, err));
    return gw_replacement_publish(&job.file, err);
}

int64_t gw_batch_steps(const gw_batch *batch) {
    int64_t steps = 0;
    for (int64_t i = 0; batch->walks && i < batch->batch_size; i++) {
        int64_t length = batch->walk_nodes - 1;
        while (length > 0 && batch->walks[i * batch->walk_nodes + length] == GW_NO_NODE)
            length--;
        steps += length;
    }
    return steps;
}

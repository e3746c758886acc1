/* Writing a store out as shards: each has the whole topology, and its share of the features. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "io/draft.h"
#include "io/take.h"
#include "store/shard.h"
#include "store/store.h"

typedef struct {
    const gw_store *store;
    const char *path;
    gw_shard_options options;
} sharding;

typedef struct {
    gw_workspace space;
    const gw_file *directory;
} copying;

/* Its skew and shape say which of its rows to copy. It then describes the copy. */
static gw_status copy_array(gw_array_file *file, void *context, gw_error *err) {
    copying *job = context;
    gw_array_file copy;
    GW_SCOPED(gw_source) rows = {0};
    GW_SCOPED(gw_array_writer) writer = {0};
    gw_npy layout = {file->array, .data_offset = gw_array_file_offset(file)};
    GW_TRY(gw_source_of_file(&rows, &file->file, layout, file->file.path, err));
    GW_TRY(gw_array_writer_open(&writer, job->directory, file->name, file->array, job->space.memory,
                                &copy, err));
    GW_TRY(gw_take_to_writer(job->space, &rows, NULL, &writer, err));
    file->checksum = copy.checksum;
    return GW_OK;
}

static void keep_share(gw_manifest *manifest, int index, int count) {
    manifest->shard = (gw_shard){index, count, gw_manifest_identity(manifest)};
    for (size_t t = 0; t < manifest->num_node_types; t++) {
        gw_node_type *type = &manifest->node_types[t];
        type->held = gw_slots_piece(type, (gw_slots){0, type->count}, (size_t)index, (size_t)count);
        for (size_t i = 0; i < type->tensors.count; i++) {
            gw_named_array *tensor = &type->tensors.items[i];
            if (!gw_tensor_is_divisible(tensor))
                continue;
            tensor->divided = true;
            tensor->file.skew =
                (int64_t)(type->held.first * gw_array_row_bytes(&tensor->file.array));
            tensor->file.array.shape[0] = (int64_t)(type->held.end - type->held.first);
        }
    }
}

static gw_status write_shard(const sharding *job, gw_task *task, int index, gw_error *err) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/shard-%d.gw", job->path, index) >= (int)sizeof path)
        return gw_fail_errno(err, ENAMETOOLONG, job->path, "create");
    /* Read anew, since the shard's manifest is made by editing this one. */
    GW_SCOPED(gw_manifest) manifest = {0};
    GW_TRY(gw_manifest_read(&manifest, &job->store->directory, err));
    GW_TRY(gw_manifest_open_arrays(&manifest, &job->store->directory, err));
    if (gw_manifest_identity(&manifest) != gw_manifest_identity(&job->store->manifest))
        return gw_fail(err, GW_EEXIST, "%s: was changed after it was opened; open it again",
                       manifest.path);
    keep_share(&manifest, index, job->options.count);
    GW_SCOPED(gw_draft) draft = {0};
    GW_TRY(gw_draft_begin(&draft, path, err));
    copying copier = {{task, task->memory, draft.directory.path}, &draft.directory};
    GW_TRY(gw_workspace_check_room(copier.space, gw_manifest_bytes(&manifest), path, err));
    GW_TRY(gw_manifest_visit(&manifest, copy_array, &copier, err));
    GW_TRY(gw_manifest_write(&manifest, &draft.directory, err));
    return gw_draft_publish(&draft, err);
}

/* A shard gets new checksums, which would hide any damage that it copied. */
static gw_status check_array(gw_array_file *file, void *task, gw_error *err) {
    return file->unsealed
               ? gw_fail(err, GW_EINVAL, "%s: is being written, or its writer was killed",
                         file->file.path)
               : gw_array_file_verify(file, task, err);
}

static gw_status write_shards(gw_task *task, void *argument, gw_error *err) {
    const sharding *job = argument;
    GW_TRY(gw_task_report(task, "verifying", 0, (int64_t)job->store->info.total_bytes, err));
    GW_TRY(gw_manifest_visit(&job->store->manifest, check_array, task, err));
    if (mkdir(job->path, ACCESSPERMS) != 0 && errno != EEXIST)
        return gw_fail_errno(err, errno, job->path, "create");
    for (int index = 0; index < job->options.count; index++)
        if (!job->options.only_one || index == job->options.index)
            GW_TRY(write_shard(job, task, index, err));
    return GW_OK;
}

gw_status gw_export_shards(const gw_store *store, const char *path, gw_shard_options options,
                           const gw_resources *resources, gw_error *err) {
    GW_TRY(gw_manifest_check_whole(&store->manifest, "split", err));
    if (options.count < 2 || options.count > GW_MAX_RANKS)
        return gw_fail(err, GW_EINVAL, "the number of shards must be from 2 to %d, not %d",
                       GW_MAX_RANKS, options.count);
    if (options.only_one && (options.index < 0 || options.index >= options.count))
        return gw_fail(err, GW_ERANGE, "there is no shard %d among %d, which count from 0",
                       options.index, options.count);
    return gw_task_run(resources, write_shards, &(sharding){store, path, options}, err);
}

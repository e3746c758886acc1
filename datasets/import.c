/* Import: finds the place to write, runs the stages of staging.h, and publishes. What can be
 * refused quickly is refused first. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "datasets/carry.h"
#include "formats/folder.h"
#include "io/draft.h"
#include "store/change.h"

/* For each thread's blocks of text and edges, and its stack. */
#define THREAD_BYTES (2 * GW_MIB)

typedef struct {
    const char *path;
    gw_draft draft;       /* of a new store */
    gw_change change;     /* to one that exists */
    gw_manifest manifest; /* of new edges */
    gw_staging staging;
} importing;

static void importing_free(importing *job) {
    gw_staging_free(&job->staging);
    gw_manifest_free(&job->manifest);
    gw_change_free(&job->change);
    gw_draft_free(&job->draft);
}

static bool has_edges(const gw_import_options *options) {
    return gw_input_is_given(&options->edges) || options->num_more_edges > 0 || options->from;
}

static gw_status check_options(const gw_import_options *options, gw_error *err) {
    if (options->parts < 0)
        return gw_fail(err, GW_EINVAL, "the number of parts (%" PRId64 ") cannot be negative",
                       options->parts);
    if ((unsigned)options->order > GW_ORDER_INPUT || (unsigned)options->header > GW_HEADER_NO)
        return gw_fail(err, GW_EINVAL, "%d is not a gw_order, or %d not a gw_header",
                       (int)options->order, (int)options->header);
    if (!has_edges(options) && (options->undirected || options->reverse || options->parts))
        return gw_fail(err, GW_EINVAL,
                       "only new edges can be made undirected, reversed or cut into parts");
    return GW_OK;
}

static gw_status begin_store(importing *job, gw_error *err) {
    if (gw_path_exists(job->path, GW_MANIFEST_FILE))
        return gw_fail(
            err, GW_EEXIST,
            "%s: already exists; add --replace to replace its edges, or choose another name",
            job->path);
    if (job->staging.options->drop.count > 0)
        return gw_fail(err, GW_EINVAL, "%s: a new store has nothing to drop", job->path);
    return gw_draft_begin(&job->draft, job->path, err);
}

static gw_status find_place(importing *job, gw_error *err) {
    gw_staging *staging = &job->staging;
    const gw_import_options *options = staging->options;
    staging->has_edges = has_edges(options);
    staging->manifest = staging->has_edges ? &job->manifest : &job->change.manifest;
    job->manifest.path = job->path;
    if (staging->has_edges && !(options->replace && access(job->path, F_OK) == 0)) {
        staging->directory = &job->draft.directory;
        return begin_store(job, err);
    }
    GW_SCOPED(gw_file) directory = {0};
    if (!staging->has_edges && access(job->path, F_OK) != 0)
        return gw_fail(err, GW_ENOENT,
                       "%s: there is no such store to add to, and no edges to make one from",
                       job->path);
    GW_TRY(gw_file_open(&directory, NULL, job->path, O_RDONLY | O_DIRECTORY, err));
    staging->directory = &job->change.directory;
    staging->old = staging->has_edges ? &job->change.manifest : NULL;
    return gw_change_begin(&job->change, &directory, err);
}

/* What the store will take at the least. Each stage checks again for its own files. */
static uint64_t least_bytes(const gw_items *request) {
    uint64_t total = 0;
    for (const gw_item *item = request->first; item; item = item->next) {
        const gw_opened *input = &item->input;
        uint64_t bytes = input->array.ndim > 0 && input->array.ndim <= GW_MAX_DIMS
                             ? (uint64_t)input->array.shape[0]
                             : 0;
        for (const gw_part *part = input->parts;
             part && input->format != GW_FORMAT_NPZ && input->format != GW_FORMAT_SAFETENSORS;
             part = part->next)
            bytes += part->size;
        if (input->format == GW_FORMAT_TEXT && input->preview.rows > 0)
            bytes = bytes / input->preview.row_bytes *
                    (item->kind == GW_ITEM_EDGES ? 12 : input->preview.width / 2);
        else if (item->kind == GW_ITEM_EDGES || request->options->num_dtypes > 0)
            bytes /= 8;
        total += bytes;
    }
    return total;
}

static gw_status read_inputs(importing *job, gw_error *err) {
    gw_staging *staging = &job->staging;
    staging->request = (gw_items){staging->space, staging->options};
    GW_TRY(gw_items_from_options(&staging->request, err));
    if (staging->options->from)
        GW_TRY(gw_folder_read(&staging->request, err));
    GW_TRY(gw_staging_declare(staging, err));
    if (staging->manifest->num_edge_types == 0)
        return gw_fail(err, GW_EFORMAT, "%s: has no edges", staging->options->from);
    GW_TRY(gw_workspace_check_room(staging->space, least_bytes(&staging->request), job->path, err));
    GW_TRY(gw_staging_read(staging, err));
    GW_TRY(gw_staging_narrow(staging, err));
    if (staging->old)
        GW_TRY(gw_carry_over(staging, err));
    return gw_staging_number_nodes(staging, err);
}

static gw_status import(gw_task *task, void *argument, gw_error *err) {
    importing *job = argument;
    gw_staging *staging = &job->staging;
    bool hid_edges = false;
    task->threads = (int)gw_clamp(task->memory / 4 / THREAD_BYTES, 1, (size_t)task->threads);
    GW_TRY(find_place(job, err));
    staging->space =
        (gw_workspace){task, gw_minus(task->memory / 16 * 15, (size_t)task->threads * THREAD_BYTES),
                       staging->directory->path};
    GW_TRY(gw_drop_named(&job->change.manifest, staging->options->drop, &hid_edges, err));
    GW_TRY(read_inputs(job, err));
    if (staging->has_edges)
        GW_TRY(gw_staging_write_topology(staging, err));
    else if (staging->options->num_edge_splits > 0)
        GW_TRY(gw_carry_verify_edges(staging, err));
    GW_TRY(gw_staging_write_node_arrays(staging, err));
    GW_TRY(gw_staging_write_edge_tensors(staging, err));
    GW_TRY(gw_staging_hold_out(staging, hid_edges, err));
    GW_TRY(gw_staging_take_census(
        staging, staging->has_edges || hid_edges || staging->options->num_edge_splits > 0, err));
    GW_TRY(gw_task_report(task, "flushing", 0, 0, err));
    GW_TRY(gw_manifest_write(staging->manifest, staging->directory, err));
    if (!job->draft.locked)
        return GW_OK;
    GW_TRY(gw_manifest_remove_unused(staging->manifest, staging->directory, err));
    return gw_draft_publish(&job->draft, err);
}

gw_status gw_import(const char *path, const gw_import_options *options, gw_error *err) {
    GW_TRY(check_options(options, err));
    GW_SCOPED(importing) job = {path, .staging.options = options};
    return gw_task_run(&options->resources, import, &job, err);
}

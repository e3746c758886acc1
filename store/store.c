#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "io/reader.h"

static gw_status accept_scratch(gw_store *store, const gw_store_options *options, gw_error *err) {
    GW_SCOPED(gw_file) trial = {0};
    size_t free_bytes;
    GW_TRY(gw_file_temporary(&trial, options->scratch, err));
    GW_TRY(gw_directory_free_space(options->scratch, &free_bytes, err));
    if (options->scratch_size > free_bytes)
        return gw_fail(err, GW_EINVAL, "%s: has %s free, less than the scratch size of %s",
                       options->scratch, gw_format_size(free_bytes).text,
                       gw_format_size(options->scratch_size).text);
    store->scratch_size = options->scratch_size ? options->scratch_size : free_bytes / 2;
    store->scratch = realpath(options->scratch, NULL);
    return store->scratch ? GW_OK : gw_fail_errno(err, errno, options->scratch, "resolve");
}

/* A writer removes files only after it has replaced the manifest. So if that is still in place
 * once the arrays are open, they belong to it. */
static gw_status open_files(gw_store *store, const char *path, gw_error *err) {
    gw_manifest *manifest = &store->manifest;
    GW_TRY(gw_file_open(&store->directory, NULL, path, O_RDONLY | O_DIRECTORY, err));
    for (;; gw_manifest_free(manifest)) {
        GW_TRY(gw_manifest_read(manifest, &store->directory, err));
        gw_status status = gw_manifest_open_arrays(manifest, &store->directory, err);
        if (gw_file_is_at(&manifest->file, &store->directory, GW_MANIFEST_FILE))
            return status;
    }
}

static void show_held_out(gw_edge_type *type) {
    gw_edge_type old = *type;
    if (gw_present(&old.whole_csr.offsets)) {
        type->csr = old.whole_csr;
        type->tensors = old.whole_tensors;
        type->whole_csr = old.csr;
        type->whole_tensors = old.tensors;
    }
}

static gw_status open_store(gw_store *store, const char *path, gw_store_options options,
                            gw_error *err) {
    if ((unsigned)options.io > GW_IO_DIRECT)
        return gw_fail(err, GW_EINVAL, "%d is not a gw_io", (int)options.io);
    if (options.scratch_size && !options.scratch)
        return gw_fail(err, GW_EINVAL, "a scratch size needs a scratch directory");
    store->default_threads = options.threads == 0;
    store->ranks = 1;
    GW_TRY(gw_machine_defaults(&options.memory, &options.threads, err));
    store->info.memory = store->budget = options.memory;
    store->info.threads = options.threads;
    store->io = options.io;
    GW_TRY(open_files(store, path, err));
    for (size_t t = 0; options.held_out && t < store->manifest.num_edge_types; t++)
        show_held_out(&store->manifest.edge_types[t]);
    if (options.io == GW_IO_DIRECT)
        GW_TRY(gw_reader_probe_direct(&store->manifest.edge_types->csr.offsets, err));
    if (options.scratch)
        GW_TRY(accept_scratch(store, &options, err));
    return gw_store_fill_info(store, err);
}

gw_status gw_store_open(const char *path, const gw_store_options *options, gw_store **out,
                        gw_error *err) {
    gw_store *store = *out = gw_new(1, sizeof *store, err);
    if (!store)
        return GW_ENOMEM;
    store->users = 1;
    gw_status status = open_store(store, path, options ? *options : (gw_store_options){0}, err);
    if (status != GW_OK) {
        gw_store_close(store);
        *out = NULL;
    }
    return status;
}

static gw_status share_array(gw_array_file *file, void *ranks, gw_error *err) {
    (void)err;
    file->other_users = *(int *)ranks - 1;
    return GW_OK;
}

void gw_store_share(gw_store *store, gw_sharing sharing) {
    gw_store_info *info = &store->info;
    size_t before = (size_t)store->ranks, after = (size_t)sharing.ranks;
    store->ranks = sharing.ranks;
    store->scratch_size = store->scratch_size / after * before;
    info->memory = sharing.budget / after;
    if (store->default_threads)
        info->threads = (int)gw_max((size_t)info->threads * before / after, 1);
    gw_manifest_visit(&store->manifest, share_array, &sharing.ranks, NULL);
    for (size_t t = 0; t < info->num_node_types; t++) {
        gw_named_arrays tensors = store->manifest.node_types[t].tensors;
        for (size_t i = 0; i < tensors.count; i++)
            if (tensors.items[i].divided)
                tensors.items[i].file.other_users = sharing.with_same_shard - 1;
    }
}

gw_store *gw_store_retain(gw_store *store) {
    store->users++;
    return store;
}

void gw_store_close(gw_store *store) {
    if (!store || --store->users > 0)
        return;
    if (store->ledger)
        store->destroy_ledger(store->ledger);
    gw_arena_free(&store->description);
    free(store->scratch);
    gw_manifest_free(&store->manifest);
    gw_file_free(&store->directory);
    free(store);
}

bool gw_store_reads_directly(const gw_store *store) {
    if (store->io == GW_IO_AUTO)
        ((gw_store *)store)->io =
            gw_reader_probe_direct(&store->manifest.edge_types->csr.offsets, NULL) == GW_OK
                ? GW_IO_DIRECT
                : GW_IO_MMAP;
    return store->io == GW_IO_DIRECT;
}

static gw_status verify_array(gw_array_file *file, void *task, gw_error *err) {
    return gw_array_file_verify(file, task, err);
}

static gw_status verify_store(gw_task *task, void *argument, gw_error *err) {
    const gw_store *store = argument;
    GW_TRY(gw_task_report(task, "verifying", 0, (int64_t)store->info.total_bytes, err));
    return gw_manifest_visit(&store->manifest, verify_array, task, err);
}

gw_status gw_store_verify(const gw_store *store, const gw_resources *resources, gw_error *err) {
    return gw_task_run(resources, verify_store, (void *)store, err);
}

#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "io/reader.h"

static gw_status open_array(gw_array_file *file, void *context, gw_error *err) {
    gw_store *store = context;
    GW_TRY(gw_array_file_open(file, &store->directory, err));
    store->info.total_bytes += file->file.size;
    return GW_OK;
}

static gw_status describe(gw_store *store, gw_error *err) {
    const gw_node_type *nodes = store->nodes;
    const gw_csr *csr = store->csr;
    gw_store_info *info = &store->info;
    gw_tensor *tensors = gw_new(nodes->tensors.count, sizeof *tensors, err);
    gw_split *splits = gw_new(nodes->splits.count, sizeof *splits, err);
    info->tensors = tensors;
    info->splits = splits;
    if (!tensors || !splits)
        return GW_ENOMEM;
    for (; info->num_tensors < nodes->tensors.count; tensors++) {
        const gw_named_array *item = &nodes->tensors.items[info->num_tensors++];
        *tensors = (gw_tensor){item->name, item->file.array};
        tensors->array.data = NULL;
    }
    for (; info->num_splits < nodes->splits.count; splits++) {
        const gw_named_array *item = &nodes->splits.items[info->num_splits++];
        *splits = (gw_split){item->name, item->file.array.data, item->file.array.shape[0],
                             item->without_in_edges};
    }
    info->path = store->directory.path;
    info->format_version = store->manifest.version;
    info->num_nodes = (int64_t)nodes->count;
    info->num_edges = (int64_t)gw_csr_edges(csr);
    info->directed = csr->directed;
    info->order = gw_present(&nodes->slots) ? GW_ORDER_METIS : GW_ORDER_INPUT;
    info->parts = nodes->bounds.array.shape[0] - 1;
    info->cut_edges = csr->cut_edges;
    info->max_degree = csr->max_degree;
    memcpy(info->degree_bins, csr->degree_bins, sizeof info->degree_bins);
    info->ids = nodes->ids.array.data;
    info->class_names = (const char *const *)nodes->class_names;
    info->num_class_names = nodes->num_class_names;
    info->topology_bytes = csr->offsets.file.size + csr->neighbors.file.size;
    return GW_OK;
}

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

static gw_status open_store(gw_store *store, const char *path, gw_store_options options,
                            gw_error *err) {
    if ((unsigned)options.io > GW_IO_DIRECT)
        return gw_fail(err, GW_EINVAL, "%d is not a gw_io", (int)options.io);
    if (options.scratch_size && !options.scratch)
        return gw_fail(err, GW_EINVAL, "a scratch size needs a scratch directory");
    GW_TRY(gw_machine_defaults(&options.memory, &options.threads, err));
    store->info.memory = options.memory;
    store->info.threads = options.threads;
    store->io = options.io;
    gw_manifest *manifest = &store->manifest;
    GW_TRY(gw_file_open(&store->directory, NULL, path, O_RDONLY | O_DIRECTORY, err));
    GW_TRY(gw_manifest_read(manifest, &store->directory, err));
    if (manifest->num_node_types != 1 || manifest->num_edge_types != 1)
        return gw_fail(err, GW_EVERSION,
                       "%s: has %zu node and %zu edge types, and Graphwell %s reads one of each",
                       path, manifest->num_node_types, manifest->num_edge_types, GW_VERSION);
    store->nodes = manifest->node_types;
    store->csr = &manifest->edge_types->csr;
    GW_TRY(gw_manifest_visit(manifest, open_array, store, err));
    if (options.io == GW_IO_DIRECT)
        GW_TRY(gw_reader_probe_direct(&store->csr->offsets, err));
    if (options.scratch)
        GW_TRY(accept_scratch(store, &options, err));
    return describe(store, err);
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

gw_store *gw_store_retain(gw_store *store) {
    store->users++;
    return store;
}

void gw_store_close(gw_store *store) {
    if (!store || --store->users > 0)
        return;
    if (store->ledger)
        store->destroy_ledger(store->ledger);
    free((void *)store->info.tensors);
    free((void *)store->info.splits);
    free(store->scratch);
    gw_manifest_free(&store->manifest);
    gw_file_free(&store->directory);
    free(store);
}

const gw_store_info *gw_store_describe(const gw_store *store) {
    return &store->info;
}

bool gw_store_reads_directly(const gw_store *store) {
    if (store->io == GW_IO_AUTO)
        ((gw_store *)store)->io =
            gw_reader_probe_direct(&store->csr->offsets, NULL) == GW_OK ? GW_IO_DIRECT : GW_IO_MMAP;
    return store->io == GW_IO_DIRECT;
}

static gw_status find_named(const gw_store *store, gw_named_arrays arrays, const char *kind,
                            const char *name, size_t *found, gw_error *err) {
    char known[512] = "none";
    size_t length = 0;
    for (*found = 0; *found < arrays.count; ++*found) {
        if (strcmp(arrays.items[*found].name, name) == 0)
            return GW_OK;
        if (length < sizeof known)
            length += (size_t)snprintf(known + length, sizeof known - length, "%s%s",
                                       length ? ", " : "", arrays.items[*found].name);
    }
    return gw_fail(err, GW_ENAME, "%s: has no %s '%s' (it has %s)", store->info.path, kind, name,
                   known);
}

gw_status gw_store_tensor(const gw_store *store, const char *name, const gw_tensor **out,
                          gw_error *err) {
    size_t i;
    gw_status status = find_named(store, store->nodes->tensors, "tensor", name, &i, err);
    *out = status == GW_OK ? &store->info.tensors[i] : NULL;
    return status;
}

gw_status gw_store_split(const gw_store *store, const char *name, const gw_split **out,
                         gw_error *err) {
    size_t i;
    gw_status status = find_named(store, store->nodes->splits, "split", name, &i, err);
    *out = status == GW_OK ? &store->info.splits[i] : NULL;
    return status;
}

gw_status gw_store_find_tensor(const gw_store *store, const char *name, const gw_array_file **file,
                               gw_error *err) {
    size_t i;
    GW_TRY(find_named(store, store->nodes->tensors, "tensor", name, &i, err));
    *file = &store->nodes->tensors.items[i].file;
    return GW_OK;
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

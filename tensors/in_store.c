/* A store's tensor as a mapped one. A writer locks its file and marks it unsealed in the manifest,
 * so that a kill leaves a store that says which checksum no longer holds. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/dtype.h"
#include "io/rows.h"
#include "store/change.h"
#include "tensors/mapped.h"

enum { LOCK_TRIES = 200, LOCK_PAUSE_US = 10000 };

/* Others hold the store's lock for a moment, to mark or seal tensors of their own. */
static gw_status begin_change(gw_change *change, const gw_store *store, gw_error *err) {
    gw_status status;
    for (int tries = 1; (status = gw_change_begin(change, &store->directory, err)) == GW_EEXIST &&
                        tries < LOCK_TRIES;
         tries++) {
        gw_change_free(change);
        usleep(LOCK_PAUSE_US);
    }
    return status;
}

static gw_status mark(const gw_mapped *tensor, bool unsealed, uint64_t checksum, gw_error *err) {
    GW_SCOPED(gw_change) change = {0};
    GW_TRY(begin_change(&change, tensor->store, err));
    gw_named_array *current =
        tensor->type < change.manifest.num_node_types
            ? gw_named_find(change.manifest.node_types[tensor->type].tensors, tensor->named->name)
            : NULL;
    if (!current || !gw_file_is_at(&tensor->file.file, &change.directory, current->file.name))
        return gw_fail(err, GW_EEXIST,
                       "%s: the tensor '%s' was replaced or dropped after the store was opened",
                       tensor->store->info.path, tensor->named->name);
    current->file.unsealed = unsealed;
    current->file.checksum = checksum;
    return gw_change_commit(&change, err);
}

gw_status gw_mapped_attach(gw_mapped *tensor, gw_store *store, const char *name, gw_error *err) {
    gw_found found;
    GW_TRY(gw_manifest_find(&store->manifest, GW_NODE_TENSOR, name, &found, err));
    tensor->store = gw_store_retain(store);
    tensor->type = found.type;
    tensor->named = found.item;
    tensor->resources = (gw_resources){store->info.memory, store->info.threads};
    tensor->file.array = found.item->file.array;
    if (!gw_mapped_writes_file(tensor))
        return gw_file_copy(&tensor->file.file, &found.item->file.file, err);
    GW_TRY(gw_file_reopen(&tensor->file.file, &found.item->file.file, O_RDWR, err));
    GW_TRY(gw_file_lock(&tensor->file.file, tensor->file.file.path, err));
    GW_TRY(mark(tensor, true, 0, err));
    found.item->written = found.item->file.unsealed = tensor->unsealed = true;
    return GW_OK;
}

gw_status gw_mapped_seal(gw_mapped *tensor, gw_error *err) {
    /* A child of a fork leaves the file to its parent, who may still be writing. */
    if (tensor->process != getpid())
        return GW_OK;
    GW_TRY(gw_mapped_flush(tensor, err));
    if (!tensor->unsealed)
        return GW_OK;
    uint64_t checksum;
    GW_TRY(gw_array_file_hash(&tensor->file, &(gw_task){0}, &checksum, err));
    GW_TRY(mark(tensor, false, checksum, err));
    tensor->named->file.checksum = checksum;
    tensor->named->file.unsealed = tensor->unsealed = false;
    tensor->info.mode = GW_MODE_READ;
    gw_file_unlock(&tensor->file.file);
    return GW_OK;
}

static gw_status add_zeros(const gw_store *store, const char *name, gw_array array, gw_error *err) {
    static const char zeros[64 * GW_KIB];
    GW_SCOPED(gw_change) change = {0};
    GW_SCOPED(gw_array_writer) writer = {0};
    gw_long_name owner;
    const char *own_name = gw_name_split(name, &owner);
    size_t type, bytes;
    GW_TRY(gw_array_check(&array, name, &bytes, err));
    GW_TRY(begin_change(&change, store, err));
    GW_TRY(gw_manifest_node_type(&change.manifest, *owner.text ? owner.text : NULL, &type, err));
    uint64_t count = change.manifest.node_types[type].count;
    if ((uint64_t)array.shape[0] != count)
        return gw_fail(err, GW_EINVAL,
                       "%s: '%s' would have %" PRId64 " rows, but there are %" PRIu64 " nodes",
                       store->info.path, name, array.shape[0], count);
    GW_TRY(
        gw_workspace_check_room((gw_workspace){.directory = store->info.path}, bytes, name, err));
    GW_TRY(
        gw_change_write_tensor(&change, type, own_name, array, store->info.memory, &writer, err));
    for (size_t done = 0; done < bytes; done += sizeof zeros)
        GW_TRY(gw_array_writer_append(&writer, zeros, gw_min(bytes - done, sizeof zeros), err));
    GW_TRY(gw_array_writer_close(&writer, count, err));
    return gw_change_commit(&change, err);
}

gw_status gw_mapped_open_in_store(gw_mapped *tensor, const char *path,
                                  const gw_mapped_options *options, gw_error *err) {
    gw_store_options limits = {options->memory, options->threads};
    gw_store *store;
    if (options->mode == GW_MODE_CREATE) {
        GW_TRY(gw_store_open(path, &limits, &store, err));
        gw_status status = add_zeros(store, options->name, options->array, err);
        gw_store_close(store);
        GW_TRY(status);
    }
    GW_TRY(gw_store_open(path, &limits, &store, err));
    gw_status status = gw_mapped_attach(tensor, store, options->name, err);
    gw_store_close(store);
    return status;
}

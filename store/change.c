#include "store/change.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "store/shard.h"

static gw_status stop_at_name(gw_array_file *file, void *name, gw_error *err) {
    (void)err;
    return strcmp(file->name, name) == 0 ? GW_EEXIST : GW_OK;
}

/* Only files of the kinds that are written here: users keep their own in a store too. */
static gw_status remove_if_unused(const gw_file *directory, const char *name, void *manifest,
                                  gw_error *err) {
    static const char own[] =
        "@(@(nodes|edges)+([0-9]).@(tensor|split|offsets|neighbors|ids|slots|indices|"
        "bounds|slot_ids|id_starts|id_text)*([0-9]).npy|.graphwell-??????|.manifest.json.new)";
    if (fnmatch(own, name, FNM_EXTMATCH) == 0 &&
        gw_manifest_visit(manifest, stop_at_name, (void *)name, err) == GW_OK)
        unlinkat(directory->fd, name, 0);
    return GW_OK;
}

gw_status gw_manifest_remove_unused(const gw_manifest *manifest, const gw_file *directory,
                                    gw_error *err) {
    return gw_directory_visit(directory, remove_if_unused, (void *)manifest, err);
}

gw_status gw_change_begin(gw_change *change, const gw_file *directory, gw_error *err) {
    GW_TRY(gw_file_reopen(&change->directory, directory, O_RDONLY | O_DIRECTORY, err));
    GW_TRY(gw_file_lock(&change->directory, directory->path, err));
    GW_TRY(gw_manifest_read(&change->manifest, &change->directory, err));
    GW_TRY(gw_manifest_check_whole(&change->manifest, "changed", err));
    change->locked = true;
    GW_TRY(gw_manifest_remove_unused(&change->manifest, &change->directory, err));
    return gw_manifest_open_arrays(&change->manifest, &change->directory, err);
}

gw_status gw_change_check_layout(const gw_change *change, const gw_manifest *earlier,
                                 gw_error *err) {
    bool same = change->manifest.num_node_types == earlier->num_node_types;
    for (size_t t = 0; same && t < earlier->num_node_types; t++) {
        const gw_node_type *now = &change->manifest.node_types[t], *then = &earlier->node_types[t];
        same = now->count == then->count && now->slots.checksum == then->slots.checksum &&
               now->ids.checksum == then->ids.checksum &&
               now->id_text.checksum == then->id_text.checksum;
    }
    return same ? GW_OK
                : gw_fail(err, GW_EEXIST, "%s: got new edges after it was opened; open it again",
                          earlier->path);
}

gw_status gw_change_write_tensor(gw_change *change, size_t type, const char *name, gw_array row,
                                 size_t budget, gw_array_writer *writer, gw_error *err) {
    const gw_file *directory = &change->directory;
    gw_named_arrays *list = &change->manifest.node_types[type].tensors;
    GW_TRY(gw_name_check(GW_NODE_TENSOR, name, err));
    char stem[32];
    snprintf(stem, sizeof stem, "nodes%zu.tensor", type);
    gw_named_array *item;
    GW_TRY(gw_named_put(list, name, &item, err));
    return gw_array_writer_open(writer, directory,
                                gw_array_file_fresh_name(directory, stem, true).text, row, budget,
                                &item->file, err);
}

gw_status gw_change_commit(gw_change *change, gw_error *err) {
    return gw_manifest_write(&change->manifest, &change->directory, err);
}

void gw_change_free(gw_change *change) {
    gw_manifest_free(&change->manifest);
    if (change->locked && gw_manifest_read(&change->manifest, &change->directory, NULL) == GW_OK)
        gw_manifest_remove_unused(&change->manifest, &change->directory, NULL);
    gw_manifest_free(&change->manifest);
    gw_file_unlock(&change->directory);
    gw_file_free(&change->directory);
    change->locked = false;
}

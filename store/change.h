/* Changing a store in one step. New arrays are written beside the old ones, under the writer's
 * lock, and count from the moment that the manifest is replaced. Open handles keep their view. */
#pragma once

#include "store/names.h"

/* Starts as {0}. */
typedef struct {
    gw_file directory;
    gw_manifest manifest; /* as it is on disk now, with its arrays open; the caller edits it */
    bool locked;
} gw_change;

/* Fails if another job is writing the store. Clears a killed job's files. */
gw_status gw_change_begin(gw_change *change, const gw_file *directory, gw_error *err);

/* Fails unless the store still has the nodes, in the same slots, of a manifest read earlier. */
gw_status gw_change_check_layout(const gw_change *change, const gw_manifest *earlier,
                                 gw_error *err);

/* Starts a tensor of this node type, in place of any of that name. Append its rows, in the order of
 * the slots, and close the writer before starting another. */
gw_status gw_change_write_tensor(gw_change *change, size_t type, const char *name, gw_array row,
                                 size_t budget, gw_array_writer *writer, gw_error *err);

gw_status gw_change_commit(gw_change *change, gw_error *err);

/* Removes the files that the manifest on disk does not name. */
void gw_change_free(gw_change *change);

/* Removes the arrays and temporary files that the manifest does not name. */
gw_status gw_manifest_remove_unused(const gw_manifest *manifest, const gw_file *directory,
                                    gw_error *err);

/* Publishers' folders. Each reader turns its layout into items of a request. */
#pragma once

#include <limits.h>

#include "formats/items.h"

/* Recognises the folder that the options name, and adds its inputs. */
gw_status gw_folder_read(gw_items *request, gw_error *err);

/* ---- For the readers ---- */

gw_status gw_ogb_read(gw_items *request, const char *folder, gw_error *err);
gw_status gw_npy_folder_read(gw_items *request, const char *folder, gw_error *err);
gw_status gw_graphbolt_read(gw_items *request, const char *metadata, gw_error *err);

typedef struct {
    char text[PATH_MAX];
} gw_path;

gw_path gw_path_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool gw_path_exists(const char *folder, const char *name);

/* The folder's entries, in order, without hidden ones. None if it does not exist. */
gw_status gw_folder_list(gw_items *request, const char *folder, gw_texts *names, gw_error *err);

/* The keys of an .npz file. */
gw_status gw_folder_keys(gw_items *request, const char *path, gw_texts *keys, gw_error *err);

/* Adds a publisher's file as "TYPE:NAME", or under whichever of the two is not empty. The
 * item's selection picks an archive's member. */
gw_status gw_folder_add(gw_items *request, gw_item item, const char *type, const char *name,
                        const char *path, gw_item **out, gw_error *err);

/* "a___r___b" or "a__r__b" as "a:r:b". Empty if the name is no such thing. */
gw_path gw_folder_edge_type(const char *name);

/* Has the caller save a torch file as .npz. Leaves *npz NULL, with a note, if it cannot. */
gw_status gw_folder_unpickle(gw_items *request, const char *path, const char **npz, gw_error *err);

/* The same, with its keys: none if it cannot be read. */
gw_status gw_folder_torch_keys(gw_items *request, const char *path, const char **npz,
                               gw_texts *keys, gw_error *err);

/* Adds the node and edge splits in a torch file, all called prefix and then their key. */
gw_status gw_folder_add_torch_splits(gw_items *request, const char *path, const char *prefix,
                                     const char *node_type, gw_error *err);

#include "formats/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "formats/npz.h"

enum { MAX_ENTRIES = 4096 };

gw_path gw_path_of(const char *format, ...) {
    gw_path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

bool gw_path_exists(const char *folder, const char *name) {
    return access(gw_path_of("%s/%s", folder, name).text, F_OK) == 0;
}

gw_status gw_folder_read(gw_items *request, gw_error *err) {
    const char *folder = request->options->from, *ending = strrchr(folder, '.');
    if (access(folder, F_OK) != 0)
        return gw_fail_errno(err, errno, folder, "open");
    if (ending && (strcmp(ending, ".yaml") == 0 || strcmp(ending, ".yml") == 0))
        return gw_graphbolt_read(request, folder, err);
    if (gw_path_exists(folder, "metadata.yaml"))
        return gw_graphbolt_read(request, gw_path_of("%s/metadata.yaml", folder).text, err);
    if (gw_path_exists(folder, "processed/paper") || gw_path_exists(folder, "paper"))
        return gw_npy_folder_read(request, folder, err);
    if (gw_path_exists(folder, "raw"))
        return gw_ogb_read(request, folder, err);
    return gw_fail(
        err, GW_EFORMAT,
        "%s: has no raw/ as OGB has, no processed/paper/ as MAG240M and IGB have, and no "
        "metadata.yaml as GraphBolt has",
        folder);
}

typedef struct {
    gw_arena *arena;
    const char **names;
    size_t count;
} listing;

static gw_status list_entry(const gw_file *folder, const char *name, void *context, gw_error *err) {
    listing *list = context;
    if (list->count == MAX_ENTRIES)
        return gw_fail(err, GW_ERANGE, "%s: has more entries than the limit of %d", folder->path,
                       MAX_ENTRIES);
    return *name == '.' ||
                   (list->names[list->count++] = gw_arena_format(list->arena, err, "%s", name))
               ? GW_OK
               : GW_ENOMEM;
}

gw_status gw_folder_list(gw_items *request, const char *folder, gw_texts *names, gw_error *err) {
    *names = (gw_texts){0};
    if (!gw_path_exists(folder, "."))
        return GW_OK;
    GW_SCOPED(gw_file) directory = {0};
    listing list = {&request->arena,
                    (const char **)gw_arena_new(&request->arena, MAX_ENTRIES, sizeof(char *), err)};
    if (!list.names)
        return GW_ENOMEM;
    GW_TRY(gw_file_open(&directory, NULL, folder, O_RDONLY | O_DIRECTORY, err));
    GW_TRY(gw_directory_visit(&directory, list_entry, &list, err));
    *names = (gw_texts){list.names, list.count};
    return GW_OK;
}

gw_status gw_folder_keys(gw_items *request, const char *path, gw_texts *keys, gw_error *err) {
    GW_TRY(gw_zip_list(&(gw_part){path}, &request->arena, keys, err));
    for (size_t k = 0; k < keys->count; k++)
        ((char *)keys->items[k])[gw_minus(strlen(keys->items[k]), strlen(".npy"))] = '\0';
    return GW_OK;
}

gw_status gw_folder_add(gw_items *request, gw_item item, const char *type, const char *name,
                        const char *path, gw_item **out, gw_error *err) {
    gw_path full = gw_path_of("%s%s%s", type, *type && *name ? ":" : "", name);
    item.name = full.text;
    item.published = true;
    return gw_items_add(request, item, path, out, err);
}

gw_path gw_folder_edge_type(const char *name) {
    const char *joint = strstr(name, "___") ? "___" : "__", *first = strstr(name, joint);
    const char *second = first ? strstr(first + strlen(joint), joint) : NULL;
    if (!second)
        return (gw_path){""};
    const char *relation = first + strlen(joint);
    return gw_path_of("%.*s:%.*s:%s", (int)(first - name), name, (int)(second - relation), relation,
                      second + strlen(joint));
}

gw_status gw_folder_unpickle(gw_items *request, const char *path, const char **npz, gw_error *err) {
    const gw_import_options *options = request->options;
    *npz = NULL;
    if (!options->read_torch) {
        gw_items_note(request,
                      "%s is left out: only graphwell.create, in Python, reads torch files", path);
        return GW_OK;
    }
    /* Under a temporary file's name, it is removed with the import's other leftovers. */
    char *name =
        gw_arena_format(&request->arena, err, "%s/.graphwell-XXXXXX", request->space.directory);
    int descriptor = name ? mkostemp(name, O_CLOEXEC) : -1;
    if (descriptor < 0)
        return name ? gw_fail_errno(err, errno, name, "create") : GW_ENOMEM;
    close(descriptor);
    if (!options->read_torch(options->resources.progress_context, path, name))
        return gw_fail(err, GW_EFORMAT, "%s: cannot be read as a torch file of plain arrays", path);
    *npz = name;
    return GW_OK;
}

gw_status gw_folder_torch_keys(gw_items *request, const char *path, const char **npz,
                               gw_texts *keys, gw_error *err) {
    *keys = (gw_texts){0};
    GW_TRY(gw_folder_unpickle(request, path, npz, err));
    return *npz ? gw_folder_keys(request, *npz, keys, err) : GW_OK;
}

/* A split's key is "train", "train/TYPE" or, for links, "train/FIELD". */
static gw_status add_torch_split(gw_items *request, const char *npz, gw_texts keys, const char *key,
                                 const char *prefix, const char *node_type, gw_error *err) {
    static const char *const ends[][2] = {
        {"edge", NULL}, {"source_node", "target_node"}, {"head", "tail"}};
    const char *slash = strrchr(key, '/'), *field = slash ? slash + 1 : key;
    int stem = (int)(field - key);
    gw_path name = gw_path_of("%s%.*s", prefix, slash ? stem - 1 : 0, key);
    gw_item split = {GW_ITEM_EDGE_SPLIT, .input.selection = key}, *added;
    for (size_t e = 0; e < GW_COUNT(ends); e++) {
        if (!gw_texts_have(keys, gw_path_of("%.*s%s", stem, key, ends[e][0]).text))
            continue;
        if (strcmp(field, ends[e][0]) == 0) {
            GW_TRY(gw_folder_add(request, split, "", name.text, npz, &added, err));
            if (!ends[e][1])
                return GW_OK;
            added->second.selection =
                gw_arena_format(&request->arena, err, "%.*s%s", stem, key, ends[e][1]);
            return added->second.selection
                       ? gw_parts_add(&request->arena, npz, &added->second.parts, err)
                       : GW_ENOMEM;
        }
        if (ends[e][1] && strcmp(field, ends[e][1]) == 0)
            return GW_OK;
        name = strcmp(field, "edge_neg") == 0 ? gw_path_of("%s_neg", name.text)
                                              : gw_path_of("%s/%s", name.text, field);
        return gw_folder_add(request, split, "", name.text, npz, NULL, err);
    }
    if (!slash && strcmp(key, "array") != 0)
        name = gw_path_of("%s%s", prefix, key);
    split.kind = GW_ITEM_SPLIT;
    return gw_folder_add(request, split, slash ? field : node_type, name.text, npz, NULL, err);
}

gw_status gw_folder_add_torch_splits(gw_items *request, const char *path, const char *prefix,
                                     const char *node_type, gw_error *err) {
    const char *npz;
    gw_texts keys;
    GW_TRY(gw_folder_torch_keys(request, path, &npz, &keys, err));
    for (size_t k = 0; k < keys.count; k++)
        GW_TRY(add_torch_split(request, npz, keys, keys.items[k], prefix, node_type, err));
    return GW_OK;
}

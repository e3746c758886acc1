/* MAG240M and IGB: under processed/, a folder of .npy files for each node type and each edge type.
 */
#include <fcntl.h>

#include "formats/folder.h"
#include "formats/npz.h"

static gw_status read_node_type(gw_items *request, const char *folder, const char *type,
                                gw_error *err) {
    /* IGB's largest files are raw floats, whatever their names say. */
    static const struct {
        const char *file, *name, *raw;
    } files[] = {{"node_feat.npy", "x", "float32x1024"},
                 {"node_label.npy", "y", NULL},
                 {"node_label_19.npy", "y", "float32"},
                 {"node_label_2K.npy", "y_2k", "float32"},
                 {"node_year.npy", "node_year", NULL}};
    for (size_t f = 0; f < GW_COUNT(files); f++) {
        if (!gw_path_exists(folder, files[f].file))
            continue;
        GW_SCOPED(gw_file) file = {0};
        GW_TRY(gw_file_open(&file, NULL, gw_path_of("%s/%s", folder, files[f].file).text, O_RDONLY,
                            err));
        gw_item item = {GW_ITEM_TENSOR, .labels = *files[f].name == 'y'};
        item.input.selection = gw_npy_is(&file) ? NULL : files[f].raw;
        GW_TRY(gw_folder_add(request, item, type, files[f].name, file.path, NULL, err));
    }
    return GW_OK;
}

static gw_status read_counts(gw_items *request, const char *path, gw_error *err) {
    const char *npz;
    gw_texts keys;
    GW_TRY(gw_folder_torch_keys(request, path, &npz, &keys, err));
    for (size_t k = 0; k < keys.count; k++) {
        GW_SCOPED(gw_source) number = {0};
        gw_item item = {GW_ITEM_COUNT};
        GW_TRY(gw_npz_read(request->space, &(gw_part){npz}, keys.items[k], &number, err));
        if (strcmp(keys.items[k], "num_classes") == 0 ||
            gw_source_rows(&number) * gw_source_width(&number) != 1)
            continue;
        GW_TRY(gw_source_read_integers(&number, 0, 1, &item.count, err));
        GW_TRY(gw_folder_add(request, item, keys.items[k], "", NULL, NULL, err));
    }
    return GW_OK;
}

gw_status gw_npy_folder_read(gw_items *request, const char *folder, gw_error *err) {
    gw_path processed =
        gw_path_of("%s%s", folder, gw_path_exists(folder, "paper") ? "" : "/processed");
    gw_texts names;
    GW_TRY(gw_folder_list(request, processed.text, &names, err));
    if (gw_path_exists(folder, "meta.pt"))
        GW_TRY(read_counts(request, gw_path_of("%s/meta.pt", folder).text, err));
    for (size_t n = 0; n < names.count; n++) {
        gw_path inner = gw_path_of("%s/%s", processed.text, names.items[n]),
                type = gw_folder_edge_type(names.items[n]);
        if (*type.text && gw_path_exists(inner.text, "edge_index.npy"))
            GW_TRY(gw_folder_add(request, (gw_item){GW_ITEM_EDGES}, type.text, "",
                                 gw_path_of("%s/edge_index.npy", inner.text).text, NULL, err));
        else
            GW_TRY(read_node_type(request, inner.text, names.items[n], err));
    }
    if (!gw_path_exists(folder, "split_dict.pt"))
        return GW_OK;
    return gw_folder_add_torch_splits(request, gw_path_of("%s/split_dict.pt", folder).text, "",
                                      "paper", err);
}

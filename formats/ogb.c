/* The Open Graph Benchmark's node and link folders: CSV or binary, with or without types. */
#include <stdlib.h>

#include "formats/folder.h"
#include "formats/npz.h"

typedef struct {
    gw_items *request;
    const char *folder;
    bool doubled;
} reading;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* The name of a file or key without its endings, and with _ for -. */
static gw_path stem_of(const char *name) {
    gw_path stem = gw_path_of("%.*s", (int)strcspn(name, "."), name);
    for (char *dash; (dash = strchr(stem.text, '-'));)
        *dash = '_';
    size_t length = strlen(stem.text), ending = strlen("_dict");
    if (length > ending && strcmp(stem.text + length - ending, "_dict") == 0)
        stem.text[length - ending] = '\0';
    return stem;
}

static gw_status add_count(reading job, const char *type, int64_t count, size_t graphs,
                           gw_error *err) {
    if (graphs != 1)
        return gw_fail(err, GW_EFORMAT,
                       "%s: holds many small graphs, but a store holds one: only "
                       "node and link datasets can be imported",
                       job.folder);
    return gw_folder_add(job.request, (gw_item){GW_ITEM_COUNT, .count = count}, type, "", NULL,
                         NULL, err);
}

static gw_status read_text_counts(reading job, const char *path, bool typed, gw_error *err) {
    GW_SCOPED(gw_preview) table = {0};
    gw_part part = {path};
    GW_TRY(gw_preview_open(&table, &part, err));
    GW_TRY(gw_preview_find_table(&table, typed ? GW_HEADER_YES : GW_HEADER_NO, false, err));
    for (size_t c = 0; c < table.width; c++) {
        gw_text name = gw_preview_column(&table, c)->heading.name;
        int64_t count = 0;
        if (table.rows == 0 || !gw_text_to_integer(gw_preview_cell(&table, 0, c), &count))
            return gw_fail(err, GW_EFORMAT, "%s: column %zu has no number of nodes", path, c + 1);
        GW_TRY(add_count(
            job, typed ? gw_path_of("%.*s", (int)gw_text_length(name), name.start).text : "", count,
            table.rows, err));
    }
    return GW_OK;
}

static gw_status read_binary_count(reading job, const char *path, const char *key, const char *type,
                                   gw_error *err) {
    GW_SCOPED(gw_source) counts = {0};
    int64_t count = 0;
    GW_TRY(gw_npz_read(job.request->space, &(gw_part){path}, key, &counts, err));
    size_t graphs = gw_source_rows(&counts) * gw_source_width(&counts);
    if (graphs == 1)
        GW_TRY(gw_source_read_integers(&counts, 0, 1, &count, err));
    return add_count(job, type, count, graphs, err);
}

/* what is a stem such as node_feat. Those that are not known to be arrays are passed over. */
static gw_status add_array(reading job, const char *what, const char *type, const char *path,
                           const char *key, gw_error *err) {
    static const char *const renamed[][2] = {
        {"node_feat", "x"},          {"node_label", "y"}, {"edge_feat", "edge_attr"},
        {"species", "node_species"}, {"edge", ""},        {"edge_index", ""}};
    const char *name = what;
    for (size_t r = 0; r < GW_COUNT(renamed); r++)
        name = strcmp(what, renamed[r][0]) == 0 ? renamed[r][1] : name;
    if (name == what && !starts_with(what, "node_") && !starts_with(what, "edge_"))
        return GW_OK;
    gw_item item = {!*name                       ? GW_ITEM_EDGES
                    : starts_with(what, "edge_") ? GW_ITEM_EDGE_TENSOR
                                                 : GW_ITEM_TENSOR};
    item.input.selection = key;
    item.doubled = job.doubled && item.kind != GW_ITEM_TENSOR;
    return gw_folder_add(job.request, item, type, name, path, NULL, err);
}

static gw_status read_npz(reading job, const char *path, const char *stem, bool typed,
                          gw_error *err) {
    gw_texts keys = {0};
    GW_TRY(gw_folder_keys(job.request, path, &keys, err));
    for (size_t k = 0; k < keys.count; k++) {
        const char *key = keys.items[k], *what = typed ? stem : key;
        gw_path type = !typed               ? (gw_path){""}
                       : strstr(key, "___") ? gw_folder_edge_type(key)
                                            : gw_path_of("%s", key);
        GW_TRY(starts_with(what, "num_nodes") ? read_binary_count(job, path, key, type.text, err)
                                              : add_array(job, what, type.text, path, key, err));
    }
    return GW_OK;
}

/* The files of raw/, or of one type's folder below it. */
static gw_status read_files(reading job, const char *folder, const char *type, gw_error *err) {
    gw_texts names;
    GW_TRY(gw_folder_list(job.request, folder, &names, err));
    for (size_t n = 0; n < names.count; n++) {
        const char *name = names.items[n];
        gw_path path = gw_path_of("%s/%s", folder, name), stem = stem_of(name);
        if (strstr(name, ".npz"))
            GW_TRY(read_npz(job, path.text, stem.text,
                            gw_path_exists(folder, "edge_index_dict.npz"), err));
        else if (strstr(name, ".csv") && !gw_texts_have(names, gw_path_of("%s.gz", name).text))
            GW_TRY(starts_with(stem.text, "num_node")
                       ? read_text_counts(job, path.text, strstr(name, "dict") != NULL, err)
                       : add_array(job, stem.text, type, path.text, NULL, err));
    }
    return GW_OK;
}

static gw_status read_types(reading job, const char *group, gw_error *err) {
    gw_path folder = gw_path_of("%s/raw/%s", job.folder, group);
    gw_texts names;
    GW_TRY(gw_folder_list(job.request, folder.text, &names, err));
    for (size_t n = 0; n < names.count; n++) {
        const char *name = names.items[n];
        gw_path type =
            strcmp(group, "relations") == 0 ? gw_folder_edge_type(name) : gw_path_of("%s", name);
        GW_TRY(read_files(job, gw_path_of("%s/%s", folder.text, name).text, type.text, err));
    }
    return GW_OK;
}

static gw_status read_splits(reading job, const char *folder, const char *prefix, const char *type,
                             gw_error *err) {
    if (gw_path_exists(folder, "split_dict.pt"))
        return gw_folder_add_torch_splits(job.request, gw_path_of("%s/split_dict.pt", folder).text,
                                          prefix, "", err);
    gw_texts names;
    GW_TRY(gw_folder_list(job.request, folder, &names, err));
    for (size_t n = 0; n < names.count; n++) {
        const char *file = names.items[n];
        gw_path path = gw_path_of("%s/%s", folder, file),
                name = gw_path_of("%s%s", prefix, stem_of(file).text);
        if (!*type && gw_path_exists(path.text, "."))
            GW_TRY(read_splits(job, path.text, prefix, file, err));
        else if (strstr(file, ".pt"))
            GW_TRY(gw_folder_add_torch_splits(job.request, path.text, name.text, type, err));
        else if (strstr(file, ".csv") && !starts_with(file, "nodetype") &&
                 !gw_texts_have(names, gw_path_of("%s.gz", file).text))
            GW_TRY(gw_folder_add(job.request, (gw_item){GW_ITEM_SPLIT}, type, name.text, path.text,
                                 NULL, err));
    }
    return GW_OK;
}

/* OGB's loader adds the reverses for these datasets, by name. Nothing in their files says so, but
 * a renamed folder still has a split scheme or a file that gives it away. */
static bool lists_one_direction(const char *folder) {
    static const char *const signs[][2] = {{"products", "split/sales_ranking"},
                                           {"proteins", "split/species"},
                                           {"ppa", "split/throughput"},
                                           {"ddi", "split/target"},
                                           {"collab", "mapping/nodeidx2authorid.csv.gz"}};
    char real[PATH_MAX];
    const char *name = realpath(folder, real) ? strrchr(real, '/') + 1 : "";
    name += starts_with(name, "ogb") && strlen(name) > 5 ? 5 : 0;
    bool found = false;
    for (size_t s = 0; s < GW_COUNT(signs); s++)
        found |= strcmp(name, signs[s][0]) == 0 || gw_path_exists(folder, signs[s][1]);
    return found && gw_path_exists(folder, "raw/edge.csv.gz");
}

gw_status gw_ogb_read(gw_items *request, const char *folder, gw_error *err) {
    reading job = {request, folder, lists_one_direction(folder)};
    if (job.doubled)
        gw_items_note(request, "each edge of %s is followed by its reverse, as in OGB's loader",
                      folder);
    GW_TRY(read_files(job, gw_path_of("%s/raw", folder).text, "", err));
    GW_TRY(read_types(job, "relations", err));
    GW_TRY(read_types(job, "node-feat", err));
    GW_TRY(read_types(job, "node-label", err));
    gw_texts schemes;
    GW_TRY(gw_folder_list(request, gw_path_of("%s/split", folder).text, &schemes, err));
    for (size_t s = 0; s < schemes.count; s++)
        GW_TRY(read_splits(job, gw_path_of("%s/split/%s", folder, schemes.items[s]).text,
                           schemes.count > 1 ? gw_path_of("%s.", schemes.items[s]).text : "", "",
                           err));
    return GW_OK;
}

/* The metadata.yaml of GraphBolt's OnDiskDataset. */
#include <libgen.h>
#include <stdio.h>

#include "formats/arrays.h"
#include "formats/folder.h"
#include "formats/yaml.h"
#include "store/manifest.h"

typedef struct {
    gw_items *request;
    const char *path;
    gw_path folder;
    yaml_document_t document;
} reading;

static yaml_node_t *member(reading *job, const yaml_node_t *map, const char *key) {
    if (!map || map->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = yaml_document_get_node(&job->document, pair->key);
        if (name->type == YAML_SCALAR_NODE && strcmp((char *)name->data.scalar.value, key) == 0)
            return yaml_document_get_node(&job->document, pair->value);
    }
    return NULL;
}

/* NULL past the end of the list under key. */
static yaml_node_t *element(reading *job, const yaml_node_t *map, const char *key,
                            size_t position) {
    const yaml_node_t *list = member(job, map, key);
    if (!list || list->type != YAML_SEQUENCE_NODE ||
        position >= (size_t)(list->data.sequence.items.top - list->data.sequence.items.start))
        return NULL;
    return yaml_document_get_node(&job->document, list->data.sequence.items.start[position]);
}

#define FOR_EACH(entry, map, key)                                                                  \
    for (size_t entry##_number = 0; ((entry) = element(job, map, key, entry##_number));            \
         entry##_number++)

/* Empty if it is absent or null. */
static const char *text_under(reading *job, const yaml_node_t *map, const char *key) {
    const yaml_node_t *node = member(job, map, key);
    const char *text =
        node && node->type == YAML_SCALAR_NODE ? (char *)node->data.scalar.value : "";
    return strcmp(text, "null") == 0 || strcmp(text, "~") == 0 ? "" : text;
}

static gw_status fail_at(const reading *job, const yaml_node_t *node, const char *value,
                         const char *cause, gw_error *err) {
    return gw_fail(err, GW_EFORMAT, "%s:%zu: '%.200s' %s", job->path, node->start_mark.line + 1,
                   value, cause);
}

/* Leaves path empty for a torch file that cannot be read. */
static gw_status find_file(reading *job, const yaml_node_t *entry, gw_path *path, gw_error *err) {
    const char *name = text_under(job, entry, "path"), *npz;
    if (!gw_stays_in_folder(name))
        return fail_at(job, entry, name, "is not a path inside the dataset's folder", err);
    *path = gw_path_of("%s/%s", job->folder.text, name);
    if (strcmp(text_under(job, entry, "format"), "torch") != 0)
        return GW_OK;
    GW_TRY(gw_folder_unpickle(job->request, path->text, &npz, err));
    *path = gw_path_of("%s", npz ? npz : "");
    return GW_OK;
}

static gw_status add_file(reading *job, const yaml_node_t *entry, gw_item item, const char *type,
                          const char *name, gw_item **out, gw_error *err) {
    gw_path path = {""};
    GW_TRY(find_file(job, entry, &path, err));
    return *path.text ? gw_folder_add(job->request, item, type, name, path.text, out, err) : GW_OK;
}

static gw_status read_graph(reading *job, const yaml_node_t *root, gw_error *err) {
    const yaml_node_t *graph = member(job, root, "graph"), *entry;
    if (!element(job, graph, "edges", 0))
        return gw_fail(err, GW_EFORMAT, "%s: lists no edges under 'graph'%s", job->path,
                       member(job, root, "graph_topology") ? "; give the folder above preprocessed/"
                                                           : "");
    FOR_EACH(entry, graph, "nodes") {
        const char *number = text_under(job, entry, "num");
        gw_item item = {GW_ITEM_COUNT};
        if (!gw_text_to_integer(gw_text_of(number), &item.count))
            return fail_at(job, entry, number, "is not a number of nodes", err);
        GW_TRY(
            gw_folder_add(job->request, item, text_under(job, entry, "type"), "", NULL, NULL, err));
    }
    FOR_EACH(entry, graph, "edges")
    GW_TRY(add_file(job, entry, (gw_item){GW_ITEM_EDGES}, text_under(job, entry, "type"), "", NULL,
                    err));
    return GW_OK;
}

static gw_status read_feature(reading *job, const yaml_node_t *entry, gw_error *err) {
    const char *name = text_under(job, entry, "name"), *domain = text_under(job, entry, "domain");
    bool of_nodes = strcmp(domain, "node") == 0;
    if (!of_nodes && strcmp(domain, "edge") != 0) {
        gw_items_note(job->request,
                      "the %s feature '%s' is left out: a store has those of nodes and edges",
                      domain, name);
        return GW_OK;
    }
    if (!gw_name_is_valid(name))
        return fail_at(job, entry, name, "cannot name a tensor: use letters, digits, '_' and '-'",
                       err);
    gw_item item = {of_nodes ? GW_ITEM_TENSOR : GW_ITEM_EDGE_TENSOR};
    name = strcmp(name, "feat") != 0 ? name : of_nodes ? "x" : "edge_attr";
    return add_file(job, entry, item, text_under(job, entry, "type"), name, NULL, err);
}

static gw_status holds_pairs(reading *job, const gw_path *path, bool *pairs, gw_error *err) {
    GW_SCOPED(gw_opened) input = {"seeds"};
    GW_SCOPED(gw_source) seeds = {0};
    gw_items *request = job->request;
    GW_TRY(gw_parts_add(&request->arena, path->text, &input.parts, err));
    GW_TRY(gw_opened_recognise(&input, false, &request->arena, err));
    if (input.format == GW_FORMAT_TEXT)
        return gw_fail(err, GW_EFORMAT, "%s: is not a .npy file", path->text);
    GW_TRY(gw_read_array(request->space, &input, &seeds, err));
    *pairs = gw_source_width(&seeds) == 2;
    return GW_OK;
}

/* A set's data has a row for each seed. For nodes, its labels become a tensor. */
static gw_status read_set(reading *job, const yaml_node_t *set, const char *prefix,
                          const char *split, gw_error *err) {
    const char *type = text_under(job, set, "type");
    const yaml_node_t *entry;
    gw_path seeds = {""}, name = gw_path_of("%s%s", prefix, split);
    bool pairs = false;
    FOR_EACH(entry, set, "data")
    if (strncmp(text_under(job, entry, "name"), "seed", 4) == 0 ||
        strcmp(text_under(job, entry, "name"), "node_pairs") == 0)
        GW_TRY(find_file(job, entry, &seeds, err));
    if (!*seeds.text)
        return GW_OK;
    GW_TRY(holds_pairs(job, &seeds, &pairs, err));
    gw_item item = {pairs ? GW_ITEM_EDGE_SPLIT : GW_ITEM_SPLIT};
    GW_TRY(gw_folder_add(job->request, item, type, name.text, seeds.text, NULL, err));
    FOR_EACH(entry, set, "data") {
        const char *field = text_under(job, entry, "name");
        gw_item *labels = NULL;
        if (pairs && strncmp(field, "seed", 4) != 0 && strcmp(field, "node_pairs") != 0)
            GW_TRY(add_file(job, entry, item, type, gw_path_of("%s/%s", name.text, field).text,
                            NULL, err));
        else if (strcmp(field, "labels") == 0)
            GW_TRY(add_file(job, entry, (gw_item){GW_ITEM_TENSOR, .labels = true}, type,
                            gw_path_of("%sy", prefix).text, &labels, err));
        if (labels)
            GW_TRY(gw_parts_add(&job->request->arena, seeds.text, &labels->second.parts, err));
    }
    return GW_OK;
}

static gw_status read_dataset(reading *job, gw_error *err) {
    static const char *const sets[][2] = {
        {"train_set", "train"}, {"validation_set", "val"}, {"test_set", "test"}};
    const yaml_node_t *root = yaml_document_get_root_node(&job->document), *entry, *task;
    GW_TRY(read_graph(job, root, err));
    FOR_EACH(entry, root, "feature_data")
    GW_TRY(read_feature(job, entry, err));
    FOR_EACH(task, root, "tasks") {
        gw_path prefix = task_number ? gw_path_of("task%zu.", task_number + 1) : (gw_path){""};
        for (size_t s = 0; s < GW_COUNT(sets); s++)
            FOR_EACH(entry, task, sets[s][0])
        GW_TRY(read_set(job, entry, prefix.text, sets[s][1], err));
    }
    return GW_OK;
}

gw_status gw_graphbolt_read(gw_items *request, const char *metadata, gw_error *err) {
    gw_path copy = gw_path_of("%s", metadata);
    reading job = {request, metadata, gw_path_of("%s", dirname(copy.text))};
    GW_TRY(gw_yaml_load(metadata, &job.document, err));
    gw_status status = read_dataset(&job, err);
    yaml_document_delete(&job.document);
    return status;
}

#include "datasets/staging.h"

#include <stdio.h>

#include "datasets/labels.h"
#include "io/take.h"

gw_status gw_stage_ids(gw_staging *staging, size_t type, bool defines, gw_id_list **out,
                       gw_error *err) {
    gw_id_list **end = &staging->lists;
    while (*end)
        end = &(*end)->next;
    if (!(*out = *end = gw_arena_new(&staging->request.arena, 1, sizeof **out, err)))
        return GW_ENOMEM;
    **out = (gw_id_list){type, defines};
    return GW_OK;
}

gw_staged *gw_staged_find(const gw_staging *staging, gw_named_kind kind, size_t type,
                          const char *name) {
    gw_staged *each = staging->staged;
    while (each && (each->kind != kind || each->type != type || strcmp(each->name, name) != 0))
        each = each->next;
    return each;
}

gw_status gw_stage(gw_staging *staging, const gw_item *item, gw_named_kind kind, size_t type,
                   const char *name, gw_staged **out, gw_error *err) {
    const char *slash = kind == GW_EDGE_SPLIT ? strchr(name, '/') : NULL;
    GW_TRY(gw_name_check(kind, slash ? slash + 1 : name, err));
    if (gw_staged_find(staging, kind, type, name))
        return gw_fail(err, GW_EINVAL, "the %s '%s' is given twice", gw_named_kind_text(kind),
                       name);
    if (staging->directory && !staging->options->replace &&
        gw_named_find(*gw_manifest_list(staging->manifest, kind, type), name))
        return gw_fail(err, GW_EEXIST, "%s: already has the %s '%s'; add --replace to replace it",
                       staging->manifest->path, gw_named_kind_text(kind), name);
    gw_arena *arena = &staging->request.arena;
    gw_staged **end = &staging->staged;
    while (*end)
        end = &(*end)->next;
    if (!(name = gw_arena_format(arena, err, "%s", name)) ||
        !(*out = *end = gw_arena_new(arena, 1, sizeof **out, err)))
        return GW_ENOMEM;
    **out = (gw_staged){kind, type, name, item};
    return GW_OK;
}

gw_status gw_staging_count(gw_staging *staging, size_t type, uint64_t count, const char *label,
                           gw_error *err) {
    gw_staged_nodes *nodes = &staging->nodes[type];
    uint64_t *known = &staging->manifest->node_types[type].count;
    if (nodes->counted && count != *known)
        return gw_fail(err, GW_EINVAL, "%s: has %" PRIu64 " rows, expected %" PRIu64 ", %s",
                       label ? label : "the number of nodes given", count, *known, nodes->why);
    if (nodes->counted)
        return GW_OK;
    nodes->counted = true;
    nodes->why = label ? gw_arena_format(&staging->request.arena, err, "the rows of %s", label)
                       : "the number of nodes given";
    *known = count;
    if (nodes->why && count > GW_MAX_NODES)
        return gw_fail(err, GW_ERANGE, "%" PRIu64 " nodes, %s, are past the limit of %" PRId64,
                       count, nodes->why, GW_MAX_NODES);
    return nodes->why ? GW_OK : GW_ENOMEM;
}

void gw_staged_free(gw_staged *staged) {
    gw_source_free(&staged->rows);
    gw_source_free(&staged->row_of);
    gw_text_list_free(&staged->columns);
    gw_text_list_free(&staged->categories);
}

static void forget_reading(gw_staging *staging) {
    for (; staging->lists; staging->lists = staging->lists->next) {
        gw_source_free(&staging->lists->ids);
        gw_source_free(&staging->lists->nodes);
    }
    for (; staging->staged; staging->staged = staging->staged->next)
        gw_staged_free(staging->staged);
    for (size_t t = 0; staging->nodes && t < GW_MAX_TYPES; t++)
        gw_dictionary_free(&staging->nodes[t].dictionary);
}

static gw_status read_items(gw_staging *staging, gw_error *err) {
    typedef gw_status (*reader)(gw_staging *, gw_item *, gw_error *);
    static const reader readers[GW_ITEM_KINDS] = {[GW_ITEM_TABLE] = gw_read_nodes,
                                                  [GW_ITEM_TENSOR] = gw_read_nodes,
                                                  [GW_ITEM_EDGES] = gw_read_edges,
                                                  [GW_ITEM_SPLIT] = gw_read_nodes,
                                                  [GW_ITEM_EDGE_TENSOR] = gw_read_edge_tensor,
                                                  [GW_ITEM_EDGE_SPLIT] = gw_read_edge_split};
    size_t string_types = 0;
    for (size_t t = 0; t < staging->manifest->num_node_types; t++)
        string_types += staging->nodes[t].strings;
    for (size_t t = 0; t < staging->manifest->num_node_types; t++) {
        gw_workspace *space = &staging->nodes[t].dictionary.space;
        *space = staging->space;
        space->memory =
            space->memory / 8 * 7 / (staging->nodes[t].strings ? string_types : string_types + 1);
    }
    for (gw_item_kind kind = GW_ITEM_COUNT + 1; kind < GW_ITEM_KINDS; kind++)
        for (gw_item *item = staging->request.first; item; item = item->next)
            if (item->kind == kind)
                GW_TRY(readers[kind](staging, item, err));
    return GW_OK;
}

gw_status gw_staging_read(gw_staging *staging, gw_error *err) {
    gw_status status;
    do {
        forget_reading(staging);
        staging->again = false;
        status = read_items(staging, err);
    } while (staging->again);
    GW_TRY(status);
    for (gw_staged *each = staging->staged; each; each = each->next)
        if (each->labels)
            GW_TRY(gw_labels_settle(staging, each, err));
    return GW_OK;
}

void gw_staging_free(gw_staging *staging) {
    forget_reading(staging);
    gw_items_free(&staging->request);
}

gw_status gw_staging_open_writer(gw_staging *staging, const char *what, size_t type, gw_array row,
                                 gw_array_file *file, gw_array_writer *writer, gw_error *err) {
    const char *dot = strchr(what, '.');
    char stem[48];
    snprintf(stem, sizeof stem, "%.*s%zu%s", (int)(dot - what), what, type, dot);
    bool numbered = strcmp(dot, ".tensor") == 0 || strcmp(dot, ".split") == 0;
    return gw_array_writer_open(writer, staging->directory,
                                gw_array_file_fresh_name(staging->directory, stem, numbered).text,
                                row, staging->space.memory, file, err);
}

gw_status gw_staging_write(gw_staging *staging, const char *what, size_t type,
                           const gw_source *rows, const gw_source *picks, gw_array_file *file,
                           gw_error *err) {
    GW_SCOPED(gw_array_writer) writer = {0};
    gw_workspace space = staging->space;
    size_t count = gw_source_rows(picks ? picks : rows);
    GW_TRY(gw_workspace_check_room(space, count * gw_source_row_bytes(rows), rows->label, err));
    GW_TRY(gw_staging_open_writer(staging, what, type, rows->layout.array, file, &writer, err));
    space.memory = gw_minus(space.memory, gw_array_writer_bytes(space.memory));
    return gw_take_to_writer(space, rows, picks, &writer, err);
}

gw_status gw_staging_map(const gw_staging *staging, gw_array_file *file, gw_error *err) {
    return gw_present(file) && !file->file.path ? gw_array_file_open(file, staging->directory, err)
                                                : GW_OK;
}

gw_csr_target gw_csr_target_of(gw_workspace space, const gw_file *directory,
                               const gw_manifest *manifest, size_t type) {
    const gw_edge_type *edges = &manifest->edge_types[type];
    return (gw_csr_target){space,
                           directory,
                           type,
                           {&manifest->node_types[edges->source].bounds.array,
                            &manifest->node_types[edges->destination].bounds.array},
                           edges->csr.input_rows,
                           {manifest->node_types[edges->source].count,
                            manifest->node_types[edges->destination].count}};
}

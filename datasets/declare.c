/* What can be told before any input is read through: formats, types, columns and kinds of ids. */
#include <stdio.h>

#include "datasets/carry.h"
#include "datasets/edge_columns.h"
#include "datasets/node_columns.h"

#define PLAIN_NODES "node"
#define PLAIN_RELATION "to"

static bool is_text(const gw_item *item) {
    return item->input.format == GW_FORMAT_TEXT;
}

static gw_status find_table(gw_staging *staging, gw_item *item, gw_error *err) {
    gw_preview *table = &item->input.preview;
    bool lists = item->kind != GW_ITEM_EDGES && item->kind != GW_ITEM_EDGE_SPLIT;
    bool obeys = item->kind == GW_ITEM_EDGES || item->kind == GW_ITEM_TABLE ||
                 item->kind == GW_ITEM_EDGE_SPLIT;
    gw_header header = item->has_header  ? GW_HEADER_YES
                       : item->published ? GW_HEADER_NO
                       : obeys           ? staging->options->header
                                         : GW_HEADER_AUTO;
    GW_TRY(gw_preview_find_table(table, header, lists, err));
    if (table->titles > 0 && !gw_preview_has_header(table))
        gw_items_note(&staging->request, "%s: the text above the first row is taken for a title",
                      table->parts->path);
    if (lists)
        return GW_OK;
    if (!(item->columns = gw_arena_new(&staging->request.arena, 1, sizeof(gw_edge_columns), err)))
        return GW_ENOMEM;
    return gw_edge_columns_find(table, item->input.selection, item->columns, err);
}

/* Unnamed files whose headers name other types, as LDBC's do, start an item of their own. */
static gw_status split_off_other_types(gw_staging *staging, gw_item *item, gw_error *err) {
    const gw_edge_columns *own = item->columns;
    for (gw_part **link = &item->input.parts->next; *link && *own->type.text;
         link = &(*link)->next) {
        gw_part alone = **link;
        GW_SCOPED(gw_preview) table = {0};
        gw_edge_columns columns;
        alone.next = NULL;
        if (gw_preview_open(&table, &alone, NULL) != GW_OK ||
            gw_preview_find_table(&table, GW_HEADER_AUTO, false, NULL) != GW_OK ||
            gw_edge_columns_find(&table, NULL, &columns, NULL) != GW_OK || !*columns.type.text ||
            strcmp(columns.type.text, own->type.text) == 0)
            continue;
        gw_item *rest = gw_arena_new(&staging->request.arena, 1, sizeof *rest, err);
        if (!rest)
            return GW_ENOMEM;
        *rest = (gw_item){item->kind,
                          item->name,
                          {item->input.name, .parts = *link, item->input.selection},
                          .next = item->next};
        item->next = rest;
        *link = NULL;
        break;
    }
    return GW_OK;
}

/* Tables of one type with one header, or with none after the first's, are parts of one table. */
static gw_status join_tables(gw_item *item, gw_error *err) {
    gw_header header = item->has_header ? GW_HEADER_YES : GW_HEADER_AUTO;
    for (gw_item *later; (later = item->next) && later->kind == GW_ITEM_TABLE &&
                         strcmp(later->name, item->name) == 0;) {
        GW_SCOPED(gw_preview) first = {0}, second = {0};
        GW_TRY(gw_preview_open(&first, item->input.parts, err));
        GW_TRY(gw_preview_find_table(&first, header, true, err));
        GW_TRY(gw_preview_open(&second, later->input.parts, err));
        GW_TRY(gw_preview_find_table(&second, header, true, err));
        if (first.width != second.width ||
            (gw_preview_has_header(&second) && !gw_text_equal(first.header, second.header)))
            break;
        gw_node_table *own = &item->table, given = later->table;
        *own = (gw_node_table){own->type,
                               own->path,
                               own->id ?: given.id,
                               own->label ?: given.label,
                               own->features ?: given.features,
                               own->categorical ?: given.categorical,
                               own->masks ?: given.masks,
                               own->has_header};
        gw_parts_append(&item->input.parts, later->input.parts);
        item->next = later->next;
    }
    return GW_OK;
}

static gw_status recognise(gw_staging *staging, gw_item *item, gw_error *err) {
    gw_arena *arena = &staging->request.arena;
    if (item->kind == GW_ITEM_TABLE)
        GW_TRY(join_tables(item, err));
    GW_TRY(gw_opened_recognise(&item->input, item->kind == GW_ITEM_EDGES, arena, err));
    GW_TRY(gw_opened_recognise(&item->second, false, arena, err));
    if (item->kind == GW_ITEM_TABLE && !is_text(item))
        return gw_fail(err, GW_EFORMAT, "%s: is not a text table; give an array as a tensor",
                       gw_opened_label(&item->input));
    if (item->second.format == GW_FORMAT_TEXT)
        return gw_fail(err, GW_EFORMAT, "%s: is not a .npy file", gw_opened_label(&item->second));
    if (is_text(item))
        GW_TRY(find_table(staging, item, err));
    return is_text(item) && item->kind == GW_ITEM_EDGES && !*item->name
               ? split_off_other_types(staging, item, err)
               : GW_OK;
}

static gw_status add_edge_type(gw_staging *staging, gw_item *item, gw_error *err) {
    gw_manifest *manifest = staging->manifest;
    const gw_edge_columns *columns = item->columns;
    const char *given = *item->name                      ? item->name
                        : columns && *columns->type.text ? columns->type.text
                                                         : PLAIN_RELATION;
    gw_long_name full, source, front;
    snprintf(full.text, sizeof full.text,
             strchr(given, ':') ? "%s" : PLAIN_NODES ":%s:" PLAIN_NODES, given);
    const char *destination = gw_name_split(full.text, &front),
               *relation = gw_name_split(front.text, &source);
    if (!gw_name_is_valid(source.text) || !gw_name_is_valid(relation))
        return gw_fail(err, GW_EINVAL, "'%.200s' is not an edge type such as paper:cites:paper",
                       given);
    if (manifest->num_edge_types > 0 &&
        gw_manifest_edge_type(manifest, full.text, &item->type, NULL) == GW_OK)
        return gw_fail(err, GW_EINVAL,
                       "the edges '%s' are given twice, and not as files of one kind", full.text);
    size_t from, to;
    GW_TRY(gw_manifest_add_node_type(manifest, source.text, &from, err));
    GW_TRY(gw_manifest_add_node_type(manifest, destination, &to, err));
    return gw_manifest_add_edge_type(manifest, from, relation, to, &item->type, err);
}

static gw_status find_type(gw_staging *staging, gw_item *item, gw_error *err) {
    gw_long_name owner;
    item->own_name = gw_name_split(item->name, &owner);
    const char *type =
        item->kind == GW_ITEM_COUNT || item->kind == GW_ITEM_TABLE ? item->name : owner.text;
    if (item->kind >= GW_ITEM_EDGE_TENSOR)
        return gw_manifest_edge_type(staging->manifest, *type ? type : NULL, &item->type, err);
    if (item->published && *type)
        return gw_manifest_add_node_type(staging->manifest, type, &item->type, err);
    return gw_manifest_node_type(staging->manifest, *type ? type : NULL, &item->type, err);
}

static gw_status find_types(gw_staging *staging, gw_error *err) {
    gw_item *items = staging->request.first;
    for (gw_item *item = items; item && staging->has_edges; item = item->next)
        if (item->kind == GW_ITEM_COUNT && *item->name)
            GW_TRY(gw_manifest_add_node_type(staging->manifest, item->name, &item->type, err));
    for (gw_item *item = items; item; item = item->next)
        if (item->kind == GW_ITEM_EDGES)
            GW_TRY(add_edge_type(staging, item, err));
    for (gw_item *item = items; item; item = item->next) {
        if (item->kind != GW_ITEM_EDGES)
            GW_TRY(find_type(staging, item, err));
        if (item->kind != GW_ITEM_EDGES && item->kind < GW_ITEM_EDGE_TENSOR && is_text(item))
            GW_TRY(gw_node_columns_find(&staging->request, item, err));
    }
    return GW_OK;
}

/* Tells the node type whether these columns make its ids strings. */
static void judge_ids(gw_staged_nodes *nodes, const gw_preview *table, const size_t *columns,
                      size_t count) {
    size_t padded = 0, words = 0, total = count * table->rows;
    for (size_t i = 0; i < count; i++) {
        const uint32_t *kinds = gw_preview_column(table, columns[i])->kinds;
        padded += kinds[GW_DIGITS];
        words += kinds[GW_WORD] + kinds[GW_TRUTH] + kinds[GW_DATE];
    }
    /* A few words among numbers are more likely to be faults. */
    nodes->strings |=
        padded > 0 || (words > 0 && 2 * words >= total) || (words >= 16 && 20 * words >= total);
}

static void judge_edges(gw_staging *staging, const gw_item *item) {
    const gw_edge_type *type = &staging->manifest->edge_types[item->type];
    gw_staged_nodes *from = &staging->nodes[type->source], *to = &staging->nodes[type->destination];
    const gw_edge_columns *columns = item->columns;
    if (item->published || gw_opened_is_matrix(&item->input)) {
        from->by_position = to->by_position = true;
    } else if (columns) {
        judge_ids(from, &item->input.preview, columns->ends, from == to ? 2 : 1);
        judge_ids(to, &item->input.preview, columns->ends + 1, from != to);
    }
}

static void judge_nodes(gw_staging *staging, const gw_item *item) {
    gw_staged_nodes *nodes = &staging->nodes[item->type];
    const gw_node_columns *columns = item->columns;
    if (item->kind == GW_ITEM_COUNT || !columns || columns->id == GW_NO_COLUMN) {
        bool follows_table =
            nodes->table && nodes->table->input.preview.width == 1 && item->kind != GW_ITEM_COUNT;
        nodes->by_position |= !follows_table;
        return;
    }
    judge_ids(nodes, &item->input.preview, &columns->id, 1);
    if (!nodes->table && (item->kind == GW_ITEM_TABLE || columns->num_features > 0))
        nodes->table = item;
}

/* Among string ids, a word above a list of numbers is one of them, unless it is a usual name. */
static gw_status doubt_header(const gw_staging *staging, gw_item *item, gw_error *err) {
    gw_preview *list = &item->input.preview;
    bool doubtful = item->kind == GW_ITEM_SPLIT && is_text(item) && list->width == 1 &&
                    !item->has_header && staging->nodes[item->type].strings &&
                    gw_preview_has_header(list) &&
                    gw_preview_column(list, 0)->heading.role == GW_ROLE_UNKNOWN;
    return doubtful ? gw_preview_find_table(list, GW_HEADER_NO, true, err) : GW_OK;
}

static gw_status judge_types(gw_staging *staging, gw_error *err) {
    for (gw_item *item = staging->request.first; item; item = item->next)
        if (item->kind == GW_ITEM_EDGES)
            judge_edges(staging, item);
        else if (item->kind < GW_ITEM_SPLIT)
            judge_nodes(staging, item);
    for (size_t t = 0; t < staging->manifest->num_node_types; t++) {
        gw_staged_nodes *nodes = &staging->nodes[t];
        if (nodes->by_position && !nodes->fixed && staging->options->string_ids)
            return gw_fail(
                err, GW_EINVAL,
                "arrays and counts give nodes by position, so their ids cannot be strings; "
                "list the ids of the arrays' rows, one a line, with --nodes");
        nodes->strings =
            nodes->fixed ? gw_present(&nodes->fixed->id_text)
                         : !nodes->by_position && (nodes->strings || staging->options->string_ids);
        if (nodes->fixed) {
            nodes->counted = true;
            nodes->why = staging->old ? "the nodes of the tensors and splits that the store keeps"
                                      : "the store's nodes";
            if (staging->old)
                staging->manifest->node_types[t].count = nodes->fixed->count;
        }
    }
    for (gw_item *item = staging->request.first; item; item = item->next)
        if (item->kind == GW_ITEM_COUNT)
            GW_TRY(item->count < 0
                       ? gw_fail(err, GW_EINVAL,
                                 "the number of nodes (%" PRId64 ") cannot be negative",
                                 item->count)
                       : gw_staging_count(staging, item->type, (uint64_t)item->count, NULL, err));
    return GW_OK;
}

gw_status gw_staging_declare(gw_staging *staging, gw_error *err) {
    gw_arena *arena = &staging->request.arena;
    if (!(staging->nodes = gw_arena_new(arena, GW_MAX_TYPES, sizeof *staging->nodes, err)) ||
        !(staging->edges = gw_arena_new(arena, GW_MAX_TYPES, sizeof *staging->edges, err)))
        return GW_ENOMEM;
    for (gw_item *item = staging->request.first; item; item = item->next)
        GW_TRY(recognise(staging, item, err));
    GW_TRY(find_types(staging, err));
    for (size_t t = 0; !staging->has_edges && t < staging->manifest->num_node_types; t++)
        staging->nodes[t].fixed = &staging->manifest->node_types[t];
    if (staging->old)
        GW_TRY(gw_carry_fix_nodes(staging, err));
    GW_TRY(judge_types(staging, err));
    for (gw_item *item = staging->request.first; item; item = item->next)
        GW_TRY(doubt_header(staging, item, err));
    return GW_OK;
}

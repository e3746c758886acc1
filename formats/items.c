#include "formats/items.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_ITEMS = 16384 };

void gw_items_note(const gw_items *request, const char *format, ...) {
    gw_error line;
    char text[sizeof line.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    gw_fail(&line, GW_OK, "%s", text); /* which keeps users' text from steering a terminal */
    if (request->options->note)
        request->options->note(request->options->resources.progress_context, line.message);
}

static bool same_text(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

/* Edges of one type, and a publisher's labels for each split, are parts of one input. */
static bool continues(const gw_item *earlier, const gw_item *item) {
    return earlier->kind == item->kind && strcmp(earlier->name, item->name) == 0 &&
           earlier->input.parts && item->input.parts && earlier->published == item->published &&
           same_text(earlier->input.selection, item->input.selection) &&
           (item->kind == GW_ITEM_EDGES || (item->labels && earlier->second.parts));
}

gw_status gw_items_add(gw_items *request, gw_item item, const char *path, gw_item **out,
                       gw_error *err) {
    if (request->count++ == MAX_ITEMS)
        return gw_fail(err, GW_ERANGE, "%s: is past the limit of %d inputs in one import",
                       path ?: item.name ?: "", MAX_ITEMS);
    const char **selection = &item.input.selection;
    gw_item *added = gw_arena_new(&request->arena, 1, sizeof item, err), **end = &request->first;
    if (!added ||
        !(item.name = gw_arena_format(&request->arena, err, "%s", item.name ? item.name : "")) ||
        (*selection && !(*selection = gw_arena_format(&request->arena, err, "%s", *selection))) ||
        (path && !(path = gw_arena_format(&request->arena, err, "%s", path))))
        return GW_ENOMEM;
    const char *colon = strrchr(item.name, ':');
    item.input.name = item.kind == GW_ITEM_EDGES ? "edges" : colon ? colon + 1 : item.name;
    item.second.name = "nodes";
    while (*end)
        end = &(*end)->next;
    *(*end = added) = item;
    if (path)
        GW_TRY(item.published ? gw_parts_add(&request->arena, path, &added->input.parts, err)
                              : gw_parts_find(request->space, &request->arena, path,
                                              &added->input.parts, &added->input.selection, err));
    gw_item *first = request->first;
    while (first != added && !continues(first, added))
        first = first->next;
    if (first != added) {
        gw_parts_append(&first->input.parts, added->input.parts);
        *end = NULL;
    }
    if (out)
        *out = first;
    return GW_OK;
}

static bool is_rule(const char *path) {
    return path && access(path, F_OK) != 0 &&
           (strstr(path, ">=") || (*path && !path[strspn(path, "0123456789.%")]));
}

static gw_status add_inputs(gw_items *request, gw_item_kind kind, const gw_input *inputs,
                            size_t count, gw_error *err) {
    for (const gw_input *input = inputs; input < inputs + count; input++) {
        gw_item item = {kind, input->name, .input.array = input->array,
                        .has_header = input->has_header};
        item.rule = kind == GW_ITEM_EDGE_SPLIT && is_rule(input->path) ? input->path : NULL;
        item.input.selection =
            kind == GW_ITEM_EDGES || kind == GW_ITEM_EDGE_SPLIT ? request->options->columns : NULL;
        item.input.selection = item.rule || !input->path ? NULL : item.input.selection;
        GW_TRY(gw_items_add(request, item, item.rule ? NULL : input->path, NULL, err));
    }
    return GW_OK;
}

gw_status gw_items_from_options(gw_items *request, gw_error *err) {
    const gw_import_options *options = request->options;
    if (options->num_nodes)
        GW_TRY(gw_items_add(request, (gw_item){GW_ITEM_COUNT, .count = options->num_nodes}, NULL,
                            NULL, err));
    for (size_t i = 0; i < options->num_counts; i++) {
        gw_item item = {GW_ITEM_COUNT, options->counts[i].type, .count = options->counts[i].count};
        GW_TRY(gw_items_add(request, item, NULL, NULL, err));
    }
    for (const gw_node_table *table = options->tables;
         table < options->tables + options->num_tables; table++) {
        if (!table->path)
            return gw_fail(err, GW_EINVAL, "a node table needs a path");
        GW_TRY(gw_items_add(
            request,
            (gw_item){GW_ITEM_TABLE, table->type, .table = *table, .has_header = table->has_header},
            table->path, NULL, err));
    }
    GW_TRY(add_inputs(request, GW_ITEM_EDGES, &options->edges, gw_input_is_given(&options->edges),
                      err));
    GW_TRY(add_inputs(request, GW_ITEM_EDGES, options->more_edges, options->num_more_edges, err));
    GW_TRY(add_inputs(request, GW_ITEM_TENSOR, options->tensors, options->num_tensors, err));
    GW_TRY(add_inputs(request, GW_ITEM_SPLIT, options->splits, options->num_splits, err));
    GW_TRY(add_inputs(request, GW_ITEM_EDGE_TENSOR, options->edge_tensors,
                      options->num_edge_tensors, err));
    return add_inputs(request, GW_ITEM_EDGE_SPLIT, options->edge_splits, options->num_edge_splits,
                      err);
}

void gw_items_free(gw_items *request) {
    for (gw_item *item = request->first; item; item = item->next) {
        gw_opened_free(&item->input);
        gw_opened_free(&item->second);
    }
    gw_arena_free(&request->arena);
}

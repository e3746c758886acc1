/* Edges, their tensors and their splits, from any format. */
#include "datasets/edge_columns.h"
#include "datasets/sheet.h"
#include "formats/arrays.h"
#include "formats/entries.h"

static gw_status stage_ends(gw_staging *staging, const gw_item *item, gw_id_list *ends[static 2],
                            gw_error *err) {
    const gw_edge_type *type = &staging->manifest->edge_types[item->type];
    for (size_t end = 0; end < 2; end++) {
        size_t nodes = end ? type->destination : type->source;
        GW_TRY(gw_stage_ids(staging, nodes, !staging->nodes[nodes].table, &ends[end], err));
    }
    return GW_OK;
}

static const gw_text_list *categories_of(const gw_staging *staging, size_t type, const char *name) {
    const gw_staged *staged = gw_staged_find(staging, GW_EDGE_TENSOR, type, name);
    const gw_named_array *stored = gw_named_find(staging->manifest->edge_types[type].tensors, name);
    return staged ? &staged->categories : stored ? &stored->categories : NULL;
}

/* The further columns become tensors of the edge type or, if given, of its split. */
static gw_status read_text(gw_staging *staging, const gw_item *item, gw_id_list *const *ends,
                           gw_staged *split, gw_error *err) {
    GW_SCOPED(gw_sheet) sheet = {staging, &item->input.preview};
    const gw_edge_columns *columns = item->columns;
    for (size_t end = 0; end < 2; end++)
        GW_TRY(gw_sheet_want_ids(&sheet, columns->ends[end], ends[end], err));
    for (size_t a = 0; a < columns->num_attributes; a++) {
        const char *own = columns->attributes[a].name;
        const char *name =
            split ? gw_arena_format(&staging->request.arena, err, "%s/%s", split->name, own) : own;
        gw_staged *tensor;
        if (!name)
            return GW_ENOMEM;
        GW_TRY(gw_stage(staging, item, split ? GW_EDGE_SPLIT : GW_EDGE_TENSOR, item->type, name,
                        &tensor, err));
        GW_TRY(gw_sheet_want_column(&sheet, columns->attributes[a].column,
                                    split ? categories_of(staging, item->type, own) : NULL, tensor,
                                    err));
    }
    return gw_sheet_read(&sheet, err);
}

static gw_status check_all_ones(void *values, const gw_block *block, gw_error *err) {
    const double *numbers = block->spare;
    GW_TRY(gw_source_read_doubles(values, block->first, block->count, block->spare, err));
    for (size_t i = 0; i < block->count; i++)
        if (numbers[i] != 1)
            return gw_fail(err, GW_EEXIST, "a value is not 1");
    return GW_OK;
}

static gw_status keep_array(gw_staging *staging, const gw_item *item, gw_named_kind kind,
                            size_t type, const char *name, gw_source *rows, gw_error *err) {
    gw_staged *tensor;
    if (!gw_source_is_open(rows))
        return GW_OK;
    GW_TRY(gw_stage(staging, item, kind, type, name, &tensor, err));
    gw_source_move(&tensor->rows, rows);
    return GW_OK;
}

static gw_status read_matrix(gw_staging *staging, gw_item *item, gw_id_list *const *ends,
                             gw_error *err) {
    GW_SCOPED(gw_entries) entries = {0};
    const char *label = gw_opened_label(&item->input);
    GW_TRY(gw_entries_read(staging->space, &item->input, &entries, err));
    if (!gw_source_is_open(entries.at))
        return gw_fail(err, GW_EFORMAT, "%s: is a dense matrix, but edges are a list of entries",
                       label);
    if (ends[0]->type == ends[1]->type && entries.shape[0] != entries.shape[1])
        return gw_fail(err, GW_EFORMAT,
                       "%s: is %" PRIu64 " by %" PRIu64
                       ", so its rows and columns are two types of nodes; "
                       "name them, as in user:rates:item=FILE",
                       label, entries.shape[0], entries.shape[1]);
    for (size_t end = 0; end < 2; end++) {
        size_t type = ends[end]->type;
        /* GraphZero counts up to the largest id, so its features may have rows for more nodes. */
        if (item->input.format != GW_FORMAT_GRAPHZERO_GRAPH || !staging->nodes[type].counted)
            GW_TRY(gw_staging_count(staging, type, entries.shape[end], label, err));
        gw_source_move(&ends[end]->ids, &entries.at[end]);
    }
    /* SciPy has no matrix without values, so ones stand for none. */
    gw_production check = {
        NULL, gw_source_rows(&entries.values), 0, sizeof(double), check_all_ones, &entries.values};
    if (item->input.format == GW_FORMAT_SCIPY &&
        gw_produce(staging->space, check, (gw_sink){0}, NULL) == GW_OK)
        gw_source_free(&entries.values);
    GW_TRY(keep_array(staging, item, GW_EDGE_TENSOR, item->type, "weight", &entries.values, err));
    GW_TRY(keep_array(staging, item, GW_NODE_TENSOR, ends[0]->type, "node_size",
                      &entries.node_sizes, err));
    return keep_array(staging, item, GW_NODE_TENSOR, ends[0]->type, "node_weight",
                      &entries.node_weights, err);
}

static gw_status add_reverses(gw_staging *staging, gw_id_list *const *ends, gw_error *err) {
    GW_SCOPED(gw_source) sources = {0};
    if (ends[0]->ids.layout.array.dtype != ends[1]->ids.layout.array.dtype)
        return gw_fail(err, GW_ERANGE, "%s: has an id that no node can have", ends[0]->ids.label);
    GW_TRY(gw_interleave_rows(staging->space, &ends[0]->ids, &ends[1]->ids, &sources, err));
    GW_TRY(gw_interleave_rows(staging->space, &ends[1]->ids, &ends[0]->ids, &ends[1]->ids, err));
    gw_source_move(&ends[0]->ids, &sources);
    for (size_t end = 0; end < 2; end++) {
        ends[end]->measured = false;
        ends[end]->preview = NULL;
    }
    return GW_OK;
}

gw_status gw_read_edges(gw_staging *staging, gw_item *item, gw_error *err) {
    gw_staged_edges *edges = &staging->edges[item->type];
    const gw_edge_columns *columns = item->columns;
    gw_id_list **ends = edges->ends;
    GW_TRY(stage_ends(staging, item, ends, err));
    edges->undirected = staging->options->undirected || (columns && columns->undirected);
    GW_TRY(columns ? read_text(staging, item, ends, NULL, err)
           : gw_opened_is_matrix(&item->input)
               ? read_matrix(staging, item, ends, err)
               : gw_read_pairs(staging->space, &item->input, item->published,
                               (gw_source *[]){&ends[0]->ids, &ends[1]->ids}, err));
    if (item->doubled)
        GW_TRY(add_reverses(staging, ends, err));
    ends[0]->checked_later = ends[1]->checked_later = !ends[0]->preview;
    return GW_OK;
}

static gw_status read_rows(gw_staging *staging, gw_item *item, gw_staged *tensor, gw_error *err) {
    if (item->input.format != GW_FORMAT_TEXT)
        return gw_read_array(staging->space, &item->input, &tensor->rows, err);
    const gw_preview *table = &item->input.preview;
    GW_SCOPED(gw_sheet) sheet = {staging, table};
    size_t *columns = gw_arena_new(&staging->request.arena, table->width, sizeof *columns, err);
    if (!columns)
        return GW_ENOMEM;
    for (size_t c = 0; c < table->width; c++)
        columns[c] = c;
    if (item->input.selection)
        GW_TRY(gw_choose_column(table, item->input.selection, columns, err));
    GW_TRY(item->input.selection || (table->width == 1 && !item->published)
               ? gw_sheet_want_column(&sheet, *columns, NULL, tensor, err)
               : gw_sheet_want_numbers(&sheet,
                                       (gw_numbers){columns, table->width, true, true, GW_F32},
                                       &tensor->rows, err));
    return gw_sheet_read(&sheet, err);
}

gw_status gw_read_edge_tensor(gw_staging *staging, gw_item *item, gw_error *err) {
    gw_staged *tensor;
    GW_TRY(gw_stage(staging, item, GW_EDGE_TENSOR, item->type, item->own_name, &tensor, err));
    GW_TRY(read_rows(staging, item, tensor, err));
    if (item->doubled)
        GW_TRY(
            gw_interleave_rows(staging->space, &tensor->rows, &tensor->rows, &tensor->rows, err));
    size_t rows = staging->has_edges
                      ? gw_source_rows(&staging->edges[item->type].ends[0]->ids)
                      : (size_t)staging->manifest->edge_types[item->type].csr.input_rows;
    if (gw_source_rows(&tensor->rows) != rows)
        return gw_fail(err, GW_EINVAL, "%s: has %zu rows, expected %zu, the rows of the edge list",
                       tensor->rows.label, gw_source_rows(&tensor->rows), rows);
    return GW_OK;
}

static gw_status read_ends_apart(gw_staging *staging, gw_item *item, gw_source *sources,
                                 gw_source *destinations, gw_error *err) {
    GW_TRY(gw_read_list(staging->space, &item->input, sources, err));
    GW_TRY(gw_read_list(staging->space, &item->second, destinations, err));
    if (gw_source_rows(sources) != gw_source_rows(destinations))
        return gw_fail(err, GW_EINVAL,
                       "%s: has %zu rows, expected %zu, the sources of the edge split '%s'",
                       destinations->label, gw_source_rows(destinations), gw_source_rows(sources),
                       item->own_name);
    return GW_OK;
}

gw_status gw_read_edge_split(gw_staging *staging, gw_item *item, gw_error *err) {
    gw_staged *split;
    GW_TRY(gw_stage(staging, item, GW_EDGE_SPLIT, item->type, item->own_name, &split, err));
    if (item->rule || strchr(item->own_name, '/'))
        return item->rule ? GW_OK : gw_read_array(staging->space, &item->input, &split->rows, err);
    gw_id_list **ends = split->keys;
    GW_TRY(stage_ends(staging, item, ends, err));
    if (item->columns)
        return read_text(staging, item, ends, split, err);
    if (item->second.parts)
        return read_ends_apart(staging, item, &ends[0]->ids, &ends[1]->ids, err);
    if (gw_opened_is_matrix(&item->input))
        return gw_fail(err, GW_EFORMAT, "%s: is a matrix, but an edge split is a list of pairs",
                       gw_opened_label(&item->input));
    if (!item->published)
        return gw_read_pairs(staging->space, &item->input, false,
                             (gw_source *[]){&ends[0]->ids, &ends[1]->ids}, err);
    /* Publishers' pairs are rows, however few. */
    GW_SCOPED(gw_source) pairs = {0};
    GW_TRY(gw_read_array(staging->space, &item->input, &pairs, err));
    if (pairs.layout.array.ndim != 2 || gw_source_width(&pairs) != 2)
        return gw_fail(err, GW_EFORMAT, "%s: is not a list of pairs", pairs.label);
    GW_TRY(gw_source_column(&ends[0]->ids, &pairs, 0, err));
    return gw_source_column(&ends[1]->ids, &pairs, 1, err);
}

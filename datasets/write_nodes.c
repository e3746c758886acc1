/* Node tensors go to the store in the order of the slots, and splits as lists of indices. */
#include <math.h>

#include "datasets/tensors.h"
#include "io/take.h"
#include "store/node_ids.h"
#include "text/reader.h"

enum { PIECE = 4096 };
#define NO_ROW UINT32_MAX

static gw_status refuse_repeat(gw_staging *staging, const gw_id_list *keys, size_t row,
                               gw_error *err) {
    if (keys->preview)
        return gw_text_fail_at(staging->space, keys->preview, row, keys->column, GW_EFORMAT,
                               "the id '", "' has a row already", err);
    return gw_fail(err, GW_EFORMAT, "%s: row %zu repeats a node", keys->nodes.label, row);
}

static gw_status refuse_lack(gw_staging *staging, const gw_staged *tensor, size_t node,
                             gw_error *err) {
    gw_node_type *type = &staging->manifest->node_types[tensor->type];
    char digits[24];
    GW_TRY(gw_staging_map(staging, &type->ids, err));
    GW_TRY(gw_staging_map(staging, &type->id_starts, err));
    GW_TRY(gw_staging_map(staging, &type->id_text, err));
    return gw_fail(err, GW_EFORMAT, "%s: has no row for the %s with the id '%.200s'",
                   tensor->rows.label, type->name, gw_node_id(type, node, digits));
}

/* Appends the row of nodes without a label: all ones, which is -1 or NaN. */
static gw_status add_missing_row(gw_staging *staging, gw_staged *tensor, gw_error *err) {
    GW_SCOPED(gw_source) longer = {0};
    GW_SCOPED(gw_buffer) row = {0};
    GW_TRY(gw_source_create(&longer, tensor->rows.layout.array, tensor->rows.label,
                            staging->space.directory, err));
    GW_TRY(gw_copy_rows(staging->space, NULL, &tensor->rows, gw_sink_to_source(&longer), err));
    GW_TRY(gw_buffer_reserve(&row, gw_source_row_bytes(&longer), 1, err));
    GW_TRY(gw_source_append(&longer, memset(row.data, 0xff, row.bytes), 1, err));
    gw_source_move(&tensor->rows, &longer);
    return GW_OK;
}

static gw_status find_rows(gw_staging *staging, gw_staged *tensor, gw_error *err) {
    const gw_id_list *keys = tensor->keys[0];
    size_t nodes = staging->manifest->node_types[tensor->type].count,
           rows = gw_source_rows(&keys->nodes);
    GW_SCOPED(gw_buffer) space = {0};
    if (nodes * sizeof(uint32_t) > staging->space.memory)
        return gw_fail(err, GW_ENOMEM, "%s: ordering %zu rows needs more than %s of memory",
                       tensor->rows.label, nodes, gw_format_size(staging->space.task->memory).text);
    GW_TRY(gw_buffer_reserve(&space, nodes, sizeof(uint32_t), err));
    uint32_t *row_of = memset(space.data, 0xff, space.bytes);
    int64_t piece[PIECE];
    for (size_t row = 0; row < rows; row++) {
        if (row % PIECE == 0)
            GW_TRY(
                gw_source_read_integers(&keys->nodes, row, gw_min(PIECE, rows - row), piece, err));
        /* A publisher's splits may share nodes. */
        if (row_of[piece[row % PIECE]] != NO_ROW && !tensor->item->published)
            return refuse_repeat(staging, keys, row, err);
        row_of[piece[row % PIECE]] = (uint32_t)row;
    }
    bool lacks = false;
    for (size_t node = 0; node < nodes; node++) {
        if (row_of[node] == NO_ROW && !tensor->may_lack_rows)
            return refuse_lack(staging, tensor, node, err);
        lacks |= row_of[node] == NO_ROW;
        row_of[node] = (uint32_t)gw_min(row_of[node], rows);
    }
    GW_TRY(gw_source_create(&tensor->row_of, gw_vector(GW_U32, NULL, 0), keys->nodes.label,
                            staging->space.directory, err));
    GW_TRY(gw_source_append(&tensor->row_of, row_of, nodes, err));
    return lacks ? add_missing_row(staging, tensor, err) : GW_OK;
}

static gw_status write_tensor(gw_staging *staging, gw_staged *tensor, gw_error *err) {
    gw_node_type *type = &staging->manifest->node_types[tensor->type];
    GW_SCOPED(gw_source) picks = {0};
    if (tensor->keys[0])
        GW_TRY(find_rows(staging, tensor, err));
    if (gw_present(&type->indices))
        GW_TRY(gw_source_of_stored(&picks, staging->directory, &type->indices, err));
    if (gw_source_is_open(&tensor->row_of) && gw_source_is_open(&picks))
        GW_TRY(gw_take_source(staging->space, NULL, &tensor->row_of, &picks, &picks, err));
    else if (gw_source_is_open(&tensor->row_of))
        gw_source_move(&picks, &tensor->row_of);
    GW_TRY(gw_write_tensor(staging, tensor, gw_source_is_open(&picks) ? &picks : NULL,
                           &type->tensors, err));
    gw_source_free(&tensor->rows);
    return GW_OK;
}

/* Marks the nodes whose value is the wanted one. */
static gw_status read_mask(gw_staging *staging, const gw_staged *split, gw_rank_set *members,
                           gw_error *err) {
    const gw_id_list *keys = split->keys[0];
    bool own_values = keys && keys->is_mask;
    const gw_source *mask = own_values ? &keys->ids : &split->rows;
    size_t rows = gw_source_rows(mask);
    if ((!keys || own_values) && rows != members->limit)
        return gw_fail(err, GW_EINVAL,
                       "%s: is a mask of %zu values, but there are %" PRIu64 " nodes", mask->label,
                       rows, members->limit);
    for (size_t first = 0, count; first < rows; first += count) {
        double values[PIECE];
        int64_t nodes[PIECE];
        count = gw_min(PIECE, rows - first);
        GW_TRY(gw_task_check(staging->space.task, err));
        GW_TRY(gw_source_read_doubles(mask, first, count, values, err));
        if (keys && !own_values)
            GW_TRY(gw_source_read_integers(&keys->nodes, first, count, nodes, err));
        for (size_t i = 0; i < count; i++) {
            if (split->categories.count == 0 && !own_values && values[i] != 0 && values[i] != 1 &&
                !isnan(values[i]))
                return gw_fail(
                    err, GW_EFORMAT,
                    "%s: row %zu has %g in the mask '%s', which should be 0 or 1; to use a column "
                    "of ids, choose it as in FILE:1",
                    mask->label, first + i + 1, values[i], split->name);
            if (own_values ? values[i] != 0 : values[i] == (double)split->wanted)
                gw_rank_set_add(members, keys && !own_values ? (uint64_t)nodes[i] : first + i);
        }
    }
    return GW_OK;
}

gw_status gw_staged_list_nodes(gw_staging *staging, const gw_staged *split, gw_sink sink,
                               gw_error *err) {
    const gw_id_list *keys = split->keys[0];
    int64_t nodes[PIECE];
    if (keys && !keys->is_mask && !gw_source_is_open(&split->rows)) {
        for (size_t first = 0, rows = gw_source_rows(&keys->nodes); first < rows; first += PIECE) {
            GW_TRY(gw_source_read_integers(&keys->nodes, first, gw_min(PIECE, rows - first), nodes,
                                           err));
            GW_TRY(sink.append(sink.context, nodes, gw_min(PIECE, rows - first), err));
        }
        return GW_OK;
    }
    GW_SCOPED(gw_rank_set) members = {0};
    GW_TRY(gw_rank_set_create(&members, staging->manifest->node_types[split->type].count, err));
    GW_TRY(read_mask(staging, split, &members, err));
    for (uint64_t first = 0; first < members.limit; first += PIECE) {
        size_t count = 0;
        for (uint64_t node = first; node < gw_min(first + PIECE, members.limit); node++)
            if (gw_rank_set_has(&members, node))
                nodes[count++] = (int64_t)node;
        GW_TRY(sink.append(sink.context, nodes, count, err));
    }
    return GW_OK;
}

static gw_status write_split(gw_staging *staging, const gw_staged *split, gw_error *err) {
    GW_SCOPED(gw_array_writer) writer = {0};
    gw_named_array *stored;
    GW_TRY(gw_named_put(&staging->manifest->node_types[split->type].splits, split->name, &stored,
                        err));
    GW_TRY(gw_staging_open_writer(staging, "nodes.split", split->type, gw_vector(GW_I64, NULL, 0),
                                  &stored->file, &writer, err));
    GW_TRY(gw_staged_list_nodes(staging, split, gw_sink_to_writer(&writer), err));
    return gw_array_writer_close(&writer, gw_array_writer_written(&writer) / sizeof(int64_t), err);
}

static gw_status write_slot_ids(gw_staging *staging, size_t position, gw_error *err) {
    gw_node_type *type = &staging->manifest->node_types[position];
    GW_SCOPED(gw_source) ids = {0}, indices = {0};
    if (!gw_present(&type->ids) || !gw_present(&type->indices))
        return GW_OK;
    GW_TRY(gw_source_of_stored(&ids, staging->directory, &type->ids, err));
    GW_TRY(gw_source_of_stored(&indices, staging->directory, &type->indices, err));
    return gw_staging_write(staging, "nodes.slot_ids", position, &ids, &indices, &type->slot_ids,
                            err);
}

/* A label that is added later may already be among the features. */
static gw_status refuse_leak(const gw_staging *staging, const gw_node_type *type, gw_error *err) {
    const gw_named_array *x = gw_named_find(type->tensors, "x"),
                         *y = gw_named_find(type->tensors, "y");
    for (size_t c = 0; x && y && y->columns.count == 1 && c < x->columns.count; c++) {
        const char *label = y->columns.items[0], *feature = x->columns.items[c];
        if (strncmp(feature, label, strlen(label)) == 0 && strchr("=", feature[strlen(label)]))
            return gw_fail(err, GW_EINVAL,
                           "%s: the label '%s' is also a column of the features x; import both "
                           "again with --nodes FILE --label '%s'",
                           staging->manifest->path, label, label);
    }
    return GW_OK;
}

gw_status gw_staging_write_node_arrays(gw_staging *staging, gw_error *err) {
    for (size_t t = 0; staging->has_edges && t < staging->manifest->num_node_types; t++)
        GW_TRY(write_slot_ids(staging, t, err));
    for (gw_staged *each = staging->staged; each; each = each->next)
        if (each->kind <= GW_NODE_SPLIT)
            GW_TRY((each->kind == GW_NODE_SPLIT ? write_split(staging, each, err)
                                                : write_tensor(staging, each, err)));
    for (size_t t = 0; t < staging->manifest->num_node_types; t++)
        GW_TRY(refuse_leak(staging, &staging->manifest->node_types[t], err));
    return GW_OK;
}

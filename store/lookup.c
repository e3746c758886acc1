/* Rows, degrees and slots by node index: from the mappings if the whole store fits in the budget,
 * and otherwise by sweeps, which leave nothing behind in memory. */
#include "features/gather.h"
#include "store/store.h"

gw_status gw_store_sweep(const gw_store *store, size_t minimum, gw_sweep **out, gw_error *err) {
    gw_sweep_options options = {.direct = gw_store_reads_directly(store),
                                .memory =
                                    gw_max(minimum, gw_min(store->info.memory / 128, 16 * GW_MIB))};
    return gw_sweep_create(options, out, err);
}

gw_table gw_csr_ranges(const gw_csr *csr) {
    gw_table table = {{gw_column_of(&csr->offsets)}, 1, (uint64_t)csr->offsets.array.shape[0] - 1};
    table.columns[0].width *= 2;
    return table;
}

static gw_status read_rows(const gw_store *store, const gw_node_type *type, gw_column column,
                           const uint32_t *rows, size_t count, void *out, gw_error *err) {
    gw_table table = {{column}, 1, type->count};
    gw_table_set_resident(&table, gw_store_fits(store));
    gw_sweep *sweep = NULL;
    if (gw_table_swept_width(&table) > 0)
        GW_TRY(gw_store_sweep(store, gw_sweep_minimum(&table), &sweep, err));
    gw_status status = gw_gather_table(&table, rows, count, (char *[]){out}, sweep, err);
    gw_sweep_destroy(sweep);
    return status;
}

/* Nodes are looked up so many at a time, which bounds the memory. */
static size_t piece_length(const gw_store *store) {
    return gw_max(store->info.memory / 2048, 1024);
}

gw_status gw_store_slots(const gw_store *store, const gw_node_type *type, const int64_t *nodes,
                         size_t count, uint32_t *slots, gw_error *err) {
    for (size_t i = 0; i < count; i++) {
        if ((uint64_t)nodes[i] >= type->count)
            return gw_fail(err, GW_ERANGE, "%s: node %" PRId64 " is outside [0, %" PRIu64 ")",
                           store->info.path, nodes[i], type->count);
        slots[i] = (uint32_t)nodes[i];
    }
    /* In place: a gather is done with each row number before it writes there. */
    for (size_t first = 0; first < count && gw_present(&type->slots); first += piece_length(store))
        GW_TRY(read_rows(store, type, gw_column_of(&type->slots), slots + first,
                         gw_min(piece_length(store), count - first), slots + first, err));
    for (size_t i = 0; i < count; i++)
        if (slots[i] >= type->count)
            return gw_fail(err, GW_EFORMAT, "%s: is damaged: node %" PRId64 " has slot %u",
                           type->slots.file.path, nodes[i], slots[i]);
    return GW_OK;
}

static gw_status read_nodes(const gw_store *store, const gw_node_type *type, gw_column column,
                            const int64_t *nodes, size_t count, char *out, gw_error *err) {
    GW_SCOPED(gw_buffer) slots = {0};
    GW_TRY(gw_buffer_reserve(&slots, gw_min(count, piece_length(store)), sizeof(uint32_t), err));
    for (size_t first = 0, length; first < count; first += length) {
        length = gw_min(piece_length(store), count - first);
        GW_TRY(gw_store_slots(store, type, nodes + first, length, slots.data, err));
        GW_TRY(read_rows(store, type, column, slots.data, length,
                         out + first * gw_column_out_width(&column), err));
    }
    return GW_OK;
}

gw_status gw_store_gather(const gw_store *store, const char *tensor, const int64_t *nodes,
                          size_t count, void *rows, gw_error *err) {
    gw_found found;
    GW_TRY(gw_manifest_find(&store->manifest, GW_NODE_TENSOR, tensor, &found, err));
    return read_nodes(store, &store->manifest.node_types[found.type], gw_tensor_column(found.item),
                      nodes, count, rows, err);
}

gw_status gw_store_degrees(const gw_store *store, const char *edge_type, const int64_t *nodes,
                           size_t count, int64_t *degrees, gw_error *err) {
    size_t position;
    GW_TRY(gw_store_edge_type(store, edge_type, &position, err));
    const gw_edge_type *edges = &store->manifest.edge_types[position];
    const gw_node_type *type = &store->manifest.node_types[edges->destination];
    GW_SCOPED(gw_buffer) space = {0};
    GW_TRY(
        gw_buffer_reserve(&space, gw_min(count, piece_length(store)), 2 * sizeof(uint64_t), err));
    const uint64_t *ranges = space.data;
    for (size_t first = 0, length; first < count; first += length) {
        length = gw_min(piece_length(store), count - first);
        GW_TRY(read_nodes(store, type, gw_csr_ranges(&edges->csr).columns[0], nodes + first, length,
                          space.data, err));
        for (size_t i = 0; i < length; i++)
            degrees[first + i] = (int64_t)(ranges[2 * i + 1] - ranges[2 * i]);
    }
    return GW_OK;
}

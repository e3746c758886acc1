#include "loader/layout.h"

void gw_sizes_of(const gw_sample *sample, gw_sizes *sizes) {
    const gw_subgraph *subgraph = &sample->subgraph;
    sizes->seeds = sample->size;
    for (size_t t = 0; t < subgraph->num_node_types; t++)
        sizes->nodes[t] = subgraph->nodes[t].count;
    for (size_t t = 0; t < subgraph->num_edge_types; t++)
        sizes->edges[t] = subgraph->edges[t].count;
}

typedef struct {
    char *block; /* NULL to measure */
    size_t used;
} carver;

static void *carve(carver *from, size_t count, size_t item_bytes) {
    size_t start = from->used;
    from->used += gw_round_up(count * item_bytes, GW_CACHE_LINE);
    return from->block ? from->block + start : NULL;
}

static int64_t *carve_if(carver *from, bool wanted, size_t count) {
    return wanted ? carve(from, count, sizeof(int64_t)) : NULL;
}

static gw_tensor *carve_tensors(carver *from, const gw_tensor_kinds *kinds, size_t rows) {
    gw_tensor *tensors = carve(from, kinds->count, sizeof *tensors);
    for (size_t t = 0; t < kinds->count; t++) {
        size_t length = strlen(kinds->items[t].name) + 1;
        char *name = carve(from, length, 1);
        gw_array array = kinds->items[t].row;
        array.shape[0] = (int64_t)rows;
        array.data = carve(from, rows, gw_array_row_bytes(&array));
        if (from->block)
            tensors[t] = (gw_tensor){memcpy(name, kinds->items[t].name, length), array};
    }
    return tensors;
}

static void carve_nodes(carver *from, const gw_recipe *recipe, size_t type, size_t count,
                        gw_batch_nodes *nodes) {
    const gw_node_recipe *wanted = &recipe->node_types[type];
    nodes->count = (int64_t)count;
    nodes->n_id = carve_if(from, true, count);
    nodes->ids = carve_if(from, wanted->has_ids, count);
    nodes->batch = carve_if(from, recipe->scheme.disjoint, count);
    nodes->tensors = carve_tensors(from, &wanted->tensors, count);
    nodes->num_tensors = wanted->tensors.count;
}

static void carve_edges(carver *from, const gw_edge_recipe *wanted, size_t count,
                        gw_batch_edges *edges) {
    edges->count = (int64_t)count;
    edges->edge_index = carve_if(from, true, 2 * count);
    edges->e_id = carve_if(from, wanted->id_bytes > 0, count);
    edges->tensors = carve_tensors(from, &wanted->tensors, count);
    edges->num_tensors = wanted->tensors.count;
}

static size_t lay_out(const gw_recipe *recipe, const gw_sizes *sizes, carver from,
                      gw_batch *batch) {
    const gw_scheme *scheme = &recipe->scheme;
    size_t seeds = sizes->seeds, pairs = gw_scheme_pairs(scheme, seeds);
    *batch = (gw_batch){.batch_size = (int64_t)seeds,
                        .num_hops = scheme->hops,
                        .num_node_types = recipe->num_node_types,
                        .num_edge_types = recipe->num_edge_types,
                        .num_pairs = (int64_t)pairs};
    batch->node_types = carve(&from, batch->num_node_types, sizeof(gw_batch_nodes));
    batch->edge_types = carve(&from, batch->num_edge_types, sizeof(gw_batch_edges));
    batch->input_id = carve_if(&from, true, seeds);
    batch->edge_label_index = carve_if(&from, scheme->kind == GW_LINKS, 2 * pairs);
    if (scheme->time.used)
        batch->seed_time = gw_vector(scheme->time.real_seeds ? GW_F64 : GW_I64,
                                     carve_if(&from, true, seeds), seeds);
    gw_batch_nodes measured_nodes;
    gw_batch_edges measured_edges;
    for (size_t t = 0; t < batch->num_node_types; t++) {
        batch->num_nodes += (int64_t)sizes->nodes[t];
        carve_nodes(&from, recipe, t, sizes->nodes[t],
                    from.block ? &batch->node_types[t] : &measured_nodes);
    }
    for (size_t t = 0; t < batch->num_edge_types; t++) {
        batch->num_edges += (int64_t)sizes->edges[t];
        carve_edges(&from, &recipe->edge_types[t], sizes->edges[t],
                    from.block ? &batch->edge_types[t] : &measured_edges);
    }
    if (scheme->kind == GW_WALKS) { /* With one type, its nodes are the walks as they stand. */
        batch->walk_nodes = (int64_t)scheme->walks.length + 1;
        batch->walks = batch->num_node_types == 1 && from.block
                           ? batch->node_types->n_id
                           : carve_if(&from, batch->num_node_types > 1, (size_t)batch->num_nodes);
    }
    return from.used;
}

size_t gw_batch_bytes(const gw_recipe *recipe, const gw_sizes *sizes) {
    gw_batch batch;
    return lay_out(recipe, sizes, (carver){0}, &batch);
}

void gw_batch_lay_out(const gw_recipe *recipe, const gw_sizes *sizes, void *block,
                      gw_batch *batch) {
    lay_out(recipe, sizes, (carver){block}, batch);
}

void gw_batch_abbreviate(gw_batch *batch) {
    const gw_batch_nodes *nodes = batch->node_types;
    const gw_batch_edges *edges = batch->edge_types;
    if (batch->num_node_types == 1) {
        memcpy(batch->node_offsets, nodes->offsets, sizeof nodes->offsets);
        batch->n_id = nodes->n_id;
        batch->ids = nodes->ids;
        batch->tensors = nodes->tensors;
        batch->num_tensors = nodes->num_tensors;
    }
    if (batch->num_edge_types == 1) {
        memcpy(batch->edge_offsets, edges->offsets, sizeof edges->offsets);
        batch->edge_index = edges->edge_index;
        batch->e_id = edges->e_id;
    }
}

/* Counting the nodes that no edge touches, and the seeds that no edge leads into. */
#include "datasets/staging.h"
#include "io/take.h"

typedef struct {
    gw_source values;
    gw_rank_set *marks;
    _Atomic int64_t unmarked;
} counting;

static gw_status mark_rows(void *context, const gw_block *block, gw_error *err) {
    counting *job = context;
    const int64_t *offsets = block->spare;
    GW_TRY(
        gw_source_read_integers(&job->values, block->first, block->count + 1, block->spare, err));
    for (size_t i = 0; i < block->count; i++)
        if (offsets[i + 1] > offsets[i])
            gw_rank_set_add(job->marks, block->first + i);
    return GW_OK;
}

static gw_status mark_slots(void *context, const gw_block *block, gw_error *err) {
    counting *job = context;
    const uint32_t *slots = block->spare;
    GW_TRY(gw_source_read(&job->values, block->first, block->count, block->spare, err));
    for (size_t i = 0; i < block->count; i++)
        if (slots[i] < job->marks->limit)
            gw_rank_set_add(job->marks, slots[i]);
    return GW_OK;
}

static gw_status count_unmarked(void *context, const gw_block *block, gw_error *err) {
    counting *job = context;
    const uint64_t *slots = block->spare;
    int64_t count = 0;
    GW_TRY(gw_source_read_integers(&job->values, block->first, block->count, block->spare, err));
    for (size_t i = 0; i < block->count; i++)
        count += slots[i] >= job->marks->limit || !gw_rank_set_has(job->marks, slots[i]);
    job->unmarked += count;
    return GW_OK;
}

static gw_status mark(gw_staging *staging, const gw_array_file *file, bool offsets,
                      gw_rank_set *marks, gw_error *err) {
    counting job = {.marks = marks};
    gw_status status = gw_source_of_stored(&job.values, staging->directory, file, err);
    gw_production pass = {"counting edges",    (size_t)file->array.shape[0] - offsets, 0,
                          2 * sizeof(int64_t), offsets ? mark_rows : mark_slots,       &job};
    if (status == GW_OK)
        status = gw_produce(staging->space, pass, (gw_sink){0}, err);
    gw_source_free(&job.values);
    return status;
}

static gw_status count_unreached(gw_staging *staging, const gw_node_type *type,
                                 gw_named_array *split, gw_rank_set *reached, gw_error *err) {
    GW_SCOPED(gw_source) nodes = {0}, slots = {0};
    GW_TRY(gw_source_of_stored(&nodes, staging->directory, &split->file, err));
    if (gw_present(&type->slots)) {
        GW_TRY(gw_source_of_stored(&slots, staging->directory, &type->slots, err));
        GW_TRY(gw_take_source(staging->space, NULL, &slots, &nodes, &nodes, err));
    }
    counting job = {nodes, reached};
    gw_production pass = {NULL, gw_source_rows(&nodes), 0, sizeof(int64_t), count_unmarked, &job};
    GW_TRY(gw_produce(staging->space, pass, (gw_sink){0}, err));
    split->without_in_edges = job.unmarked;
    return GW_OK;
}

gw_status gw_staging_take_census(gw_staging *staging, bool new_edges, gw_error *err) {
    const gw_manifest *manifest = staging->manifest;
    const gw_edge_type *edge_types = manifest->edge_types,
                       *end = edge_types + manifest->num_edge_types;
    for (size_t t = 0; t < manifest->num_node_types; t++) {
        gw_node_type *type = &manifest->node_types[t];
        GW_SCOPED(gw_rank_set) touched = {0};
        GW_TRY(gw_rank_set_create(&touched, type->count, err));
        for (const gw_edge_type *edges = edge_types; edges < end; edges++)
            if (edges->destination == t)
                GW_TRY(mark(staging, &edges->csr.offsets, true, &touched, err));
        for (gw_named_array *split = type->splits.items;
             split < type->splits.items + type->splits.count; split++)
            if (new_edges || gw_staged_find(staging, GW_NODE_SPLIT, t, split->name))
                GW_TRY(count_unreached(staging, type, split, &touched, err));
        for (const gw_edge_type *edges = edge_types; new_edges && edges < end; edges++)
            if (edges->source == t && edges->csr.directed)
                GW_TRY(mark(staging, &edges->csr.neighbors, false, &touched, err));
        gw_rank_set_seal(&touched);
        type->isolated = new_edges ? (int64_t)(type->count - touched.count) : type->isolated;
    }
    return GW_OK;
}

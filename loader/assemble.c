#include "loader/assemble.h"

#include <stdlib.h>

#include "base/vectors.h"
#include "features/gather.h"
#include "features/packed.h"
#include "io/damage.h"
#include "sampler/times.h"

/* The indices are read to the second half of n_id, and widened there. */
static uint32_t *indices_of(const gw_batch_nodes *nodes) {
    return (uint32_t *)nodes->n_id + nodes->count;
}

gw_targets gw_targets_of(const gw_recipe *recipe, const gw_batch *batch, size_t type) {
    const gw_batch_nodes *nodes = &batch->node_types[type];
    gw_targets to = {0};
    size_t column = 0;
    if (recipe->node_types[type].has_indices)
        to.arrays[column++] = (char *)indices_of(nodes);
    if (nodes->ids)
        to.arrays[column++] = (char *)nodes->ids;
    for (size_t t = 0; t < nodes->num_tensors; t++)
        to.arrays[column++] = nodes->tensors[t].array.data;
    return to;
}

static gw_status unpack_rows(gw_assembler *assembler, gw_job *job, const gw_batch *batch,
                             gw_error *err) {
    const gw_recipe *recipe = assembler->recipe;
    for (size_t turn = 0; turn <= recipe->num_node_types; turn++) {
        gw_turn passed = gw_job_turn(job, turn);
        gw_targets to = gw_targets_of(recipe, batch, passed.type);
        GW_TRY(gw_rows_unpack(&job->stream, &assembler->intake, &recipe->nodes[passed.type],
                              passed.rows, to.arrays, err));
    }
    gw_stream_free(&job->stream);
    return GW_OK;
}

static gw_status sweep_rows(gw_assembler *assembler, gw_job *job, const gw_batch *batch,
                            gw_error *err) {
    const gw_recipe *recipe = assembler->recipe;
    GW_TRY(gw_job_list_rows(job, recipe, assembler->hot, err));
    for (size_t type = 0; type < recipe->num_node_types; type++) {
        gw_targets to = gw_targets_of(recipe, batch, type);
        gw_rider *rider = &job->riders[type];
        rider->deliver = gw_rider_scatter;
        rider->context = to.arrays;
        gw_status status =
            rider->count > 0 ? gw_sweep_all(assembler->sweep, &recipe->nodes[type], &rider, 1, err)
                             : GW_OK;
        rider->context = NULL;
        GW_TRY(status);
    }
    return GW_OK;
}

/* Gathers the resident columns, and leaves the omitted rows out of their tensor. */
static gw_status gather_all_but(gw_assembler *assembler, const gw_omission *omitted,
                                const gw_sampled_nodes *sampled, gw_batch *batch, gw_error *err) {
    gw_table others = assembler->recipe->nodes[omitted->type];
    gw_column column = others.columns[omitted->column];
    gw_targets to = gw_targets_of(assembler->recipe, batch, omitted->type);
    const uint32_t *slots = sampled->slots.data;
    others.columns[omitted->column].resident = false;
    gw_gather_resident(&others, slots, sampled->count, to.arrays);
    GW_TRY(gw_buffer_grow(&assembler->kept_slots, sampled->count, sizeof *slots, err));
    uint32_t *kept = assembler->kept_slots.data;
    char *rows = to.arrays[omitted->column];
    size_t count = 0, width = gw_column_out_width(&column);
    for (size_t i = 0; i < sampled->count; i++) {
        bool keeps = !gw_rank_set_has(&omitted->slots, slots[i]);
        if (!column.resident && keeps && count < i)
            memcpy(rows + count * width, rows + i * width, width);
        kept[count] = slots[i];
        count += keeps;
    }
    if (column.resident)
        gw_gather(&column, kept, count, rows);
    batch->node_types[omitted->type].tensors[omitted->tensor].array.shape[0] = (int64_t)count;
    return GW_OK;
}

static gw_status fill_nodes(gw_assembler *assembler, const gw_sample *sample,
                            const gw_subgraph *subgraph, size_t type, gw_batch *batch,
                            gw_error *err) {
    const gw_recipe *recipe = assembler->recipe;
    const gw_table *table = &recipe->nodes[type];
    const gw_sampled_nodes *sampled = &subgraph->nodes[type];
    gw_batch_nodes *nodes = &batch->node_types[type];
    const uint32_t *slots = sampled->slots.data;
    const uint32_t *indices =
        recipe->node_types[type].has_indices && !sampled->numbered ? indices_of(nodes) : slots;
    size_t count = sampled->count;
    memset(nodes->offsets, 0, sizeof nodes->offsets);
    for (int hop = 0; hop <= subgraph->hops; hop++)
        nodes->offsets[hop + 1] = sampled->ends[hop];
    if (count == 0)
        return GW_OK;
    gw_targets to = gw_targets_of(recipe, batch, type);
    if (gw_hot_set_rows(assembler->hot, type) && !gw_recipe_is_divided(recipe))
        gw_hot_rows_copy_hits(assembler->hot->types[type], slots, count, to.arrays);
    if (gw_recipe_omission(recipe, type))
        GW_TRY(gather_all_but(assembler, &recipe->omitted, sampled, batch, err));
    else if (!sampled->numbered)
        gw_gather_resident(table, slots, count, to.arrays);
    GW_TRY(gw_check_below(&recipe->store->manifest.node_types[type].indices, "node", indices, count,
                          table->rows, err));
    gw_gather_resident(&recipe->node_types[type].borrowed, indices, count,
                       to.arrays + table->count);
    gw_widen(indices, count, nodes->n_id);
    const uint32_t *trees = sampled->trees.data, *owners = sample->owners.data;
    for (size_t i = 0; nodes->batch && i < count; i++)
        nodes->batch[i] = owners[trees[i]];
    return GW_OK;
}

static void fill_edges(const gw_recipe *recipe, const gw_subgraph *subgraph, size_t type,
                       gw_batch_edges *edges) {
    size_t count = (size_t)edges->count, id_bytes = recipe->edge_types[type].id_bytes;
    memset(edges->offsets, 0, sizeof edges->offsets);
    if (count == 0)
        return;
    gw_subgraph_expand(subgraph, type, recipe->scheme.relations[type].destination,
                       edges->edge_index, edges->offsets);
    const char *values = subgraph->edges[type].values.data;
    if (id_bytes == sizeof(uint32_t))
        gw_widen((const uint32_t *)values, count, edges->e_id);
    else if (id_bytes)
        memcpy(edges->e_id, values, count * id_bytes);
    for (size_t t = 0, at = count * id_bytes; t < edges->num_tensors; t++) {
        size_t bytes = count * gw_array_row_bytes(&edges->tensors[t].array);
        memcpy(edges->tensors[t].array.data, values + at, bytes);
        at += bytes;
    }
}

static void fill_input(const gw_sample *sample, gw_batch *batch) {
    const int64_t *keys = sample->times.data;
    memcpy(batch->input_id, sample->input.data, sample->size * sizeof(int64_t));
    gw_widen(sample->labels.data, 2 * (size_t)batch->num_pairs, batch->edge_label_index);
    for (size_t i = 0; batch->seed_time.data && i < sample->size; i++)
        if (batch->seed_time.dtype == GW_F64)
            ((double *)batch->seed_time.data)[i] = gw_double_of_key(keys[i]);
        else
            ((int64_t *)batch->seed_time.data)[i] = keys[i];
}

static void fill_walks(const gw_scheme *scheme, const gw_sample *sample, gw_batch *batch) {
    size_t width = (size_t)batch->walk_nodes, taken[GW_MAX_TYPES] = {0};
    for (size_t i = 0; i < sample->size; i++) {
        int64_t *walk = batch->walks + i * width;
        for (size_t step = 0; step < width && batch->num_node_types > 1; step++) {
            size_t type = gw_scheme_walk_type(scheme, step);
            walk[step] = batch->node_types[type].n_id[taken[type]++];
        }
        for (size_t step = ((const uint32_t *)sample->lengths.data)[i] + 1;
             step < width && !scheme->walks.stay; step++)
            walk[step] = GW_NO_NODE;
    }
}

static const gw_subgraph *subgraph_of(const gw_assembler *assembler, const gw_job *job) {
    return assembler->unpacks ? &assembler->unpacked : &job->sample.subgraph;
}

gw_status gw_assemble_begin(gw_assembler *assembler, gw_job *job, gw_batch **out, gw_error *err) {
    const gw_recipe *recipe = assembler->recipe;
    if ((assembler->unpacks = gw_job_head(job)->spool))
        GW_TRY(gw_job_unpack(job, &assembler->unpacked, &assembler->intake, err));
    gw_sizes sizes;
    gw_sizes_of(&job->sample, &sizes);
    GW_TRY(gw_pool_take(assembler->pool, recipe, &sizes, out, err));
    (*out)->number = job->number;
    fill_input(&job->sample, *out);
    for (size_t type = 0; type < recipe->num_edge_types; type++)
        fill_edges(recipe, subgraph_of(assembler, job), type, &(*out)->edge_types[type]);
    return GW_OK;
}

gw_status gw_assemble_finish(gw_assembler *assembler, const gw_job *job, gw_batch *batch,
                             gw_error *err) {
    const gw_recipe *recipe = assembler->recipe;
    for (size_t type = 0; type < recipe->num_node_types; type++)
        GW_TRY(fill_nodes(assembler, &job->sample, subgraph_of(assembler, job), type, batch, err));
    if (batch->walks)
        fill_walks(&recipe->scheme, &job->sample, batch);
    gw_batch_abbreviate(batch);
    return GW_OK;
}

gw_status gw_assemble(gw_assembler *assembler, gw_job *job, gw_batch **out, gw_error *err) {
    gw_batch *batch;
    GW_TRY(gw_assemble_begin(assembler, job, &batch, err));
    gw_status status = job->stream.spool  ? unpack_rows(assembler, job, batch, err)
                       : assembler->sweep ? sweep_rows(assembler, job, batch, err)
                                          : GW_OK;
    if (status == GW_OK)
        status = gw_assemble_finish(assembler, job, batch, err);
    if (status == GW_OK)
        *out = batch;
    else
        gw_batch_release(batch);
    return status;
}

void gw_assembler_free(gw_assembler *assembler) {
    gw_subgraph_free(&assembler->unpacked);
    gw_intake_free(&assembler->intake);
    gw_buffer_free(&assembler->kept_slots);
}

gw_status gw_batch_refresh(gw_batch *batch, const gw_recipe *recipe, gw_error *err) {
    for (size_t type = 0; type < recipe->num_node_types; type++) {
        const gw_batch_nodes *nodes = &batch->node_types[type];
        const char *owner = recipe->store->manifest.node_types[type].name;
        for (size_t t = 0; t < nodes->num_tensors; t++) {
            const gw_tensor_kind *kind = &recipe->node_types[type].tensors.items[t];
            const gw_named_array *stored = kind->stored;
            if (stored && stored->written && kind->reduced)
                return gw_fail(err, GW_EINVAL,
                               "%s: '%s' is being written, so a loader cannot keep it narrow or "
                               "omit rows of it",
                               recipe->store->info.path, stored->name);
            if (stored && stored->written)
                GW_TRY(gw_store_gather(recipe->store, gw_qualified_name(owner, stored->name).text,
                                       nodes->n_id, (size_t)nodes->count,
                                       nodes->tensors[t].array.data, err));
        }
    }
    return GW_OK;
}

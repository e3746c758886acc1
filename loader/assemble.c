#include "loader/assemble.h"

#include <stdlib.h>

#include "base/vectors.h"
#include "features/gather.h"
#include "features/packed.h"
#include "sampler/times.h"

/* ---- A packed job: the subgraph's parts, then for each row its place and its swept columns ----
 */

gw_status gw_job_list_rows(gw_job *job, const gw_recipe *recipe, const gw_hot_set *hot,
                           gw_error *err) {
    if (!job->riders && !(job->riders = gw_new(recipe->num_node_types, sizeof(gw_rider), err)))
        return GW_ENOMEM;
    for (size_t t = 0; t < recipe->num_node_types; t++) {
        const gw_sampled_nodes *nodes = &job->sample.subgraph.nodes[t];
        size_t count = gw_table_swept_width(&recipe->nodes[t]) > 0 ? nodes->count : 0;
        GW_TRY(gw_hot_rows_list_misses(gw_hot_set_rows(hot, t), nodes->slots.data, count,
                                       recipe->nodes[t].rows, &job->riders[t], err));
    }
    return GW_OK;
}

size_t gw_job_packed_bytes(const gw_job *job) {
    size_t bytes = 0;
    for (size_t part = 0; part < gw_subgraph_parts(&job->sample.subgraph); part++)
        bytes += gw_subgraph_part_at(&job->sample.subgraph, part).bytes;
    return bytes;
}

size_t gw_job_packed_row_bytes(const gw_table *table) {
    return gw_table_swept_width(table) > 0 ? sizeof(uint32_t) + gw_table_swept_width(table) : 0;
}

gw_status gw_job_pack(gw_job *job, gw_spool *spool, gw_error *err) {
    const gw_subgraph *subgraph = &job->sample.subgraph;
    job->stream = (gw_stream){.spool = spool};
    for (size_t t = 0; t < subgraph->num_node_types; t++) {
        job->riders[t].deliver = gw_rider_pack;
        job->riders[t].context = &job->stream;
    }
    for (size_t number = 0; number < gw_subgraph_parts(subgraph); number++) {
        gw_subgraph_part part = gw_subgraph_part_at(subgraph, number);
        GW_TRY(gw_stream_write(&job->stream, part.buffer->data, part.bytes, err));
        gw_buffer_free(part.buffer);
    }
    return GW_OK;
}

static gw_status unpack_subgraph(gw_assembler *assembler, gw_job *job, gw_error *err) {
    GW_TRY(gw_subgraph_shape_like(&assembler->unpacked, &job->sample.subgraph, err));
    for (size_t number = 0; number < gw_subgraph_parts(&assembler->unpacked); number++) {
        gw_subgraph_part part = gw_subgraph_part_at(&assembler->unpacked, number);
        GW_TRY(
            gw_stream_read(&job->stream, part.buffer->data, part.bytes, &assembler->intake, err));
    }
    return GW_OK;
}

/* ---- Filling a batch ---- */

/* The indices are read to the second half of n_id, and widened there. */
static uint32_t *indices_of(const gw_batch_nodes *nodes) {
    return (uint32_t *)nodes->n_id + nodes->count;
}

/* Where the columns of a type's table go, and then those that are borrowed. */
typedef struct {
    char *arrays[GW_MAX_COLUMNS];
} targets;

static targets targets_of(const gw_recipe *recipe, const gw_batch *batch, size_t type) {
    const gw_batch_nodes *nodes = &batch->node_types[type];
    targets to = {0};
    size_t column = 0;
    if (recipe->node_types[type].has_indices)
        to.arrays[column++] = (char *)indices_of(nodes);
    if (nodes->ids)
        to.arrays[column++] = (char *)nodes->ids;
    for (size_t t = 0; t < nodes->num_tensors; t++)
        to.arrays[column++] = nodes->tensors[t].array.data;
    return to;
}

/* They lie as the sweep passed them: from where the job boarded, once round. */
static gw_status unpack_rows(gw_assembler *assembler, gw_job *job, const gw_batch *batch,
                             gw_error *err) {
    const gw_recipe *recipe = assembler->recipe;
    for (size_t turn = 0; turn <= recipe->num_node_types; turn++) {
        size_t type = (job->first_type + turn) % recipe->num_node_types;
        size_t rows =
            turn == 0 ? job->first_rows
                      : job->riders[type].count - (type == job->first_type ? job->first_rows : 0);
        targets to = targets_of(recipe, batch, type);
        GW_TRY(gw_rows_unpack(&job->stream, &assembler->intake, &recipe->nodes[type], rows,
                              to.arrays, err));
    }
    gw_stream_free(&job->stream);
    return GW_OK;
}

static gw_status sweep_rows(gw_assembler *assembler, gw_job *job, const gw_batch *batch,
                            gw_error *err) {
    const gw_recipe *recipe = assembler->recipe;
    GW_TRY(gw_job_list_rows(job, recipe, assembler->hot, err));
    for (size_t type = 0; type < recipe->num_node_types; type++) {
        targets to = targets_of(recipe, batch, type);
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

static gw_status fill_nodes(const gw_assembler *assembler, const gw_sample *sample,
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
    targets to = targets_of(recipe, batch, type);
    if (gw_hot_set_rows(assembler->hot, type))
        gw_hot_rows_copy_hits(assembler->hot->types[type], slots, count, to.arrays);
    if (!sampled->numbered)
        gw_gather_resident(table, slots, count, to.arrays);
    uint32_t most = gw_largest(indices, count);
    if (most >= table->rows)
        return gw_fail(err, GW_EFORMAT, "%s: is damaged: it names node %u of %" PRIu64,
                       recipe->store->manifest.node_types[type].indices.file.path, most,
                       table->rows);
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

static gw_status fill(gw_assembler *assembler, gw_job *job, const gw_subgraph *subgraph,
                      gw_batch *batch, gw_error *err) {
    const gw_recipe *recipe = assembler->recipe;
    batch->number = job->number;
    fill_input(&job->sample, batch);
    for (size_t type = 0; type < recipe->num_edge_types; type++)
        fill_edges(recipe, subgraph, type, &batch->edge_types[type]);
    if (job->stream.spool)
        GW_TRY(unpack_rows(assembler, job, batch, err));
    else if (assembler->sweep)
        GW_TRY(sweep_rows(assembler, job, batch, err));
    for (size_t type = 0; type < recipe->num_node_types; type++)
        GW_TRY(fill_nodes(assembler, &job->sample, subgraph, type, batch, err));
    if (batch->walks)
        fill_walks(&recipe->scheme, &job->sample, batch);
    gw_batch_abbreviate(batch);
    return GW_OK;
}

gw_status gw_assemble(gw_assembler *assembler, gw_job *job, gw_batch **out, gw_error *err) {
    const gw_subgraph *subgraph = job->stream.spool ? &assembler->unpacked : &job->sample.subgraph;
    if (job->stream.spool)
        GW_TRY(unpack_subgraph(assembler, job, err));
    gw_sizes sizes;
    gw_sizes_of(&job->sample, &sizes);
    gw_batch *batch;
    GW_TRY(gw_pool_take(assembler->pool, assembler->recipe, &sizes, &batch, err));
    gw_status status = fill(assembler, job, subgraph, batch, err);
    if (status == GW_OK)
        *out = batch;
    else
        gw_batch_release(batch);
    return status;
}

void gw_assembler_free(gw_assembler *assembler) {
    gw_subgraph_free(&assembler->unpacked);
    gw_intake_free(&assembler->intake);
}

gw_status gw_batch_refresh(gw_batch *batch, const gw_recipe *recipe, gw_error *err) {
    for (size_t type = 0; type < recipe->num_node_types; type++) {
        const gw_batch_nodes *nodes = &batch->node_types[type];
        const char *owner = recipe->store->manifest.node_types[type].name;
        for (size_t t = 0; t < nodes->num_tensors; t++) {
            const gw_named_array *stored = recipe->node_types[type].tensors.items[t].stored;
            if (stored && stored->written)
                GW_TRY(gw_store_gather(recipe->store, gw_qualified_name(owner, stored->name).text,
                                       nodes->n_id, (size_t)nodes->count,
                                       nodes->tensors[t].array.data, err));
        }
    }
    return GW_OK;
}

#include "loader/assemble.h"

#include "base/vectors.h"
#include "features/gather.h"
#include "features/packed.h"

/* ---- A packed job: the subgraph's parts, then for each row its place and its swept columns ----
 */

size_t gw_job_packed_bytes(gw_job *job) {
    size_t bytes = 0;
    for (int part = 0; part < GW_SUBGRAPH_PARTS; part++)
        bytes += gw_subgraph_part_at(&job->subgraph, part).bytes;
    return bytes;
}

size_t gw_job_packed_row_bytes(const gw_table *table) {
    return sizeof(uint32_t) + gw_table_swept_width(table);
}

gw_status gw_job_pack(gw_job *job, gw_spool *spool, gw_error *err) {
    job->stream = (gw_stream){.spool = spool};
    job->rider.deliver = gw_rider_pack;
    job->rider.context = &job->stream;
    for (int number = 0; number < GW_SUBGRAPH_PARTS; number++) {
        gw_subgraph_part part = gw_subgraph_part_at(&job->subgraph, number);
        GW_TRY(gw_stream_write(&job->stream, part.buffer->data, part.bytes, err));
        gw_buffer_free(part.buffer);
    }
    return GW_OK;
}

static gw_status unpack_subgraph(gw_assembler *assembler, gw_job *job, gw_error *err) {
    assembler->unpacked.shape = job->subgraph.shape;
    for (int number = 0; number < GW_SUBGRAPH_PARTS; number++) {
        gw_subgraph_part part = gw_subgraph_part_at(&assembler->unpacked, number);
        GW_TRY(gw_buffer_grow(part.buffer, part.bytes, 1, err));
        GW_TRY(
            gw_stream_read(&job->stream, part.buffer->data, part.bytes, &assembler->intake, err));
    }
    return GW_OK;
}

/* ---- Filling a batch ---- */

static gw_status fill_swept_rows(gw_assembler *assembler, gw_job *job, const gw_subgraph *subgraph,
                                 char *const *arrays, gw_error *err) {
    const gw_table *table = &assembler->recipe->nodes;
    if (job->stream.spool) {
        GW_TRY(
            gw_rows_unpack(&job->stream, &assembler->intake, table, job->rider.count, arrays, err));
        gw_stream_free(&job->stream);
        return GW_OK;
    }
    if (gw_table_swept_width(table) == 0)
        return GW_OK;
    GW_TRY(gw_hot_rows_list_misses(assembler->hot, subgraph->slots.data, subgraph->shape.nodes,
                                   table->rows, &job->rider, err));
    job->rider.deliver = gw_rider_scatter;
    job->rider.context = (void *)arrays;
    return gw_sweep_all(assembler->sweep, table, (gw_rider *[]){&job->rider}, 1, err);
}

static gw_status fill_nodes(gw_assembler *assembler, gw_job *job, const gw_subgraph *subgraph,
                            gw_batch *batch, gw_error *err) {
    const gw_recipe *recipe = assembler->recipe;
    const uint32_t *slots = subgraph->slots.data;
    size_t count = subgraph->shape.nodes, column = 0;
    uint32_t *indices = (uint32_t *)batch->n_id + count;
    char *arrays[GW_MAX_COLUMNS] = {0};
    if (recipe->has_indices)
        arrays[column++] = (char *)indices;
    if (recipe->has_ids)
        arrays[column++] = (char *)batch->ids;
    for (size_t t = 0; t < batch->num_tensors; t++)
        arrays[column++] = batch->tensors[t].array.data;
    GW_TRY(fill_swept_rows(assembler, job, subgraph, arrays, err));
    if (assembler->hot)
        gw_hot_rows_copy_hits(assembler->hot, slots, count, arrays);
    gw_gather_resident(&recipe->nodes, slots, count, arrays);
    if (!recipe->has_indices)
        memcpy(indices, slots, count * sizeof *slots);
    uint32_t most = gw_largest(indices, count);
    if (count > 0 && most >= recipe->nodes.rows)
        return gw_fail(err, GW_EFORMAT, "%s: is damaged: it names node %u of %" PRIu64,
                       recipe->store->manifest.node_types->indices.file.path, most,
                       recipe->nodes.rows);
    gw_gather_resident(&recipe->borrowed, indices, count, arrays + recipe->nodes.count);
    gw_widen(indices, count, batch->n_id);
    return GW_OK;
}

static void fill_edges(const gw_subgraph *subgraph, gw_batch *batch) {
    const gw_subgraph_shape *shape = &subgraph->shape;
    batch->num_hops = shape->hops;
    for (int hop = 0; hop <= shape->hops; hop++)
        batch->node_offsets[hop + 1] = shape->node_ends[hop];
    gw_subgraph_expand(subgraph, batch->edge_index, batch->edge_offsets);
    if (shape->edge_id_bytes == sizeof(uint32_t))
        gw_widen(subgraph->edge_ids.data, shape->edges, batch->e_id);
    else if (shape->edge_id_bytes && shape->edges > 0)
        memcpy(batch->e_id, subgraph->edge_ids.data, shape->edges * sizeof *batch->e_id);
}

gw_status gw_assemble(gw_assembler *assembler, gw_job *job, gw_batch **out, gw_error *err) {
    const gw_subgraph *subgraph = job->stream.spool ? &assembler->unpacked : &job->subgraph;
    if (job->stream.spool)
        GW_TRY(unpack_subgraph(assembler, job, err));
    const gw_subgraph_shape *shape = &subgraph->shape;
    gw_batch *batch;
    GW_TRY(gw_pool_take(assembler->pool, assembler->recipe, shape->node_ends[0], shape->nodes,
                        shape->edges, &batch, err));
    batch->number = job->number;
    fill_edges(subgraph, batch);
    gw_status status = fill_nodes(assembler, job, subgraph, batch, err);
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

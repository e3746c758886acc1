#include "loader/packing.h"

#include "features/packed.h"

gw_status gw_job_list_rows(gw_job *job, const gw_recipe *recipe, const gw_hot_set *hot,
                           gw_error *err) {
    if (!job->riders && !(job->riders = gw_new(recipe->num_node_types, sizeof(gw_rider), err)))
        return GW_ENOMEM;
    for (size_t t = 0; t < recipe->num_node_types; t++) {
        gw_wanted_rows wanted = gw_job_swept_rows(job, recipe, t);
        GW_TRY(gw_hot_rows_list_misses(gw_hot_set_rows(hot, t), wanted, recipe->own[t].rows,
                                       &job->riders[t], err));
    }
    return GW_OK;
}

static size_t count_parts(const gw_job *job) {
    const gw_subgraph *subgraph = &job->sample.subgraph;
    return gw_subgraph_parts(subgraph) + (job->orders ? 2 * subgraph->num_node_types : 0);
}

static gw_subgraph_part part_at(const gw_job *job, const gw_subgraph *subgraph, size_t number) {
    if (number < gw_subgraph_parts(subgraph))
        return gw_subgraph_part_at(subgraph, number);
    number -= gw_subgraph_parts(subgraph);
    gw_orders *orders = &job->orders[number / 2];
    return (gw_subgraph_part){.buffer = number % 2 ? &orders->tags : &orders->rows,
                              .bytes = orders->count * sizeof(uint32_t)};
}

size_t gw_job_packed_bytes(const gw_job *job) {
    size_t bytes = 0;
    for (size_t part = 0; part < count_parts(job); part++)
        bytes += part_at(job, &job->sample.subgraph, part).bytes;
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
    for (size_t number = 0; number < count_parts(job); number++) {
        gw_subgraph_part part = part_at(job, subgraph, number);
        GW_TRY(gw_stream_write(&job->stream, part.buffer->data, part.bytes, err));
        gw_buffer_free(part.buffer);
    }
    return GW_OK;
}

gw_status gw_job_pack_alone(gw_job *job, const gw_recipe *recipe, gw_sweep *sweep, gw_error *err) {
    size_t rows = 0;
    for (size_t t = 0; t < recipe->num_node_types; t++)
        rows += job->riders[t].count * gw_job_packed_row_bytes(&recipe->own[t]);
    if (rows == 0)
        return GW_OK;
    size_t chunks = gw_ceil_div(gw_job_packed_bytes(job) + rows, GW_BUFFER_PAGED);
    GW_TRY(gw_spool_create((gw_spool_options){GW_BUFFER_PAGED, 1, chunks}, &job->own_spool, err));
    GW_TRY(gw_job_pack(job, job->own_spool, err));
    job->first_type = 0;
    job->first_rows = job->riders->count;
    for (size_t t = 0; t < recipe->num_node_types; t++)
        if (job->riders[t].count > 0)
            GW_TRY(gw_sweep_all(sweep, &recipe->own[t], (gw_rider *[]){&job->riders[t]}, 1, err));
    return gw_stream_seal(&job->stream, err);
}

gw_status gw_job_cut(gw_job *job, gw_error *err) {
    GW_TRY(gw_stream_seal(&job->stream, err));
    job->early = job->stream;
    job->stream = (gw_stream){.spool = job->early.spool};
    for (size_t t = 0; t < job->sample.subgraph.num_node_types; t++)
        job->early_rows += job->riders[t].delivered;
    return GW_OK;
}

gw_status gw_job_unpack(gw_job *job, gw_subgraph *subgraph, gw_intake *intake, gw_error *err) {
    GW_TRY(gw_subgraph_shape_like(subgraph, &job->sample.subgraph, err));
    for (size_t number = 0; number < count_parts(job); number++) {
        gw_subgraph_part part = part_at(job, subgraph, number);
        GW_TRY(gw_buffer_reserve(part.buffer, part.bytes, 1, err));
        GW_TRY(gw_stream_read(gw_job_head(job), part.buffer->data, part.bytes, intake, err));
    }
    return GW_OK;
}

gw_turn gw_job_turn(const gw_job *job, size_t turn) {
    size_t type = (job->first_type + turn) % job->sample.subgraph.num_node_types;
    size_t passed = type == job->first_type ? job->first_rows : 0;
    return (gw_turn){type, turn == 0 ? job->first_rows : job->riders[type].count - passed};
}

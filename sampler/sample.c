#include "sampler/samplers.h"

gw_status gw_sample_start(gw_sample *sample, const gw_scheme *scheme, gw_random random, size_t size,
                          gw_error *err) {
    const gw_manifest *manifest = scheme->manifest;
    GW_TRY(gw_subgraph_check_size(size, err));
    GW_TRY(gw_subgraph_check_size(2 * gw_scheme_pairs(scheme, size), err));
    GW_TRY(gw_subgraph_check_size(size * (scheme->walks.length + 1), err));
    sample->random = random;
    sample->size = size;
    sample->subgraph.resampled = scheme->resample;
    sample->subgraph.disjoint = scheme->disjoint;
    GW_TRY(gw_buffer_reserve(&sample->input, size, sizeof(uint64_t), err));
    return gw_subgraph_start(&sample->subgraph, manifest->num_node_types, manifest->num_edge_types,
                             err);
}

void gw_sample_rest(gw_sample *sample) {
    gw_buffer *spent[] = {&sample->periods, &sample->pairs, &sample->trail, &sample->bars[0],
                          &sample->bars[1]};
    for (size_t i = 0; i < GW_COUNT(spent); i++)
        gw_buffer_free(spent[i]);
    for (size_t i = 0; i < GW_WORK_BUFFERS; i++)
        gw_buffer_free(&sample->work[i]);
    for (size_t t = 0; t < sample->subgraph.num_edge_types; t++)
        gw_buffer_free(&sample->subgraph.edges[t].places);
    gw_hop_free(&sample->hop);
    gw_rider_free(&sample->rider);
}

void gw_sample_free(gw_sample *sample) {
    gw_sample_rest(sample);
    gw_subgraph_free(&sample->subgraph);
    gw_buffer *kept[] = {&sample->input, &sample->times, &sample->owners, &sample->labels,
                         &sample->lengths};
    for (size_t i = 0; i < GW_COUNT(kept); i++)
        gw_buffer_free(kept[i]);
}

/* ---- The values of the edges ---- */

/* Origins of 32 bits are read to the values' buffer, which is not yet in use. */
GW_STAGE(find_origins) {
    const gw_table *origins = group->scheme->relations[group->type].drawn.origins;
    gw_sampled_edges *edges = &sample->subgraph.edges[group->type];
    size_t width = origins->columns->width;
    gw_buffer *out = width == sizeof(uint64_t) ? &edges->places : &edges->values;
    GW_TRY(gw_buffer_grow(out, edges->count, width, err));
    return gw_sample_fetch_places(sample, origins, edges->places.data, edges->count,
                                  (char *[]){out->data}, &width, err);
}

GW_STAGE(widen_origins) {
    gw_sampled_edges *edges = &sample->subgraph.edges[group->type];
    for (size_t e = 0; e < edges->count; e++)
        ((uint64_t *)edges->places.data)[e] = ((const uint32_t *)edges->values.data)[e];
    return GW_OK;
}

GW_STAGE(read_values) {
    const gw_relation *relation = &group->scheme->relations[group->type];
    gw_sampled_edges *edges = &sample->subgraph.edges[group->type];
    edges->value_bytes = relation->value_bytes;
    GW_TRY(gw_buffer_grow(&edges->values, edges->count * edges->value_bytes, 1, err));
    char *arrays[GW_MAX_COLUMNS], *next = edges->values.data;
    for (size_t c = 0; c < relation->values->count; next += edges->count * relation->widths[c++])
        arrays[c] = next;
    return gw_sample_fetch_places(sample, relation->values, edges->places.data, edges->count,
                                  arrays, relation->widths, err);
}

gw_status gw_group_sample(gw_group group, gw_error *err) {
    const gw_scheme *scheme = group.scheme;
    size_t types = scheme->manifest->num_edge_types;
    GW_TRY(gw_plant_seeds(&group, err));
    GW_TRY(gw_sample_neighbors(&group, err));
    for (group.type = 0; group.type < types; group.type++) {
        const gw_table *origins = scheme->relations[group.type].drawn.origins;
        if (origins)
            GW_TRY(gw_group_run(&group, find_origins, err));
        if (origins && origins->columns->width == sizeof(uint32_t))
            GW_TRY(gw_group_run(&group, widen_origins, err));
    }
    if (scheme->subgraph == GW_INDUCED)
        GW_TRY(gw_induce(&group, err));
    if (scheme->subgraph == GW_BIDIRECTIONAL)
        GW_TRY(gw_mirror(&group, err));
    for (group.type = 0; group.type < types; group.type++)
        if (scheme->relations[group.type].values)
            GW_TRY(gw_group_run(&group, read_values, err));
    return GW_OK;
}

#include "loader/demand.h"

#include <math.h>

#include "loader/pool.h"
#include "loader/single.h"

enum { TRIAL_SEEDS = 1024, MAX_TRIALS = 16 };

typedef struct {
    double nodes, edges, rows;
} sizes;

static sizes upper_bound(const gw_recipe *recipe, size_t seeds) {
    const gw_store_info *info = &recipe->store->info;
    sizes bound = {.nodes = (double)seeds};
    double frontier = bound.nodes;
    for (int hop = 0; hop < recipe->hops; hop++) {
        double fanout = (double)recipe->fanouts[hop], degree = (double)info->edge_types->max_degree;
        bool repeats = recipe->replace && fanout >= 0;
        double each = fanout < 0 ? degree : repeats ? fanout : fmin(fanout, degree);
        double edges = frontier * each;
        if (!repeats) /* Only a seed can be expanded twice in a hop. */
            edges = fmin(edges, (double)info->num_edges + (double)seeds * each);
        double fresh = fmin(edges, (double)info->num_nodes);
        bound.rows += frontier;
        bound.edges = fmin(bound.edges + edges, INT32_MAX);
        bound.nodes = fmin(bound.nodes + fresh, (double)seeds + (double)info->num_nodes);
        frontier = recipe->resample ? bound.nodes : fresh;
    }
    return bound;
}

/* Samples batches whose seeds are spread over the whole list, and keeps the largest sizes. */
static gw_status run_trial(const gw_recipe *recipe, const gw_seeds *seeds, sizes *largest,
                           gw_error *err) {
    GW_SCOPED(gw_single) single = {.recipe = *recipe};
    GW_TRY(gw_single_open(&single, err));
    size_t size = seeds->batch_size;
    size_t trials = gw_clamp(TRIAL_SEEDS / size, 1, gw_min(MAX_TRIALS, seeds->count / size));
    const gw_subgraph_shape *shape = &single.job.subgraph.shape;
    for (size_t trial = 0; trial < trials; trial++) {
        GW_TRY(gw_job_start(&single.job, &single.recipe, 0, (int64_t)trial, size, err));
        for (size_t i = 0; i < size; i++)
            ((uint32_t *)single.job.subgraph.slots.data)[i] =
                ((const uint32_t *)
                     seeds->slots.data)[(i * trials + trial) * seeds->count / (size * trials)];
        GW_TRY(gw_single_sample(&single, err));
        *largest = (sizes){fmax(largest->nodes, (double)shape->nodes),
                           fmax(largest->edges, (double)shape->edges),
                           fmax(largest->rows, (double)shape->rows)};
    }
    return GW_OK;
}

static gw_demand demand_for(const gw_recipe *recipe, const gw_seeds *seeds, size_t work_bytes,
                            sizes size) {
    size_t nodes = (size_t)size.nodes, edges = (size_t)size.edges, rows = (size_t)size.rows;
    size_t packed =
        (nodes + edges + rows) * sizeof(uint32_t) + edges * gw_recipe_edge_id_bytes(recipe);
    return (gw_demand){
        .batches = seeds->batches,
        .nodes = nodes,
        .expanded = rows,
        .fixed = gw_seeds_bytes(seeds) + rows * work_bytes,
        .batch = gw_batch_bytes(recipe, seeds->batch_size, nodes, edges) + sizeof(gw_pooled_batch),
        .packed = packed,
        .job = packed + packed / 4 + rows * sizeof(gw_range) + sizeof(gw_job),
        .keys = gw_max(nodes, edges) * sizeof(uint64_t),
        .map = gw_node_map_bytes(recipe->nodes.rows, rows + gw_min(edges, recipe->nodes.rows))};
}

gw_status gw_demand_estimate(const gw_recipe *recipe, const gw_seeds *seeds, size_t work_bytes,
                             gw_demand *demand, gw_error *err) {
    const gw_store_info *info = &recipe->store->info;
    sizes bound = upper_bound(recipe, seeds->batch_size), seen = {0};
    *demand = demand_for(recipe, seeds, work_bytes, bound);
    size_t at_most = demand->fixed + (size_t)(info->threads + 2) * (demand->batch + demand->job);
    if (seeds->batches == 0 || at_most <= gw_minus(info->memory, info->total_bytes) / 4)
        return GW_OK;
    GW_TRY(run_trial(recipe, seeds, &seen, err));
    /* Batches of many seeds differ little from each other. */
    double margin = 1.01 + 1 / sqrt((double)seeds->batch_size);
    sizes expected = {fmin(bound.nodes, seen.nodes * margin),
                      fmin(bound.edges, seen.edges * margin), fmin(bound.rows, seen.rows * margin)};
    *demand = demand_for(recipe, seeds, work_bytes, expected);
    return GW_OK;
}

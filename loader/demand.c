#include "loader/demand.h"

#include <math.h>

#include "base/rank_set.h"
#include "loader/pool.h"
#include "loader/single.h"

enum { TRIAL_SEEDS = 1024, MAX_TRIALS = 16 };

/* The work of the samplers, for each of these. */
enum { PAIR_BYTES = 128, WALKER_BYTES = 96, INDUCED_NODE_BYTES = 40, MIRRORED_EDGE_BYTES = 16 };

typedef struct {
    double nodes[GW_MAX_TYPES], edges[GW_MAX_TYPES], rows;
} sizes;

static void bound_seeds(const gw_recipe *recipe, size_t seeds, sizes *bound) {
    const gw_scheme *scheme = &recipe->scheme;
    const gw_relation *links = &scheme->relations[scheme->links.type];
    if (scheme->kind == GW_LINKS) {
        bound->nodes[links->source] += (double)gw_scheme_pairs(scheme, seeds);
        bound->nodes[links->destination] += (double)gw_scheme_pairs(scheme, seeds);
    } else if (scheme->kind == GW_CLUSTERS) {
        bound->nodes[0] = (double)recipe->nodes->rows;
    } else if (scheme->kind != GW_NODES) {
        for (size_t step = 0; step <= scheme->walks.length; step++)
            bound->nodes[gw_scheme_walk_type(scheme, step)] += (double)seeds;
    } else {
        for (size_t t = 0; t < recipe->num_node_types; t++)
            if (t == scheme->seed_type || scheme->seeds->columns[GW_SEED_TYPE].width)
                bound->nodes[t] = (double)seeds;
    }
}

static void bound_hop(const gw_recipe *recipe, int hop, const sizes *seeds, double *frontier,
                      sizes *bound) {
    const gw_scheme *scheme = &recipe->scheme;
    double fresh[GW_MAX_TYPES] = {0};
    for (size_t t = 0; t < recipe->num_edge_types; t++) {
        const gw_relation *relation = &scheme->relations[t];
        const gw_edge_type_info *info = &recipe->store->info.edge_types[t];
        double fanout = (double)relation->fanouts[hop], degree = (double)info->max_degree;
        bool repeats = scheme->replace && fanout >= 0;
        double each = fanout < 0 ? degree : repeats ? fanout : fmin(fanout, degree);
        double edges = frontier[relation->destination] * each;
        if (!repeats && !scheme->disjoint) /* Only a seed can be expanded twice in a hop. */
            edges = fmin(edges, (double)info->count + seeds->nodes[relation->destination] * each);
        bound->rows = fmin(bound->rows + frontier[relation->destination], INT32_MAX);
        bound->edges[t] = fmin(bound->edges[t] + edges, INT32_MAX);
        fresh[relation->source] += edges;
    }
    for (size_t t = 0; t < recipe->num_node_types; t++) {
        double all = scheme->disjoint ? INT32_MAX : (double)recipe->nodes[t].rows;
        bound->nodes[t] = fmin(bound->nodes[t] + fresh[t], seeds->nodes[t] + all);
        frontier[t] = scheme->resample ? bound->nodes[t] : fmin(fresh[t], all);
    }
}

static void upper_bound(const gw_recipe *recipe, size_t count, sizes *bound) {
    bound_seeds(recipe, count, bound);
    sizes seeds = *bound, frontier = *bound;
    for (int hop = 0; hop < recipe->scheme.hops; hop++)
        bound_hop(recipe, hop, &seeds, frontier.nodes, bound);
    sizes drawn = *bound;
    for (size_t t = 0; t < recipe->num_edge_types; t++) {
        const gw_relation *relation = &recipe->scheme.relations[t];
        const gw_edge_type_info *info = &recipe->store->info.edge_types[t];
        double rows = bound->nodes[relation->destination], degree = (double)info->max_degree;
        if (recipe->scheme.subgraph == GW_INDUCED)
            bound->edges[t] = fmax(
                drawn.edges[t], fmin(rows * degree, (double)info->count + (double)count * degree));
        bound->edges[t] += relation->mirror >= 0 ? drawn.edges[relation->mirror] : 0;
        bound->rows += recipe->scheme.subgraph != GW_DIRECTIONAL ? rows : 0;
    }
}

/* Samples batches whose seeds are spread over the whole list, and keeps the largest sizes. */
static gw_status run_trial(const gw_recipe *recipe, const gw_seeds *seeds, sizes *largest,
                           gw_error *err) {
    GW_SCOPED(gw_single) single = {recipe};
    GW_TRY(gw_single_open(&single, err));
    size_t size = seeds->batch_size;
    size_t trials = gw_clamp(TRIAL_SEEDS / size, 1, gw_min(MAX_TRIALS, seeds->count / size));
    const gw_subgraph *subgraph = &single.job.sample.subgraph;
    for (size_t trial = 0; trial < trials; trial++) {
        GW_TRY(gw_job_start(&single.job, recipe, 0, (int64_t)trial, size, err));
        for (size_t i = 0; i < size; i++)
            ((uint64_t *)single.job.sample.input.data)[i] =
                (uint64_t)((unsigned __int128)(i * trials + trial) * seeds->count /
                           (size * trials));
        GW_TRY(gw_single_sample(&single, err));
        double rows = 0;
        for (size_t t = 0; t < recipe->num_node_types; t++)
            largest->nodes[t] = fmax(largest->nodes[t], (double)subgraph->nodes[t].count);
        for (size_t t = 0; t < recipe->num_edge_types; t++) {
            largest->edges[t] = fmax(largest->edges[t], (double)subgraph->edges[t].count);
            rows += (double)subgraph->edges[t].rows;
        }
        largest->rows = fmax(largest->rows, rows);
    }
    return GW_OK;
}

/* What a job takes while it is sampled, besides its subgraph and one hop's ranges. */
static size_t work_of(const gw_recipe *recipe, const gw_demand *demand, size_t edges) {
    const gw_scheme *scheme = &recipe->scheme;
    size_t seeds = demand->sizes.seeds, slots = 0;
    size_t bytes = gw_scheme_pairs(scheme, seeds) * PAIR_BYTES;
    for (size_t t = 0; t < recipe->num_edge_types; t++)
        bytes += scheme->relations[t].values ? demand->sizes.edges[t] * sizeof(uint64_t) : 0;
    for (size_t t = 0; t < recipe->num_node_types; t++)
        slots += recipe->nodes[t].rows;
    if (scheme->walks.legs)
        bytes += seeds * (WALKER_BYTES + (scheme->walks.length + 1) * sizeof(uint32_t) *
                                             (scheme->kind == GW_SAINT ? 7 : 1));
    if (scheme->subgraph == GW_INDUCED)
        bytes += gw_rank_set_bytes(slots) + demand->nodes * INDUCED_NODE_BYTES +
                 edges * 2 * sizeof(uint32_t);
    bytes += scheme->subgraph == GW_BIDIRECTIONAL ? edges * MIRRORED_EDGE_BYTES : 0;
    return bytes + (scheme->disjoint ? edges * sizeof(uint32_t) : 0) +
           (scheme->labor ? 2 * recipe->longest_row : 0);
}

static void set_demand(const gw_recipe *recipe, const gw_seeds *seeds,
                       const gw_loader_options *options, const sizes *size, gw_demand *demand) {
    const gw_scheme *scheme = &recipe->scheme;
    size_t rows = (size_t)size->rows, edges = 0, values = 0;
    *demand = (gw_demand){seeds->batches, {seeds->batch_size}, .expanded = rows};
    for (size_t t = 0; t < recipe->num_edge_types; t++) {
        edges += demand->sizes.edges[t] = (size_t)size->edges[t];
        values += demand->sizes.edges[t] * scheme->relations[t].value_bytes;
    }
    for (size_t t = 0; t < recipe->num_node_types; t++) {
        size_t slots = recipe->nodes[t].rows;
        size_t entered = rows + (scheme->disjoint ? edges : gw_min(edges, slots));
        demand->nodes += demand->sizes.nodes[t] = (size_t)size->nodes[t];
        if (scheme->hops > 0)
            demand->map = gw_max(demand->map, gw_node_map_bytes(slots, entered, scheme->disjoint));
    }
    demand->map <<= recipe->num_node_types > 1; /* It may need both its array and its table. */
    demand->fixed = gw_seeds_bytes(seeds) + rows * options->work_bytes + options->work_fixed_bytes +
                    recipe->omitted.slots.words.bytes;
    demand->batch = gw_batch_bytes(recipe, &demand->sizes) + sizeof(gw_pooled_batch);
    demand->packed =
        ((demand->nodes << scheme->disjoint) + edges + rows) * sizeof(uint32_t) + values;
    demand->keys = gw_max(demand->nodes, edges) * sizeof(uint64_t);
    demand->carried =
        sizeof(gw_job) + recipe->num_edge_types * sizeof(gw_sampled_edges) +
        recipe->num_node_types * (sizeof(gw_sampled_nodes) + sizeof(gw_rider)) +
        (seeds->batch_size + gw_scheme_pairs(scheme, seeds->batch_size)) * 2 * sizeof(int64_t);
    size_t held = demand->packed + demand->carried + work_of(recipe, demand, edges);
    demand->job = held + demand->packed / 4 + rows * sizeof(gw_range);
    /* A job's ranges are gone by the time that it lists the edges or rows to sweep. */
    demand->swept_job = gw_max(demand->job, held + demand->keys);
}

void gw_demand_add_exchange(const gw_recipe *recipe, gw_demand *demand) {
    size_t orders = demand->nodes * 2 * sizeof(uint32_t);
    demand->fixed += 2 * recipe->owners.count * recipe->owners.section + GW_ORDERED_AHEAD * orders;
    demand->packed += orders;
}

gw_status gw_demand_estimate(const gw_recipe *recipe, const gw_seeds *seeds,
                             const gw_loader_options *options, gw_demand *demand, gw_error *err) {
    const gw_store_info *info = &recipe->store->info;
    sizes bound = {0}, seen = {0};
    upper_bound(recipe, seeds->batch_size, &bound);
    set_demand(recipe, seeds, options, &bound, demand);
    size_t at_most = demand->fixed + (size_t)(info->threads + 2) * (demand->batch + demand->job);
    size_t stored = gw_max(info->total_bytes, gw_recipe_stored_bytes(recipe));
    if (seeds->batches == 0 || recipe->scheme.kind == GW_WALKS || /* whose bound is exact */
        at_most <= gw_minus(info->memory, stored) / 4)
        return GW_OK;
    GW_TRY(run_trial(recipe, seeds, &seen, err));
    /* Batches of many seeds differ little from each other. */
    double margin = 1.01 + 1 / sqrt((double)seeds->batch_size);
    for (size_t t = 0; t < GW_MAX_TYPES; t++) {
        seen.nodes[t] = fmin(bound.nodes[t], seen.nodes[t] * margin);
        seen.edges[t] = fmin(bound.edges[t], seen.edges[t] * margin);
    }
    seen.rows = fmin(bound.rows, seen.rows * margin);
    set_demand(recipe, seeds, options, &seen, demand);
    return GW_OK;
}

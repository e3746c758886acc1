#include "tests/support/world.h"

#include <math.h>
#include <xxhash.h>

static const char *const node_names[] = {"paper", "author", "venue"};
static const char *const edge_names[] = {"paper:cites:paper", "author:writes:paper",
                                         "paper:rev_writes:author"};

static world_nodes random_nodes(int64_t count, int64_t width, gw_random *random) {
    size_t size = (size_t)count;
    world_nodes nodes = {count, allot(size * (size_t)width, sizeof(float)),
                         allot(size, sizeof(int64_t)), allot(size, sizeof(float))};
    for (int64_t i = 0; i < count * width; i++)
        nodes.x[i] = (float)gw_random_unit(random);
    for (int64_t i = 0; i < count; i++) {
        nodes.born[i] = BORN_FROM + (int64_t)gw_random_below(random, MOMENTS);
        nodes.appeal[i] = (float)(i % 4);
    }
    return nodes;
}

static world_edges empty_edges(size_t source, size_t destination, int64_t count) {
    int64_t *ends = allot((size_t)count, 2 * sizeof *ends);
    return (world_edges){source,
                         destination,
                         count,
                         ends,
                         ends + count,
                         allot((size_t)count, sizeof(float)),
                         allot((size_t)count, sizeof(double))};
}

static int64_t skewed_node(int64_t count, gw_random *random) {
    double lot = gw_random_unit(random);
    return (int64_t)(lot * lot * 0.95 * (double)count) * 7919 % count;
}

world random_world(bool typed, int64_t papers, int64_t edges, int64_t width, uint64_t seed) {
    gw_random random = gw_random_seed(seed);
    world w = {typed ? MAX_WORLD_TYPES : 1, width};
    for (size_t t = 0; t < w.types; t++)
        w.nodes[t] = random_nodes(t == VENUE ? 3 : papers / (int64_t)(t + 1), width, &random);
    for (size_t t = 0; t < w.types; t++) {
        world_edges *list = &w.edges[t];
        *list = empty_edges(t == WRITES ? AUTHOR : PAPER, t == REV_WRITES ? AUTHOR : PAPER, edges);
        for (int64_t e = 0; e < edges; e++) {
            list->sources[e] = skewed_node(w.nodes[list->source].count, &random);
            list->destinations[e] = skewed_node(w.nodes[list->destination].count, &random);
            list->weight[e] = (float)(gw_random_below(&random, 6) << gw_random_below(&random, 8));
            list->time[e] = TIME_FROM + (double)gw_random_below(&random, MOMENTS) / 8;
        }
    }
    for (int64_t e = 0; typed && e < edges; e++) {
        w.edges[REV_WRITES].sources[e] = w.edges[WRITES].destinations[e];
        w.edges[REV_WRITES].destinations[e] = w.edges[WRITES].sources[e];
        w.edges[REV_WRITES].time[e] = w.edges[WRITES].time[e];
    }
    return w;
}

world listed_world(int64_t papers, const int64_t (*edges)[2], size_t count) {
    world w = random_world(false, papers, (int64_t)count, 1, 0);
    for (size_t e = 0; e < count; e++) {
        w.edges->sources[e] = edges[e][0];
        w.edges->destinations[e] = edges[e][1];
        w.edges->weight[e] = 1;
        w.edges->time[e] = TIME_FROM;
    }
    return w;
}

static const char *joined(const char *type, const char *name) {
    char *text = allot(64, 1);
    snprintf(text, 64, "%s:%s", type, name);
    return text;
}

const char *import_world(const world *w) {
    static int stores;
    char *path = allot(32, 1);
    snprintf(path, 32, "world%d.gw", stores++);
    gw_input edges[MAX_WORLD_TYPES] = {0}, of_nodes[3 * MAX_WORLD_TYPES],
             of_edges[2 * MAX_WORLD_TYPES];
    gw_node_count counts[MAX_WORLD_TYPES];
    for (size_t t = 0; t < w->types && t < MAX_WORLD_TYPES; t++) {
        counts[t] = (gw_node_count){node_names[t], w->nodes[t].count};
        const world_nodes *nodes = &w->nodes[t];
        const world_edges *list = &w->edges[t];
        size_t count = (size_t)nodes->count, length = (size_t)list->count;
        of_nodes[3 * t] = (gw_input){joined(node_names[t], "x"),
                                     .array = {nodes->x, GW_F32, 2, {nodes->count, w->width}}};
        of_nodes[3 * t + 1] = (gw_input){joined(node_names[t], "born"),
                                         .array = gw_vector(GW_I64, nodes->born, count)};
        of_nodes[3 * t + 2] = (gw_input){joined(node_names[t], "appeal"),
                                         .array = gw_vector(GW_F32, nodes->appeal, count)};
        edges[t] = (gw_input){edge_names[t], .array = {list->sources, GW_I64, 2, {2, list->count}}};
        of_edges[2 * t] = (gw_input){joined(edge_names[t], "weight"),
                                     .array = gw_vector(GW_F32, list->weight, length)};
        of_edges[2 * t + 1] = (gw_input){joined(edge_names[t], "time"),
                                         .array = gw_vector(GW_F64, list->time, length)};
    }
    gw_import_options options = {.edges = edges[0],
                                 .more_edges = edges + 1,
                                 .num_more_edges = w->types - 1,
                                 .edge_tensors = of_edges,
                                 .num_edge_tensors = 2 * w->types,
                                 .counts = counts,
                                 .num_counts = w->types,
                                 .tensors = of_nodes,
                                 .num_tensors = 3 * w->types,
                                 .parts = w->nodes->count / 32 + 1};
    OK(gw_import(path, &options, &err));
    return path;
}

gw_store *store_of_world(const world *w) {
    return open_store(import_world(w), (gw_store_options){0});
}

gw_loader_options world_options(const world *w, const int64_t *fanouts, int hops) {
    static const char *const tensors[] = {"paper:x", "author:x", "venue:x"};
    static const char *const weights[] = {"cites:weight", "writes:weight", "rev_writes:weight"};
    return (gw_loader_options){{fanouts, hops, .edge_ids = true, .tensors = tensors,
                                .num_tensors = w->types, .edge_tensors = weights,
                                .num_edge_tensors = w->types},
                               .type = "paper"};
}

gw_batch *one_batch(gw_store *store, gw_loader_options options) {
    gw_batch *batch;
    OK(gw_store_batch(store, &options, &batch, &err));
    return batch;
}

static void mix(uint64_t *hash, const void *data, int64_t count, size_t item_bytes) {
    *hash = data ? XXH3_64bits_withSeed(data, (size_t)count * item_bytes, *hash) : *hash;
}

static void mix_tensors(uint64_t *hash, const gw_tensor *tensors, size_t count) {
    for (const gw_tensor *t = tensors; t < tensors + count; t++)
        mix(hash, t->array.data, t->array.shape[0], gw_array_row_bytes(&t->array));
}

uint64_t hash_typed_batch(const gw_batch *batch) {
    uint64_t hash = (uint64_t)batch->number;
    mix(&hash, batch->input_id, batch->batch_size, 8);
    mix(&hash, batch->seed_time.data, batch->batch_size, 8);
    mix(&hash, batch->edge_label_index, batch->num_pairs, 16);
    mix(&hash, batch->walks, batch->batch_size * batch->walk_nodes, 8);
    for (size_t t = 0; t < batch->num_node_types; t++) {
        const gw_batch_nodes *nodes = &batch->node_types[t];
        mix(&hash, nodes->offsets, batch->num_hops + 2, 8);
        mix(&hash, nodes->n_id, nodes->count, 8);
        mix(&hash, nodes->batch, nodes->count, 8);
        mix_tensors(&hash, nodes->tensors, nodes->num_tensors);
    }
    for (size_t t = 0; t < batch->num_edge_types; t++) {
        const gw_batch_edges *edges = &batch->edge_types[t];
        mix(&hash, edges->offsets, batch->num_hops + 1, 8);
        mix(&hash, edges->edge_index, edges->count, 16);
        mix(&hash, edges->e_id, edges->count, 8);
        mix_tensors(&hash, edges->tensors, edges->num_tensors);
    }
    return hash;
}

uint64_t hash_typed_epoch(gw_loader *loader) {
    uint64_t hash = 0;
    for (gw_batch *batch; (batch = next_batch(loader)); gw_batch_release(batch))
        hash += hash_typed_batch(batch);
    return hash;
}

void check_distribution(const int64_t *counts, const double *weights, size_t cells) {
    double draws = 0, total = 0, statistic = 0, freedom = -1, rare = 0, rare_expected = 0;
    for (size_t i = 0; i < cells; i++) {
        draws += (double)counts[i];
        total += weights[i];
    }
    for (size_t i = 0; i < cells; i++) {
        double expected = draws * weights[i] / total;
        if (weights[i] == 0 && counts[i] > 0)
            cr_assert_fail("cell %zu is impossible, and has %ld", i, counts[i]);
        if (expected < 10) { /* too few for the statistic, so they are judged together */
            rare += (double)counts[i];
            rare_expected += expected;
            continue;
        }
        statistic += pow((double)counts[i] - expected, 2) / expected;
        freedom++;
    }
    cr_assert(freedom >= 0 && statistic < freedom + 5 * sqrt(2 * freedom) + 5,
              "chi-squared is %.1f with %.0f degrees of freedom", statistic, freedom);
    cr_assert(fabs(rare - rare_expected) < 5 * sqrt(rare_expected) + 3, "%.0f rare ones, not %.1f",
              rare, rare_expected);
}

#include <unistd.h>

#include "sampler/node_map.h"
#include "tests/support/reference.h"
#include "tests/support/stress.h"

SUITE(sampler);

static gw_batch *sample(gw_store *store, const int64_t *seeds, size_t count,
                        gw_sample_options options) {
    gw_batch *batch;
    OK(gw_store_sample(store, seeds, count, &options, &batch, &err));
    return batch;
}

Test(sampler, gives_the_headers_example) {
    graph g = make_graph(6, 8, 1);
    memcpy(g.sources, (int64_t[]){3, 2, 4, 1, 0, 2, 5, 3, 1, 0, 2, 0, 1, 1, 4, 2},
           16 * sizeof(int64_t));
    gw_import_options options = import_options(&g);
    options.order = GW_ORDER_INPUT;
    OK(gw_import("g.gw", &options, &err));
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    gw_batch *batch =
        sample(store, (int64_t[]){1, 0}, 2, loading((int64_t[]){-1, -1}, 2, 0).sample);
    gw_store_close(store);
    cr_assert(batch->num_nodes == 5 && batch->num_edges == 7);
    cr_assert_arr_eq(batch->n_id, ((int64_t[]){1, 0, 2, 3, 4}), 40);
    cr_assert_arr_eq(batch->edge_index, ((int64_t[]){1, 2, 3, 0, 2, 3, 4, 0, 0, 0, 1, 1, 2, 2}),
                     112);
    cr_assert_arr_eq(batch->e_id, ((int64_t[]){4, 5, 0, 3, 1, 7, 2}), 56);
    cr_assert_arr_eq(batch->node_offsets, ((int64_t[]){0, 2, 4, 5}), 32);
    cr_assert_arr_eq(batch->edge_offsets, ((int64_t[]){0, 5, 7}), 24);
    gw_batch_release(batch);
}

Test(sampler, agrees_with_the_reference_on_random_graphs_and_settings) {
    const int64_t choices[] = {-1, 0, 1, 2, 3, 5, 5, 10, 15, 70};
    gw_random random = gw_random_seed(7);
    size_t graphs = scaled(24, 400);
    for (uint64_t trial = 0; trial < graphs; trial++) {
        int64_t nodes = 1 + (int64_t)gw_random_below(&random, trial % 3 ? 3000 : 12);
        graph g = random_graph(nodes, (int64_t)gw_random_below(&random, 20 * (uint64_t)nodes),
                               1 + (int64_t)trial % 5, trial);
        gw_store *store = store_of(&g);
        for (int repeat = 0; repeat < 8; repeat++) {
            int64_t fanouts[4], seeds[40];
            for (size_t i = 0; i < GW_COUNT(fanouts); i++)
                fanouts[i] = choices[gw_random_below(&random, GW_COUNT(choices))];
            for (size_t i = 0; i < GW_COUNT(seeds); i++) /* with repeats, and isolated ones */
                seeds[i] =
                    i % 5 == 4 ? seeds[i - 2] : (int64_t)gw_random_below(&random, (uint64_t)nodes);
            gw_sample_options options =
                loading(fanouts, (int)gw_random_below(&random, 5), 0).sample;
            options.replace = repeat & 1;
            options.resample = repeat % 3 == 2;
            options.seed = gw_random_next(&random);
            gw_batch *batch =
                sample(store, seeds, gw_random_below(&random, GW_COUNT(seeds)), options);
            check_against_reference(&g, &options, seeds, batch);
            gw_batch_release(batch);
        }
        gw_store_close(store);
        cr_assert(rename("g.gw", formatted("%lu.gw", trial)) == 0);
    }
    report_counts("%zu graphs, %zu batches", graphs, 8 * graphs);
}

/* Samples the centre of a star so many times, as repeated seeds. Edge e comes from leaf e + 1. */
static gw_batch *sample_star(int64_t degree, int64_t fanout, bool replace, size_t times) {
    static char path[] = "a";
    graph g = make_graph(degree + 1, degree, 1);
    for (int64_t e = 0; e < degree; e++)
        g.sources[e] = e + 1;
    gw_import_options options = import_options(&g);
    options.order = GW_ORDER_INPUT;
    path[0]++;
    OK(gw_import(path, &options, &err));
    gw_store *store = open_store(path, (gw_store_options){0});
    gw_batch *batch = sample(store, allot(times, sizeof(int64_t)), times,
                             (gw_sample_options){&fanout, 1, replace, .edge_ids = true});
    gw_store_close(store);
    cr_assert_eq(batch->num_edges, fanout * (int64_t)times);
    return batch;
}

Test(sampler, every_subset_is_equally_likely) {
    const int64_t cases[][2] = {{7, 1}, {6, 3}, {10, 5}, {12, 7}, {13, 10}, {16, 15}};
    for (size_t c = 0; c < GW_COUNT(cases); c++) {
        int64_t degree = cases[c][0], fanout = cases[c][1];
        gw_batch *batch = sample_star(degree, fanout, false, 100000);
        int64_t *counts = allot((size_t)1 << degree, sizeof *counts);
        for (int64_t e = 0, subset = 0; e < batch->num_edges; e++) {
            subset = (e % fanout ? subset : 0) | (int64_t)1 << batch->e_id[e];
            counts[subset] += (e + 1) % fanout == 0;
        }
        size_t subsets = 0;
        int64_t total = 0;
        for (unsigned subset = 0; subset < 1U << degree; subset++)
            if (__builtin_popcount(subset) == fanout)
                total += counts[subsets++] = counts[subset];
        cr_assert_eq(total, 100000);
        check_uniform(counts, subsets);
        gw_batch_release(batch);
    }
}

Test(sampler, hubs_are_sampled_evenly) {
    enum { BANDS = 20, DRAWS = 1200000 };
    const int64_t cases[][3] = {
        {40000, 2}, {40000, 10}, {40000, 100}, {40000, 10, true}, {4000, 10}};
    for (size_t c = 0; c < GW_COUNT(cases); c++) {
        int64_t degree = cases[c][0], fanout = cases[c][1];
        gw_batch *batch = sample_star(degree, fanout, cases[c][2], (size_t)(DRAWS / fanout));
        int64_t *edges = allot((size_t)degree, sizeof *edges), pairs[BANDS * BANDS] = {0};
        for (int64_t e = 0; e < DRAWS; e++)
            edges[batch->e_id[e]]++;
        /* There are too many subsets to count, but their pairs must fall evenly too. */
        for (int64_t e = 0; e < DRAWS; e += 2)
            pairs[batch->e_id[e] * BANDS / degree * BANDS + batch->e_id[e + 1] * BANDS / degree]++;
        check_uniform(edges, (size_t)degree);
        check_uniform(pairs, GW_COUNT(pairs));
        gw_batch_release(batch);
    }
}

Test(sampler, the_hash_map_agrees_with_the_array_across_a_wrap) {
    enum { SLOTS = 3000, SOURCES = 5000 };
    GW_SCOPED(gw_node_map) dense = {0};
    GW_SCOPED(gw_node_map) hashed = {0};
    for (uint64_t round = 0; round < 6; round++) {
        GW_SCOPED(gw_subgraph) subgraph = {0};
        OK(gw_subgraph_start(&subgraph, 2, 0, &err));
        uint32_t sources[2][SOURCES];
        size_t length = SOURCES >> round % 3;
        for (size_t i = 0; i < length; i++)
            sources[0][i] = sources[1][i] = (uint32_t)(gw_hash(round * SOURCES + i) % SLOTS);
        if (round == 2)
            dense.array_base = hashed.table_base = UINT32_MAX - SLOTS;
        gw_sampled_nodes *nodes = subgraph.nodes;
        for (size_t m = 0; m < 2; m++) {
            gw_node_map *map = m ? &hashed : &dense;
            OK(gw_buffer_zeros(&nodes[m].slots, nodes[m].count = 2, sizeof(uint32_t), &err));
            OK(gw_node_map_open(map, &nodes[m], m ? GW_MAX_NODES : SLOTS, length, NULL, 0, &err));
            gw_node_map_relabel(map, sources[m], NULL, length);
            gw_node_map_close(map);
        }
        cr_assert(dense.dense && !hashed.dense && nodes[0].count == nodes[1].count);
        cr_assert_arr_eq(nodes[0].slots.data, nodes[1].slots.data, nodes->count * sizeof(uint32_t));
        cr_assert_arr_eq(sources[0], sources[1], length * sizeof(uint32_t));
    }
}

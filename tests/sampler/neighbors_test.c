/* Typed, weighted, temporal and LABOR draws, and the kinds of subgraph. */
#include <math.h>

#include "tests/support/lots.h"
#include "tests/support/reference.h"
#include "tests/support/stress.h"

SUITE(neighbors);

Test(neighbors, agree_with_the_reference_under_random_options) {
    gw_random random = gw_random_seed(1);
    size_t graphs = scaled(6, 200);
    for (uint64_t trial = 0; trial < graphs; trial++) {
        world w = random_world(trial % 2, 120, 300 + 60 * (int64_t)(trial % 7), 2, trial);
        gw_store *store = store_of_world(&w);
        for (int repeat = 0; repeat < 100; repeat++) {
            lots drawn = {0};
            gw_loader_options options = draw_options(&w, &random, &drawn);
            gw_batch *batch = one_batch(store, options);
            check_world_batch(&w, &options, batch);
            gw_batch_release(batch);
        }
        gw_store_close(store);
    }
    report_counts("%zu graphs, %zu batches", graphs, 100 * graphs);
}

static bool has_edge(const gw_batch_edges *edges, int64_t from, int64_t to) {
    for (int64_t e = 0; e < edges->count; e++)
        if (edges->edge_index[e] == from && edges->edge_index[edges->count + e] == to)
            return true;
    return false;
}

static void check_mirrored(const world *w, const gw_batch *drawn, const gw_batch *batch) {
    for (size_t t = 0; t < w->types; t++) {
        const gw_batch_edges *edges = &batch->edge_types[t], *own = &drawn->edge_types[t];
        const gw_batch_edges *mirror =
            &drawn->edge_types[t == CITES ? CITES : WRITES + REV_WRITES - t];
        const int64_t *from = edges->edge_index, *to = from + edges->count,
                      *n_id = batch->node_types->n_id;
        CHECK((edges->e_id != NULL) == (t == CITES));
        for (int64_t e = 0; e < edges->count; e++) {
            bool forward = has_edge(own, from[e], to[e]);
            CHECK(forward || has_edge(mirror, to[e], from[e]));
            CHECK(e == 0 || to[e - 1] < to[e] || (to[e - 1] == to[e] && from[e - 1] < from[e]));
            CHECK(!edges->e_id ||
                  w->edges->sources[edges->e_id[e]] == n_id[(forward ? from : to)[e]]);
        }
        for (int64_t e = 0; e < own->count; e++)
            CHECK(has_edge(edges, own->edge_index[e], own->edge_index[own->count + e]));
        for (int64_t e = 0; e < mirror->count; e++)
            CHECK(has_edge(edges, mirror->edge_index[mirror->count + e], mirror->edge_index[e]));
    }
}

Test(neighbors, bidirectional_and_induced_subgraphs_have_the_same_nodes_and_other_edges) {
    gw_random random = gw_random_seed(2);
    for (uint64_t trial = 0; trial < 2; trial++) {
        world w = random_world(trial, 120, 400, 2, trial);
        gw_store *store = store_of_world(&w);
        for (int repeat = 0; repeat < 80; repeat++) {
            lots drawn = {0};
            gw_loader_options options = draw_options(&w, &random, &drawn);
            options.sample.resample = false;
            options.sample.num_hops = options.sample.num_hops % 3;
            options.num_seeds = options.kind == GW_LINKS || options.seed_times.data ? SEEDS : 1;
            gw_batch *directional = one_batch(store, options);
            bool disjoint = directional->node_types->batch;
            options.sample.subgraph = disjoint || repeat % 2 ? GW_BIDIRECTIONAL : GW_INDUCED;
            gw_batch *batch = one_batch(store, options);
            for (size_t t = 0; t < w.types; t++) {
                const gw_batch_nodes *nodes = &directional->node_types[t];
                CHECK(batch->node_types[t].count == nodes->count &&
                      !memcmp(batch->node_types[t].n_id, nodes->n_id, (size_t)nodes->count * 8));
            }
            if (options.sample.subgraph == GW_INDUCED)
                check_induced(&w, &options, batch);
            else
                check_mirrored(&w, directional, batch);
            gw_batch_release(directional);
            gw_batch_release(batch);
        }
        gw_store_close(store);
    }
}

/* Edge e runs from leaf e + 1 to the centre. */
static world star(int64_t degree) {
    int64_t(*edges)[2] = allot((size_t)degree, sizeof *edges);
    for (int64_t e = 0; e < degree; e++)
        edges[e][0] = e + 1;
    return listed_world(degree + 1, (const int64_t(*)[2])edges, (size_t)degree);
}

/* The first so many edges of the batch, in threes, as numbers in base degree. */
static int64_t *count_triples(const gw_batch *batch, int64_t edges, int64_t degree) {
    int64_t *counts = allot((size_t)(degree * degree * degree), sizeof *counts);
    for (const int64_t *e = batch->e_id; e < batch->e_id + edges; e += 3)
        counts[(e[0] * degree + e[1]) * degree + e[2]]++;
    return counts;
}

Test(neighbors, weighted_draws_follow_the_law_of_successive_draws) {
    enum { DEGREE = 7, TIMES = 60000 };
    const float cases[][DEGREE] = {{3, 0, 1, 8, 2, 2, 0.5f},
                                   {1e-30f, 2e-30f, 1e30f, 0, 3e-30f, 1, 1e-30f}};
    for (size_t c = 0; c < 4 * GW_COUNT(cases); c++) {
        world w = star(DEGREE);
        memcpy(w.edges->weight, cases[c / 4], sizeof *cases);
        gw_store *store = store_of_world(&w);
        bool replace = c % 2, hides = c / 2 % 2;
        gw_loader_options options = {
            {(int64_t[]){3}, 1, replace, .edge_ids = true, .disjoint = hides, .weights = "weight"},
            .seeds = allot(2 * TIMES, sizeof(int64_t)),
            .num_seeds = TIMES,
            .kind = hides ? GW_LINKS : GW_NODES};
        for (size_t i = 0; hides && i < TIMES; i++)
            ((int64_t *)options.seeds)[2 * i] = 5;
        w.edges->weight[4] *= hides ? 0.0f : 1.0f;
        gw_batch *batch = one_batch(store, options);
        cr_assert_eq(batch->num_edges, 3 * TIMES);
        double law[DEGREE * DEGREE * DEGREE];
        for (int cell = 0; cell < (int)GW_COUNT(law); cell++) {
            const int picks[] = {cell / DEGREE / DEGREE, cell / DEGREE % DEGREE, cell % DEGREE};
            bool taken[DEGREE] = {0};
            law[cell] = 1;
            for (int j = 0; j < 3; j++) {
                double left = 0;
                for (int e = 0; e < DEGREE; e++)
                    left += taken[e] ? 0 : w.edges->weight[e];
                law[cell] *= taken[picks[j]] ? 0 : w.edges->weight[picks[j]] / left;
                taken[picks[j]] = !replace;
            }
        }
        check_distribution(count_triples(batch, 3 * TIMES, DEGREE), law, GW_COUNT(law));
        gw_batch_release(batch);
        gw_store_close(store);
    }
}

Test(neighbors, draws_are_uniform_among_the_edges_in_time_that_are_not_hidden) {
    enum { DEGREE = 12, TIMES = 60000 };
    world w = star(DEGREE);
    for (int64_t e = 0; e < DEGREE; e++)
        w.edges->time[e] += floor((double)(e * 5 % DEGREE) / 2);
    gw_store *store = store_of_world(&w);
    int64_t *links = allot(2 * TIMES, sizeof *links);
    for (size_t i = 0; i < TIMES; i++)
        links[2 * i] = 5; /* edge 4, of the time 4 */
    gw_loader_options options = {
        {(int64_t[]){3}, 1, .edge_ids = true, .time = {"time", .window = 3}},
        .seeds = links,
        .num_seeds = TIMES,
        .kind = GW_LINKS,
        .seed_times = {&(double){TIME_FROM + 4}, GW_F64}};
    gw_batch *batch = one_batch(store, options);
    int64_t *counts = allot(1 << DEGREE, sizeof *counts);
    double *law = allot(1 << DEGREE, sizeof *law);
    for (const int64_t *e = batch->e_id; e < batch->e_id + batch->num_edges; e += 3)
        counts[1 << e[0] | 1 << e[1] | 1 << e[2]]++;
    unsigned allowed = 0;
    for (unsigned e = 0; e < DEGREE; e++)
        allowed |= (unsigned)(e != 4 && fabs(w.edges->time[e] - TIME_FROM - 2.5) < 2) << e;
    for (unsigned subset = 0; subset < 1 << DEGREE; subset++)
        law[subset] = __builtin_popcount(subset) == 3 && (subset & ~allowed) == 0;
    cr_assert_eq(batch->num_edges, 3 * TIMES);
    check_distribution(counts, law, 1 << DEGREE);
    gw_batch_release(batch);
    gw_store_close(store);
}

Test(neighbors, labor_draws_each_subset_equally_often_even_of_repeated_edges) {
    enum { DEGREE = 19, TIMES = 40000 };
    world w = star(DEGREE);
    w.edges->sources[3] = w.edges->sources[4] = w.edges->sources[5];
    gw_store *store = store_of_world(&w);
    gw_loader *loader =
        make_loader(store, (gw_loader_options){{(int64_t[]){3}, 1, .edge_ids = true, .labor = true},
                                               .seeds = allot(TIMES, sizeof(int64_t)),
                                               .num_seeds = TIMES,
                                               .batch_size = 1});
    int64_t counts[DEGREE * (DEGREE - 1) * (DEGREE - 2) / 6] = {0};
    for (gw_batch *batch; (batch = next_batch(loader)); gw_batch_release(batch)) {
        const uint64_t *e = (const uint64_t *)batch->e_id;
        uint64_t high = gw_max(e[0], gw_max(e[1], e[2])), low = gw_min(e[0], gw_min(e[1], e[2]));
        uint64_t middle = e[0] + e[1] + e[2] - high - low;
        counts[high * (high - 1) * (high - 2) / 6 + middle * (middle - 1) / 2 + low]++;
    }
    check_uniform(counts, GW_COUNT(counts));
    gw_loader_free(loader);
    gw_store_close(store);
}

Test(neighbors, labor_draws_as_many_edges_from_fewer_nodes) {
    world w = random_world(false, 2000, 200000, 1, 3);
    gw_store *store = store_of_world(&w);
    gw_loader_options options = {{(int64_t[]){5}, 1}, .batch_size = 200};
    gw_batch *apart = one_batch(store, options);
    options.sample.labor = true;
    gw_batch *together = one_batch(store, options);
    cr_assert(together->num_edges == apart->num_edges &&
                  together->num_nodes < apart->num_nodes * 2 / 3,
              "%ld and %ld nodes", together->num_nodes, apart->num_nodes);
    gw_batch_release(apart);
    gw_batch_release(together);
    gw_store_close(store);
}

Test(neighbors, bad_weights_and_times_are_refused_by_name) {
    const int64_t fanouts[] = {2};
    gw_batch *batch;
    gw_loader_options options = {{fanouts, 1, .weights = "weight"}};
    const float faults[] = {-1, NAN, INFINITY};
    for (size_t f = 0; f < GW_COUNT(faults); f++) {
        world w = star(50);
        w.edges->weight[17] = faults[f];
        gw_store *store = store_of_world(&w);
        FAILS(gw_store_batch(store, &options, &batch, &err), GW_EINVAL,
              "edge 17, from 18 to 0, has");
        gw_store_close(store);
    }
    world w = star(5);
    gw_store *store = store_of_world(&w);
    const struct {
        gw_time_options time;
        double seed_time;
        gw_status status;
        const char *words;
    } cases[] = {{{"time"}, TIME_FROM * 1000, GW_EINVAL, "another unit"},
                 {{"time"}, 2017, GW_EINVAL, "another unit"},
                 {{"time"}, NAN, GW_EINVAL, "seed 0 has the time nan"},
                 {{"time"}, 0, GW_EINVAL, "give seed times"},
                 {{"when"}, 0, GW_ENAME, "'when'"},
                 {{"time", .window = -1}, 0, GW_EINVAL, "window -1"},
                 {{.latest = true}, 0, GW_EINVAL, "need a tensor of times"}};
    for (size_t c = 0; c < GW_COUNT(cases); c++) {
        double time = cases[c].seed_time;
        options = (gw_loader_options){{fanouts, 1, .time = cases[c].time},
                                      .seed_times = {time == 0 ? NULL : &time, GW_F64}};
        FAILS(gw_store_batch(store, &options, &batch, &err), cases[c].status, cases[c].words);
    }
    options.sample.time = (gw_time_options){"time"};
    options.seed_times = (gw_array){&(int64_t){INT64_MAX}, GW_I64};
    batch = one_batch(store, options);
    cr_assert_eq(batch->num_edges, 2);
    gw_batch_release(batch);
    gw_store_close(store);
}

/* Walks, clusters and GraphSAINT. */
#include <math.h>

#include "tests/support/reference.h"
#include "tests/support/world.h"

SUITE(walks);

enum { NODES = 8 };

/* The summed weights of the edges from one node to another, or their number. */
static double between(const world_edges *list, bool weighted, int64_t from, int64_t to) {
    double sum = 0;
    for (int64_t e = 0; e < list->count; e++)
        if (list->sources[e] == from && (to < 0 || list->destinations[e] == to))
            sum += weighted ? list->weight[e] : 1;
    return sum;
}

/* The chance of the step from walk[0] to walk[1], after walk[-1] unless it is the first. */
static double chance(const world_edges *list, bool weighted, const double pq[2],
                     const int64_t *walk, bool first) {
    if (walk[0] == GW_NO_NODE || between(list, weighted, walk[0], -1) == 0)
        return walk[1] == GW_NO_NODE;
    double total = 0, own = 0;
    for (int64_t next = 0; next < NODES; next++) {
        double bias = first                                      ? 1
                      : next == walk[-1]                         ? 1 / pq[0]
                      : between(list, false, walk[-1], next) > 0 ? 1
                                                                 : 1 / pq[1];
        total += bias * between(list, weighted, walk[0], next);
        own += next == walk[1] ? bias * between(list, weighted, walk[0], next) : 0;
    }
    return own / total;
}

Test(walks, every_path_has_its_exact_probability) {
    enum { STEPS = 3, BASE = NODES + 1, PATHS = NODES * BASE * BASE * BASE };
    const double settings[][2] = {{1, 1}, {1, 0.5}, {0.25, 4}, {4, 0.25}, {1e6, 1e-6}, {1e-4, 1e4}};
    world w = random_world(false, NODES, 26, 1, 6);
    for (int64_t e = 0; e < w.edges->count; e++) /* which makes the last node a dead end */
        w.edges->sources[e] %= NODES - 1;
    gw_store *store = store_of_world(&w);
    for (size_t c = 0; c < 2 * GW_COUNT(settings); c++) {
        const double *pq = settings[c / 2];
        gw_batch *batch =
            one_batch(store, (gw_loader_options){{.weights = c % 2 ? "weight" : NULL},
                                                 .kind = GW_WALKS,
                                                 .walks = {STEPS, 10000, pq[0], pq[1]}});
        int64_t *counts = allot(PATHS, sizeof *counts);
        double *law = allot(PATHS, sizeof *law);
        for (const int64_t *n = batch->walks; n < batch->walks + batch->batch_size * (STEPS + 1);
             n += STEPS + 1)
            counts[((n[0] * BASE + n[1] + 1) * BASE + n[2] + 1) * BASE + n[3] + 1]++;
        for (int64_t path = 0; path < PATHS; path++) {
            const int64_t walk[] = {path / BASE / BASE / BASE, path / BASE / BASE % BASE - 1,
                                    path / BASE % BASE - 1, path % BASE - 1};
            law[path] = 1;
            for (int step = 0; step < STEPS && law[path] > 0; step++)
                law[path] *= chance(w.edges, c % 2, pq, walk + step, step == 0);
        }
        check_distribution(counts, law, PATHS);
        gw_batch_release(batch);
    }
    gw_store_close(store);
}

Test(walks, a_metapath_is_followed_until_a_dead_end) {
    world w = random_world(true, 60, 150, 1, 7);
    gw_store *store = store_of_world(&w);
    const size_t types[] = {WRITES, CITES, REV_WRITES};
    gw_loader_options options = {
        .kind = GW_WALKS,
        .walks = {7, 20, .metapath = {(const char *[]){"writes", "cites", "rev_writes"}, 3}}};
    gw_batch *batch = one_batch(store, options);
    cr_assert(batch->batch_size == 600 && gw_batch_steps(batch) > 600 &&
              gw_batch_steps(batch) < 7 * 600);
    for (int64_t i = 0; i < batch->batch_size; i++) {
        const int64_t *walk = batch->walks + 8 * i;
        CHECK(walk[0] == i % 30);
        for (int step = 0; step < 7; step++) {
            const world_edges *list = &w.edges[types[step % 3]];
            CHECK((between(list, false, walk[step], walk[step + 1]) > 0) ==
                  (walk[step + 1] != GW_NO_NODE));
        }
    }
    gw_batch_release(batch);
    options.walks.metapath.count = 2;
    FAILS(gw_store_batch(store, &options, &batch, &err), GW_EINVAL, "after step 2");
    options.walks.metapath.count = 0;
    FAILS(gw_store_batch(store, &options, &batch, &err), GW_ENAME, "more than one edge type");
    gw_store_close(store);
}

Test(walks, are_the_same_in_batches_of_any_size_and_can_stay_put) {
    world w = random_world(false, 500, 1500, 1, 8);
    gw_store *store = store_of_world(&w);
    gw_loader_options options = {.kind = GW_WALKS, .walks = {9, 2, 2, 0.5}};
    gw_batch *all = one_batch(store, options);
    options.batch_size = 77;
    options.walks.stay = true;
    gw_loader *loader = make_loader(store, options);
    const int64_t *expected = all->walks;
    for (gw_batch *batch; (batch = next_batch(loader)); gw_batch_release(batch))
        for (int64_t i = 0; i < 10 * batch->batch_size; i++, expected++)
            CHECK(batch->walks[i] == (*expected == GW_NO_NODE ? batch->walks[i - 1] : *expected));
    cr_assert(expected - all->walks == 10000 && gw_batch_steps(all) < 9000);
    gw_batch_release(all);
    gw_loader_free(loader);
    gw_store_close(store);
}

/* Few walks are not worth the leaps that many are taken by. */
Test(walks, are_the_same_with_leaps_as_without) {
    const double settings[][2] = {{1, 1}, {2, 0.5}, {0.01, 50}};
    world w = random_world(false, 3000, 18000, 1, 8);
    for (size_t c = 0; c < GW_COUNT(settings); c++) {
        if (c > 0) { /* node2vec leaps only where every edge has its reverse */
            memcpy(w.edges->sources + 9000, w.edges->destinations, 9000 * sizeof(int64_t));
            memcpy(w.edges->destinations + 9000, w.edges->sources, 9000 * sizeof(int64_t));
        }
        gw_store *store = store_of_world(&w);
        gw_loader_options options = {.batch_size = 400,
                                     .max_batches = 1,
                                     .kind = GW_WALKS,
                                     .walks = {9, 1, settings[c][0], settings[c][1]}};
        gw_loader *few = make_loader(store, options);
        options.max_batches = 0;
        gw_loader *many = make_loader(store, options);
        gw_batch *stepped = next_batch(few), *leapt = next_batch(many);
        cr_assert_gt(gw_loader_report(many).plan.resident,
                     gw_loader_report(few).plan.resident + 18000 * 8);
        cr_assert(hash_typed_batch(stepped) == hash_typed_batch(leapt) &&
                  gw_batch_steps(leapt) < 3600);
        gw_batch_release(stepped);
        gw_batch_release(leapt);
        gw_loader_free(few);
        gw_loader_free(many);
        gw_store_close(store);
    }
}

Test(walks, clusters_cover_each_node_once_with_the_edges_among_them) {
    world w = random_world(false, 300, 2000, 2, 9);
    gw_store *store = store_of_world(&w);
    gw_loader_options options = world_options(&w, NULL, 0);
    options.kind = GW_CLUSTERS;
    options.batch_size = 3;
    options.shuffle = GW_SHUFFLE_UNIFORM;
    gw_loader *loader = make_loader(store, options);
    cr_assert_eq(gw_loader_length(loader), (gw_store_describe(store)->node_types->parts + 2) / 3);
    int64_t visits[300] = {0}, nodes = 0;
    for (gw_batch *batch; (batch = next_batch(loader)); gw_batch_release(batch)) {
        check_induced(&w, &options, batch);
        for (int64_t i = 0; i < batch->num_nodes; i++, nodes++)
            CHECK(visits[batch->n_id[i]]++ == 0);
    }
    cr_assert_eq(nodes, 300);
    gw_loader_free(loader);
    gw_store_close(store);
}

/* With one root and one step, a subgraph is a node and one of its out-neighbours. */
Test(walks, graphsaint_draws_and_norms_have_their_exact_probabilities) {
    enum { BATCHES = 20000 };
    world w = random_world(false, NODES, 26, 2, 6);
    gw_store *store = store_of_world(&w);
    gw_loader_options options = world_options(&w, NULL, 0);
    options.kind = GW_SAINT;
    options.batch_size = 1;
    options.max_batches = BATCHES;
    options.walks = (gw_walk_options){1, .coverage = 20000};
    double law[NODES][NODES] = {0}, seen[NODES] = {0};
    for (int64_t root = 0; root < NODES; root++)
        for (int64_t next = 0; next < NODES; next++) {
            double degree = between(w.edges, false, root, -1);
            double share =
                (degree > 0 ? between(w.edges, false, root, next) / degree : root == next) / NODES;
            law[root < next ? root : next][root < next ? next : root] += share;
            seen[root] += share;
            seen[next] += root == next ? 0 : share;
        }
    gw_loader *loader = make_loader(store, options);
    int64_t counts[NODES * NODES] = {0};
    for (gw_batch *batch; (batch = next_batch(loader)); gw_batch_release(batch)) {
        const int64_t *n_id = batch->n_id, last = n_id[batch->num_nodes - 1];
        const float *node_norm = batch->tensors[1].array.data;
        const float *edge_norm = batch->edge_types->tensors[1].array.data;
        check_induced(&w, &options, batch);
        counts[n_id[0] * NODES + last]++;
        CHECK(fabs(node_norm[0] * NODES * seen[n_id[0]] - 1) < 0.05);
        for (int64_t e = 0; e < batch->num_edges; e++) {
            int64_t from = n_id[batch->edge_index[e]],
                    to = n_id[batch->edge_index[batch->num_edges + e]];
            CHECK(fabs(edge_norm[e] * (from == to ? seen[from] : law[n_id[0]][last]) / seen[from] -
                       1) < 0.12);
        }
    }
    check_distribution(counts, (const double *)law, GW_COUNT(counts));
    gw_loader_free(loader);
    gw_store_close(store);
}

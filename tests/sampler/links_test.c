/* Negatives, and where links come from. neighbors_test.c checks the subgraphs around them. */
#include "tests/support/reference.h"
#include "tests/support/world.h"

SUITE(links);

enum { NODES = 9, TIMES = 30000 };

static int64_t end_of(const gw_batch *batch, int64_t end, int64_t pair) {
    return batch->n_id[batch->edge_label_index[end * batch->num_pairs + pair]];
}

Test(links, negatives_follow_their_weights_among_the_pairs_that_are_allowed) {
    world w = random_world(false, NODES, 30, 1, 4);
    gw_store *store = store_of_world(&w);
    const world_edges *list = w.edges;
    const int64_t link[] = {list->sources[0], list->destinations[0]};
    for (unsigned c = 0; c < 24; c++) {
        bool triplet = c & 1, weighted = c & 2, unchecked = c & 4;
        const char *time = (const char *[]){NULL, "time", "born"}[c / 8];
        double moment = TIME_FROM + MOMENTS / 16.0;
        int64_t year = BORN_FROM + MOMENTS - 8;
        gw_loader_options options = {{.time.tensor = time},
                                     .seeds = link,
                                     .num_seeds = 1,
                                     .kind = GW_LINKS,
                                     .links = {TIMES, triplet, unchecked}};
        options.links.source_weights = options.links.destination_weights =
            weighted ? "appeal" : NULL;
        if (time)
            options.seed_times =
                c / 8 == 1 ? (gw_array){&moment, GW_F64} : (gw_array){&year, GW_I64};
        gw_batch *batch = one_batch(store, options);
        int64_t counts[NODES * NODES] = {0};
        double chances[NODES], law[NODES * NODES];
        for (int64_t i = 1; i < batch->num_pairs; i++)
            counts[end_of(batch, 0, i) * NODES + end_of(batch, 1, i)]++;
        for (int node = 0; node < NODES; node++)
            chances[node] = c / 8 == 2 && w.nodes->born[node] > year ? 0
                            : weighted                               ? w.nodes->appeal[node]
                                                                     : 1;
        for (int from = 0; from < NODES; from++)
            for (int to = 0; to < NODES; to++)
                law[from * NODES + to] = (triplet ? from == link[0] : chances[from]) * chances[to] *
                                         (unchecked || from != to);
        for (int64_t e = 0; e < list->count && !unchecked; e++)
            if (e == 0 || c / 8 != 1 || list->time[e] <= moment)
                law[list->sources[e] * NODES + list->destinations[e]] = 0;
        check_distribution(counts, law, GW_COUNT(law));
        gw_batch_release(batch);
    }
    gw_store_close(store);
}

Test(links, the_last_possible_negative_is_found_and_none_is_an_error) {
    enum { LEAVES = 5000 };
    int64_t(*edges)[2] = allot(LEAVES, sizeof *edges);
    for (int64_t e = 0; e < LEAVES; e++)
        edges[e][1] = e + 1;
    gw_loader_options options = {
        .seeds = edges[0], .num_seeds = 1, .kind = GW_LINKS, .links = {3, true}};
    world w = listed_world(LEAVES + 2, (const int64_t(*)[2])edges, LEAVES);
    gw_store *store = store_of_world(&w);
    gw_batch *batch = one_batch(store, options);
    for (int64_t i = 1; i < 4; i++)
        cr_assert_eq(end_of(batch, 1, i), LEAVES + 1);
    gw_batch_release(batch);
    gw_store_close(store);
    w.nodes->count--;
    store = store_of_world(&w);
    FAILS(gw_store_batch(store, &options, &batch, &err), GW_EINVAL,
          "link 0 has no possible negative");
    options.sample.time.tensor = "born";
    options.seed_times = (gw_array){&(int64_t){BORN_FROM - 1}, GW_I64};
    FAILS(gw_store_batch(store, &options, &batch, &err), GW_EINVAL, "no node to draw at its time");
    gw_store_close(store);
}

Test(links, every_edge_is_a_link_once_an_epoch_with_its_own_time) {
    world w = random_world(false, 300, 2500, 1, 5);
    gw_store *store = store_of_world(&w);
    for (gw_shuffle shuffle = GW_SHUFFLE_NONE; shuffle <= GW_SHUFFLE_UNIFORM; shuffle++) {
        gw_loader *loader = make_loader(store, (gw_loader_options){{.time.tensor = "time"},
                                                                   .batch_size = 100,
                                                                   .shuffle = shuffle,
                                                                   .kind = GW_LINKS});
        int64_t *visits = allot(2500, sizeof *visits), in_place = 0, quarters[16] = {0};
        for (gw_batch *batch; (batch = next_batch(loader)); gw_batch_release(batch))
            for (int64_t i = 0; i < batch->batch_size; i++) {
                int64_t edge = batch->input_id[i], turn = batch->number * 100 + i;
                CHECK(visits[edge]++ == 0 && end_of(batch, 0, i) == w.edges->sources[edge] &&
                      end_of(batch, 1, i) == w.edges->destinations[edge] &&
                      ((double *)batch->seed_time.data)[i] == w.edges->time[edge]);
                in_place += edge == turn;
                quarters[turn / 625 * 4 + edge / 625]++;
            }
        cr_assert(shuffle ? in_place < 10 : in_place == 2500);
        if (shuffle)
            check_uniform(quarters, 16);
        gw_loader_free(loader);
    }
    gw_store_close(store);
}

/* Whether the batch has a negative that is this split's first edge. */
static bool draws_as_negative(gw_store *store, const char *seeds, const gw_edge_split *split) {
    gw_batch *batch = one_batch(
        store, (gw_loader_options){.split = seeds, .kind = GW_LINKS, .links.negatives = 300});
    bool drawn = false;
    for (int64_t i = batch->batch_size; i < batch->num_pairs; i++)
        drawn |= end_of(batch, 0, i) == split->edges[0] && end_of(batch, 1, i) == split->edges[1];
    gw_batch_release(batch);
    return drawn;
}

Test(links, held_out_edges_are_negatives_only_for_training) {
    int64_t ends[2][40];
    for (int64_t e = 0; e < 40; e++) {
        ends[0][e] = e % 20;
        ends[1][e] = (e + 1 + e / 20) % 20;
    }
    gw_import_options importing = {.edges.array = {ends, GW_I64, 2, {2, 40}},
                                   .edge_splits = (gw_input[]){{"val", "0.2"}, {"test", "0.2"}},
                                   .num_edge_splits = 2};
    OK(gw_import("g.gw", &importing, &err));
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    const gw_edge_split *test;
    OK(gw_store_edge_split(store, "test", &test, &err));
    cr_assert(draws_as_negative(store, NULL, test));
    cr_assert(!draws_as_negative(store, "val", test) && !draws_as_negative(store, "test", test));
    gw_batch *batch = one_batch(store, (gw_loader_options){{(int64_t[]){-1, -1}, 2},
                                                           .split = "test",
                                                           .kind = GW_LINKS,
                                                           .links.hide = GW_HIDE_NOTHING});
    cr_assert(batch->batch_size == test->count && batch->num_edges > 0);
    for (int64_t i = 0; i < test->count; i++) {
        cr_assert(end_of(batch, 0, i) == test->edges[2 * i] &&
                  end_of(batch, 1, i) == test->edges[2 * i + 1]);
        for (int64_t e = 0; e < batch->num_edges; e++)
            CHECK(batch->n_id[batch->edge_index[e]] != test->edges[2 * i] ||
                  batch->n_id[batch->edge_index[batch->num_edges + e]] != test->edges[2 * i + 1]);
    }
    gw_batch_release(batch);
    gw_store_close(store);
}

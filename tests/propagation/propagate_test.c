#include <math.h>
#include <sched.h>

#include "tests/support/support.h"

SUITE(propagate);

/* One hop, edge by edge, in doubles. */
static float *reference_hop(const graph *g, const float *x, gw_aggregation kind) {
    size_t width = (size_t)g->width, values = (size_t)g->nodes * width;
    double *degrees = allot((size_t)g->nodes, sizeof *degrees), *sums = allot(values, sizeof *sums);
    int64_t edges = g->edges + (kind == GW_AGGREGATE_GCN ? g->nodes : 0);
    for (int pass = 0; pass < 2; pass++)
        for (int64_t e = 0; e < edges; e++) {
            int64_t u = e < g->edges ? g->sources[e] : e - g->edges;
            int64_t v = e < g->edges ? g->destinations[e] : u;
            if (kind == GW_AGGREGATE_GCN && u == v && e < g->edges)
                continue;
            degrees[v] += pass == 0;
            double weight = kind == GW_AGGREGATE_SUM    ? 1
                            : kind == GW_AGGREGATE_MEAN ? 1 / degrees[v]
                            : degrees[u] > 0            ? 1 / sqrt(degrees[u] * degrees[v])
                                                        : 0;
            for (size_t c = 0; pass == 1 && c < width; c++)
                sums[(size_t)v * width + c] += weight * x[(size_t)u * width + c];
        }
    float *out = allot(values, sizeof *out);
    gw_convert_to_float(sums, GW_F64, values, out);
    return out;
}

static void check_close(const float *got, const float *expected, size_t count) {
    double error = 0, norm = 0;
    for (size_t i = 0; i < count; i++) {
        error += fabs((double)got[i] - expected[i]);
        norm += fabs((double)expected[i]);
    }
    cr_assert(error < 1e-5 * norm, "off by %g of %g", error, norm);
}

static float *propagate(gw_store_options settings, gw_propagate_options options) {
    gw_store *store = open_store("g.gw", settings);
    gw_outputs *outputs;
    OK(gw_propagate(store, &options, NULL, &outputs, &err));
    gw_store_close(store);
    gw_array shape = gw_outputs_shape(outputs);
    float *rows = allot((size_t)shape.shape[0], gw_array_row_bytes(&shape));
    OK(gw_outputs_read(outputs, rows, NULL, &err));
    gw_outputs_free(outputs);
    return rows;
}

static float *read_saved(const graph *g, const char *name) {
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    int64_t *nodes = allot((size_t)g->nodes, sizeof *nodes);
    float *rows = allot((size_t)(g->nodes * g->width), sizeof *rows);
    for (int64_t node = 0; node < g->nodes; node++)
        nodes[node] = node;
    OK(gw_store_verify(store, NULL, &err));
    OK(gw_store_gather(store, name, nodes, (size_t)g->nodes, rows, &err));
    gw_store_close(store);
    return rows;
}

Test(propagate, is_exact_and_the_same_on_any_budget) {
    graph g = random_graph(15000, 60000, 107, 1);
    gw_store_close(store_of(&g));
    size_t values = (size_t)(g.nodes * g.width);
    const gw_store_options tight[] = {{3 * GW_MIB, 1, GW_IO_MMAP}, {6 * GW_MIB, 3}, {16 * GW_MIB}};
    for (gw_aggregation kind = 0; kind < GW_AGGREGATE_CUSTOM; kind++) {
        gw_propagate_options options = {"x", kind, (gw_layer[2]){{0}}, 2};
        float *first = reference_hop(&g, g.x, kind),
              *roomy = propagate((gw_store_options){0}, options);
        check_close(roomy, reference_hop(&g, first, kind), values);
        for (size_t t = 0; t < GW_COUNT(tight); t++)
            cr_assert(memcmp(propagate(tight[t], options), roomy, values * sizeof *roomy) == 0);
        gw_store *store = open_store("g.gw", tight[kind % GW_COUNT(tight)]);
        gw_outputs *none;
        options.rows = allot(values, sizeof *roomy);
        OK(gw_propagate(store, &options, NULL, &none, &err));
        cr_assert(!none && memcmp(options.rows, roomy, values * sizeof *roomy) == 0);
        gw_store_close(store);
        options.rows = NULL;
        options.layers = (gw_layer[]){{.save_as = "one"}, {.save_as = "two"}};
        options.replace = true;
        propagate(tight[kind % GW_COUNT(tight)], options);
        check_close(read_saved(&g, "one"), first, values);
        cr_assert(memcmp(read_saved(&g, "two"), roomy, values * sizeof *roomy) == 0);
    }
}

Test(propagate, given_nodes_get_the_same_rows) {
    graph g = random_graph(20000, 50000, 40, 2);
    gw_store_close(store_of(&g));
    size_t width = (size_t)g.width;
    gw_propagate_options options = {.layers = (gw_layer[2]){{0}}, .num_layers = 2, .replace = true};
    const float *all = propagate((gw_store_options){0}, options);
    int64_t *nodes = allot(15000, sizeof *nodes);
    gw_random random = gw_random_seed(1);
    for (size_t i = 0; i < 15000; i++)
        nodes[i] = 1 + (int64_t)gw_random_below(&random, (uint64_t)g.nodes - 1);
    options.nodes = nodes;
    options.layers = (gw_layer[]){{0}, {.save_as = "some"}};
    for (options.num_nodes = 15000; options.num_nodes > 0; options.num_nodes /= 20)
        for (size_t memory = 0; memory <= 2 * GW_MIB; memory += 2 * GW_MIB) {
            const float *rows = propagate((gw_store_options){memory}, options);
            const float *saved = read_saved(&g, "some");
            for (size_t i = 0; i < options.num_nodes; i++) {
                const float *expected = all + (size_t)nodes[i] * width;
                if (memcmp(rows + i * width, expected, width * sizeof *rows) != 0 ||
                    memcmp(saved + (size_t)nodes[i] * width, expected, width * sizeof *rows) != 0)
                    cr_assert_fail("row %zu of %zu differs", i, options.num_nodes);
            }
            cr_assert(isnan(saved[0]));
        }
}

static gw_status convolve_as_gcn(void *out, const gw_neighborhood *nodes, gw_array *result,
                                 gw_error *error) {
    (void)error;
    int64_t width = nodes->width;
    float *rows = memset(out, 0, (size_t)(nodes->num_targets * width) * sizeof *rows);
    for (int64_t e = -nodes->num_targets; e < nodes->num_edges; e++) {
        int64_t u = e < 0 ? ~e : nodes->edge_index[e];
        int64_t v = e < 0 ? u : nodes->edge_index[nodes->num_edges + e];
        float weight = 1 / sqrtf((nodes->degrees[u] + 1) * (nodes->degrees[v] + 1));
        for (int64_t c = 0; (e < 0 || u != v) && c < width; c++)
            rows[v * width + c] += weight * nodes->x[u * width + c];
    }
    *result = (gw_array){rows, GW_F32, 2, {nodes->num_targets, width}};
    return GW_OK;
}

Test(propagate, neighborhoods_hold_all_that_a_layer_needs) {
    graph g = random_graph(40000, 100000, 30, 3);
    size_t values = (size_t)(g.nodes * g.width);
    gw_store *store = store_of(&g);
    gw_layer layer = {.convolve = convolve_as_gcn, .context = allot(values, sizeof(float))};
    gw_propagate_options options = {"x", GW_AGGREGATE_CUSTOM, (gw_layer[]){layer, layer}, 2};
    float *expected = reference_hop(&g, reference_hop(&g, g.x, GW_AGGREGATE_GCN), GW_AGGREGATE_GCN);
    check_close(propagate((gw_store_options){0}, options), expected, values);
    check_close(propagate((gw_store_options){7 * GW_MIB}, options), expected, values);
    float *degrees = allot((size_t)g.nodes, sizeof *degrees);
    OK(gw_store_gcn_degrees(store, degrees, NULL, &err));
    for (int64_t e = 0; e < g.edges; e++)
        degrees[g.destinations[e]] -= (float)(g.sources[e] != g.destinations[e]);
    cr_assert(memcmp(degrees, allot((size_t)g.nodes, sizeof *degrees),
                     (size_t)g.nodes * sizeof *degrees) == 0);
    gw_store_close(store);
}

Test(propagate, shares_the_budget_with_a_loader) {
    graph g = random_graph(300000, 1000000, 64, 4);
    gw_store_close(store_of(&g));
    gw_store *store = open_store("g.gw", (gw_store_options){24 * GW_MIB});
    gw_propagate_options options = {.layers = (gw_layer[]){{0}, {.save_as = "h"}}, .num_layers = 2};
    gw_outputs *outputs;
    gw_loader_options sampling = loading((int64_t[]){5, 5}, 2, 64);
    sampling.max_batches = 300;
    gw_loader *loader = make_loader(store, sampling);
    peak_memory_growth();
    gw_batch_release(next_batch(loader));
    OK(gw_propagate(store, &options, NULL, &outputs, &err));
    OK(gw_outputs_export(outputs, "p.csv", &(gw_predictions_options){.brief = true}, NULL, &err));
    size_t growth = peak_memory_growth();
    /* Code, stacks and what the loader keeps come on top. With its window, it would be 45. */
    cr_assert(growth > 12 * GW_MIB && growth < 30 * GW_MIB, "%zu", growth);
    gw_outputs_free(outputs);
    gw_batch *second = next_batch(loader);
    cr_assert_eq(second->number, 1);
    gw_batch_release(second);
    gw_loader_free(loader);
    gw_store_close(store);
}

static bool refuse(void *context, const char *stage, int64_t done, int64_t total) {
    (void)stage, (void)done, (void)total;
    *(atomic_bool *)context = true;
    return false;
}

static gw_status wait_for_refusal(void *refused, const float *input, size_t count, float *out,
                                  gw_error *error) {
    (void)input, (void)error;
    while (!*(atomic_bool *)refused)
        sched_yield();
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    memset(out, 0, count * sizeof *out);
    return GW_OK;
}

Test(propagate, a_failure_is_named_and_changes_nothing) {
    graph g = random_graph(3000, 9000, 4, 5);
    g.x[4L * 1234] = NAN;
    gw_store *store = store_of(&g);
    int entries = count_entries("g.gw");
    gw_layer layer = {.save_as = "h"};
    gw_propagate_options options = {.layers = &layer, .num_layers = 1};
    gw_outputs *out;
    FAILS(gw_propagate(store, &options, NULL, &out, &err), GW_ERANGE, "value for node 1234");
    FAILS(gw_propagate(store, &options, &(gw_resources){100000}, &out, &err), GW_ENOMEM,
          "and the budget is 97.7 KiB");
    atomic_bool refused = false;
    layer = (gw_layer){wait_for_refusal, 1, .context = &refused, .save_as = "h"};
    FAILS(gw_propagate(store, &options, &(gw_resources){0, 0, refuse, &refused}, &out, &err),
          GW_ECANCELED, "canceled");
    layer = (gw_layer){.save_as = "x"};
    FAILS(gw_propagate(store, &options, NULL, &out, &err), GW_EEXIST, "has a tensor 'x' already");
    layer.save_as = NULL;
    options.nodes = (int64_t[]){3000};
    options.num_nodes = 1;
    FAILS(gw_propagate(store, &options, NULL, &out, &err), GW_ERANGE, "node 3000 is outside");
    cr_assert(!out && count_entries("g.gw") == entries);
    gw_store_close(store);
}

Test(propagate, predictions_have_names_and_probabilities) {
    graph g = make_graph(2, 2, 2);
    memcpy(g.sources, (int64_t[]){0, 1, 1, 0}, 4 * sizeof *g.sources);
    memcpy(g.x, (float[]){0, logf(3), logf(4), 0}, 4 * sizeof *g.x);
    gw_store *store = store_of(&g);
    gw_outputs *outputs;
    OK(gw_propagate(store, &(gw_propagate_options){"x", GW_AGGREGATE_SUM, &(gw_layer){0}, 1}, NULL,
                    &outputs, &err));
    gw_predictions_options options = {.names = {(const char *[]){"cat", "a,b"}, 2}};
    OK(gw_outputs_export(outputs, "p.csv", &options, NULL, &err));
    cr_assert_str_eq(read_file("p.csv", NULL), "id,class,probability,cat,\"a,b\"\n"
                                               "0,cat,0.8,0.8,0.2\n"
                                               "1,\"a,b\",0.75,0.25,0.75\n");
    options = (gw_predictions_options){GW_PREDICT_LABELS};
    OK(gw_outputs_export(outputs, "p.csv", &options, NULL, &err));
    cr_assert_str_eq(read_file("p.csv", NULL), "id,0,1\n0,0.8,0.5\n1,0.5,0.75\n");
    gw_outputs_free(outputs);
    gw_store_close(store);
}

Test(propagate, random_features_follow_the_index_and_the_seed) {
    graph g = random_graph(9000, 20000, 70, 6);
    const float *drawn[3];
    for (int run = 0; run < 3; run++) {
        gw_import_options importing = import_options(&g);
        importing.order = run == 1 ? GW_ORDER_INPUT : GW_ORDER_METIS;
        cr_assert(run == 0 || rename("g.gw", run == 1 ? "first" : "second") == 0);
        OK(gw_import("g.gw", &importing, &err));
        gw_store *store = open_store("g.gw", (gw_store_options){0});
        gw_random_features_options options = {.width = 70, .seed = run == 2};
        FAILS(gw_store_add_random_features(store, &options, NULL, &err), GW_EEXIST, "'x' already");
        options.replace = true;
        OK(gw_store_add_random_features(store, &options, NULL, &err));
        gw_store_close(store);
        drawn[run] = read_saved(&g, "x");
    }
    int64_t counts[4] = {0};
    for (int64_t i = 0; i < g.nodes * g.width; i++)
        counts[(drawn[0][i] == 1) + 2 * (drawn[2][i] == -1)]++;
    check_uniform(counts, 4);
    cr_assert(memcmp(drawn[0], drawn[1], (size_t)(g.nodes * g.width) * sizeof(float)) == 0);
}

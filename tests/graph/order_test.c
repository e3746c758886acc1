#include <signal.h>

#include "tests/support/support.h"

SUITE(order);

static double cut_of(const char *path) {
    gw_store *store = open_store(path, (gw_store_options){0});
    const gw_store_info *info = gw_store_describe(store);
    double cut = (double)info->edge_types->cut_edges / (double)info->num_edges;
    gw_store_close(store);
    return cut;
}

/* 35% of the generator's edges are drawn without regard to the community. */
static void check_communities_are_found(int64_t nodes, int64_t edges, size_t memory) {
    OK(gw_generate("files",
                   &(gw_generate_options){.num_nodes = nodes, .num_edges = edges, .features = 1},
                   &err));
    import_generated("metis", (gw_import_options){.resources.memory = memory});
    import_generated("input", (gw_import_options){.order = GW_ORDER_INPUT});
    cr_assert_lt(cut_of("metis"), 0.37, "%f", cut_of("metis"));
    cr_assert_gt(cut_of("input"), 0.7);
}

Test(order, metis_finds_the_communities) {
    check_communities_are_found(16384, 300000, 0);
}

Test(order, and_finds_them_through_clusters_within_a_small_budget) {
    check_communities_are_found(131072, 2600000, 12 * GW_MIB);
}

Test(order, does_not_depend_on_the_threads) {
    OK(gw_generate("files", &(gw_generate_options){.num_nodes = 40000, .features = 1}, &err));
    import_generated("one", (gw_import_options){.resources.threads = 1});
    import_generated("eight", (gw_import_options){.resources.threads = 8});
    cr_assert_str_eq(read_file("one/manifest.json", NULL), read_file("eight/manifest.json", NULL));
}

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)number, (void)info, (void)context;
}

Test(order, metis_leaves_the_host_alone) {
    struct sigaction before = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, after;
    sigaction(SIGTERM, &before, NULL);
    signal(SIGCHLD, SIG_IGN); /* so that nobody can wait for the child */
    srandom(5);
    long expected = random();
    srandom(5);
    /* With nearly as many parts as nodes, METIS complains on standard output. */
    cr_assert(freopen("printed", "w", stdout));
    fputs("once", stdout);
    graph g = random_graph(100, 300, 1, 1);
    gw_import_options options = import_options(&g);
    options.parts = 100;
    OK(gw_import("g.gw", &options, &err));
    fflush(stdout);
    cr_assert_str_eq(read_file("printed", NULL), "once");
    cr_assert_eq(random(), expected);
    sigaction(SIGTERM, NULL, &after);
    cr_assert(after.sa_sigaction == on_signal && (after.sa_flags & SA_SIGINFO));
}

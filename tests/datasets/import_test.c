#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/support.h"

SUITE(import);

static gw_store *import_text(const char *text, gw_import_options options) {
    static char path[] = "a.gw";
    path[0]++;
    write_text("edges.txt", text);
    options.edges.path = "edges.txt";
    OK(gw_import(path, &options, &err));
    return open_store(path, (gw_store_options){0});
}

#define CHECK_EDGES(store, ...)                                                                    \
    do {                                                                                           \
        const int64_t expected[] = {__VA_ARGS__};                                                  \
        cr_assert_eq((size_t)gw_store_describe(store)->num_edges, GW_COUNT(expected) / 3);         \
        cr_assert_arr_eq(list_edges(store), expected, sizeof expected);                            \
    } while (0)

Test(import, edges_are_kept_as_listed) {
    gw_store *store = import_text("0,1\n1,0\n0,1\n2,2\n", (gw_import_options){.num_nodes = 5});
    CHECK_EDGES(store, 0, 1, 0, 0, 1, 2, 1, 0, 1, 2, 2, 3);
    const gw_store_info *info = gw_store_describe(store);
    cr_assert(info->num_nodes == 5 && info->edge_types->directed && !info->node_types->ids &&
              info->edge_types->max_degree == 2);
    cr_assert_arr_eq(info->edge_types->degree_bins, ((int64_t[]){2, 2, 1, 0}), 32);
    gw_store_close(store);
}

Test(import, undirected_gives_each_pair_both_directions_once) {
    gw_store *store =
        import_text("0,1\n1,0\n0,1\n2,2\n2,1\n", (gw_import_options){.undirected = true});
    CHECK_EDGES(store, 0, 1, 0, 1, 0, 1, 1, 2, 4, 2, 1, 4, 2, 2, 3);
    cr_assert(!gw_store_describe(store)->edge_types->directed);
    gw_store_close(store);
}

Test(import, sparse_ids_are_ranked_and_splits_follow_them) {
    write_text("train.txt", "id\n4000000000\n-7\n");
    gw_import_options options = {.splits = &(gw_input){"train", "train.txt"}, .num_splits = 1};
    gw_store *store = import_text("4000000000 5\n-7 4000000000\n9223372036854775807 5\n", options);
    CHECK_EDGES(store, -7, 4000000000, 1, 4000000000, 5, 0, INT64_MAX, 5, 2);
    const gw_store_info *info = gw_store_describe(store);
    cr_assert(info->num_nodes == 4 && info->node_types->ids[1] == 5 &&
              info->node_types->splits->without_in_edges == 1);
    cr_assert_arr_eq(info->node_types->splits->nodes, ((int64_t[]){2, 0}), 16);
    int64_t node;
    OK(gw_store_index(store, NULL, (int64_t[]){5}, 1, &node, &err));
    cr_assert_eq(node, 1);
    FAILS(gw_store_index(store, NULL, (int64_t[]){6}, 1, &node, &err), GW_ERANGE,
          "no node with the id 6");
    gw_store_close(store);
    write_text("edges.txt", "4000000000 5\n");
    options.edges.path = "edges.txt";
    FAILS(gw_import("z.gw", &options, &err), GW_ERANGE, "train.txt:3: no node has the id -7");
}

Test(import, every_form_of_an_edge_list_gives_the_same_store) {
    graph g = random_graph(50000, 90000, 1, 1);
    int32_t *pairs = allot((size_t)g.edges, 2 * sizeof *pairs);
    FILE *text = fopen("edges.csv", "w");
    for (int64_t e = 0; e < g.edges; e++) {
        pairs[2 * e] = (int32_t)g.sources[e];
        pairs[2 * e + 1] = (int32_t)g.destinations[e];
        fprintf(text, "%d,%d\n", pairs[2 * e], pairs[2 * e + 1]);
    }
    fclose(text);
    write_npy("columns.npy", import_options(&g).edges.array);
    write_npy("rows.npy", (gw_array){pairs, GW_I32, 2, {g.edges, 2}});
    OK(gw_import("array", &(gw_import_options){import_options(&g).edges}, &err));
    gw_store *store = open_store("array", (gw_store_options){0});
    const int64_t *edges = list_edges(store);
    for (const int64_t *edge = edges; edge < edges + 3 * g.edges; edge += 3)
        if (g.sources[edge[2]] != edge[0] || g.destinations[edge[2]] != edge[1])
            cr_assert_fail("edge %ld is wrong", edge[2]);
    gw_store_close(store);
    const char *const forms[] = {"edges.csv", "columns.npy", "rows.npy"};
    for (size_t f = 0; f < GW_COUNT(forms); f++) {
        OK(gw_import("file", &(gw_import_options){.edges.path = forms[f]}, &err));
        cr_assert_str_eq(read_file("file/manifest.json", NULL),
                         read_file("array/manifest.json", NULL));
        cr_assert(rename("file", (char[]){(char)('0' + f), 0}) == 0);
    }
}

Test(import, masks_are_splits_too) {
    gw_input splits[] = {{"bool", .array = gw_vector(GW_BOOL, (bool[]){0, 1, 0, 1}, 4)},
                         {"bytes", .array = gw_vector(GW_U8, (uint8_t[]){0, 1, 0, 1}, 4)},
                         {"ids", .array = gw_vector(GW_I16, (int16_t[]){1, 3}, 2)}};
    gw_store *store =
        import_text("0 1\n2 3\n", (gw_import_options){.splits = splits, .num_splits = 3});
    for (const gw_split *split = gw_store_describe(store)->node_types->splits;
         split < gw_store_describe(store)->node_types->splits + 3; split++)
        cr_assert(split->count == 2 && split->nodes[0] == 1 && split->nodes[1] == 3);
    gw_store_close(store);
}

Test(import, graphs_without_edges_or_nodes_work) {
    for (int64_t nodes = 0; nodes <= 9000; nodes += 9000) {
        gw_store *store = import_text("src,dst\n", (gw_import_options){.num_nodes = nodes});
        cr_assert(gw_store_describe(store)->num_nodes == nodes &&
                  gw_store_describe(store)->num_edges == 0);
        list_edges(store);
        OK(gw_store_verify(store, NULL, &err));
        gw_store_close(store);
    }
}

Test(import, a_small_budget_gives_the_same_bytes_and_is_kept) {
    OK(gw_generate("files", &(gw_generate_options){.num_nodes = 150000, .features = 100}, &err));
    import_generated("roomy", (gw_import_options){.undirected = true, .order = GW_ORDER_INPUT});
    import_generated("tight", (gw_import_options){.undirected = true,
                                                  .order = GW_ORDER_INPUT,
                                                  .resources.memory = 6 * GW_MIB});
    cr_assert_str_eq(read_file("roomy/manifest.json", NULL),
                     read_file("tight/manifest.json", NULL));
    for (size_t memory = 12 * GW_MIB; memory <= 48 * GW_MIB; memory *= 4) {
        peak_memory_growth();
        import_generated(gw_format_size(memory).text,
                         (gw_import_options){.resources.memory = memory});
        size_t peak = peak_memory_growth();
        cr_assert_leq(peak, memory, "%zu of %zu", peak, memory);
    }
}

Test(import, tensors_larger_than_the_budget_keep_their_rows) {
    graph g = random_graph(30000, 100000, 150, 1);
    gw_import_options options = import_options(&g);
    options.resources.memory = 2 * GW_MIB;
    FAILS(gw_import("g.gw", &options, &err), GW_ENOMEM, "importing 30000 nodes needs");
    options.resources.memory = 8 * GW_MIB;
    OK(gw_import("g.gw", &options, &err));
    int64_t *nodes = allot(30000, sizeof *nodes);
    float *rows = allot(30000, 150 * sizeof *rows);
    for (int64_t node = 0; node < 30000; node++)
        nodes[node] = node;
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    OK(gw_store_gather(store, "x", nodes, 30000, rows, &err));
    cr_assert(memcmp(rows, g.x, sizeof *rows * 30000 * 150) == 0);
    gw_store_close(store);
}

Test(import, bad_input_is_named_and_leaves_nothing) {
    graph g = random_graph(10, 30, 2, 1);
    const gw_import_options good = import_options(&g);
    write_npy("short.npy", gw_vector(GW_I64, g.y, 9));
    write_npy("square.npy", (gw_array){(int64_t[]){0, 1, 2, 3}, GW_I64, 2, {2, 2}});
    write_npy("halves.npy", (gw_array){(double[]){0, 1, 2, 3, 4, 5.5}, GW_F64, 2, {3, 2}});
    write_text("edges.csv", "src,dst\n0,1\n2,10\n");
    const struct {
        const char *edges;
        gw_input tensor, split;
        gw_status status;
        const char *words;
    } cases[] = {
        {"absent.csv", .status = GW_ENOENT, "absent.csv: cannot open: No such file"},
        {".", .status = GW_EINVAL, "which has another format"},
        {"edges.csv", .status = GW_ERANGE,
         "edges.csv:3: node 10 is outside [0, 10), the rows of array 'x'"},
        {"short.npy", .status = GW_EINVAL, "short.npy: is int64 (9,), but edges are"},
        {"square.npy", .status = GW_EINVAL, "an edge could be a row or a column"},
        {"halves.npy", .status = GW_EFORMAT, "halves.npy: row 2: the float64 value 5.5"},
        {.tensor = {"y", "short.npy"}, .status = GW_EINVAL, "short.npy: has 9 rows, expected 10"},
        {.tensor = {"y", "edges.csv"}, .status = GW_EINVAL, "edges.csv: has 2 rows, expected 10"},
        {.tensor = {"x", "short.npy"}, .status = GW_EINVAL, "'x' is given twice"},
        {.tensor = {"../y", "short.npy"}, .status = GW_EINVAL, "'../y' cannot name a tensor"},
        {.tensor = {"n_id", "short.npy"}, .status = GW_EINVAL, "batches have a field of that name"},
        {.split = {"train", .array = gw_vector(GW_I64, (int64_t[]){3, 10}, 2)},
         GW_ERANGE,
         "row 1: node 10 is outside"},
        {.split = {"train", .array = gw_vector(GW_BOOL, g.y, 9)}, GW_EINVAL, "mask of 9 values"},
        {.split = {"train", .array = gw_vector(GW_U8, (uint8_t[20]){1}, 20)},
         GW_EINVAL,
         "mask of 20 values"},
        {.split = {"train", "edges.csv"}, GW_EFORMAT, "has 2 columns"},
    };
    for (size_t c = 0; c < GW_COUNT(cases); c++) {
        gw_import_options options = good;
        gw_input tensors[] = {good.tensors[0], cases[c].tensor};
        options.edges.path = cases[c].edges;
        options.tensors = cases[c].tensor.name ? tensors : good.tensors;
        options.splits = &cases[c].split;
        options.num_splits = cases[c].split.name != NULL;
        FAILS(gw_import("g.gw", &options, &err), cases[c].status, cases[c].words);
        cr_assert_eq(count_entries("."), 4);
    }
    g.destinations[17] = -1;
    FAILS(gw_import("g.gw", &good, &err), GW_ERANGE, "array 'edges': edge 17: node -1 is outside");
    FAILS(gw_import("edges.csv", &good, &err), GW_EEXIST, "edges.csv: already exists");
    cr_assert_eq(count_entries("."), 4);
}

Test(import, a_failed_write_leaves_nothing) {
    graph g = random_graph(1000, 3000, 300, 1);
    gw_import_options options = import_options(&g);
    signal(SIGXFSZ, SIG_IGN);
    cr_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){GW_MIB, GW_MIB}) == 0);
    FAILS(gw_import("g.gw", &options, &err), GW_EIO, "cannot write: File too large");
    cr_assert_eq(count_entries("."), 0);
}

static bool refuse(void *context, const char *stage, int64_t done, int64_t total) {
    (void)context, (void)stage, (void)done, (void)total;
    return false;
}

Test(import, a_canceled_job_leaves_nothing) {
    gw_generate_options options = {"L", .resources.progress = refuse};
    FAILS(gw_generate("files", &options, &err), GW_ECANCELED, "canceled");
    cr_assert_eq(count_entries("."), 0);
}

Test(import, a_second_writer_is_refused_and_a_dead_one_cleared) {
    graph g = random_graph(10, 30, 2, 1);
    gw_import_options options = import_options(&g);
    cr_assert(mkdir(".g.gw.draft", 0777) == 0);
    write_text(".g.gw.draft/manifest.json", "left over");
    int lock = open(".g.gw.draft", O_RDONLY);
    cr_assert(flock(lock, LOCK_EX) == 0);
    FAILS(gw_import("g.gw/", &options, &err), GW_EEXIST, "another job is writing it");
    close(lock);
    OK(gw_import("g.gw/", &options, &err));
    cr_assert_eq(count_entries("."), 1);
    gw_store_close(open_store("g.gw", (gw_store_options){0}));
}

#include "tests/support/files.h"

SUITE(edge_split);

static void check_visible(const int64_t *expected, size_t count) {
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    cr_assert_eq((size_t)gw_store_describe(store)->num_edges, count);
    cr_assert_arr_eq(list_edges(store), expected, 3 * count * sizeof *expected);
    OK(gw_store_verify(store, NULL, &err));
    gw_store_close(store);
}

Test(edge_split, cut_offs_hide_rows_and_lists_hide_pairs) {
    const char *all = "src,dst,time\n0,1,10\n1,0,40\n1,2,20\n2,1,11\n0,1,30\n2,3,12\n";
    write_text("e.csv", all);
    gw_input splits[] = {{"val", "time>=30"}, {"test", "time>=40"}};
    OK(import_anew((gw_import_options){{.path = "e.csv"}, .edge_splits = splits, 2}));
    check_visible((int64_t[]){0, 1, 0, 1, 2, 2, 2, 1, 3, 2, 3, 5}, 4);
    cr_assert_str_eq(exported("edges.val.csv"), "src,dst,e_id,time\n0,1,4,30\n");
    cr_assert_str_eq(exported("edges.csv"), all);
    write_text("more.csv", "1 2\n3 0\n");
    OK(gw_import("g.gw",
                 &(gw_import_options){.edge_splits = &(gw_input){"more", "more.csv"},
                                      1,
                                      .drop = {(const char *[]){"val"}, 1}},
                 &err));
    check_visible((int64_t[]){0, 1, 0, 0, 1, 4, 2, 3, 5}, 3);
    gw_store *store = open_store("g.gw", (gw_store_options){.held_out = true});
    cr_assert_eq(gw_store_describe(store)->num_edges, 6);
    gw_store_close(store);
    splits[0].path = "time>=2024-01-01";
    FAILS(gw_import("g.gw", &(gw_import_options){.edge_splits = splits, 1}, &err), GW_EINVAL,
          "picks no edge; a date counts as Unix seconds");
}

Test(edge_split, shares_take_whole_pairs_whatever_the_layout) {
    enum { NODES = 3000 };
    graph g = random_graph(NODES, 40000, 1, 1);
    gw_import_options options = import_options(&g);
    options.edge_splits = (gw_input[]){{"val", "0.1"}, {"test", "20%"}};
    options.num_edge_splits = 2;
    options.order = GW_ORDER_INPUT;
    OK(import_anew(options));
    const char *in_input_order = exported("edges.test.csv");
    options.order = GW_ORDER_METIS;
    options.parts = 9;
    OK(import_anew(options));
    cr_assert(strcmp(exported("edges.test.csv"), in_input_order) == 0);
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    const gw_edge_type_info *type = gw_store_describe(store)->edge_types;
    uint8_t(*owner)[NODES] = allot(NODES, NODES);
    int64_t total = type->count;
    for (uint8_t s = 0; s < 2; s++) {
        const gw_edge_split *split = &type->splits[s];
        const int64_t *edge_ids = split->tensors->array.data;
        cr_assert(labs(split->count - 4000L * (s + 1)) < 400, "%ld", split->count);
        total += split->count;
        for (int64_t e = 0; e < split->count; e++) {
            int64_t from = split->edges[2 * e], to = split->edges[2 * e + 1];
            if (from != g.sources[edge_ids[e]] || to != g.destinations[edge_ids[e]] ||
                (s && owner[from][to] == 1))
                cr_assert_fail("edge %ld of %s is wrong", e, split->name);
            owner[from][to] = owner[to][from] = s + 1;
        }
    }
    cr_assert_eq(total, g.edges);
    for (const int64_t *edges = list_edges(store), *edge = edges; edge < edges + 3 * type->count;
         edge += 3)
        if (owner[edge[0]][edge[1]])
            cr_assert_fail("edge %ld is held out, but visible", edge[2]);
    gw_store_close(store);
}

Test(edge_split, the_reverse_type_hides_them_too) {
    write_text("e.csv", "0,0\n0,1\n1,0\n");
    write_text("test.csv", "0,1\n");
    OK(import_anew((gw_import_options){{"user:rates:item", "e.csv"},
                                       .reverse = true,
                                       .edge_splits = &(gw_input){"rates:test", "test.csv"},
                                       1}));
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    int64_t degrees[2];
    OK(gw_store_degrees(store, "rates", (int64_t[]){0, 1}, 2, degrees, &err));
    cr_assert(degrees[0] == 2 && degrees[1] == 0);
    OK(gw_store_degrees(store, "rev_rates", (int64_t[]){0, 1}, 2, degrees, &err));
    cr_assert(degrees[0] == 1 && degrees[1] == 1);
    gw_store_close(store);
}

#include "tests/support/files.h"

SUITE(table);

static gw_status import_table(const char *text, gw_node_table table) {
    write_text("e.csv", "10,20\n20,30\n");
    write_text(table.path = "n.csv", text);
    return import_anew((gw_import_options){{.path = "e.csv"}, .tables = &table, 1});
}

Test(table, rows_go_by_id_and_text_is_one_hot) {
    OK(import_table("colour,id,size,Label,user_id\nred,30,3,cat,7\nblue,10,1.5,,8\n,40,4,ant,"
                    "9\nred,20,,NaN,6\n",
                    (gw_node_table){0}));
    cr_assert_str_eq(tensor_text("x"), "1 0 1.5;0 1 nan;0 1 3;0 0 4");
    cr_assert_str_eq(tensor_text("y"), "-1;-1;1;0");
    cr_assert_str_eq(exported("x.columns.csv"), "column\ncolour=blue\ncolour=red\nsize\n");
    cr_assert_str_eq(exported("y.categories.csv"), "category\nant\ncat\n");
}

Test(table, blanks_part_numbers_but_not_names) {
    OK(import_table("30 1 0.5 b\n10 0 -2 a\n20 1 1e3 b\n", (gw_node_table){0}));
    cr_assert_str_eq(tensor_text("x"), "0 -2;1 1000;1 0.5");
    write_text("e.csv", "0,1\n");
    write_text("x", "5.0e-01 -1.25e+00\nnan 3.5e+00\n"); /* as numpy.savetxt writes them */
    write_text("y", "1 cat\n0 dog\n");
    write_text("z", "Apollo 11\nLuna 2\n");
    write_text("t", "1 Mar 2024\n2 Mar 2024\n");
    OK(import_anew(
        (gw_import_options){{.path = "e.csv"},
                            .tensors = (gw_input[]){{"x", "x"}, {"y", "y"}, {"z", "z"}, {"t", "t"}},
                            4}));
    cr_assert_str_eq(tensor_text("x"), "0.5 -1.25;nan 3.5");
    cr_assert_str_eq(tensor_text("y"), "1;0");
    cr_assert_str_eq(exported("z.categories.csv"), "category\n\"Apollo 11\"\n\"Luna 2\"\n");
    cr_assert_str_eq(tensor_text("t"), "1.70925e+09;1.70934e+09");
}

Test(table, numbers_with_spaced_thousands_are_no_categories) {
    FAILS(import_table("id;a;b\n10;1\u00a0200;1\n20;3 000,5;1\n30;1'000;1\n", (gw_node_table){0}),
          GW_EFORMAT, "n.csv:2: '1\u00a0200' in column 2 (a) is too large, or has a mark");
}

Test(table, a_label_is_inferred_only_where_it_is_plain) {
    OK(import_table("30\t1\t0\tb\n10\t0\t0\ta\n20\t1\t1\tb\n", (gw_node_table){0}));
    cr_assert_str_eq(tensor_text("x"), "0 0;1 1;1 0");
    cr_assert_str_eq(tensor_text("y"), "0;1;1");
    const char *trap = "id,school,banned\n10,high,1\n20,none,0\n30,high,0\n";
    OK(import_table(trap, (gw_node_table){0}));
    FAILS(gw_import("g.gw", &(gw_import_options){.drop = {(const char *[]){"y"}, 1}}, &err),
          GW_ENAME, "no tensor 'y'");
    FAILS(gw_import("g.gw", &(gw_import_options){.tensors = &(gw_input){"y", "n.csv:banned"}, 1},
                    &err),
          GW_EINVAL, "the label 'banned' is also a column of the features");
    OK(import_table(trap, (gw_node_table){.label = "banned"}));
    cr_assert_str_eq(tensor_text("x"), "1 0;0 1;1 0");
    cr_assert_str_eq(tensor_text("y"), "1;0;0");
    OK(import_anew((gw_import_options){
        {.path = "e.csv"}, .tensors = (gw_input[]){{"x", "n.csv"}, {"y", "n.csv:banned"}}, 2}));
    cr_assert_str_eq(tensor_text("x"), "1 0;0 1;1 0");
    FAILS(import_table(trap, (gw_node_table){.label = "3", .features = "banned"}), GW_EINVAL,
          "'banned' is the label");
}

Test(table, options_pick_features_and_masks) {
    const char *text = "key,a,b,c,fit,split,y\n20,1,2,5,true,test,0.5\n10,3,4,7,False,Valid,1\n30,"
                       "5,6,5,1,test,2\n";
    OK(import_table(
        text, (gw_node_table){.features = "b-c", .categorical = "c", .masks = "train=fit,split"}));
    cr_assert_str_eq(tensor_text("x"), "4 0 1;2 1 0;6 1 0");
    cr_assert_str_eq(tensor_text("y"), "1;0.5;2");
    cr_assert_str_eq(split_text("train"), "1 2");
    cr_assert_str_eq(split_text("val"), "0");
    cr_assert_str_eq(split_text("test"), "1 2");
    OK(import_table(text, (gw_node_table){.features = "-fit,-2"}));
    cr_assert_str_eq(tensor_text("x"), "4 7;2 5;6 5");
}

Test(table, splits_and_arrays_follow_string_ids) {
    write_text("e.csv", "src,dst\nb,007\n7,b\n");
    write_text("ids.txt", "b\nlone\n7\n007\n");
    write_text("train.txt", "b\n007\n");
    write_text("masks.tsv", "id\t1\t2\n7\t0\t1\nlone\t1\t1\n");
    write_text("y.csv", "node,kind\nlone,k\n");
    gw_input splits[] = {{"train", "train.txt"},
                         {"val", "masks.tsv:2"},
                         {"test", .array = gw_vector(GW_I32, &(int){7}, 1)}};
    gw_input tensors[] = {{"x", .array = gw_vector(GW_F32, (float[]){1, 2, 3, 4}, 4)},
                          {"y", "y.csv"}};
    gw_import_options options = {
        {.path = "e.csv"}, .tables = &(gw_node_table){.path = "ids.txt"}, 1, tensors, 2, splits, 3};
    OK(import_anew(options));
    cr_assert_str_eq(tensor_text("x"), "4;3;1;2");
    cr_assert_str_eq(tensor_text("y"), "-1;-1;-1;0");
    cr_assert_str_eq(split_text("val"), "1 3");
    cr_assert_str_eq(split_text("test"), "1");
    cr_assert_str_eq(exported("train.csv"), "id\nb\n007\n");
    write_text("train.txt", "b\n\n07\n");
    FAILS(import_anew(options), GW_ERANGE, "train.txt:3: no node has the id '07' in ids.txt");
}

Test(table, faults_are_named) {
    FAILS(import_table("id,a\n10,1\n20,2\n", (gw_node_table){0}), GW_ERANGE,
          "e.csv:2: no node has the id 30 in n.csv");
    FAILS(import_table("id,a\n10,1\n20,2\n30,3\n20,4\n", (gw_node_table){0}), GW_EFORMAT,
          "n.csv:5: the id '20' has a row already");
    FAILS(import_table("id,a\n10,1\n20,x\n30,3\n", (gw_node_table){0}), GW_EFORMAT,
          "n.csv:3: 'x' in column 2 (a) is not a number");
    FAILS(import_table("id,a,b\n10,1,1\n20,2\n30,3,1\n", (gw_node_table){0}), GW_EFORMAT,
          "n.csv:3: expected 3 fields");
    FAILS(import_table("id,m\n10,1\n20,2\n30,0\n", (gw_node_table){.masks = "m"}), GW_EFORMAT,
          "row 2 has 2 in the mask 'm'");
    write_text("s.txt", "#N/A\n10\n");
    FAILS(
        import_anew((gw_import_options){{.path = "e.csv"}, .splits = &(gw_input){"s", "s.txt"}, 1}),
        GW_EFORMAT, "s.txt:1: '#N/A' is not");
    write_text("x.csv", "0,0.5\n2,1.5\n");
    write_text("e.csv", "0 1\n");
    FAILS(import_anew((gw_import_options){
              {.path = "e.csv"}, .num_nodes = 3, .tensors = &(gw_input){"x", "x.csv"}, 1}),
          GW_EFORMAT, "x.csv: has no row for the node with the id '1'");
}

Test(table, many_ids_are_ranked_alike_within_any_budget) {
    enum { IDS = 150000 };
    for (int strings = 0; strings < 2; strings++) {
        char *text = allot(IDS, 64), *end = stpcpy(text, "src,dst\n");
        for (uint64_t i = 0; i < IDS; i++)
            end += sprintf(end, strings ? "user_%lx,user_%lx\n" : "%ld,%ld\n", gw_hash(i),
                           gw_hash(gw_hash(i) % IDS));
        write_text("e.csv", text);
        gw_import_options options = {{.path = "e.csv"}, .order = GW_ORDER_INPUT};
        OK(import_anew(options));
        const char *manifest = read_file("g.gw/manifest.json", NULL);
        options.resources.memory = 6 * GW_MIB;
        OK(import_anew(options));
        cr_assert_str_eq(read_file("g.gw/manifest.json", NULL), manifest);
        cr_assert(strcmp(exported("edges.csv"), text) == 0);
        char *ids = exported("ids.csv") + strlen("id\n"), *rest;
        for (char *before = strtok_r(ids, "\n", &rest), *id; (id = strtok_r(NULL, "\n", &rest));
             before = id)
            if (strings ? strcmp(before, id) >= 0
                        : strtol(before, NULL, 10) >= strtol(id, NULL, 10))
                cr_assert_fail("%s comes before %s", before, id);
    }
}

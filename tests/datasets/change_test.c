#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "tests/support/files.h"

SUITE(change);

#define NAMES(...)                                                                                 \
    { (const char *[]){__VA_ARGS__}, GW_COUNT(((const char *[]){__VA_ARGS__})) }

static gw_status change(gw_import_options options) {
    return gw_import("g.gw", &options, &err);
}

static void start(void) {
    write_text("e.csv", "src,dst,weight\na,b,1\nb,c,2\nc,d,3\n");
    write_text("x.csv", "id,v\nd,4\nb,2\na,1\nc,3\n");
    write_text("train.txt", "d\na\n");
    OK(import_anew((gw_import_options){{.path = "e.csv"},
                                       .tensors = &(gw_input){"x", "x.csv"},
                                       1,
                                       &(gw_input){"train", "train.txt"},
                                       1,
                                       .parts = 2}));
}

Test(change, tensors_and_splits_come_and_go_while_readers_keep_their_view) {
    start();
    gw_store *reader = open_store("g.gw", (gw_store_options){0});
    write_text("g.gw/notes.txt", "mine");
    int files = count_entries("g.gw");
    gw_input x = {"x", .array = gw_vector(GW_I8, (int8_t[]){5, 6, 7, 8}, 4)};
    FAILS(change((gw_import_options){.tensors = &x, 1}), GW_EEXIST,
          "already has the tensor 'x'; add --replace");
    write_text("val.txt", "c\n");
    OK(change((gw_import_options){
        .edge_tensors = &(gw_input){"cost", .array = gw_vector(GW_F32, (float[]){.5F, 6, 7}, 3)},
        1,
        .tensors = &x,
        1,
        &(gw_input){"val", "val.txt"},
        1,
        .replace = true,
        NAMES("train", "weight")}));
    cr_assert_str_eq(tensor_text("x"), "5;6;7;8");
    cr_assert_str_eq(split_text("val"), "2");
    cr_assert_str_eq(exported("edges.csv"), "src,dst,cost\na,b,0.5\nb,c,6\nc,d,7\n");
    cr_assert_eq(count_entries("g.gw"), files);
    float old;
    OK(gw_store_gather(reader, "x", &(int64_t){3}, 1, &old, &err));
    cr_assert_eq(old, 4);
    OK(gw_store_verify(reader, NULL, &err));
    gw_store_close(reader);
}

Test(change, new_edges_keep_the_nodes_tensors_and_splits) {
    start();
    write_text("e.csv", "src,dst\nd,a\nd,b\n");
    gw_import_options options = {{.path = "e.csv"}, .parts = 3};
    FAILS(change(options), GW_EEXIST, "already exists; add --replace");
    options.replace = true;
    OK(change(options));
    cr_assert_str_eq(exported("edges.csv"), "src,dst\nd,a\nd,b\n");
    cr_assert_str_eq(tensor_text("x"), "1;2;3;4");
    cr_assert_str_eq(split_text("train"), "3 0");
    write_text("e.csv", "src,dst\nd,z\n");
    options.parts = 0;
    FAILS(change(options), GW_ERANGE,
          "e.csv:2: no node has the id 'z' among the nodes of the tensors");
    options.drop = (gw_texts)NAMES("x", "train");
    OK(change(options));
    cr_assert_str_eq(exported("ids.csv"), "id\nd\nz\n");
}

Test(change, a_failure_or_a_second_writer_changes_nothing) {
    start();
    const char *manifest = read_file("g.gw/manifest.json", NULL);
    int files = count_entries("g.gw");
    write_text("z.csv", "id,v\na,1\n");
    write_text("g.gw/nodes0.tensor7.npy", "left by a killed job");
    FAILS(change((gw_import_options){
              .tensors = (gw_input[]){{"w", "x.csv"}, {"z", "z.csv"}}, 2, .drop = NAMES("x")}),
          GW_EFORMAT, "z.csv: has no row for the node with the id 'b'");
    int lock = open("g.gw", O_RDONLY);
    cr_assert(flock(lock, LOCK_EX) == 0);
    FAILS(change((gw_import_options){.drop = NAMES("x")}), GW_EEXIST, "another job is writing it");
    close(lock);
    cr_assert_str_eq(read_file("g.gw/manifest.json", NULL), manifest);
    cr_assert_eq(count_entries("g.gw"), files);
}

Test(change, undirected_edges_that_differ_in_an_attribute_stay_distinct) {
    write_text("e.csv", "0,1,5\n1,0,5\n0,1,6\n0,1,5\n2,2,7\n");
    OK(import_anew((gw_import_options){{.path = "e.csv"}, .undirected = true}));
    cr_assert_str_eq(exported("edges.csv"), "src,dst,column3\n0,1,5\n1,0,5\n0,1,6\n1,0,6\n2,2,7\n");
}

Test(change, types_have_their_own_ids_and_reverses_share_attributes) {
    write_text("person_likes_post_0.csv", "Person.id|Post.id|time\n7|7|1\n9|7|2\n");
    write_text("person_knows_person_0.csv", "Person.id|Person.id\n7|8\n8|7\n");
    OK(import_anew((gw_import_options){{.path = "person_*"}, .reverse = true}));
    cr_assert_str_eq(exported("Post.rev_likes.Person.edges.csv"), "src,dst,time\n7,7,1\n7,9,2\n");
    cr_assert_str_eq(exported("Person.ids.csv"), "id\n7\n8\n9\n");
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    const gw_store_info *info = gw_store_describe(store);
    cr_assert(info->num_edge_types == 3 && info->edge_types[0].reverse == 0 &&
              info->edge_types[1].reverse == 2);
    gw_store_close(store);
    FAILS(change((gw_import_options){.tensors = &(gw_input){"x", .array = gw_vector(GW_I8, "a", 1)},
                                     1}),
          GW_ENAME, "choose among Person, Post");
    OK(change((gw_import_options){
        .tensors = &(gw_input){"Post:x", .array = gw_vector(GW_I8, "a", 1)}, 1}));
    cr_assert_str_eq(tensor_text("x"), "97");
}

#include "tests/support/files.h"

SUITE(matrix);

static gw_status import_file(const char *name, const char *text) {
    write_text(name, text);
    return import_anew((gw_import_options){{.path = name}});
}

Test(matrix, matrix_market_counts_from_one_and_mirrors) {
    OK(import_file(
        "m",
        "%%MatrixMarket matrix coordinate real Skew-Symmetric\n% note\n\n5 5 2\n2 1 .5\n4 4 2\n"));
    cr_assert_str_eq(exported("edges.csv"), "src,dst,weight\n1,0,0.5\n3,3,2\n0,1,-0.5\n");
    write_text("x",
               "%%MatrixMarket matrix array integer general\n5 2\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n");
    write_text("z", "%%MatrixMarket matrix coordinate real general\n5 2 3\n5 1 1\n2 2 3\n5 1 .5\n");
    OK(gw_import("g.gw", &(gw_import_options){.tensors = (gw_input[]){{"x", "x"}, {"z", "z"}}, 2},
                 &err));
    cr_assert_str_eq(tensor_text("x"), "1 6;2 7;3 8;4 9;5 10");
    cr_assert_str_eq(tensor_text("z"), "0 0;0 3;0 0;0 0;1.5 0");
    FAILS(import_file("m", "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n"),
          GW_EFORMAT, "has 1 entries, but its size line says 2");
    FAILS(import_file("m", "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n0 1\n"),
          GW_ERANGE, "m:4: 0 is outside the matrix");
    FAILS(import_file("m", "%%MatrixMarket matrix coordinate pattern general\n3 4 0\n"), GW_EFORMAT,
          "two types of nodes");
}

Test(matrix, metis_is_told_from_an_edge_list) {
    OK(import_file("any", "% note\n4 2 11\n7 2 5\n8 1 5 4 6\n9\n3 2 6\n"));
    cr_assert_str_eq(exported("edges.csv"), "src,dst,weight\n0,1,5\n1,0,5\n1,3,6\n3,1,6\n");
    cr_assert_str_eq(tensor_text("node_weight"), "7;8;9;3");
    OK(import_file("blank", "3 1\n3\n\n1\n"));
    cr_assert_str_eq(exported("edges.csv"), "src,dst\n0,2\n2,0\n");
    OK(import_file("trimmed.graph", "3 1\n2\n1"));
    cr_assert_str_eq(exported("edges.csv"), "src,dst\n0,1\n1,0\n");
    const char *triangle = "3 3\n2 3\n1 3\n1 2\n";
    OK(import_file("t.graph", triangle));
    cr_assert_str_eq(exported("edges.csv"), "src,dst\n0,1\n0,2\n1,0\n1,2\n2,0\n2,1\n");
    OK(import_file("t.txt", triangle));
    cr_assert_str_eq(exported("edges.csv"), "src,dst\n3,3\n2,3\n1,3\n1,2\n");
    FAILS(import_file("cut.graph", "4 2\n2\n1 4\n"), GW_EFORMAT,
          "cut.graph:3: ends with 2 vertices");
}

Test(matrix, raw_binary_needs_its_dtype) {
    write_bytes("e.bin", (int32_t[]){0, 1, 1, 2, 2, 2}, 24);
    write_bytes("x.bin", (float[]){1, 2, 3, 4, 5, 6}, 24);
    OK(import_anew((gw_import_options){
        {.path = "e.bin:int32x2"}, .tensors = &(gw_input){"x", "x.bin:float32x2"}, 1}));
    cr_assert_str_eq(exported("edges.csv"), "src,dst\n0,1\n1,2\n2,2\n");
    cr_assert_str_eq(tensor_text("x"), "1 2;3 4;5 6");
    OK(import_anew((gw_import_options){{.path = "e.bin:2xint32"}}));
    cr_assert_str_eq(exported("edges.csv"), "src,dst\n0,2\n1,2\n1,2\n");
    FAILS(import_anew((gw_import_options){{.path = "e.bin"}}), GW_EFORMAT,
          "as in FILE:float32x128");
    FAILS(import_anew((gw_import_options){{.path = "e.bin:int64x2"}}), GW_EFORMAT,
          "24 bytes are no whole number");
}

Test(matrix, graphzero_flags_may_hold_garbage) {
    uint64_t file[18] = {0, 24, 16, 64, 128, 2, 2, 0x564e1f0bfd8d, 0, 2, 2, [16] = 1, 0};
    memcpy(file, &(char[8]){"graphlit"}, 8);
    write_bytes("g.gl", file, sizeof file);
    OK(import_anew((gw_import_options){{.path = "g.gl"}}));
    cr_assert_str_eq(exported("edges.csv"), "src,dst\n0,1\n0,0\n");
    write_bytes("g.gl", file, sizeof file - 1);
    FAILS(import_anew((gw_import_options){{.path = "g.gl"}}), GW_EFORMAT, "g.gl: is truncated");
}

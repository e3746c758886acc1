#include <glob.h>
#include <unistd.h>

#include "tests/support/support.h"

SUITE(store);

static gw_status open_and_verify(const char *path) {
    gw_store *store;
    gw_status status = gw_store_open(path, NULL, &store, &err);
    if (status == GW_OK)
        status = gw_store_verify(store, NULL, &err);
    gw_store_close(store);
    return status;
}

Test(store, lookups_agree_with_the_input_for_any_budget) {
    graph g = random_graph(5000, 40000, 33, 1);
    gw_store_close(store_of(&g));
    enum { COUNT = 3000 };
    int64_t nodes[COUNT], degrees[COUNT], *expected = allot((size_t)g.nodes, sizeof *expected);
    float *rows = allot(COUNT, 33 * sizeof *rows);
    for (int64_t e = 0; e < g.edges; e++)
        expected[g.destinations[e]]++;
    for (size_t i = 0; i < COUNT; i++)
        nodes[i] = (int64_t)(gw_hash(i) % 5000);
    for (size_t memory = 0; memory <= GW_MIB; memory += GW_MIB) {
        gw_store *store = open_store("g.gw", (gw_store_options){memory});
        OK(gw_store_gather(store, "x", nodes, COUNT, rows, &err));
        OK(gw_store_degrees(store, NULL, nodes, COUNT, degrees, &err));
        for (size_t i = 0; i < COUNT; i++)
            cr_assert(degrees[i] == expected[nodes[i]] &&
                      memcmp(rows + 33 * i, g.x + 33 * nodes[i], 33 * sizeof *rows) == 0);
        FAILS(gw_store_gather(store, "x", (int64_t[]){5000}, 1, rows, &err), GW_ERANGE,
              "node 5000 is outside [0, 5000)");
        FAILS(gw_store_gather(store, "z", nodes, 1, rows, &err), GW_ENAME,
              "no tensor 'z' (it has x, y)");
        gw_store_close(store);
    }
}

Test(store, rows_of_every_width_are_copied_whole) {
    enum { ROWS = 40, WIDEST = 330 };
    uint8_t values[ROWS * WIDEST], rows[3 * WIDEST];
    for (size_t i = 0; i < sizeof values; i++)
        values[i] = (uint8_t)gw_hash(i);
    gw_input tensors[WIDEST / 3];
    for (int64_t t = 0; t < WIDEST / 3; t++) {
        tensors[t] = (gw_input){allot(8, 1), .array = {values, GW_U8, 2, {ROWS, 3 * t + t % 2}}};
        sprintf((char *)tensors[t].name, "t%d", (int)t);
    }
    gw_import_options options = {
        .edges.array = {values, GW_U8, 2, {2, 0}}, .tensors = tensors, .num_tensors = WIDEST / 3};
    OK(gw_import("g.gw", &options, &err));
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    for (size_t t = 0; t < WIDEST / 3; t++) {
        size_t width = (size_t)tensors[t].array.shape[1];
        OK(gw_store_gather(store, tensors[t].name, (int64_t[]){37, 38, 39}, 3, rows, &err));
        cr_assert_arr_eq(rows, values + 37 * width, 3 * width);
    }
    gw_store_close(store);
}

Test(store, damage_to_any_file_is_found_and_named) {
    graph g = random_graph(200, 1000, 3, 1);
    gw_store_close(store_of(&g));
    glob_t files;
    cr_assert(glob("g.gw/*", 0, NULL, &files) == 0 && files.gl_pathc == 9);
    for (size_t f = 0; f < files.gl_pathc; f++) {
        const char *path = files.gl_pathv[f];
        size_t bytes;
        read_file(path, &bytes);
        for (long step = 0; step <= 20; step++) {
            long offset = (long)(bytes - 1) * step / 20;
            flip_byte(path, offset, 1);
            cr_assert(open_and_verify("g.gw") != GW_OK && strstr(err.message, path), "%s at %ld",
                      path, offset);
            flip_byte(path, offset, 1);
        }
        OK(open_and_verify("g.gw"));
    }
    globfree(&files);
    cr_assert(truncate("g.gw/edges0.neighbors.npy", 5000) == 0);
    FAILS(open_and_verify("g.gw"), GW_EFORMAT, "neighbors.npy: has 5000 bytes, expected 8096");
    FAILS(open_and_verify("."), GW_EFORMAT, "is not a store");
    FAILS(open_and_verify("absent"), GW_ENOENT, "absent");
}

Test(store, an_impossible_value_fails_the_batch) {
    graph g = random_graph(200, 1000, 3, 1);
    gw_store_close(store_of(&g));
    const char *const paths[] = {"g.gw/edges0.neighbors.npy", "g.gw/edges0.offsets.npy",
                                 "g.gw/nodes0.indices.npy"};
    for (size_t f = 0; f < GW_COUNT(paths); f++) {
        flip_byte(paths[f], GW_PAGE + 11, 0x40);
        gw_store *store = open_store("g.gw", (gw_store_options){0});
        gw_loader *loader = make_loader(store, loading((int64_t[]){-1}, 1, 200));
        gw_batch *batch;
        FAILS(gw_loader_next(loader, &batch, &err), GW_EFORMAT, paths[f]);
        flip_byte(paths[f], GW_PAGE + 11, 0x40);
        OK(gw_loader_next(loader, &batch, &err));
        gw_batch_release(batch);
        gw_loader_free(loader);
        gw_store_close(store);
    }
}

Test(store, a_later_format_is_refused_by_name) {
    write_text("manifest.json", "{\"format\": \"graphwell\", \"version\": 99}");
    FAILS(open_and_verify("."), GW_EVERSION, "has format version 99");
}

Test(store, format_version_1_opens_whole) {
    const char *path = checkout_file("tests/store/version-1/sparse");
    OK(open_and_verify(path));
    gw_store *store = open_store(path, (gw_store_options){0});
    const int64_t edges[] = {10, 20, 0, 20, -5, 2, 30, 20, 1, 30, 20, 3, 30, 30, 4};
    cr_assert_arr_eq(list_edges(store), edges, sizeof edges);
    const gw_split *split;
    OK(gw_store_split(store, "train", &split, &err));
    cr_assert(split->count == 2 && split->nodes[0] == 3 && split->without_in_edges == 1);
    gw_store_close(store);

    path = checkout_file("tests/store/version-1/dense");
    OK(open_and_verify(path));
    store = open_store(path, (gw_store_options){0});
    cr_assert_arr_eq(list_edges(store), ((int64_t[]){1, 3, 0, 3, 1, 0}), 48);
    uint16_t rows[4];
    float values[4];
    OK(gw_store_gather(store, "x", (int64_t[]){3, 1}, 2, rows, &err));
    gw_convert_to_float(rows, GW_F16, 4, values);
    cr_assert(values[0] == 3 && values[1] == 3.5F && values[2] == 1 && values[3] == 1.5F);
    gw_store_close(store);
}

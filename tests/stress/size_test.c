/* The largest and the smallest graphs. Files of many GiB are nearly all holes. */
#include <fcntl.h>
#include <unistd.h>

#include "io/npy.h"
#include "store/manifest.h"
#include "tests/support/files.h"
#include "tests/support/reference.h"
#include "tests/support/stress.h"
#include "tests/support/world.h"

SUITE(size);

static void write_at(const char *path, uint64_t offset, const void *data, size_t bytes) {
    GW_SCOPED(gw_file) file = {0};
    OK(gw_file_open(&file, NULL, path, O_WRONLY | O_CREAT, &err));
    OK(gw_file_write(&file, offset, data, bytes, &err));
}

/* Writes an array of zeros but for its last rows. */
static void write_sparse(const char *path, gw_array array, const void *last, size_t rows) {
    char header[GW_PAGE];
    size_t row_bytes = gw_array_row_bytes(&array);
    gw_npy_format_header(&array, header, sizeof header);
    unlink(path);
    write_at(path, 0, header, sizeof header);
    write_at(path, GW_PAGE + ((size_t)array.shape[0] - rows) * row_bytes, last, rows * row_bytes);
}

static void replace_array(gw_array_file *file, gw_array array, const void *last, size_t rows) {
    file->array = array;
    write_sparse(formatted("g.gw/%s", file->name), array, last, rows);
}

static void edit_store(const graph *g, void (*edit)(gw_manifest *manifest)) {
    GW_SCOPED(gw_file) directory = {0};
    GW_SCOPED(gw_manifest) manifest = {0};
    gw_import_options options = import_options(g);
    options.order = GW_ORDER_INPUT;
    OK(gw_import("g.gw", &options, &err));
    OK(gw_file_open(&directory, NULL, "g.gw", O_RDONLY | O_DIRECTORY, &err));
    OK(gw_manifest_read(&manifest, &directory, &err));
    edit(&manifest);
    OK(gw_manifest_write(&manifest, &directory, &err));
}

static gw_store *open_for_reader(gw_io io, size_t memory) {
    return open_store("g.gw",
                      (gw_store_options){memory, 2, has_direct_io("g.gw") ? io : GW_IO_MMAP});
}

#define FAR ((uint64_t)1 << 32)
enum { FILLERS = 1 << 16, FILLER_DEGREE = 1 << 16 };

/* The first FILLERS nodes have 2^32 edges from node 0. The next has those from the last two, of
 * which the first has one from the second. */
static void add_edges(gw_manifest *manifest) {
    gw_csr *csr = &manifest->edge_types->csr;
    uint64_t *offsets = allot(FILLERS + 4, sizeof *offsets);
    for (uint64_t node = 0; node <= FILLERS; node++)
        offsets[node] = node * FILLER_DEGREE;
    memcpy(offsets + FILLERS + 1, (uint64_t[]){FAR + 2, FAR + 3, FAR + 3}, 3 * sizeof *offsets);
    replace_array(&csr->offsets, csr->offsets.array, offsets, FILLERS + 4);
    replace_array(&csr->neighbors, gw_vector(GW_U32, NULL, FAR + 3),
                  (uint32_t[]){FILLERS + 1, FILLERS + 2, FILLERS + 2}, 3);
    replace_array(&csr->edge_ids, gw_vector(GW_U64, NULL, FAR + 3),
                  (uint64_t[]){FAR + 2, FAR, FAR + 1}, 3);
    csr->input_rows = FAR + 3;
    csr->max_degree = FILLER_DEGREE;
    csr->directed = true;
}

static void check_far_edges(gw_batch *batch) {
    cr_assert(batch->num_nodes == 3 && batch->num_edges == 3);
    cr_assert_arr_eq(batch->n_id, ((int64_t[]){FILLERS, FILLERS + 1, FILLERS + 2}), 24);
    cr_assert_arr_eq(batch->edge_index, ((int64_t[]){1, 2, 2, 0, 0, 1}), 48);
    cr_assert_arr_eq(batch->e_id, ((int64_t[]){FAR + 2, FAR, FAR + 1}), 24);
    gw_batch_release(batch);
}

Test(size, edges_past_2_to_the_32) {
    graph g = make_graph(FILLERS + 3, 1, 1);
    edit_store(&g, add_edges);
    for (gw_io io = GW_IO_MMAP; io <= GW_IO_DIRECT; io++) {
        gw_store *store = open_for_reader(io, 256 * GW_MIB);
        cr_assert_eq(gw_store_describe(store)->num_edges, (int64_t)FAR + 3);
        int64_t seeds[] = {FILLERS, FILLERS - 1}, degrees[2];
        OK(gw_store_degrees(store, NULL, seeds, 2, degrees, &err));
        cr_assert(degrees[0] == 2 && degrees[1] == FILLER_DEGREE);
        gw_loader_options options = loading((int64_t[]){5, -1}, 2, 1);
        options.seeds = seeds;
        options.num_seeds = 1;
        options.shuffle = GW_SHUFFLE_NONE;
        gw_loader *loader = make_loader(store, options);
        check_far_edges(next_batch(loader));
        gw_loader_free(loader);
        check_far_edges(one_batch(store, options));
        gw_store_close(store);
    }
}

enum { ROWS = 270000, WIDTH = 4096, LAST_ROWS = 4 }; /* 4.1 GiB */

static const float *last_rows(void) {
    return make_graph(LAST_ROWS, 0, WIDTH).x;
}

static void add_rows(gw_manifest *manifest) {
    replace_array(&manifest->node_types->tensors.items->file,
                  (gw_array){NULL, GW_F32, 2, {ROWS, WIDTH}}, last_rows(), LAST_ROWS);
}

Test(size, rows_past_4_gib) {
    graph g = make_graph(ROWS, 1, 1);
    edit_store(&g, add_rows);
    const int64_t nodes[] = {ROWS - 4, ROWS - 3, ROWS - 2, ROWS - 1};
    const char *expected = (const char *)last_rows();
    size_t row = WIDTH * sizeof(float), bytes = LAST_ROWS * row;
    for (gw_io io = GW_IO_MMAP; io <= GW_IO_DIRECT; io++) {
        gw_store *store = open_for_reader(io, 64 * GW_MIB);
        char *rows = allot(bytes, 1);
        OK(gw_store_gather(store, "x", nodes, LAST_ROWS, rows, &err));
        cr_assert(memcmp(rows, expected, bytes) == 0);
        gw_loader_options options = loading(NULL, 0, LAST_ROWS);
        options.seeds = nodes;
        options.num_seeds = LAST_ROWS;
        options.shuffle = GW_SHUFFLE_NONE;
        gw_loader *loader = make_loader(store, options);
        gw_batch *batch = next_batch(loader);
        cr_assert(memcmp(batch->tensors->array.data, expected, bytes) == 0);
        gw_batch_release(batch);
        gw_loader_free(loader);
        gw_store_close(store);
    }
    gw_mapped *tensor;
    char *rows = allot(bytes, 1);
    write_sparse("x.npy", (gw_array){NULL, GW_F32, 2, {ROWS, WIDTH}}, expected, LAST_ROWS);
    OK(gw_mapped_open("x.npy", &(gw_mapped_options){.mode = GW_MODE_UPDATE}, &tensor, &err));
    OK(gw_mapped_update(tensor, nodes, 1, expected + 3 * row, &err));
    OK(gw_mapped_lookup(tensor, nodes, LAST_ROWS, rows, &err));
    OK(gw_mapped_close(tensor, &err));
    cr_assert(memcmp(rows, expected + 3 * row, row) == 0 &&
              memcmp(rows + row, expected + row, 3 * row) == 0);
}

Test(size, import_reads_past_4_gib) {
    const char *header = "{\"hole\":{\"dtype\":\"U8\",\"shape\":[5000000000],"
                         "\"data_offsets\":[0,5000000000]},\"x\":{\"dtype\":\"U8\",\"shape\":[2],"
                         "\"data_offsets\":[5000000000,5000000002]}}";
    const char *path = "x.safetensors";
    write_at(path, 0, &(uint64_t){strlen(header)}, 8);
    write_at(path, 8, header, strlen(header));
    write_at(path, 8 + strlen(header) + 5000000000, "\7\11", 2);
    write_text("e.csv", "0,1\n");
    OK(import_anew((gw_import_options){{.path = "e.csv"}, .tensors = &(gw_input){"x", path}, 1}));
    cr_assert_str_eq(tensor_text("x"), "7;9");
}

typedef enum {
    ALL,
    UNIFORM,
    REPLACED,
    LABOR,
    WEIGHTED,
    TEMPORAL,
    INDUCED,
    LINKS,
    WALKS,
    CLUSTERS,
    SAINT,
    SAMPLERS
} sampler;

/* From node 0 or its first edge. */
static gw_loader_options options_of(const world *w, sampler which) {
    static const int64_t few[] = {10}, all[] = {-1}, node[] = {0}, link[] = {1, 0};
    static const double moment = TIME_FROM + MOMENTS;
    gw_loader_options options = world_options(w, which == ALL ? all : few, which <= LINKS);
    options.kind = which < LINKS ? GW_NODES : GW_LINKS + (which - LINKS);
    options.type = which == LINKS ? "cites" : "paper";
    options.seeds = which >= CLUSTERS ? NULL : which == LINKS ? link : node;
    options.num_seeds = which < CLUSTERS;
    options.batch_size = options.max_batches = which >= CLUSTERS;
    options.sample.replace = which == REPLACED;
    options.sample.labor = which == LABOR;
    options.sample.weights = which == WEIGHTED ? "weight" : NULL;
    options.sample.time.tensor = which == TEMPORAL ? "time" : NULL;
    options.seed_times = which == TEMPORAL ? (gw_array){(void *)&moment, GW_F64} : (gw_array){0};
    options.sample.subgraph = which == INDUCED ? GW_INDUCED : GW_DIRECTIONAL;
    options.links.negatives = which == LINKS;
    options.walks = (gw_walk_options){2, .q = which == WALKS ? 2 : 0};
    options.sample = which == WALKS ? (gw_sample_options){0} : options.sample;
    return options;
}

/* Edge e leads to node 0 from one of a few leaves. */
Test(size, a_node_of_degree_ten_million) {
    enum { LEAVES = 1000 };
    int64_t degree = (int64_t)scaled(100000, 10000000);
    world w = random_world(false, LEAVES + 1, degree, 1, 1);
    for (int64_t e = 0; e < degree; e++) {
        w.edges->sources[e] = 1 + e % LEAVES;
        w.edges->destinations[e] = 0;
    }
    const char *path = import_world(&w);
    gw_store *store = open_store(path, (gw_store_options){0});
    cr_assert_eq(gw_store_describe(store)->edge_types->max_degree, degree);
    for (sampler which = 0; which < SAMPLERS; which++) {
        gw_loader_options options = options_of(&w, which);
        gw_batch *batch = one_batch(store, options);
        cr_assert(which > TEMPORAL || batch->num_edges == (which == ALL ? degree : 10));
        for (int64_t e = 0; e < batch->num_edges; e++)
            CHECK(batch->n_id[batch->edge_index[e]] == 1 + batch->e_id[e] % LEAVES &&
                  batch->n_id[batch->edge_index[batch->num_edges + e]] == 0);
        if (which >= UNIFORM && which <= TEMPORAL) {
            size_t whole_row = which >= LABOR ? (size_t)degree * 20 : 0;
            gw_store *tight = open_store(path, (gw_store_options){whole_row + 24 * GW_MIB});
            gw_loader *loader = make_loader(tight, options);
            cr_assert_eq(hash_typed_epoch(loader), hash_typed_batch(batch), "sampler %d", which);
            gw_loader_free(loader);
            gw_store_close(tight);
        }
        gw_batch_release(batch);
    }
    gw_store_close(store);
    report_counts("degree %ld, %d samplers", degree, SAMPLERS);
}

static void check_without_edges(gw_store *store, gw_loader_options options, int64_t nodes) {
    gw_loader *loader;
    options.seeds = NULL;
    options.num_seeds = 0;
    if (gw_loader_create(store, &options, &loader, &err) != GW_OK) {
        cr_assert(nodes == 0 && options.kind == GW_SAINT, "%d: %s", options.kind, err.message);
        return;
    }
    int64_t seen = 0;
    for (gw_batch *batch; (batch = next_batch(loader)); gw_batch_release(batch)) {
        cr_assert(batch->num_edges == 0 && gw_batch_steps(batch) == 0);
        seen += batch->batch_size;
    }
    cr_assert(options.kind >= GW_CLUSTERS || seen == (options.kind == GW_LINKS ? 0 : nodes));
    gw_loader_free(loader);
}

Test(size, graphs_without_edges_or_nodes) {
    for (int64_t nodes = 0; nodes <= 100; nodes += 100) {
        world w = random_world(false, nodes, 0, 2, 1);
        gw_store *store = store_of_world(&w);
        OK(gw_store_verify(store, NULL, &err));
        OK(gw_export(store, formatted("out%ld", nodes), NULL, &err));
        cr_assert_str_eq(read_file(formatted("out%ld/edges.csv", nodes), NULL),
                         "src,dst,weight,time\n");
        for (sampler which = 0; which < SAMPLERS; which++)
            check_without_edges(store, options_of(&w, which), nodes);
        gw_store_close(store);
    }
}

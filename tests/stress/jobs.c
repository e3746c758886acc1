#include "tests/stress/jobs.h"

#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>

#include "graphwell_train.h"
#include "tests/support/files.h"
#include "tests/support/world.h"

enum { NODES = 1500, EDGES = 12000, WIDTH = 600, PEOPLE = 300, THREADS = 2 };
#define TIGHT (3 * GW_MIB) /* less than plain.gw's features */
#define ROOMY (100 * GW_MIB)
#define PLAIN "plain.gw"
#define TYPED "typed.gw"
#define NAMES(...) ((const char *const[]){__VA_ARGS__})
#define INPUTS(...) ((const gw_input[]){__VA_ARGS__})

uint64_t job_result;

static void mix(const void *data, size_t bytes) {
    job_result = XXH3_64bits_withSeed(data, bytes, job_result);
}

static void close_store(gw_store **store) {
    gw_store_close(*store);
}

static void free_loader(gw_loader **loader) {
    gw_loader_free(*loader);
}

#define OPEN_STORE(self)                                                                           \
    __attribute__((cleanup(close_store))) gw_store *store = NULL;                                  \
    GW_TRY(open_store_of(self, &store))

static gw_status open_store_of(const job *self, gw_store **store) {
    gw_store_options options = self->opening;
    options.memory = options.memory ?: ROOMY;
    options.threads = THREADS;
    return gw_store_open(self->store, &options, store, &err);
}

static gw_status import(const job *self) {
    gw_import_options options = *(const gw_import_options *)self->options;
    options.replace = true;
    options.resources = (gw_resources){self->opening.memory ?: ROOMY, THREADS};
    return gw_import(self->store ?: "new.gw", &options, &err);
}

static gw_status export(const job *self) {
    OPEN_STORE(self);
    return access("out", F_OK) == 0
               ? GW_OK
               : gw_export(store, "out", &(gw_resources){TIGHT, THREADS}, &err);
}

static gw_status export_shard(const job *self) {
    OPEN_STORE(self);
    return access("shard-1.gw", F_OK) == 0
               ? GW_OK
               : gw_export_shards(store, ".", (gw_shard_options){2, true, 1},
                                  &(gw_resources){TIGHT, THREADS}, &err);
}

static gw_status generate(const job *self) {
    (void)self;
    gw_generate_options options = {
        .num_nodes = 1000, .num_edges = 4000, .features = 4, .resources = {ROOMY, THREADS}};
    return access("out", F_OK) == 0 ? GW_OK : gw_generate("out", &options, &err);
}

static gw_status look_up(const job *self) {
    OPEN_STORE(self);
    static float rows[PEOPLE][WIDTH];
    int64_t nodes[PEOPLE], degrees[PEOPLE];
    const gw_node_type_info *type = gw_store_describe(store)->node_types;
    for (int64_t i = 0; i < PEOPLE; i++) {
        char digits[24];
        const char *id = gw_store_id(store, 0, i * 7 % type->count, digits);
        GW_TRY(gw_store_index_texts(store, type->name, (gw_texts){&id, 1}, &nodes[i], &err));
    }
    GW_TRY(gw_store_gather(store, "x", nodes, PEOPLE, rows, &err));
    GW_TRY(gw_store_degrees(store, gw_store_describe(store)->edge_types->name, nodes, PEOPLE,
                            degrees, &err));
    mix(rows, sizeof rows);
    mix(degrees, sizeof degrees);
    return gw_store_verify(store, &(gw_resources){ROOMY, THREADS}, &err);
}

static gw_status load(const job *self) {
    OPEN_STORE(self);
    __attribute__((cleanup(free_loader))) gw_loader *loader = NULL;
    GW_TRY(gw_loader_create(store, self->options, &loader, &err));
    while (gw_loader_tell(loader).epoch < 2) {
        gw_batch *batch;
        if (gw_loader_next(loader, &batch, &err) != GW_OK) /* The call may be repeated. */
            GW_TRY(gw_loader_next(loader, &batch, &err));
        mix(&(uint64_t){batch ? hash_typed_batch(batch) : 0}, sizeof(uint64_t));
        gw_batch_release(batch);
    }
    return GW_OK;
}

static gw_status save_batch(const job *self) {
    OPEN_STORE(self);
    gw_batch *batch;
    GW_TRY(gw_store_batch(store, self->options, &batch, &err));
    gw_status status =
        access("batch.npz", F_OK) == 0 ? GW_OK : gw_batch_save(batch, store, "batch.npz", &err);
    gw_batch_release(batch);
    return status;
}

static gw_status save_walks(const job *self) {
    OPEN_STORE(self);
    __attribute__((cleanup(free_loader))) gw_loader *loader = NULL;
    GW_TRY(gw_loader_create(store, self->options, &loader, &err));
    return gw_loader_save_walks(loader, "walks.npy", NULL, &(gw_walk_file){0}, &err);
}

static gw_status train(const job *self) {
    OPEN_STORE(self);
    gw_train_options options = gw_train_defaults();
    options.objective = self->options ? *(const gw_objective *)self->options : GW_SINGLE_LABEL;
    options.architecture = self->options ? GW_GCN : GW_SAGE;
    options.features = "h";
    options.fanouts = (int64_t[]){2, 2};
    options.num_hops = 2;
    options.hidden = 8;
    options.batch_size = 30;
    options.epochs = self->options ? 1 : 3;
    options.max_batches = 2;
    options.checkpoint = self->options ? NULL : "checkpoint";
    options.save = "weights";
    gw_train_result result;
    GW_TRY(gw_train(store, &options, &result, &err));
    mix(&result.test.loss, sizeof result.test.loss);
    return GW_OK;
}

static gw_status infer(const job *self) {
    OPEN_STORE(self);
    gw_infer_options options = {"../in/weights", .out = "scores", .predictions = "classes.csv",
                                .replace = true, .brief = true};
    return gw_infer(store, &options, &(gw_array){0}, &err);
}

static gw_status propagate(const job *self) {
    OPEN_STORE(self);
    static float rows[100][WIDTH];
    int64_t nodes[GW_COUNT(rows)];
    for (size_t i = 0; i < GW_COUNT(nodes); i++)
        nodes[i] = (int64_t)i * 11;
    gw_propagate_options options = {.layers = (gw_layer[3]){{0}}, 3, nodes, GW_COUNT(nodes)};
    gw_outputs *outputs;
    GW_TRY(gw_propagate(store, &options, NULL, &outputs, &err));
    gw_status status = gw_outputs_read(outputs, *rows, NULL, &err);
    gw_outputs_free(outputs);
    mix(rows, sizeof rows);
    return status;
}

static gw_status edit_rows(gw_mapped *tensor, bool in_store) {
    float rows[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    const int64_t ids[] = {NODES - 1, 3};
    GW_TRY(gw_mapped_update(tensor, ids, 2, rows, &err));
    if (!in_store)
        GW_TRY(gw_mapped_append(tensor, rows, 2, &err));
    GW_TRY(gw_mapped_flush(tensor, &err));
    GW_TRY(gw_mapped_advise(tensor, GW_ADVISE_EVICT, &err));
    GW_TRY(gw_mapped_lookup(tensor, ids, 2, rows, &err));
    mix(rows, sizeof rows);
    return gw_mapped_normalize(tensor, in_store ? "unit" : "unit.npy", NULL, &err);
}

static gw_status map(const job *self) {
    gw_mapped_options options = {GW_MODE_CREATE,
                                 self->store ? "table" : NULL,
                                 {NULL, GW_F32, 2, {NODES, 4}},
                                 .memory = ROOMY,
                                 THREADS};
    gw_mapped *tensor;
    GW_TRY(gw_mapped_open(self->store ?: "table.npy", &options, &tensor, &err));
    gw_status status = edit_rows(tensor, self->store);
    gw_status closed = gw_mapped_close(tensor, status == GW_OK ? &err : NULL);
    return status ?: closed;
}

static gw_status write_shards(const job *self) {
    (void)self;
    static int64_t values[] = {1, 2, 3, 4};
    gw_tensor tensors[] = {{"a", gw_vector(GW_I64, values, 3)},
                           {"b", gw_vector(GW_I64, values, 4)}};
    const char *path = "model.safetensors.index.json";
    GW_TRY(gw_safetensors_write(path, &(gw_safetensors_contents){tensors, 2, .shard_bytes = 32},
                                &err));
    gw_safetensors *set;
    GW_TRY(gw_safetensors_open(path, &set, &err));
    int64_t read[4] = {0};
    gw_status status = gw_safetensors_read(set, &set->tensors[1], read, &err);
    gw_safetensors_close(set);
    mix(read, sizeof read);
    return status;
}

#define IMPORTING(...)                                                                             \
    .options = &(const gw_import_options) {                                                        \
        __VA_ARGS__                                                                                \
    }
#define LOADING(...)                                                                               \
    .options = &(const gw_loader_options) {                                                        \
        __VA_ARGS__                                                                                \
    }
#define HOPS (const int64_t[]){3, 2}, 2
#define EPOCH .batch_size = 8, .shuffle = GW_SHUFFLE_UNIFORM, .max_batches = 4
#define ROWS .edge_ids = true, .tensors = NAMES("x", "y"), 2

const job jobs[] = {
    {"import-text", import, .opening = {4 * GW_MIB},
     IMPORTING({"person:knows:person", "../in/knows.csv.gz"},
               .tables = &(const gw_node_table){"person", "../in/people.csv.zst"}, 1, .parts = 3)},
    {"import-arrays", import, .opening = {4 * GW_MIB},
     IMPORTING({.path = "../in/edges.npy"}, .undirected = true,
               .tensors = INPUTS({"x", "../in/x.npy"}), 1,
               .dtypes = &(const gw_stored_dtype){"x", GW_F16}, 1, .parts = 3)},
    {"import-archive", import,
     IMPORTING({.path = "../in/batch.npz:edge_index"}, .order = GW_ORDER_INPUT)},
    {"import-folder", import, IMPORTING(.from = "../in", .order = GW_ORDER_INPUT)},
    {"replace-edges", import, PLAIN, CHANGES, IMPORTING({.path = "../in/fewer.csv"}, .parts = 2)},
    {"add-tensor", import, PLAIN, CHANGES,
     IMPORTING(.tensors = INPUTS({"h", "../in/x.npy"}), 1, INPUTS({"val", "../in/train.txt"}), 1)},
    {"add-edge-split", import, TYPED, CHANGES,
     IMPORTING(.edge_splits = INPUTS({"knows:val", "0.1"}), 1)},
    {"export", export, PLAIN},
    {"export-typed", export, TYPED},
    {"export-shard", export_shard, PLAIN},
    {"generate", generate},
    {"look-up", look_up, PLAIN, .opening = {TIGHT}},
    {"look-up-typed", look_up, TYPED},
    {"load", load, PLAIN, LOADING({HOPS, ROWS}, "train", EPOCH)},
    {"load-mmap", load, PLAIN, .opening = {TIGHT, .io = GW_IO_MMAP},
     LOADING({HOPS, ROWS, .labor = true}, "train", EPOCH)},
    {"load-scratch", load, PLAIN, .opening = {TIGHT, .scratch = "."},
     LOADING({HOPS, ROWS}, .batch_size = 8, .shuffle = GW_SHUFFLE_COMMUNITY, .max_batches = 12)},
    {"load-replay", load, PLAIN, .opening = {TIGHT, .scratch = "."},
     LOADING({HOPS, ROWS, .weights = "weight"}, EPOCH, .replay = true)},
    {"load-links", load, PLAIN,
     LOADING({HOPS, ROWS, .time.tensor = "weight"}, EPOCH, .kind = GW_LINKS, .links = {2})},
    {"load-typed", load, TYPED, .opening.held_out = true,
     LOADING({HOPS, .subgraph = GW_BIDIRECTIONAL, .tensors = NAMES("x"), 1}, "knows:test", EPOCH,
             .kind = GW_LINKS, .links = {1, true})},
    {"load-clusters", load, PLAIN,
     LOADING({.edge_ids = true}, .batch_size = 1, .kind = GW_CLUSTERS)},
    {"load-saint", load, PLAIN, LOADING(EPOCH, .kind = GW_SAINT, .walks = {2, .coverage = 0.1})},
    {"save-batch", save_batch, TYPED, LOADING({HOPS, .subgraph = GW_INDUCED}, "person:train")},
    {"walk", save_walks, PLAIN, LOADING(.kind = GW_WALKS, .walks = {8})},
    {"walk-typed", save_walks, TYPED,
     LOADING({.weights = "weight"}, .kind = GW_WALKS,
             .walks = {4, 1, 2, 0.5, {NAMES("knows"), 1}})},
    {"train", train, PLAIN, WRITES_IN_STEPS},
    {"train-links", train, PLAIN, .options = &(const gw_objective){GW_LINK_PREDICTION}},
    {"infer", infer, PLAIN, CHANGES_IN_STEPS},
    {"propagate", propagate, PLAIN, .opening = {2 * TIGHT}},
    {"map-file", map, NULL, WRITES_IN_STEPS},
    {"map-in-store", map, PLAIN, CHANGES_IN_STEPS},
    {"write-shards", write_shards, NULL, WRITES_IN_STEPS},
};
const size_t num_jobs = GW_COUNT(jobs);

const job *job_named(const char *name) {
    const job *found = jobs;
    while (strcmp(found->name, name) != 0)
        cr_assert(++found < jobs + num_jobs, "there is no job %s", name);
    return found;
}

/* A header, and lines that print gets three random numbers for. */
static const char *write_lines(const char *path, const char *header, size_t lines, uint64_t below,
                               void (*print)(FILE *file, size_t line, const int *numbers)) {
    FILE *file = fopen(path, "w");
    gw_random random = gw_random_seed(lines);
    cr_assert(file && fputs(header, file) >= 0);
    for (size_t line = 0; line < lines; line++) {
        int numbers[3];
        for (size_t n = 0; n < GW_COUNT(numbers); n++)
            numbers[n] = (int)gw_random_below(&random, below);
        print(file, line, numbers);
    }
    cr_assert(fclose(file) == 0);
    return read_file(path, NULL);
}

/* Every node has an edge, and its id is three times its index. */
static void print_edge(FILE *file, size_t line, const int *numbers) {
    fprintf(file, "%zu,%d,%d\n", line % NODES * 3, numbers[0] * 3, numbers[1] % 9);
}

static void print_id(FILE *file, size_t line, const int *numbers) {
    (void)numbers;
    fprintf(file, "%zu\n", line * 3);
}

static void print_friends(FILE *file, size_t line, const int *numbers) {
    (void)line;
    fprintf(file, "p%d,p%d,%d\n", numbers[0], numbers[1], numbers[2]);
}

static void print_purchase(FILE *file, size_t line, const int *numbers) {
    (void)line;
    fprintf(file, "p%d,%d\n", numbers[0], numbers[1] / 4 * 5);
}

static void print_person(FILE *file, size_t line, const int *numbers) {
    fprintf(file, "p%zu,%d,city%d,%s,%s\n", line, numbers[0], numbers[1] % 3,
            numbers[2] % 2 ? "cat" : "dog", line % 5 ? "train" : "test");
}

static void write_inputs(const graph *g) {
    write_lines("edges.csv", "src,dst,weight\n", EDGES, NODES, print_edge);
    write_lines("fewer.csv", "src,dst,weight\n", NODES, NODES, print_edge);
    write_lines("ids.csv", "id\n", NODES, 1, print_id);
    write_lines("train.txt", "", 100, 1, print_id);
    write_lines("buys.csv", "src,dst\n", 900, PEOPLE, print_purchase);
    const char *text = write_lines("knows.csv", "src,dst,weight\n", 2000, PEOPLE, print_friends);
    gzFile zipped = gzopen("knows.csv.gz", "w");
    cr_assert(gzputs(zipped, text) > 0 && gzclose(zipped) == Z_OK);
    text = write_lines("people.csv", "id,age,city,label,split\n", PEOPLE, PEOPLE, print_person);
    char *packed = allot(2, strlen(text));
    write_bytes("people.csv.zst", packed,
                ZSTD_compress(packed, 2 * strlen(text), text, strlen(text), 1));
    write_npy("edges.npy", (gw_array){g->sources, GW_I64, 2, {2, EDGES}});
    write_npy("x.npy", (gw_array){g->x, GW_F32, 2, {NODES, 40}});
    write_text("metadata.yaml",
               "graph:\n  nodes: [{num: 1500}]\n  edges: [{format: numpy, path: edges.npy}]\n"
               "feature_data: [{domain: node, name: feat, format: numpy, path: x.npy}]\n");
}

static void import_stores(const graph *g) {
    gw_input tensors[] = {{"x", .array = {g->x, GW_F32, 2, {NODES, WIDTH}}},
                          {"h", .array = {g->x, GW_F32, 2, {NODES, 8}}},
                          {"y", .array = gw_vector(GW_I64, g->y, NODES)}};
    gw_import_options plain = {{.path = "edges.csv"},
                               .edge_splits = INPUTS({"test", "0.005"}),
                               1,
                               .tables = &(gw_node_table){.path = "ids.csv"},
                               1,
                               tensors,
                               GW_COUNT(tensors),
                               INPUTS({"train", "train.txt"}, {"test", "train.txt"}),
                               2,
                               .parts = 4};
    gw_import_options typed = {{"person:knows:person", "knows.csv"},
                               INPUTS({"person:buys:item", "buys.csv"}),
                               1,
                               .reverse = true,
                               .edge_splits = INPUTS({"knows:test", "0.1"}),
                               1,
                               .tables = &(gw_node_table){"person", "people.csv"},
                               1,
                               .dtypes = &(gw_stored_dtype){"person:x", GW_I8},
                               1,
                               .parts = 3};
    OK(gw_import("../start/" PLAIN, &plain, &err));
    OK(gw_import("../start/" TYPED, &typed, &err));
}

void make_fixtures(void) {
    graph g = random_graph(NODES, EDGES, WIDTH, 1);
    cr_assert(mkdir("start", 0777) == 0 && mkdir("in", 0777) == 0 && chdir("in") == 0);
    write_inputs(&g);
    import_stores(&g);
    OK(train(&(job){.store = "../start/" PLAIN}));
    OK(save_batch(&(job){.store = "../start/" PLAIN, LOADING({HOPS}, "train")}));
    cr_assert(chdir("..") == 0);
}

/* Input past a stated limit is refused by name, and a stray id costs nothing. Every test here is
 * killed past CPU_SECONDS, and cannot allocate past MEMORY_CAP. */
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>
#include <zlib.h>

#include "tests/support/files.h"

#define MEMORY_CAP (512 * GW_MIB)
enum { CPU_SECONDS = 10 };

static void enter_under_caps(void) {
    enter_scratch();
#ifndef __SANITIZE_ADDRESS__ /* which reserves terabytes, and is many times slower */
    cr_assert(setrlimit(RLIMIT_DATA, &(struct rlimit){MEMORY_CAP, MEMORY_CAP}) == 0 &&
              setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS}) == 0);
#endif
}

TestSuite(limits, .init = enter_under_caps, .fini = leave_scratch, .timeout = 3600);

/* In the piece, %zu is its number. */
static void write_repeated(const char *path, const char *head, const char *piece, size_t count,
                           const char *tail) {
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(head, file) >= 0);
    bool numbered = strchr(piece, '%');
    for (size_t i = 0; i < count; i++)
        numbered ? fprintf(file, piece, i) : fputs_unlocked(piece, file);
    cr_assert(fputs(tail, file) >= 0 && fclose(file) == 0);
}

static gw_status import(gw_import_options options) {
    options.resources = (gw_resources){256 * GW_MIB, 2};
    if (!options.edges.path && !options.from && !options.more_edges)
        write_text(options.edges.path = "pair", "0,1\n");
    return import_anew(options);
}

#define EDGES(file) import((gw_import_options){.edges.path = (file)})
#define TENSOR(file) import((gw_import_options){.tensors = &(gw_input){"x", (file)}, 1})
#define TABLE(...) import((gw_import_options){.tables = &(gw_node_table){NULL, __VA_ARGS__}, 1})
#define FOLDER(folder) import((gw_import_options){.from = (folder)})

Test(limits, lines) {
    const char *digits = formatted("%064d", 1);
    write_repeated("first", "", digits, 150000, "");
    FAILS(EDGES("first"), GW_EFORMAT, "first:1: the line is past the limit of 4.00 MiB");
    write_repeated("later", "0,1\n1,2\n2,3\n3,4\n", digits, 150000, "");
    FAILS(EDGES("later"), GW_EFORMAT, "later:5: the line is past the limit of 4.00 MiB");
    write_repeated("quote", "0,1\n1,2\n2,3\n3,4\n\"", "5,6\n", 2500000, "");
    FAILS(EDGES("quote"), GW_EFORMAT,
          "quote:5: the line is past the limit of 4.00 MiB, or a quote");
    write_repeated("id", "src,dst\na,b\nb,", digits, 65, "\n");
    FAILS(EDGES("id"), GW_EFORMAT, "is past the limit of 4096 bytes");
}

/* Members of a gzip file follow one another, so this one holds a line of 8 GiB. */
Test(limits, an_endless_line_is_not_unpacked) {
    gzFile packed = gzopen("piece", "w");
    cr_assert(gzwrite(packed, memset(allot(GW_MIB, 1), '7', GW_MIB), GW_MIB) && !gzclose(packed));
    size_t bytes;
    const char *piece = read_file("piece", &bytes);
    char *all = allot(8192, bytes);
    for (size_t i = 0; i < 8192; i++)
        memcpy(all + i * bytes, piece, bytes);
    write_bytes("line.gz", all, 8192 * bytes);
    FAILS(EDGES("line.gz"), GW_EFORMAT, "line.gz:1: the line is past the limit");
}

Test(limits, columns_and_categories) {
    write_repeated("wide", "0", ",1", 65536, "\n");
    FAILS(TABLE("wide"), GW_EFORMAT, "wide: 65537 columns are past the limit of 65536");
    write_repeated("widest", "0", ",1", 65535, "\n");
    write_text("loop", "0,0\n");
    OK(import(
        (gw_import_options){{.path = "loop"}, .tables = &(gw_node_table){NULL, "widest"}, 1}));
    write_repeated("attributes", "0,1", ",1", 257, "\n");
    FAILS(EDGES("attributes"), GW_ERANGE, "more edge attributes than the limit of 256");
    write_repeated("kinds", "src,dst,kind\n", "0,1,k%zu\n", 65537, "");
    FAILS(EDGES("kinds"), GW_ERANGE, "65536");
    write_repeated("hot", "id,kind,y\n", "%1$zu,k%1$zu,0\n", 4097, "");
    FAILS(TABLE("hot", .features = "kind"), GW_ERANGE, "4096");
}

Test(limits, headers) {
    write_bytes("long.npy", "\x93NUMPY\2\0\xff\xff\xff\xff", 12);
    FAILS(TENSOR("long.npy"), GW_EFORMAT, "4294967295 bytes is past the limit of 65536");
    const char deep[] = "\x93NUMPY\1\0\x43\0"
                        "{'descr':'|u1','fortran_order':False,'shape':(1,1,1,1,1,1,1,1,1)} \n\1";
    write_bytes("deep.npy", deep, sizeof deep - 1);
    FAILS(TENSOR("deep.npy"), GW_EINVAL, "has 9 dimensions, expected 1 to 8");
    write_npy("wide.npy", (gw_array){"", GW_F32, 2, {0, 1L << 32}});
    FAILS(TENSOR("wide.npy"), GW_ERANGE, "each is past the limit of 32.0 MiB");
    write_bytes("long.safetensors", &(uint64_t){4 * GW_GIB}, 8);
    cr_assert(truncate("long.safetensors", 5 * GW_GIB) == 0);
    FAILS(TENSOR("long.safetensors"), GW_ERANGE, "past the limit of 100000000 bytes");
    zip_t *archive = zip_open("many.npz", ZIP_CREATE, NULL);
    for (size_t i = 0; i <= 4096; i++)
        zip_file_add(archive, formatted("%zu.npy", i), zip_source_buffer(archive, "", 0, 0), 0);
    cr_assert(zip_close(archive) == 0);
    FAILS(TENSOR("many.npz"), GW_ERANGE, "many.npz: has more members than the limit of 4096");
}

Test(limits, json) {
    const char *index = "m.safetensors.index.json", *manifest = "g/manifest.json";
    gw_store *store;
    cr_assert(mkdir("g", 0777) == 0);
    write_repeated(index, "{\"a\":", "[", 1000000, "");
    FAILS(TENSOR(index), GW_ERANGE, "nested past the limit of 64 levels");
    cr_assert(rename(index, manifest) == 0);
    FAILS(gw_store_open("g", NULL, &store, &err), GW_ERANGE, "nested past the limit of 64 levels");
    write_repeated(index, "{\"a\":[", "{},{},{},{},", 1000000, "0]}");
    FAILS(TENSOR(index), GW_ERANGE, "more values than the limit of 2097152");
    cr_assert(truncate(manifest, 5 * GW_GIB) == 0);
    FAILS(gw_store_open("g", NULL, &store, &err), GW_EFORMAT, "larger than the limit of 16.0 MiB");
}

Test(limits, yaml) {
    const struct {
        const char *head, *piece;
        size_t count;
        const char *words;
    } cases[] = {{"", "[", 1000000, "m.yaml:1: is past the limit of 64 levels"},
                 {"", "- ", 300000, "m.yaml:1: is past the limit of 64 levels"},
                 {"&a [*a]", "", 0, "m.yaml:1: is past the limit of 64 levels"},
                 {"", "- &%zu a\n", 80000, "m.yaml:1025: is past the limit of 1024 anchors"},
                 {"a: &a [0,0,0,0,0,0,0,0]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a]\n"
                  "c: &c [*b,*b,*b,*b,*b,*b,*b,*b]\ntasks:\n",
                  "- *c\n", 1000, "is past the limit of 131072 values"},
                 {"", "# comment\n", 110000, "larger than the limit of 1.00 MiB"},
                 {"graph:\n edges:\n", " - path: pair\n", 16385, "limit of 16384 inputs"}};
    write_text("pair", "0,1\n");
    for (size_t i = 0; i < GW_COUNT(cases); i++) {
        write_repeated("m.yaml", cases[i].head, cases[i].piece, cases[i].count, "");
        FAILS(FOLDER("m.yaml"), GW_ERANGE, cases[i].words);
    }
}

Test(limits, types_names_and_hops) {
    gw_input edges[GW_MAX_TYPES + 1];
    write_text("pair", "0,1\n");
    for (int of_nodes = 0; of_nodes < 2; of_nodes++) {
        for (size_t t = 0; t < GW_COUNT(edges); t++)
            edges[t] = (gw_input){formatted(of_nodes ? "a:r:b%zu" : "a:r%zu:a", t), "pair"};
        FAILS(import((gw_import_options){.more_edges = edges, GW_COUNT(edges)}), GW_ERANGE,
              "is past the limit of 256 types");
    }
    FAILS(import((gw_import_options){.splits = &(gw_input){formatted("%0129d", 0), "pair:1"}, 1}),
          GW_EINVAL, "use up to 128 letters");
    OK(EDGES("pair"));
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    gw_sample_options options = {allot(GW_MAX_HOPS + 1, sizeof(int64_t)), GW_MAX_HOPS + 1};
    gw_batch *batch;
    FAILS(gw_store_sample(store, &(int64_t){0}, 1, &options, &batch, &err), GW_EINVAL, "32");
    gw_store_close(store);
}

Test(limits, node_counts) {
    const char *limit = "past the limit of 4294967294";
    FAILS(import((gw_import_options){.num_nodes = GW_MAX_NODES + 1}), GW_ERANGE, limit);
    write_text("m", "%%MatrixMarket matrix coordinate pattern general\n5000000000 5000000000 0\n");
    FAILS(EDGES("m"), GW_ERANGE, limit);
    write_text("m.yaml", "graph: {nodes: [{num: 5000000000}], edges: [{path: pair}]}");
    FAILS(FOLDER("m.yaml"), GW_ERANGE, limit);
    /* Within the limit, but not the budget or the disk. */
    gw_status status = import((gw_import_options){.num_nodes = GW_MAX_NODES});
    cr_assert((status == GW_ENOMEM && strstr(err.message, "budget")) ||
                  (status == GW_EIO && strstr(err.message, "free")),
              "%s", err.message);
}

Test(limits, a_stray_id_is_one_more_node_or_an_error) {
    const int64_t pairs[][2] = {{0, 1}, {1, 2}, {2, 4000000000}};
    write_text("e.csv", "0,1\n1,2\n2,4000000000\n");
    write_npy("e.npy", (gw_array){(void *)pairs, GW_I64, 2, {3, 2}});
    write_text("x.csv", "0.5\n1.5\n2.5\n");
    for (const char *const *path = (const char *[]){"e.csv", "e.npy", NULL}; *path; path++) {
        OK(EDGES(*path));
        cr_assert_str_eq(exported("ids.csv"), "id\n0\n1\n2\n4000000000\n");
        FAILS(import((gw_import_options){{.path = *path}, .tensors = &(gw_input){"x", "x.csv"}, 1}),
              GW_ERANGE, "4000000000 is outside [0, 3)");
        write_text("m.yaml", formatted("graph: {edges: [{path: %s}]}", *path));
        FAILS(FOLDER("m.yaml"), GW_ERANGE, formatted("%s: the id 4000000000 would make", *path));
    }
    write_text("s", "0\n4000000000\n");
    FAILS(import((gw_import_options){.splits = &(gw_input){"train", "s"}, 1}), GW_ERANGE,
          "s:2: node 4000000000");
    write_text("t", "id,a\n0,1\n1,2\n4000000000,3\n");
    OK(TABLE("t"));
    cr_assert_str_eq(tensor_text("x"), "1;2;3");
    write_text("g.graph", "4000000000 1\n2\n1\n");
    FAILS(EDGES("g.graph"), GW_EFORMAT, "its header says 4000000000");
}

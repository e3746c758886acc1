/* What holds for any graph and any settings. The samplers' references are in tests/sampler. */
#include <sys/stat.h>

#include "base/dtype.h"
#include "tests/support/files.h"
#include "tests/support/lots.h"
#include "tests/support/reference.h"
#include "tests/support/stress.h"

SUITE(properties);

#define PICK(random, list) ((list)[gw_random_below(random, GW_COUNT(list))])

static gw_import_options draw_settings(gw_random *random) {
    const size_t budgets[] = {12 * GW_MIB, 32 * GW_MIB, 0};
    gw_import_options options = {.resources.memory = PICK(random, budgets)};
    options.resources.threads = 1 + (int)gw_random_below(random, 4);
    options.order = one_in(random, 2) ? GW_ORDER_INPUT : GW_ORDER_METIS;
    options.parts = (int64_t)gw_random_below(random, 5);
    return options;
}

/* Not bfloat16, which comes out as float32. */
static gw_array draw_tensor(gw_random *random, int64_t rows) {
    gw_array array = {.dtype = (gw_dtype)gw_random_below(random, GW_BF16), .shape = {rows}};
    array.ndim = 2 + one_in(random, 4);
    for (int d = 1; d < array.ndim; d++)
        array.shape[d] = 1 + (int64_t)gw_random_below(random, 6);
    size_t bytes = (size_t)rows * gw_array_row_bytes(&array);
    uint8_t *data = array.data = allot(bytes, 1);
    for (size_t i = 0; i < bytes; i++)
        data[i] = (uint8_t)gw_random_below(random, array.dtype == GW_BOOL ? 2 : 256);
    return array;
}

static void check_exported(const char *name, gw_array array) {
    size_t bytes, expected = (size_t)array.shape[0] * gw_array_row_bytes(&array);
    const char *file = read_file(formatted("out/%s.npy", name), &bytes);
    cr_assert(strstr(file + 10, gw_array_shape_text(&array).text) && bytes == GW_PAGE + expected &&
                  memcmp(file + GW_PAGE, array.data, expected) == 0,
              "%s, %s, differs: %s", name, gw_dtype_name(array.dtype), file + 10);
}

Test(properties, arrays_come_out_as_they_went_in) {
    gw_random random = gw_random_seed(1);
    size_t graphs = scaled(6, 200);
    for (size_t trial = 0; trial < graphs; trial++) {
        int64_t nodes = 1 + (int64_t)gw_random_below(&random, trial % 6 ? 300 : 30000);
        graph g = random_graph(nodes, 3 + (int64_t)gw_random_below(&random, 8 * (uint64_t)nodes), 1,
                               trial);
        gw_input x = {"x", .array = draw_tensor(&random, nodes)},
                 w = {"w", .array = draw_tensor(&random, g.edges)},
                 few = {"few", .array = gw_vector(GW_I64, &(int64_t){nodes / 2}, 1)};
        gw_import_options options = draw_settings(&random);
        options.edges.array = (gw_array){g.sources, GW_I64, 2, {2, g.edges}};
        options.tensors = &x;
        options.edge_tensors = &w;
        options.splits = &few;
        options.num_tensors = options.num_edge_tensors = options.num_splits = 1;
        OK(import_anew(options));
        char *expected = allot((size_t)g.edges + 1, 16), *end = stpcpy(expected, "src,dst\n");
        for (int64_t e = 0; e < g.edges; e++)
            end += sprintf(end, "%ld,%ld\n", g.sources[e], g.destinations[e]);
        cr_assert(strcmp(exported("edges.csv"), expected) == 0, "graph %zu", trial);
        check_exported("x", x.array);
        check_exported("edges.w", w.array);
        check_exported("few", few.array);
    }
    report_counts("%zu graphs", graphs);
}

/* Pieces that mean something to a spreadsheet, a terminal or the reader. */
static const char *draw_text(gw_random *random) {
    static const char *const pieces[] = {
        "=1+1", "+",   "-",  "@",    "'",   "\"",  ",",   ";",    "|",         " ",      "\t",
        "\r",   "\n",  "#",  "%",    "007", "7",   "NA",  "nan",  "\33[2J",    "\u00e9", "\ufeff",
        "src",  "dst", "id", "kind", "\\",  "1.5", "ann", "true", "2024-01-01"};
    const char *text = "";
    for (uint64_t odds = 1; one_in(random, odds); odds *= 2)
        text = formatted("%s%s", text, PICK(random, pieces));
    return text;
}

/* Always in quotes. An apostrophe before a formula is the guard that import takes off. */
static char *quote(const char *text, char *out) {
    const char *start = text + strspn(text, "'");
    out = stpcpy(out, *start && strchr("=+-@\t\r", *start) ? "\"'" : "\"");
    for (; *text; *out++ = *text++)
        if (*text == '"')
            *out++ = '"';
    return stpcpy(out, "\",");
}

/* Checks that no field starts a formula. */
static void check_inert(const char *csv) {
    bool quoted = false, starts = true;
    for (const char *c = csv; *c; c++) {
        bool weight = *c == '-' && !quoted && (c[1] == '0' || c[2] == '.');
        CHECK(!starts || weight || !strchr("=+-@\t\r", *c));
        starts = *c == '"' ? starts && !quoted : !quoted && strchr(",\n", *c);
        quoted ^= *c == '"';
    }
}

typedef struct {
    const char *ends[2], *kind;
    double weight;
} text_edge;

static void check_text_edges(const text_edge *edges, size_t count) {
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    const gw_tensor_info *kinds = gw_store_describe(store)->edge_types->tensors + 1;
    gw_batch *batch = one_batch(
        store, (gw_loader_options){{(int64_t[]){-1}, 1, .edge_ids = true,
                                    .edge_tensors = (const char *[]){"weight", "kind"}, 2}});
    cr_assert_eq(batch->num_edges, (int64_t)count);
    const gw_tensor *tensors = batch->edge_types->tensors;
    for (size_t e = 0; e < count; e++) {
        const text_edge *edge = &edges[batch->e_id[e]];
        for (size_t end = 0; end < 2; end++) {
            int64_t node = batch->n_id[batch->edge_index[end * count + e]];
            CHECK(strcmp(gw_store_id(store, 0, node, NULL), edge->ends[end]) == 0);
        }
        int64_t kind = ((int64_t *)tensors[1].array.data)[e];
        CHECK(((double *)tensors[0].array.data)[e] == edge->weight);
        CHECK(strcmp(kinds->categories.items[kind], edge->kind) == 0);
    }
    gw_batch_release(batch);
    gw_store_close(store);
}

Test(properties, any_text_comes_out_as_text_and_goes_back_in) {
    gw_random random = gw_random_seed(2);
    size_t graphs = scaled(8, 400);
    for (size_t trial = 0; trial < graphs; trial++) {
        size_t count = 2 + gw_random_below(&random, trial % 2 ? 6 : 150);
        text_edge *edges = allot(count, sizeof *edges);
        char *text = allot(count + 1, 512), *end = stpcpy(text, "src,dst,weight,kind\n");
        for (size_t e = 0; e < count; e++) {
            edges[e].ends[0] = e == 1 ? "id" : draw_text(&random); /* as ids.csv is headed */
            edges[e].ends[1] = draw_text(&random);
            edges[e].kind = formatted("%sx", draw_text(&random));
            edges[e].weight = gw_random_unit(&random) - 0.5;
            end = quote(edges[e].ends[1], quote(edges[e].ends[0], end));
            end = quote(edges[e].kind, end + sprintf(end, "%.17g,", edges[e].weight));
            end[-1] = '\n';
        }
        write_text("e.csv", text);
        for (int round = 0; round < 2; round++) {
            gw_import_options options = draw_settings(&random);
            options.edges.path = round ? "out/edges.csv" : "e.csv";
            options.tables = &(gw_node_table){.path = "out/ids.csv"};
            options.num_tables = (size_t)round;
            options.string_ids = true;
            OK(import_anew(options));
            check_text_edges(edges, count);
            check_inert(exported("edges.csv"));
            check_inert(read_file("out/ids.csv", NULL));
        }
    }
    report_counts("%zu graphs", graphs);
}

/* Walks, clusters or GraphSAINT. */
static gw_loader_options draw_unlisted(const world *w, gw_random *random) {
    static const char *const path[] = {"cites", "rev_writes", "writes"};
    gw_loader_options options = world_options(w, NULL, 0);
    options.kind = GW_WALKS + (w->types > 1 ? 0 : (unsigned)gw_random_below(random, 3));
    options.batch_size = options.kind == GW_CLUSTERS ? 2 : 50;
    options.max_batches = 3;
    options.walks.length = 1 + (int64_t)gw_random_below(random, 5);
    if (options.kind == GW_WALKS) {
        options.sample = (gw_sample_options){.weights = one_in(random, 2) ? "weight" : NULL};
        options.walks.metapath = (gw_texts){path, one_in(random, 2) ? 1 : w->types};
        options.walks.q = options.walks.metapath.count == 1 && one_in(random, 2) ? 4 : 0;
    }
    options.sample.seed = gw_random_next(random);
    return options;
}

static gw_loader_options draw_epoch(const world *w, gw_random *random, lots *drawn) {
    bool listed = !one_in(random, 4);
    gw_loader_options options = listed ? draw_options(w, random, drawn) : draw_unlisted(w, random);
    gw_sample_options *sample = &options.sample;
    options.shuffle = (gw_shuffle)gw_random_below(random, 2);
    if (!listed)
        return options;
    sample->num_hops = (int)gw_min((size_t)sample->num_hops, 2);
    options.batch_size = 1 + (int64_t)gw_random_below(random, 4);
    if (!sample->disjoint && !sample->time.tensor && !sample->resample)
        sample->subgraph = (gw_subgraph_type)gw_random_below(random, 3);
    return options;
}

/* Raises the budget until the loader accepts it. */
static uint64_t hash_under(const char *path, gw_store_options settings, gw_loader_options options,
                           size_t *out_of_core) {
    for (;; settings.memory *= 2) {
        gw_store *store = open_store(path, settings);
        gw_loader *loader;
        gw_status status = gw_loader_create(store, &options, &loader, &err);
        gw_store_close(store);
        if (status == GW_ENOMEM && settings.memory - 1 < GW_GIB)
            continue;
        OK(status);
        uint64_t hash = hash_typed_epoch(loader);
        hash += 3 * hash_typed_epoch(loader);
        *out_of_core += gw_loader_report(loader).read_bytes > 0;
        gw_loader_free(loader);
        return hash;
    }
}

Test(properties, batches_do_not_depend_on_threads_budget_or_reader) {
    gw_random random = gw_random_seed(3);
    size_t graphs = scaled(2, 6), repeats = scaled(5, 25), out_of_core = 0;
    cr_assert(mkdir("scratch", 0777) == 0);
    for (size_t trial = 0; trial < graphs; trial++) {
        int64_t size = (int64_t)gw_random_below(&random, 4000);
        world w = random_world(trial % 2, 4000 + size, 30000 + 15 * size, 300 - size / 20, trial);
        const char *path = import_world(&w);
        bool direct = has_direct_io(path);
        for (size_t repeat = 0; repeat < repeats; repeat++) {
            lots drawn = {0};
            gw_loader_options options = draw_epoch(&w, &random, &drawn);
            gw_store_options settings = {(256 + gw_random_below(&random, 4096)) * GW_KIB};
            settings.threads = 1 + (int)gw_random_below(&random, 8);
            settings.io = one_in(&random, 2) && direct ? GW_IO_DIRECT : GW_IO_MMAP;
            settings.scratch = one_in(&random, 3) ? "scratch" : NULL;
            cr_assert_eq(hash_under(path, (gw_store_options){0, 1}, options, &(size_t){0}),
                         hash_under(path, settings, options, &out_of_core),
                         "graph %zu, options %zu", trial, repeat);
        }
    }
    cr_assert_gt(out_of_core, graphs * repeats / 3);
    report_counts("%zu graphs, %zu settings, of which %zu out of core", graphs, graphs * repeats,
                  out_of_core);
}

/* Imports a case. What import accepts must open, verify and export. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "train/weights.h"

typedef struct {
    gw_import_options options;
    gw_input inputs[5][FUZZ_SECTIONS];
    gw_node_table tables[FUZZ_SECTIONS + 1];
    gw_stored_dtype dtype;
    char paths[FUZZ_SECTIONS][4 * FUZZ_WORD];
} request;

static const gw_resources resources = {64 * GW_MIB, 1};

static void check_note(void *context, const char *text) {
    (void)context;
    fuzz_check_printable(text);
}

static void load_weights(const char *path) {
    GW_SCOPED_SAFETENSORS file = NULL;
    GW_SCOPED(gw_model) model = {0};
    GW_SCOPED(gw_buffer) memory = {0};
    gw_texts names;
    gw_error err = {0};
    if (fuzz_succeeded(gw_safetensors_open(path, &file, &err), &err) &&
        fuzz_succeeded(gw_weights_load(file, "x", 1, &model, &err), &err))
        fuzz_accepted +=
            gw_weights_names(file, gw_model_outputs(&model), &memory, &names, &err) == GW_OK;
}

/* A section without a file is an option, whose value is in place of the name. */
static void set_option(request *job, const fuzz_section *section) {
    gw_import_options *options = &job->options;
    gw_node_table *table = &job->tables[gw_minus(options->num_tables, 1)];
    const char *role = section->role, *value = section->name;
    const struct {
        const char *role, **value;
    } texts[] = {{"columns", &options->columns},
                 {"id", &table->id},
                 {"label", &table->label},
                 {"features", &table->features},
                 {"categorical", &table->categorical},
                 {"masks", &table->masks}};
    for (size_t i = 0; i < GW_COUNT(texts); i++)
        *texts[i].value = strcmp(role, texts[i].role) == 0 ? value : *texts[i].value;
    options->undirected |= strcmp(role, "undirected") == 0;
    options->reverse |= strcmp(role, "reverse") == 0;
    options->string_ids |= strcmp(role, "strings") == 0;
    if (strcmp(role, "header") == 0)
        options->header = *value ? GW_HEADER_YES : GW_HEADER_NO;
    if (strcmp(role, "count") == 0)
        options->num_nodes = strtoll(value, NULL, 10);
    if (strcmp(role, "from") == 0)
        options->from = FUZZ_FOLDER;
    if (strcmp(role, "dtype") == 0)
        options->num_dtypes = gw_dtype_named(value, strlen(value), &job->dtype.dtype);
    /* What is no rule is taken for a path, which must not lead anywhere. */
    if (strcmp(role, "rule") == 0 && strpbrk(section->selection, "0123456789") &&
        !strchr(section->selection, '/'))
        job->inputs[4][options->num_edge_splits++] = (gw_input){value, section->selection};
}

static void add_file(request *job, const fuzz_section *section, char *path) {
    static const char *const roles[] = {"edges", "node", "split", "edge", "edge-split"};
    gw_import_options *options = &job->options;
    size_t *counts[] = {&options->num_more_edges, &options->num_tensors, &options->num_splits,
                        &options->num_edge_tensors, &options->num_edge_splits};
    const char *name = *section->name ? section->name : NULL;
    if (strstr(section->selection, "..") || strpbrk(section->file, "*?[\\:"))
        return; /* These could spell a path outside the case. */
    sprintf(path, *section->selection ? "%s:%s" : "%s", section->file, section->selection);
    for (size_t i = 0; i < GW_COUNT(roles); i++)
        if (strcmp(section->role, roles[i]) == 0)
            job->inputs[i][(*counts[i])++] = (gw_input){name, path};
    if (strcmp(section->role, "table") == 0)
        job->tables[options->num_tables++] = (gw_node_table){name, path};
    if (strcmp(section->role, "weights") == 0)
        load_weights(section->file);
}

/* Says whether it could, since the limit on files may stop it. */
static bool export_store(const char *path, const char *folder, gw_store **store) {
    gw_error err;
    gw_store_options options = {resources.memory, resources.threads};
    REQUIRE(gw_store_open(path, &options, store, &err) == GW_OK, "%s\n", err.message);
    REQUIRE(gw_store_verify(*store, &resources, &err) == GW_OK, "%s\n", err.message);
    gw_status status = gw_export(*store, folder, &resources, &err);
    REQUIRE(status == GW_OK || strstr(err.message, "File too large"), "%s\n", err.message);
    return status == GW_OK;
}

static void check_round_trip(const gw_store_info *info) {
    if (info->num_node_types + info->num_edge_types > 2 || info->edge_types->num_tensors > 0)
        return;
    gw_error err;
    gw_store *again;
    gw_import_options options = {.edges.path = "results/out/edges.csv",
                                 .string_ids = info->node_types->string_ids,
                                 .order = GW_ORDER_INPUT,
                                 .resources = resources};
    REQUIRE(gw_import("results/again.gw", &options, &err) == GW_OK, "%s\n", err.message);
    if (export_store("results/again.gw", "results/again", &again)) {
        gw_text first = fuzz_read_file(options.edges.path),
                second = fuzz_read_file("results/again/edges.csv");
        REQUIRE(gw_text_equal(first, second), "the edges changed\n");
        free((void *)first.start);
        free((void *)second.start);
    }
    gw_store_close(again);
}

void fuzz_import(gw_text input) {
    static fuzz_section sections[FUZZ_SECTIONS];
    static request job;
    job = (request){{.more_edges = job.inputs[0],
                     .tensors = job.inputs[1],
                     .splits = job.inputs[2],
                     .edge_tensors = job.inputs[3],
                     .edge_splits = job.inputs[4],
                     .tables = job.tables,
                     .dtypes = &job.dtype,
                     .order = GW_ORDER_INPUT,
                     .note = check_note,
                     .resources = resources},
                    .dtype.tensor = "x"};
    for (size_t s = 0, count = fuzz_write_case(input, sections); s < count; s++)
        if (*sections[s].file)
            add_file(&job, &sections[s], job.paths[s]);
        else
            set_option(&job, &sections[s]);
    if (job.options.num_more_edges == 0 && !job.options.from)
        job.options.edges.array = (gw_array){NULL, GW_I64, 2, {0, 2}};
    gw_error err = {0};
    gw_store *store;
    fuzz_remove("results");
    mkdir("results", 0700);
    if (!fuzz_succeeded(gw_import("results/g.gw", &job.options, &err), &err)) {
        REQUIRE(rmdir("results") == 0, "a refusal left files behind\n");
        return;
    }
    fuzz_accepted++;
    if (export_store("results/g.gw", "results/out", &store) && job.options.num_more_edges == 1 &&
        gw_store_describe(store)->node_types->string_ids)
        check_round_trip(gw_store_describe(store));
    gw_store_close(store);
}

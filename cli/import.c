#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"

typedef struct {
    gw_input *items;
    size_t count;
} input_list;

/* What the options add up to. Each list has room for every argument. */
typedef struct {
    input_list edges, edge_tensors, edge_splits, tensors, splits;
    gw_node_table *tables;
    gw_node_count *counts;
    gw_stored_dtype *dtypes;
    const char **drop;
    size_t num_tables, num_counts, num_dtypes, num_drop;
} request;

static request given;

/* Cuts "NAME=REST", unless the whole is a file's name, as in date=2024/part-0.csv. */
static char *cut_name(char **text) {
    char *name = *text, *equals = strchr(name, '=');
    if (!equals || access(name, F_OK) == 0 || strcspn(name, "/") < (size_t)(equals - name))
        return NULL;
    *equals = '\0';
    *text = equals + 1;
    return name;
}

static bool add_named(void *inputs, char *text, bool continued) {
    input_list *list = inputs;
    char *equals = strchr(text, '=');
    if (!equals || continued)
        return false;
    *equals = '\0';
    list->items[list->count++] = (gw_input){text, equals + 1};
    return true;
}

static bool add_edges(void *inputs, char *text, bool continued) {
    input_list *list = inputs;
    const char *name = continued ? list->items[list->count - 1].name : cut_name(&text);
    list->items[list->count++] = (gw_input){name, text};
    return true;
}

/* The options that choose columns go with the latest table, or with the first if they precede it.
 */
static bool add_table(void *unused, char *text, bool continued) {
    (void)unused;
    gw_node_table *table = &given.tables[given.num_tables++];
    table->type = continued ? table[-1].type : cut_name(&text);
    table->path = text;
    return true;
}

static bool set_columns(void *member, char *text, bool continued) {
    const char **first = (const char **)member;
    const char **own =
        (const char **)((char *)member +
                        (given.num_tables - (given.num_tables > 0)) * sizeof *given.tables);
    if (continued || (*own && first != &given.tables->masks))
        return false;
    char *joined = text;
    if (*own && asprintf(&joined, "%s,%s", *own, text) < 0)
        return false;
    *own = joined;
    return true;
}

static bool add_count(void *unused, char *text, bool continued) {
    (void)unused;
    gw_node_count *count = &given.counts[given.num_counts++];
    char *end;
    count->type = cut_name(&text);
    count->count = strtoll(text, &end, 10);
    return !continued && isdigit((unsigned char)*text) && !*end;
}

static bool add_dtype(void *unused, char *text, bool continued) {
    (void)unused;
    gw_stored_dtype *choice = &given.dtypes[given.num_dtypes++];
    choice->tensor = cut_name(&text) ?: "x";
    const char *name = !strcmp(text, "f16")    ? "float16"
                       : !strcmp(text, "bf16") ? "bfloat16"
                       : !strcmp(text, "f32")  ? "float32"
                                               : text;
    return !continued && gw_dtype_named(name, strlen(name), &choice->dtype);
}

static bool add_drop(void *unused, char *text, bool continued) {
    (void)unused;
    given.drop[given.num_drop++] = text;
    return !continued;
}

static void show_note(void *context, const char *text) {
    (void)context;
    note("note: %s", text);
}

static gw_status make_room(size_t count, gw_error *err) {
    input_list *lists[] = {&given.edges, &given.edge_tensors, &given.edge_splits, &given.tensors,
                           &given.splits};
    bool made = (given.tables = calloc(count, sizeof *given.tables)) &&
                (given.counts = calloc(count, sizeof *given.counts)) &&
                (given.dtypes = calloc(count, sizeof *given.dtypes)) &&
                (given.drop = (const char **)calloc(count, sizeof *given.drop));
    for (size_t i = 0; made && i < COUNT(lists); i++)
        made = (lists[i]->items = calloc(count, sizeof(gw_input))) != NULL;
    return made ? GW_OK : gw_fail(err, GW_ENOMEM, "no memory for the arguments");
}

static void pass_lists(gw_import_options *import) {
    import->more_edges = given.edges.items;
    import->num_more_edges = given.edges.count;
    import->edge_tensors = given.edge_tensors.items;
    import->num_edge_tensors = given.edge_tensors.count;
    import->edge_splits = given.edge_splits.items;
    import->num_edge_splits = given.edge_splits.count;
    import->counts = given.counts;
    import->num_counts = given.num_counts;
    import->tables = given.tables;
    import->num_tables = given.num_tables;
    import->tensors = given.tensors.items;
    import->num_tensors = given.tensors.count;
    import->splits = given.splits.items;
    import->num_splits = given.splits.count;
    import->dtypes = given.dtypes;
    import->num_dtypes = given.num_dtypes;
    import->drop = (gw_texts){given.drop, given.num_drop};
}

#define CALLS(function, context)                                                                   \
    CALL, &(option_call) {                                                                         \
        function, context                                                                          \
    }

static gw_status run(command_line line, gw_error *err) {
    gw_import_options import = {.note = show_note, .resources.progress = show_progress};
    int order = GW_ORDER_METIS, header = GW_HEADER_AUTO;
    int64_t seed = 0;
    TRY(make_room((size_t)line.argc, err));
    const option options[] = {
        {"from", "DIR", TEXT, &import.from, "a folder of OGB, MAG240M, IGB or GraphBolt"},
        {"edges", "[TYPE=]FILE...", CALLS(add_edges, &given.edges),
         "a list, an array or a sparse matrix; TYPE is a:relation:b"},
        {"columns", "SRC,DST,...", TEXT, &import.columns,
         "of text edges, by name or number: 1,3,relation=2"},
        {"undirected", NULL, FLAG, &import.undirected, "store each pair once in both directions"},
        {"reverse", NULL, FLAG, &import.reverse, "add rev_NAME for each directed edge type"},
        {"edge", "NAME=FILE", CALLS(add_named, &given.edge_tensors),
         "a tensor with a row for each edge"},
        {"edge-split", "NAME=WHICH", CALLS(add_named, &given.edge_splits),
         "edges to hold out: a FILE, 0.1 or time>=2015-01-01"},
        {"seed", "N", NATURAL, &seed, "of those shares (default: 0)"},
        {"nodes", "[TYPE=]FILE...", CALLS(add_table, NULL),
         "a table keyed by id, for x, y and splits"},
        {"id", "COLUMN", CALLS(set_columns, (void *)&given.tables->id),
         "of that table (default: id, or the first)"},
        {"label", "COLUMN", CALLS(set_columns, (void *)&given.tables->label),
         "default: y, label, class, or a sole last text"},
        {"features", "COLUMNS", CALLS(set_columns, (void *)&given.tables->features),
         "as in age,5-9 or -zip (default: the rest)"},
        {"categorical", "COLUMNS", CALLS(set_columns, (void *)&given.tables->categorical),
         "numbers to one-hot encode, as text is"},
        {"mask", "[NAME=]COLUMN", CALLS(set_columns, (void *)&given.tables->masks),
         "a split's mask, or a column of split names"},
        {"node", "NAME=FILE", CALLS(add_named, &given.tensors),
         "a tensor with a row for each node"},
        {"split", "NAME=FILE", CALLS(add_named, &given.splits), "node ids, or a mask"},
        {"dtype", "[NAME=]f32|f16|bf16|int8", CALLS(add_dtype, NULL),
         "to store a tensor (default: x) in; rows come out as float32"},
        {"num-nodes", "[TYPE=]N", CALLS(add_count, NULL),
         "default: the tensors' rows, or the ids seen"},
        {"string-ids", NULL, FLAG, &import.string_ids, "even if they look like numbers"},
        {"header", "auto|yes|no", CHOICE, &header, "whether edge lists and tables have one"},
        {"order", "metis|input", CHOICE, &order, "of the nodes on disk (default: metis)"},
        {"parts", "N", POSITIVE, &import.parts, "default: one for each 4096 nodes"},
        {"replace", NULL, FLAG, &import.replace,
         "a store's edges, or its tensors and splits of these names"},
        {"drop", "NAME", CALLS(add_drop, NULL), "a tensor or split of the store"},
        RESOURCE_OPTIONS(import.resources),
        CONSOLE_OPTIONS,
    };
    const char *path = parse_arguments(line, options, COUNT(options));
    const gw_node_table *table = given.tables;
    if (given.num_tables == 0 &&
        (table->id || table->label || table->features || table->categorical || table->masks))
        fail_usage(line, "--id, --label, --features, --categorical and --mask go with --nodes");
    size_t changes = given.edge_tensors.count + given.edge_splits.count + given.num_tables +
                     given.tensors.count + given.splits.count + given.num_drop;
    if (!import.from && given.edges.count == 0 && (changes == 0 || access(path, F_OK) != 0))
        fail_usage(line, "--edges is missing");
    import.seed = (uint64_t)seed;
    import.header = (gw_header)header;
    import.order = (gw_order)order;
    pass_lists(&import);
    TRY(gw_import(path, &import, err));
    clear_progress();
    SCOPED_STORE store = NULL;
    TRY(gw_store_open(path, NULL, &store, err));
    if (console.json)
        return print_json(contents_json(store), err);
    print_contents(store, false);
    return GW_OK;
}

COMMAND(run, "import", "STORE",
        "Build a store from edges, tables, tensors and splits, or change one.",
        "g.gw --edges edges.csv --node x=features.npy --node y=labels.npy --split train=train.npy")

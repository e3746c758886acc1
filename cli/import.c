#include "cli/commands.h"

static gw_status run(command_line line, gw_error *err) {
    static input_list tensors, splits;
    gw_import_options import = {.resources.progress = show_progress};
    int order = GW_ORDER_METIS;
    const option options[] = {
        {"edges", "FILE", TEXT, &import.edges.path, "text, or .npy shaped (2, M) or (M, 2)"},
        {"columns", "SRC,DST", TEXT, &import.columns, "of a text file, by name or number from 1"},
        {"undirected", NULL, FLAG, &import.undirected, "store each pair once in both directions"},
        {"num-nodes", "N", POSITIVE, &import.num_nodes,
         "default: the tensors' rows, or the ids seen"},
        {"node", "NAME=FILE", INPUTS, &tensors, "a .npy tensor with a row for each node"},
        {"split", "NAME=FILE", INPUTS, &splits, "node ids as text or .npy, or a .npy mask"},
        {"order", "metis|input", CHOICE, &order, "of the nodes on disk (default: metis)"},
        {"parts", "N", POSITIVE, &import.parts, "default: one for each 4096 nodes"},
        RESOURCE_OPTIONS(import.resources),
        CONSOLE_OPTIONS,
    };
    const char *path = parse_arguments(line, options, COUNT(options));
    if (!import.edges.path)
        fail_usage(line, "--edges is missing");
    import.order = (gw_order)order;
    import.tensors = tensors.items;
    import.num_tensors = tensors.count;
    import.splits = splits.items;
    import.num_splits = splits.count;
    TRY(gw_import(path, &import, err));
    clear_progress();
    SCOPED_STORE store = NULL;
    TRY(gw_store_open(path, NULL, &store, err));
    if (console.json)
        return print_json(contents_json(store), err);
    print_contents(store, false);
    return GW_OK;
}

COMMAND(run, "import", "STORE", "Build a store from an edge list, with tensors and splits.",
        "g.gw --edges edges.csv --node x=features.npy --node y=labels.npy --split train=train.npy")

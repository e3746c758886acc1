#include <stdlib.h>

#include "cli/commands.h"
#include "cli/training.h"

static void free_nodes(int64_t **nodes) {
    free(*nodes);
}

static gw_status choose_nodes(const gw_store *store, const char *given, gw_infer_options *options,
                              int64_t **read, gw_error *err) {
    int64_t count;
    TRY(read_unless_split(store, NULL, given, read, &count, err));
    options->nodes = *read;
    if (!*read) {
        const gw_split *split;
        TRY(gw_store_split(store, given, &split, err));
        options->nodes = split->nodes;
        count = split->count;
    }
    options->num_nodes = (size_t)count;
    return count ? GW_OK
                 : gw_fail(err, GW_EINVAL, "%s: is empty, so there is nothing to infer", given);
}

static gw_status print_result(const gw_infer_options *options, gw_array shape, double seconds,
                              gw_error *err) {
    if (console.json)
        return print_json(json_pack("{sI sI sf}", "nodes", (json_int_t)shape.shape[0], "width",
                                    (json_int_t)shape.shape[1], "seconds", seconds),
                          err);
    printf("inferred    %s nodes at width %s in %.2f s\n", format_count(shape.shape[0]).text,
           format_count(shape.shape[1]).text, seconds);
    const char *const places[][2] = {{"tensor", options->embeddings},
                                     {"tensor", options->out},
                                     {"predictions", options->predictions}};
    for (size_t p = 0; p < COUNT(places); p++)
        if (places[p][1])
            printf("%-11s %s\n", places[p][0], places[p][1]);
    return GW_OK;
}

static gw_status run(command_line line, gw_error *err) {
    gw_infer_options infer = {.progress = show_progress};
    loading settings = {0};
    const char *nodes = NULL;
    int objective = 0;
    const option options[] = {
        {"load", "FILE", TEXT, &infer.load, "weights from graphwell train or PyG, as safetensors"},
        {"out", "NAME", TEXT, &infer.out, "a new tensor for the last layer's output"},
        {"embeddings", "NAME", TEXT, &infer.embeddings, "and for the layer before it"},
        {"replace", NULL, FLAG, &infer.replace, "those tensors may exist"},
        {"predictions", "FILE", TEXT, &infer.predictions, "ids, classes and probabilities as CSV"},
        {"brief", NULL, FLAG, &infer.brief, "with only the likeliest class's probability"},
        {"nodes", "SPLIT|FILE", TEXT, &nodes, "default: every node"},
        {"features", "NAME", TEXT, &infer.features, "default: as in training, or x"},
        {"task", OBJECTIVE_CHOICES, CHOICE, &objective, "for weights from PyG"},
        {"normalize", NULL, FLAG, &infer.normalize, "likewise"},
        WHOLE_GRAPH_OPTIONS(settings),
    };
    const char *path = parse_arguments(line, options, COUNT(options));
    if (!infer.load)
        fail_usage(line, "--load is missing");
    if (!infer.out && !infer.embeddings && !infer.predictions)
        fail_usage(line, "--out, --embeddings or --predictions is missing");
    infer.objective = (gw_objective)objective;
    SCOPED_STORE store = NULL;
    __attribute__((cleanup(free_nodes))) int64_t *read = NULL;
    double start = now();
    TRY(open_store(path, &settings, &store, err));
    if (nodes)
        TRY(choose_nodes(store, nodes, &infer, &read, err));
    gw_array shape;
    TRY(gw_infer(store, &infer, &shape, err));
    clear_progress();
    return print_result(&infer, shape, now() - start, err);
}

COMMAND(run, "infer", "STORE", "Apply a model with all neighbours, layer by layer.",
        "g.gw --load model.safetensors --out scores --predictions predictions.csv")

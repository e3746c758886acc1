#include "cli/commands.h"
#include "cli/training.h"

static gw_status run(command_line line, gw_error *err) {
    loading settings = {0};
    gw_random_features_options drawing = {"x", 128};
    gw_layer layers[GW_MAX_HOPS] = {0};
    gw_propagate_options smoothing = {.layers = layers};
    int hops = 0, norm = 0;
    const option options[] = {
        {"out", "NAME", TEXT, &drawing.name, "the new tensor (default: x)"},
        {"replace", NULL, FLAG, &drawing.replace, "it may exist"},
        {"width", "N", SMALL, &drawing.width, "of random features (default: 128)"},
        {"seed", "N", NATURAL, &settings.seed, "of those (default: 0)"},
        {"from", "NAME", TEXT, &smoothing.features, "a tensor to propagate instead"},
        {"hops", "N", SMALL, &hops, "so many times (default: 1)"},
        {"norm", "gcn|symmetric|mean|sum", CHOICE, &norm, "of the adjacency matrix (default: gcn)"},
        WHOLE_GRAPH_OPTIONS(settings),
    };
    const char *path = parse_arguments(line, options, COUNT(options));
    if (!smoothing.features && (hops || norm))
        fail_usage(line, "--hops and --norm go with --from");
    if (hops > GW_MAX_HOPS)
        fail_usage(line, "--hops takes at most %d, not %d", GW_MAX_HOPS, hops);
    drawing.seed = (uint64_t)settings.seed;
    smoothing.aggregation = (gw_aggregation)norm;
    smoothing.replace = drawing.replace;
    smoothing.num_layers = (size_t)(hops ?: 1);
    layers[smoothing.num_layers - 1].save_as = drawing.name;
    SCOPED_STORE store = NULL;
    gw_outputs *outputs = NULL;
    gw_resources resources = {.progress = show_progress};
    TRY(open_store(path, &settings, &store, err));
    TRY(smoothing.features ? gw_propagate(store, &smoothing, &resources, &outputs, err)
                           : gw_store_add_random_features(store, &drawing, &resources, err));
    gw_outputs_free(outputs);
    clear_progress();
    if (console.json)
        return print_json(json_pack("{ss}", "tensor", drawing.name), err);
    printf("tensor      %s\n", drawing.name);
    return GW_OK;
}

COMMAND(run, "features", "STORE", "Add random features, or propagate some over the graph.",
        "g.gw --from x --hops 2 --out smoothed")

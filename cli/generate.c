#include "cli/commands.h"

static gw_status run(command_line line, gw_error *err) {
    gw_generate_options generate = {.resources.progress = show_progress};
    int64_t seed = 0;
    const option options[] = {
        {"workload", "small|P|L", TEXT, &generate.workload,
         "50 MB, 3 GB or 21 GB (default: small)"},
        {"nodes", "N", POSITIVE, &generate.num_nodes,
         "default: the workload's, like the next three"},
        {"edges", "N", POSITIVE, &generate.num_edges, "counting both directions"},
        {"features", "N", SMALL, &generate.features, "float32 values for each node"},
        {"classes", "N", SMALL, &generate.classes, "of the labels"},
        {"seed", "N", NATURAL, &seed, "default: 0"},
        RESOURCE_OPTIONS(generate.resources),
        {"quiet", NULL, FLAG, &console.quiet, "show no progress"},
    };
    const char *path = parse_arguments(line, options, COUNT(options));
    generate.seed = (uint64_t)seed;
    TRY(gw_generate(path, &generate, err));
    note("wrote edges, x, y, community, and the splits train, val, test and local as .npy files");
    return GW_OK;
}

COMMAND(run, "generate", "DIR", "Write a synthetic graph with learnable labels, ready for import.",
        "data --workload small")

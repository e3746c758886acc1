#include "cli/commands.h"

static gw_status run(command_line line, gw_error *err) {
    gw_resources resources = {.progress = show_progress};
    const char *directory = NULL;
    const option options[] = {
        {"out", "DIR", TEXT, &directory, "a new directory for edges.csv, x.npy and so on"},
        RESOURCE_OPTIONS(resources),
        {"quiet", NULL, FLAG, &console.quiet, "show no progress"},
    };
    const char *path = parse_arguments(line, options, COUNT(options));
    if (!directory)
        fail_usage(line, "--out is missing");
    SCOPED_STORE store = NULL;
    TRY(gw_store_open(path, NULL, &store, err));
    return gw_export(store, directory, &resources, err);
}

COMMAND(run, "export", "STORE", "Write a store out as an edge list and .npy files, in its own ids.",
        "g.gw --out files")

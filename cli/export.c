#include "cli/commands.h"

static gw_status run(command_line line, gw_error *err) {
    gw_resources resources = {.progress = show_progress};
    const char *directory = NULL;
    int shards = 0;
    int64_t only = -1;
    const option options[] = {
        {"out", "DIR", TEXT, &directory, "a new directory for edges.csv, x.npy and so on"},
        {"shards", "N", SMALL, &shards,
         "write N stores instead, each with its share of the features"},
        {"only", "I", NATURAL, &only, "write just this one of the shards, counting from 0"},
        RESOURCE_OPTIONS(resources),
        {"quiet", NULL, FLAG, &console.quiet, "show no progress"},
    };
    const char *path = parse_arguments(line, options, COUNT(options));
    if (!directory)
        fail_usage(line, "--out is missing");
    if (only >= shards)
        fail_usage(line, "--only needs --shards, and a number below that");
    SCOPED_STORE store = NULL;
    TRY(gw_store_open(path, NULL, &store, err));
    return shards
               ? gw_export_shards(store, directory,
                                  (gw_shard_options){shards, only >= 0, (int)only}, &resources, err)
               : gw_export(store, directory, &resources, err);
}

COMMAND(run, "export", "STORE", "Write a store out as an edge list and .npy files, or as shards.",
        "g.gw --out files")

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/commands.h"

static gw_status write_batches(const gw_store *store, gw_loader *loader, const char *directory,
                               gw_error *err) {
    if (mkdir(directory, 0777) != 0 && errno != EEXIST)
        return gw_fail(err, GW_EIO, "%s: cannot create: %s", directory, strerror(errno));
    for (;;) {
        gw_batch *batch;
        TRY(next_batch(loader, "sampling", &batch, err));
        if (!batch)
            return GW_OK;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/batch-%06" PRId64 ".npz", directory, batch->number);
        gw_status status = gw_batch_save(batch, store, path, err);
        gw_batch_release(batch);
        TRY(status);
    }
}

static gw_status run(command_line line, gw_error *err) {
    loading settings = WORKLOAD_LOADING;
    settings.shuffle = GW_SHUFFLE_NONE;
    settings.edge_ids = true;
    const char *directory = NULL;
    const option options[] = {
        {"out", "DIR", TEXT, &directory, "gets batch-000000.npz and so on"},
        {"batches", "N", POSITIVE, &settings.batches, "at most (default: one epoch)"},
        {"tensors", "NAME,...", TEXT, &settings.tensors, "default: all"},
        BATCH_OPTIONS(settings),
        SAMPLING_OPTIONS(settings.sampler),
        LOADING_OPTIONS(settings),
    };
    const char *path = parse_arguments(line, options, COUNT(options));
    if (!directory)
        fail_usage(line, "--out is missing");
    SCOPED_STORE store = NULL;
    SCOPED_LOADER loader = NULL;
    TRY(open_store(path, &settings, &store, err));
    TRY(create_loader(store, &settings, &loader, err));
    TRY(write_batches(store, loader, directory, err));
    clear_progress();
    gw_report report = gw_loader_report(loader);
    if (console.json)
        return print_json(report_json(&report), err);
    printf("batches     %s, with %s nodes and %s edges\n", format_count(report.batches).text,
           format_count(report.nodes).text, format_count(report.edges).text);
    return GW_OK;
}

COMMAND(run, "sample", "STORE", "Write mini-batches as .npz files.",
        "g.gw --seeds train --fanouts 10,10 --out batches")

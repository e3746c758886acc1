#include <inttypes.h>

#include "cli/commands.h"

static gw_status run(command_line line, gw_error *err) {
    loading settings = {.sampler.direct = {.kind = GW_WALKS, .walks.length = WALK_LENGTH}};
    const char *out = NULL;
    const option options[] = {
        {"out", "FILE", TEXT, &out, "a .npy array, or a line for each walk: .csv, or with spaces"},
        {"walks", "N", POSITIVE, &settings.sampler.direct.walks.repeats,
         "from each start (default: 1)"},
        {"seeds", "SPLIT|FILE", TEXT, &settings.seeds, "the starts (default: every node)"},
        WALK_OPTIONS(settings.sampler),
        WEIGHTS_OPTION(settings.sampler),
        {"seed", "N", NATURAL, &settings.seed, "of the random choices (default: 0)"},
        STORE_OPTIONS(settings),
    };
    const char *path = parse_arguments(line, options, COUNT(options));
    if (!out)
        fail_usage(line, "--out is missing");
    SCOPED_STORE store = NULL;
    SCOPED_LOADER loader = NULL;
    TRY(open_store(path, &settings, &store, err));
    TRY(create_loader(store, &settings, &loader, err));
    gw_walk_file file;
    double start = now();
    TRY(gw_loader_save_walks(loader, out, &(gw_resources){.progress = show_progress}, &file, err));
    clear_progress();
    if (console.json)
        return print_json(json_pack("{sI sI sI sf}", "walks", (json_int_t)file.walks, "steps",
                                    (json_int_t)file.steps, "padding", (json_int_t)file.padding,
                                    "seconds", now() - start),
                          err);
    printf("walks       %s, with %s steps\n", format_count(file.walks).text,
           format_count(file.steps).text);
    if (file.steps < file.walks * settings.sampler.direct.walks.length)
        printf("dead ends   cut some short; an array of integers is padded with %" PRId64 "\n",
               file.padding);
    return GW_OK;
}

COMMAND(run, "walk", "STORE", "Write random walks to a file.",
        "g.gw --length 40 --q 0.5 --walks 10 --out walks.npy")

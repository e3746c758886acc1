/* Runs a trial for each combination of the listed budgets, readers and threads. */
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/trial.h"

enum { MAX_VALUES = 16, AXES = 3 };
enum { IF_READ, ALWAYS, NEVER };

/* An option that takes a list here, and one value in other commands. */
typedef struct {
    const char *name, *form;
    option single;
    char *values[MAX_VALUES];
    size_t count;
} axis;

static bool take_values(void *context, char *text, bool continued) {
    axis *swept = context;
    for (swept->count = 0; !continued && text && swept->count < MAX_VALUES;)
        swept->values[swept->count++] = strsep(&text, ",");
    return !text;
}

/* The last axis changes fastest. Returns how many combinations there are. */
static size_t choose_combination(command_line line, const axis *axes, size_t number) {
    size_t combinations = 1;
    for (size_t a = AXES; a-- > 0;)
        if (axes[a].count > 0) {
            parse_value(line, &axes[a].single,
                        axes[a].values[number / combinations % axes[a].count]);
            combinations *= axes[a].count;
        }
    return combinations;
}

static gw_status print_results(const trial *trials, size_t count, const disk_rates *disk,
                               gw_error *err) {
    clear_progress();
    if (!console.json) {
        count == 1 ? print_trial(trials, disk) : print_trials(trials, count, disk);
        return GW_OK;
    }
    if (count == 1)
        return print_json(trial_json(trials, disk), err);
    json_t *runs = json_array();
    for (size_t t = 0; t < count; t++)
        json_array_append_new(runs, trial_json(&trials[t], disk));
    return print_json(json_pack("{so}", "runs", runs), err);
}

/* A combination that is refused gets its row, unless all are. */
static gw_status report(const char *path, const trial *trials, size_t count, int when,
                        gw_error *err) {
    bool ran = false, read = false;
    for (const trial *each = trials; each < trials + count; each++) {
        ran |= each->error.status == GW_OK;
        read |= each->error.status == GW_OK && each->report.read_bytes > 0;
    }
    if (!ran || trials[count - 1].error.status == GW_ECANCELED)
        return (*err = trials[count - 1].error).status;
    disk_rates disk;
    if (when == NEVER || (when == IF_READ && !read))
        return print_results(trials, count, NULL, err);
    gw_status status = measure_disk(path, &disk, err);
    if (status != GW_OK && (when == ALWAYS || status == GW_ECANCELED))
        return status;
    if (status != GW_OK)
        note("the disk was not measured: %s", err->message);
    return print_results(trials, count, status == GW_OK ? &disk : NULL, err);
}

static void settle(command_line line, trial_settings *settings, bool warm) {
    loading *chosen = &settings->loading;
    if (settings->job != LOAD && chosen->tensors)
        fail_usage(line, "--tensors goes with --job load");
    if (settings->job == TRAIN &&
        (chosen->edge_ids || chosen->replace || is_chosen(&chosen->sampler)))
        fail_usage(line, "--edge-ids, --replace and other samplers do not go with --job train");
    if (settings->cold && (warm || settings->epochs > 1))
        fail_usage(line, "--cold times a first epoch, so it does not go with --warm or --epochs");
    if (warm && settings->epochs == 1)
        settings->epochs = 2;
    if (settings->job == WALK)
        chosen->sampler.direct.kind = GW_WALKS;
    else
        chosen->batch_size = chosen->batch_size ?: WORKLOAD_BATCH_SIZE;
}

static gw_status run(command_line line, gw_error *err) {
    trial_settings settings = {WORKLOAD_LOADING, LOAD, 1};
    settings.loading.batch_size = 0;
    bool warm = false;
    int disk = IF_READ;
    option options[] = {
        {"job", "sample|load|walk|train", CHOICE, &settings.job,
         "load (default) also gathers the tensors"},
        {"cold", NULL, FLAG, &settings.cold, "first drop the store from the page cache"},
        {"warm", NULL, FLAG, &warm, "first run an epoch that is not timed"},
        {"disk", "auto|yes|no", CHOICE, &disk, "measure its rates (auto: if the loader reads it)"},
        {"batches", "N", POSITIVE, &settings.loading.batches, "at most, in an epoch"},
        {"epochs", "N", POSITIVE, &settings.epochs, "of which the last is reported (default: 1)"},
        {"tensors", "NAME,...", TEXT, &settings.loading.tensors, "to load (default: x)"},
        {"edge-ids", NULL, FLAG, &settings.loading.edge_ids, "fill e_id too"},
        BATCH_OPTIONS(settings.loading),
        SAMPLING_OPTIONS(settings.loading.sampler),
        REPLAY_OPTION(settings.loading),
        LOADING_OPTIONS(settings.loading),
    };
    axis axes[AXES] = {
        {"memory", "SIZE,..."}, {"io", "auto|mmap|direct,..."}, {"threads", "N,..."}};
    option_call calls[AXES];
    for (size_t a = 0; a < AXES; a++)
        for (option *each = options; each < options + COUNT(options); each++)
            if (strcmp(each->name, axes[a].name) == 0) {
                axes[a].single = *each;
                calls[a] = (option_call){take_values, &axes[a]};
                *each = (option){each->name, axes[a].form, CALL, &calls[a], each->help};
            }
    const char *path = parse_arguments(line, options, COUNT(options));
    settle(line, &settings, warm);
    size_t count = 1, done = 0;
    for (size_t t = 0; t < count; t++) /* A bad value is refused before anything runs. */
        count = choose_combination(line, axes, t);
    trial *trials = calloc(count, sizeof *trials);
    if (!trials)
        return gw_fail(err, GW_ENOMEM, "no memory for %zu trials", count);
    for (gw_status status = GW_OK; done < count && status != GW_ECANCELED; done++) {
        choose_combination(line, axes, done);
        status = run_trial(path, settings, &trials[done]);
    }
    gw_status status = report(path, trials, done, disk, err);
    free(trials);
    return status;
}

COMMAND(run, "bench", "STORE",
        "Time sampling, loading, walks or training, against the disk's limit.",
        "g.gw --cold --batches 64 --memory 2G,4G,8G --io mmap,direct")

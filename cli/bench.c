#include <sys/resource.h>

#include "cli/commands.h"
#include "cli/training.h"

enum { SAMPLE, LOAD, WALK, TRAIN };
enum { WORKLOAD_WIDTH = 256, BLOCK_BYTES = 512 };

/* The last epoch, with the disk traffic that the kernel counted: page faults included. */
typedef struct {
    int64_t epochs;
    int64_t steps, counting; /* of walks: in that epoch, and so far in this one */
    gw_report report;
    struct rusage before, after;
} measurement;

static void end_epoch(measurement *measured, const gw_report *report) {
    measured->report = *report;
    measured->steps = measured->counting;
    measured->counting = 0;
    if (measured->epochs++ > 0)
        measured->before = measured->after;
    getrusage(RUSAGE_SELF, &measured->after);
}

static void end_training_epoch(void *context, const gw_epoch *epoch) {
    end_epoch(context, &epoch->loading);
}

static gw_status measure_loader(gw_store *store, const loading *settings, int64_t epochs,
                                measurement *measured, gw_error *err) {
    SCOPED_LOADER loader = NULL;
    TRY(create_loader(store, settings, &loader, err));
    if (gw_loader_length(loader) == 0)
        return gw_fail(err, GW_EINVAL, "%s: there are no seeds to time",
                       gw_store_describe(store)->path);
    while (measured->epochs < epochs) {
        gw_batch *batch;
        TRY(next_batch(loader, "loading", &batch, err));
        if (batch) {
            measured->counting += gw_batch_steps(batch);
        } else {
            gw_report report = gw_loader_report(loader);
            end_epoch(measured, &report);
        }
        gw_batch_release(batch);
    }
    return GW_OK;
}

static gw_status print_measurement(const measurement *measured, gw_error *err) {
    const gw_report *report = &measured->report;
    double batches = (double)report->batches, ms = 1e3 * report->seconds / batches;
    double read =
        (double)(measured->after.ru_inblock - measured->before.ru_inblock) * BLOCK_BYTES / batches;
    double written =
        (double)(measured->after.ru_oublock - measured->before.ru_oublock) * BLOCK_BYTES / batches;
    size_t peak = (size_t)measured->after.ru_maxrss * 1024;
    double steps = measured->steps ? (double)measured->steps : batches;
    clear_progress();
    if (console.json)
        return print_json(json_pack("{sI sf sf sf sf sf sf sI so}", "batches",
                                    (json_int_t)report->batches, "ms_per_batch", ms,
                                    "steps_per_second", steps / report->seconds, "nodes_per_batch",
                                    (double)report->nodes / batches, "edges_per_batch",
                                    (double)report->edges / batches, "read_bytes_per_batch", read,
                                    "written_bytes_per_batch", written, "peak_memory",
                                    (json_int_t)peak, "report", report_json(report)),
                          err);
    printf("batch       %.3f ms, %s nodes, %s edges (mean of %s)\n", ms,
           format_count(report->nodes / report->batches).text,
           format_count(report->edges / report->batches).text, format_count(report->batches).text);
    if (measured->steps)
        printf("steps       %s a second\n", format_count((int64_t)(steps / report->seconds)).text);
    printf("disk        %s read and %s written a batch\n", gw_format_size((size_t)read).text,
           gw_format_size((size_t)written).text);
    printf("memory      %s at the peak\n", gw_format_size(peak).text);
    print_plan(&report->plan);
    print_report(report);
    return GW_OK;
}

static gw_status run(command_line line, gw_error *err) {
    loading settings = WORKLOAD_LOADING;
    settings.batch_size = 0;
    int job = LOAD;
    int64_t epochs = 1;
    const option options[] = {
        {"job", "sample|load|walk|train", CHOICE, &job, "load (default) also gathers the tensors"},
        {"batches", "N", POSITIVE, &settings.batches, "at most, in an epoch"},
        {"epochs", "N", POSITIVE, &epochs, "of which the last is reported (default: 1)"},
        {"tensors", "NAME,...", TEXT, &settings.tensors, "to load (default: x)"},
        {"edge-ids", NULL, FLAG, &settings.edge_ids, "fill e_id too"},
        BATCH_OPTIONS(settings),
        SAMPLING_OPTIONS(settings.sampler),
        REPLAY_OPTION(settings),
        LOADING_OPTIONS(settings),
    };
    const char *path = parse_arguments(line, options, COUNT(options));
    if (job != LOAD && settings.tensors)
        fail_usage(line, "--tensors goes with --job load");
    if (job == TRAIN && (settings.edge_ids || settings.replace || is_chosen(&settings.sampler)))
        fail_usage(line, "--edge-ids, --replace and other samplers do not go with --job train");
    if (job == WALK)
        settings.sampler.direct.kind = GW_WALKS;
    else
        settings.batch_size = settings.batch_size ?: WORKLOAD_BATCH_SIZE;
    measurement measured = {0};
    getrusage(RUSAGE_SELF, &measured.before);
    SCOPED_STORE store = NULL;
    TRY(open_store(path, &settings, &store, err));
    if (job == TRAIN) {
        gw_train_options train = gw_train_defaults();
        gw_train_result result;
        train.hidden = WORKLOAD_WIDTH;
        train.epochs = epochs;
        train.evaluate = false;
        train.on_epoch = end_training_epoch;
        train.context = &measured;
        TRY(run_training(store, &settings, train, &result, err));
    } else {
        if (!settings.tensors)
            settings.tensors = job != LOAD ? "" : default_features(store);
        TRY(measure_loader(store, &settings, epochs, &measured, err));
    }
    return print_measurement(&measured, err);
}

COMMAND(run, "bench", "STORE", "Time sampling, loading, walks or training.",
        "g.gw --job load --memory 4G")

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/training.h"

gw_status run_training(gw_store *store, const loading *settings, gw_train_options options,
                       gw_train_result *result, gw_error *err) {
    options.train = settings->seeds ? settings->seeds : options.train;
    options.fanouts = settings->fanouts.items;
    options.num_hops = settings->fanouts.count;
    options.batch_size = settings->batch_size;
    options.max_batches = settings->batches;
    options.shuffle = (gw_shuffle)settings->shuffle;
    options.replay = settings->replay;
    options.seed = (uint64_t)settings->seed;
    options.progress = show_progress;
    gw_status status = gw_train(store, &options, result, err);
    clear_progress();
    return status;
}

static void show_epoch(void *context, const gw_epoch *epoch) {
    (void)context;
    char validation[32] = "";
    if (!isnan(epoch->validation_accuracy))
        snprintf(validation, sizeof validation, "  val %5.1f%%", 100 * epoch->validation_accuracy);
    note("epoch %3" PRId64 "  loss %.4f  train %5.1f%%%s  %.2f s", epoch->epoch, epoch->loss,
         100 * epoch->train_accuracy, validation, epoch->loading.seconds);
}

static gw_status print_result(const gw_train_result *result, gw_error *err) {
    const gw_epoch *best = &result->best;
    if (console.json)
        return print_json(
            json_pack(
                "{so so so so sI sI sI so}", "test_accuracy", json_number(result->test_accuracy),
                "val_accuracy", json_number(best->validation_accuracy), "train_accuracy",
                json_number(best->train_accuracy), "loss", json_number(best->loss), "best_epoch",
                (json_int_t)best->epoch, "epochs", (json_int_t)result->epochs, "classes",
                (json_int_t)result->classes, "report", report_json(&best->loading)),
            err);
    printf("best epoch  %" PRId64 " of %" PRId64 "\n", best->epoch, result->epochs);
    print_report(&best->loading);
    printf("accuracy    train %.1f%%", 100 * best->train_accuracy);
    if (!isnan(best->validation_accuracy))
        printf(", validation %.1f%%", 100 * best->validation_accuracy);
    if (!isnan(result->test_accuracy))
        printf(", test %.1f%%", 100 * result->test_accuracy);
    putchar('\n');
    return GW_OK;
}

static gw_status run(command_line line, gw_error *err) {
    gw_train_options train = gw_train_defaults();
    loading settings = {.shuffle = (int)train.shuffle,
                        .fanouts.count = train.num_hops,
                        .batch_size = train.batch_size};
    memcpy(settings.fanouts.items, train.fanouts, (size_t)train.num_hops * sizeof *train.fanouts);
    int model = 0;
    const option options[] = {
        {"model", "sage", CHOICE, &model, "GraphSAGE with mean aggregation"},
        {"epochs", "N", POSITIVE, &train.epochs, "default: until validation stops improving"},
        {"fanouts", "N,N,...", NUMBERS, &settings.fanouts, "a layer for each (default: 10,10)"},
        {"hidden", "N", SMALL, &train.hidden, "width of the layers (default: 128)"},
        {"dropout", "P", REAL, &train.dropout, "default: 0.7"},
        {"lr", "RATE", REAL, &train.learning_rate, "of Adam (default: 0.01)"},
        {"weight-decay", "RATE", REAL, &train.weight_decay, "default: 0.0005"},
        {"features", "NAME", TEXT, &train.features, "default: x"},
        {"labels", "NAME", TEXT, &train.labels, "default: y"},
        {"seeds", "SPLIT", TEXT, &settings.seeds, "to train on (default: train)"},
        {"val", "SPLIT", TEXT, &train.validation, "default: val or valid"},
        {"test", "SPLIT", TEXT, &train.test, "default: test"},
        REPLAY_OPTION(settings),
        LOADING_OPTIONS(settings),
    };
    SCOPED_STORE store = NULL;
    TRY(open_store(parse_arguments(line, options, COUNT(options)), &settings, &store, err));
    gw_train_result result;
    train.on_epoch = show_epoch;
    if (gw_store_describe(store)->node_types->num_splits == 0)
        note("The store has no split, so the labelled nodes are split 60/20/20 with seed %" PRId64,
             settings.seed);
    TRY(run_training(store, &settings, train, &result, err));
    return print_result(&result, err);
}

COMMAND(run, "train", "STORE", "Train GraphSAGE to classify nodes.",
        "g.gw --hidden 256 --fanouts 15,10,5")

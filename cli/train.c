#include <inttypes.h>
#include <math.h>

#include "cli/commands.h"
#include "cli/training.h"

gw_status run_training(gw_store *store, const loading *settings, gw_train_options options,
                       gw_train_result *result, gw_error *err) {
    options.train = settings->seeds;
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

static void show_note(void *context, const char *text) {
    (void)context;
    note("%s", text);
}

static void show_epoch(void *context, const gw_epoch *epoch) {
    (void)context;
    char validation[64] = "";
    if (!isnan(epoch->validation.loss))
        snprintf(validation, sizeof validation, "  val %s %.4f", gw_metric_name(epoch->metric),
                 gw_scores_get(&epoch->validation, epoch->metric));
    note("epoch %3" PRId64 "  loss %.4f  accuracy %.4f%s  %.2f s", epoch->epoch, epoch->train.loss,
         epoch->train.accuracy, validation, epoch->loading.seconds);
}

typedef struct {
    const char *name;
    const gw_scores *scores;
} stage;

enum { STAGES = 3 };

static gw_status print_as_json(const gw_train_result *result, const stage *stages, gw_error *err) {
    json_t *object = json_pack(
        "{sI sI sI ss so}", "best_epoch", (json_int_t)result->best.epoch, "epochs",
        (json_int_t)result->epochs, "outputs", (json_int_t)result->outputs, "metric",
        gw_metric_name(result->best.metric), "report", report_json(&result->best.loading));
    for (int s = 0; s < STAGES; s++)
        for (gw_metric metric = GW_LOSS; metric <= GW_MRR; metric++) {
            char key[32];
            snprintf(key, sizeof key, "%s_%s", stages[s].name, gw_metric_name(metric));
            json_object_set_new(object, key, json_number(gw_scores_get(stages[s].scores, metric)));
        }
    return print_json(object, err);
}

static gw_status print_result(const gw_train_result *result, gw_error *err) {
    const gw_epoch *best = &result->best;
    const stage stages[STAGES] = {
        {"train", &best->train}, {"val", &best->validation}, {"test", &result->test}};
    if (console.json)
        return print_as_json(result, stages, err);
    printf("best epoch  %" PRId64 " of %" PRId64 "\n", best->epoch, result->epochs);
    if (best->loading.batches > 0)
        print_report(&best->loading);
    for (int s = 0; s < STAGES; s++) {
        const gw_scores *scores = stages[s].scores;
        if (isnan(scores->loss))
            continue;
        printf("%-11s loss %.4f", stages[s].name, scores->loss);
        for (gw_metric metric = GW_ACCURACY; metric <= GW_MRR; metric++)
            if (!isnan(gw_scores_get(scores, metric)) &&
                (metric != GW_MICRO_F1 || scores->micro_f1 != scores->accuracy))
                printf(", %s %.4f", gw_metric_name(metric), gw_scores_get(scores, metric));
        putchar('\n');
    }
    return GW_OK;
}

/* A single fan-out stands for every layer's. */
static void spread_fanouts(command_line line, const char *name, number_list *fanouts, int layers) {
    if (layers > GW_MAX_HOPS)
        fail_usage(line, "a model has at most %d layers, not %d", GW_MAX_HOPS, layers);
    if (fanouts->count > 1 && fanouts->count != layers)
        fail_usage(line, "--%s has %d numbers for %d layers", name, fanouts->count, layers);
    for (; fanouts->count > 0 && fanouts->count < layers; fanouts->count++)
        fanouts->items[fanouts->count] = fanouts->items[0];
}

static gw_status run(command_line line, gw_error *err) {
    gw_train_options train = gw_train_defaults();
    loading settings = {.shuffle = (int)train.shuffle, .batch_size = train.batch_size};
    number_list evaluation = {0};
    int model = 0, objective = 0, metric = 0, layers = 0;
    const option options[] = {
        {"model", "sage|gcn", CHOICE, &model, "default: sage"},
        {"task", OBJECTIVE_CHOICES, CHOICE, &objective, "auto: by the shape of the labels"},
        {"save", "FILE", TEXT, &train.save, "the best weights, as safetensors"},
        {"load", "FILE", TEXT, &train.load, "weights to start from"},
        {"checkpoint", "FILE", TEXT, &train.checkpoint, "keep the state there, and resume from it"},
        {"epochs", "N", POSITIVE, &train.epochs, "default: until validation stops improving"},
        {"patience", "N", POSITIVE, &train.patience, "stop after N epochs without improvement"},
        {"metric", "auto|loss|accuracy|micro_f1|roc_auc|mrr", CHOICE, &metric, "to improve"},
        {"layers", "N", SMALL, &layers, "default: one for each fan-out"},
        {"fanouts", "N,N,...", NUMBERS, &settings.fanouts, "-1 takes all (default: 10,10)"},
        {"eval-fanouts", "N,N,...", NUMBERS, &evaluation, "default: the same"},
        {"hidden", "N", SMALL, &train.hidden, "width of the layers (default: 128)"},
        {"outputs", "N", SMALL, &train.outputs, "classes, or the width of a link model's output"},
        {"normalize", NULL, FLAG, &train.normalize, "divide a node's features by their sum"},
        {"dropout", "P", REAL, &train.dropout, "between layers (default: 0.5)"},
        {"input-dropout", "P", REAL, &train.input_dropout, "of the features (default: 0)"},
        {"lr", "RATE", REAL, &train.learning_rate, "default: 0.01; for links, 0.001"},
        {"weight-decay", "RATE", REAL, &train.weight_decay, "default: 0"},
        {"features", "NAME", TEXT, &train.features, "default: x"},
        {"labels", "NAME", TEXT, &train.labels, "default: y"},
        {"seeds", "SPLIT", TEXT, &settings.seeds, "to train on (default: train)"},
        {"val", "SPLIT", TEXT, &train.validation, "default: val or valid"},
        {"test", "SPLIT", TEXT, &train.test, "default: test"},
        {"batches", "N", POSITIVE, &settings.batches, "at most, in an epoch"},
        REPLAY_OPTION(settings),
        LOADING_OPTIONS(settings),
    };
    const char *path = parse_arguments(line, options, COUNT(options));
    layers = layers ?: settings.fanouts.count ?: train.num_hops;
    if (settings.fanouts.count == 0)
        settings.fanouts = (number_list){{train.fanouts[0]}, 1};
    spread_fanouts(line, "fanouts", &settings.fanouts, layers);
    spread_fanouts(line, "eval-fanouts", &evaluation, layers);
    train.evaluation_fanouts = evaluation.count ? evaluation.items : NULL;
    train.architecture = (gw_architecture)model;
    train.objective = (gw_objective)objective;
    train.metric = (gw_metric)metric;
    train.on_epoch = show_epoch;
    train.on_note = show_note;
    if (train.checkpoint)
        wait_after_interrupts();
    SCOPED_STORE store = NULL;
    gw_train_result result;
    TRY(open_store(path, &settings, &store, err));
    TRY(run_training(store, &settings, train, &result, err));
    return print_result(&result, err);
}

COMMAND(run, "train", "STORE", "Train GraphSAGE or a GCN to classify nodes or predict links.",
        "g.gw --hidden 256 --fanouts 15,10,5 --save model.safetensors")

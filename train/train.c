/* The training loop: epochs, validation, and the test of the best model. */
#include <math.h>
#include <string.h>

#include "graphwell_train.h"
#include "train/adam.h"
#include "train/examples.h"
#include "train/loss.h"
#include "train/sage.h"

/* Training stops when validation has not improved for this many epochs and this many steps. */
enum {
    MAX_EPOCHS = 200,
    PATIENCE_EPOCHS = 3,
    PATIENCE_STEPS = 50,
    MAX_HIDDEN = 1 << 16,
    POLL_MS = 50
};

gw_train_options gw_train_defaults(void) {
    static const int64_t fanouts[] = {10, 10};
    return (gw_train_options){.features = "x",
                              .labels = "y",
                              .train = "train",
                              .fanouts = fanouts,
                              .num_hops = GW_COUNT(fanouts),
                              .hidden = 128,
                              .dropout = 0.7F,
                              .learning_rate = 0.01F,
                              .weight_decay = 5e-4F,
                              .batch_size = 1024,
                              .shuffle = GW_SHUFFLE_UNIFORM,
                              .evaluate = true};
}

enum { TRAIN, VALIDATION, TEST, STAGES };

typedef struct {
    gw_store *store;
    const gw_train_options *options;
    gw_train_result *result;
    gw_task *task;
    gw_examples examples[STAGES];
    gw_loader *loaders[STAGES]; /* NULL for a stage that is skipped */
    gw_sage model;
    gw_adam adam;
    gw_buffer best_parameters;
} training;

static gw_status check_options(const gw_train_options *options, gw_error *err) {
    if (options->num_hops < 1 || options->num_hops > GW_MAX_HOPS)
        return gw_fail(err, GW_EINVAL, "a model has 1 to %d layers, not %d", GW_MAX_HOPS,
                       options->num_hops);
    if (options->hidden < 1 || options->hidden > MAX_HIDDEN)
        return gw_fail(err, GW_EINVAL, "the width must be from 1 to %d, not %d", MAX_HIDDEN,
                       options->hidden);
    if (!(options->dropout >= 0 && options->dropout < 1))
        return gw_fail(err, GW_EINVAL, "the dropout must be in [0, 1), not %g", options->dropout);
    if (!(options->learning_rate > 0 && options->weight_decay >= 0) || options->epochs < 0)
        return gw_fail(err, GW_EINVAL,
                       "the learning rate (%g) must be positive, and the weight decay (%g) "
                       "and the epochs (%" PRId64 ") not negative",
                       options->learning_rate, options->weight_decay, options->epochs);
    return GW_OK;
}

static const char *if_present(const gw_store *store, const char *name) {
    const gw_split *split;
    return gw_store_split(store, name, &split, NULL) == GW_OK ? name : NULL;
}

static gw_status read_examples(training *job, gw_sage_shape *shape, gw_error *err) {
    const gw_train_options *options = job->options;
    const char *splits[STAGES] = {
        options->train,
        options->validation ?: if_present(job->store, "val") ?: if_present(job->store, "valid"),
        options->test ?: if_present(job->store, "test")};
    const gw_tensor_info *features;
    GW_TRY(gw_store_tensor(job->store, options->features, &features, err));
    *shape = (gw_sage_shape){.features = gw_array_row_bytes(&features->array) /
                                         gw_dtype_size(features->array.dtype),
                             .hidden = (size_t)options->hidden,
                             .layers = options->num_hops};
    if (shape->features == 0)
        return gw_fail(err, GW_EINVAL, "%s: '%s' has no columns",
                       gw_store_describe(job->store)->path, options->features);
    if (gw_store_describe(job->store)->node_types->num_splits == 0 && !options->validation &&
        !options->test && strcmp(options->train, "train") == 0) {
        gw_examples *all = &job->examples[TRAIN];
        GW_TRY(gw_examples_read(job->store, NULL, options->labels, all, err));
        size_t fifth = all->count / 5;
        shape->classes = all->classes;
        for (int stage = VALIDATION; stage < STAGES; stage++)
            GW_TRY(gw_examples_take(
                all, fifth, gw_random_branch(gw_random_seed(options->seed), ~(uint64_t)stage),
                &job->examples[stage], err));
        return GW_OK;
    }
    for (int stage = 0; stage < (options->evaluate ? STAGES : 1); stage++) {
        if (splits[stage])
            GW_TRY(gw_examples_read(job->store, splits[stage], options->labels,
                                    &job->examples[stage], err));
        shape->classes = gw_max(shape->classes, job->examples[stage].classes);
    }
    return GW_OK;
}

static gw_status create_loader(training *job, int stage, gw_sage_shape shape, gw_error *err) {
    const gw_train_options *options = job->options;
    gw_loader_options loading = {.sample = {options->fanouts, options->num_hops,
                                            .tensors = &options->features, .num_tensors = 1,
                                            .seed = options->seed * STAGES + (uint64_t)stage},
                                 .seeds = job->examples[stage].nodes.data,
                                 .num_seeds = job->examples[stage].count,
                                 .batch_size = options->batch_size,
                                 .work_bytes = gw_sage_work_bytes(shape)};
    if (stage == TRAIN) {
        loading.shuffle = options->shuffle;
        loading.replay = options->replay;
        loading.max_batches = options->max_batches;
    }
    return gw_loader_create(job->store, &loading, &job->loaders[stage], err);
}

static gw_status run_batch(training *job, int stage, const gw_batch *batch, gw_score *score,
                           gw_error *err) {
    gw_sage *model = &job->model;
    gw_random random =
        gw_random_branch(gw_random_seed(job->options->seed), (uint64_t)job->adam.steps);
    GW_TRY(gw_sage_forward(model, batch, stage == TRAIN ? job->options->dropout : 0, random, err));
    gw_sage_layer *last = gw_sage_last(model);
    gw_cross_entropy(last->outputs.data, last->rows, last->out, job->examples[stage].labels.data,
                     batch->input_id, last->gradient.data, score);
    if (!isfinite(score->loss))
        return gw_fail(err, GW_ERANGE,
                       "%s: the loss is not finite at step %" PRId64 ": '%s' holds NaN or "
                       "infinite values, or the learning rate is too high",
                       gw_store_describe(job->store)->path, job->adam.steps + 1,
                       job->options->features);
    if (stage != TRAIN)
        return GW_OK;
    GW_TRY(gw_sage_backward(model, batch, err));
    return gw_adam_step(&job->adam, model->parameters.data, model->gradients.data,
                        model->num_parameters, err);
}

static gw_status run_stage(training *job, int stage, gw_score *score, gw_error *err) {
    static const char *const names[STAGES] = {"training", "validating", "testing"};
    gw_loader *loader = job->loaders[stage];
    *score = (gw_score){0};
    while (loader) {
        for (bool ready = false; !ready;) {
            GW_TRY(gw_task_report(job->task, names[stage], gw_loader_tell(loader).batch,
                                  gw_loader_length(loader), err));
            GW_TRY(gw_loader_wait(loader, POLL_MS, &ready, err));
        }
        gw_batch *batch;
        GW_TRY(gw_loader_next(loader, &batch, err));
        if (!batch)
            break;
        gw_status status = run_batch(job, stage, batch, score, err);
        gw_batch_release(batch);
        GW_TRY(status);
    }
    return GW_OK;
}

static double accuracy_of(gw_score score) {
    return score.count ? (double)score.correct / (double)score.count : NAN;
}

static gw_status run_epoch(training *job, gw_epoch *epoch, gw_error *err) {
    gw_score trained, validated;
    double start = gw_now();
    GW_TRY(run_stage(job, TRAIN, &trained, err));
    gw_report loading = gw_loader_report(job->loaders[TRAIN]);
    loading.seconds = gw_now() - start; /* with the last batch's step */
    /* Each validation draws the same neighbours, so that epochs can be compared. */
    if (job->loaders[VALIDATION])
        GW_TRY(gw_loader_seek(job->loaders[VALIDATION], (gw_position){0}, err));
    GW_TRY(run_stage(job, VALIDATION, &validated, err));
    *epoch = (gw_epoch){++job->result->epochs, trained.loss / (double)trained.count,
                        accuracy_of(trained), accuracy_of(validated), loading};
    return GW_OK;
}

static bool is_finished(const training *job) {
    const gw_train_result *result = job->result;
    int64_t stale = result->epochs - result->best.epoch;
    if (job->options->epochs)
        return result->epochs == job->options->epochs;
    return result->epochs == MAX_EPOCHS ||
           (stale >= PATIENCE_EPOCHS &&
            stale * gw_loader_length(job->loaders[TRAIN]) >= PATIENCE_STEPS);
}

static gw_status train(gw_task *task, void *argument, gw_error *err) {
    training *job = argument;
    const gw_train_options *options = job->options;
    gw_train_result *result = job->result;
    gw_sage_shape shape;
    job->task = task;
    GW_TRY(read_examples(job, &shape, err));
    for (int stage = 0; stage < STAGES; stage++)
        if (job->examples[stage].count > 0 && (stage == TRAIN || options->evaluate))
            GW_TRY(create_loader(job, stage, shape, err));
    GW_TRY(gw_sage_create(&job->model, shape, gw_store_describe(job->store)->threads,
                          gw_random_seed(~options->seed), err));
    size_t bytes = job->model.num_parameters * sizeof(float);
    GW_TRY(gw_buffer_reserve(&job->best_parameters, bytes, 1, err));
    *result = (gw_train_result){.classes = (int64_t)shape.classes, .best.validation_accuracy = NAN};
    do {
        gw_epoch epoch;
        GW_TRY(run_epoch(job, &epoch, err));
        if (options->on_epoch)
            options->on_epoch(options->context, &epoch);
        if (!(epoch.validation_accuracy <= result->best.validation_accuracy)) {
            result->best = epoch;
            memcpy(job->best_parameters.data, job->model.parameters.data, bytes);
        }
    } while (!is_finished(job));
    memcpy(job->model.parameters.data, job->best_parameters.data, bytes);
    gw_score tested;
    GW_TRY(run_stage(job, TEST, &tested, err));
    result->test_accuracy = accuracy_of(tested);
    return GW_OK;
}

gw_status gw_train(gw_store *store, const gw_train_options *options, gw_train_result *result,
                   gw_error *err) {
    GW_TRY(check_options(options, err));
    training job = {
        store, options, result,
        .adam = {.learning_rate = options->learning_rate, .weight_decay = options->weight_decay}};
    gw_resources resources = {.progress = options->progress, .progress_context = options->context};
    gw_status status = gw_task_run(&resources, train, &job, err);
    for (int stage = 0; stage < STAGES; stage++) {
        gw_loader_free(job.loaders[stage]);
        gw_examples_free(&job.examples[stage]);
    }
    gw_sage_free(&job.model);
    gw_adam_free(&job.adam);
    gw_buffer_free(&job.best_parameters);
    return status;
}

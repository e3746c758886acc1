/* The training loop: epochs, validation, and the test of the best model. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "train/adam.h"
#include "train/training.h"

enum {
    MAX_EPOCHS = 200,
    PATIENCE_EPOCHS = 3,
    PATIENCE_STEPS = 50,
    CHECKPOINT_SECONDS = 300,
    POLL_MS = 50
};

gw_train_options gw_train_defaults(void) {
    static const int64_t fanouts[] = {10, 10};
    return (gw_train_options){.features = "x",
                              .labels = "y",
                              .fanouts = fanouts,
                              .num_hops = GW_COUNT(fanouts),
                              .hidden = 128,
                              .dropout = 0.5F,
                              .learning_rate = NAN,
                              .batch_size = 1024,
                              .shuffle = GW_SHUFFLE_UNIFORM,
                              .evaluate = true};
}

typedef struct {
    gw_training job;
    gw_train_result *result;
    double saved_at;
} run;

static gw_status keep_checkpoint(run *state, gw_error *err) {
    const char *path = state->job.options.checkpoint;
    state->saved_at = gw_now();
    return path ? gw_training_save(&state->job, path, true, err) : GW_OK;
}

static gw_status explain_loss(const gw_training *job, const gw_batch *batch, gw_error *err) {
    const char *path = gw_store_describe(job->store)->path;
    const gw_array *features = &batch->tensors[0].array;
    size_t width = job->model.layers[0].in;
    float *values = job->network.features.all.data;
    for (size_t row = 0; row < (size_t)batch->num_nodes; row++) {
        gw_convert_to_float((const char *)features->data + row * gw_array_row_bytes(features),
                            features->dtype, width, values);
        char digits[24];
        for (size_t c = 0; c < width; c++)
            if (!isfinite(values[c]))
                return gw_fail(err, GW_ERANGE, "%s: '%s' holds %s for node %s, in column %zu", path,
                               job->options.features,
                               isnan(values[c]) ? "NaN" : "an infinite value",
                               gw_store_id(job->store, 0, batch->n_id[row], digits), c);
    }
    return gw_fail(err, GW_ERANGE,
                   "%s: the loss is not finite at step %.0f: lower the learning rate, or scale the "
                   "features down",
                   path, job->progress.steps + 1);
}

static gw_status judge(gw_training *job, int stage, gw_tally *tally, gw_error *err) {
    if (job->model.objective == GW_LINK_PREDICTION)
        return gw_judge_links(&job->network, &job->rivals, tally, err);
    if (job->model.objective == GW_MULTI_LABEL)
        return gw_judge_labels(&job->network, &job->examples[stage], tally, err);
    return gw_judge_classes(&job->network, &job->examples[stage], tally, err);
}

static gw_status run_batch(gw_training *job, int stage, const gw_batch *batch, gw_tally *tally,
                           gw_error *err) {
    const gw_train_options *options = &job->options;
    gw_progress *progress = &job->progress;
    gw_noise noise = {options->dropout, options->input_dropout,
                      gw_random_branch(gw_random_seed(options->seed), (uint64_t)progress->steps)};
    GW_TRY(gw_network_forward(&job->network, batch, stage == GW_TRAINING ? noise : (gw_noise){0},
                              err));
    GW_TRY(judge(job, stage, tally, err));
    if (!isfinite(tally->counts.loss))
        return explain_loss(job, batch, err);
    if (stage != GW_TRAINING)
        return GW_OK;
    GW_TRY(gw_network_backward(&job->network, err));
    gw_adam adam = {options->learning_rate, options->weight_decay, (int64_t)++progress->steps,
                    job->vectors[GW_ADAM_MEAN].data, job->vectors[GW_ADAM_SQUARE].data};
    gw_adam_step(&adam, job->model.parameters.data, job->network.gradients.data,
                 job->model.num_parameters);
    progress->batch++;
    progress->counts = tally->counts;
    return GW_OK;
}

static gw_status run_batches(run *state, int stage, gw_tally *tally, gw_error *err) {
    static const char *const names[GW_STAGES] = {"training", "validating", "testing"};
    gw_training *job = &state->job;
    gw_loader *loader = job->loaders[stage];
    for (;;) {
        for (bool ready = false; !ready;) {
            GW_TRY(gw_task_report(job->task, names[stage], gw_loader_tell(loader).batch,
                                  gw_loader_length(loader), err));
            GW_TRY(gw_loader_wait(loader, POLL_MS, &ready, err));
        }
        gw_batch *batch;
        GW_TRY(gw_loader_next(loader, &batch, err));
        if (!batch)
            return GW_OK;
        gw_status status = run_batch(job, stage, batch, tally, err);
        gw_batch_release(batch);
        GW_TRY(status);
        if (stage == GW_TRAINING && gw_now() - state->saved_at > CHECKPOINT_SECONDS)
            GW_TRY(keep_checkpoint(state, err));
    }
}

/* Each evaluation draws the same neighbours and negatives, so that epochs can be compared. */
static gw_status run_stage(run *state, int stage, gw_scores *scores, gw_error *err) {
    const gw_progress *progress = &state->job.progress;
    gw_loader *loader = state->job.loaders[stage];
    GW_SCOPED(gw_tally) tally = {.ranks = stage != GW_TRAINING};
    gw_position start = {0};
    state->job.rivals.seen = 0;
    if (stage == GW_TRAINING) {
        tally.counts = progress->counts;
        start = (gw_position){(int64_t)progress->epochs, (int64_t)progress->batch};
    }
    if (loader && start.batch < gw_loader_length(loader)) {
        gw_position now = gw_loader_tell(loader);
        if (now.epoch != start.epoch || now.batch != start.batch)
            GW_TRY(gw_loader_seek(loader, start, err));
        GW_TRY(run_batches(state, stage, &tally, err));
    }
    *scores = gw_tally_scores(&tally, state->job.model.objective);
    return GW_OK;
}

/* The loss breaks ties, so that a metric which has not moved yet does not end training. */
static bool is_better(const gw_scores *scores, const gw_scores *best, gw_metric metric) {
    double gain = (gw_scores_get(scores, metric) - gw_scores_get(best, metric)) *
                  (metric == GW_LOSS ? -1 : 1);
    return gain > 0 || (!(gain < 0) && !(scores->loss >= best->loss));
}

static gw_status run_epoch(run *state, gw_error *err) {
    gw_training *job = &state->job;
    gw_progress *progress = &job->progress;
    gw_epoch epoch = {(int64_t)progress->epochs + 1, .metric = job->options.metric};
    double start = gw_now();
    GW_TRY(run_stage(state, GW_TRAINING, &epoch.train, err));
    epoch.loading = gw_loader_report(job->loaders[GW_TRAINING]);
    epoch.loading.seconds = gw_now() - start; /* with the last batch's step */
    GW_TRY(run_stage(state, GW_VALIDATION, &epoch.validation, err));
    progress->epochs++;
    progress->batch = 0;
    progress->counts = (gw_counts){0};
    if (epoch.epoch == 1 ||
        is_better(&epoch.validation, &progress->best_validation, epoch.metric)) {
        progress->best_epoch = progress->epochs;
        progress->best_train = epoch.train;
        progress->best_validation = epoch.validation;
        state->result->best.loading = epoch.loading;
        memcpy(job->vectors[GW_BEST].data, job->model.parameters.data,
               job->model.num_parameters * sizeof(float));
    }
    GW_TRY(keep_checkpoint(state, err));
    if (job->options.on_epoch)
        job->options.on_epoch(job->options.context, &epoch);
    return GW_OK;
}

static bool is_finished(const gw_training *job) {
    int64_t epochs = (int64_t)job->progress.epochs;
    int64_t stale = epochs - (int64_t)job->progress.best_epoch;
    if (epochs >= (job->options.epochs ?: MAX_EPOCHS))
        return true;
    if (job->options.patience)
        return stale >= job->options.patience;
    return !job->options.epochs && stale >= PATIENCE_EPOCHS &&
           stale * gw_loader_length(job->loaders[GW_TRAINING]) >= PATIENCE_STEPS;
}

static gw_status train(gw_task *task, void *argument, gw_error *err) {
    run *state = argument;
    gw_training *job = &state->job;
    const gw_train_options *options = &job->options;
    const gw_progress *progress = &job->progress;
    gw_train_result *result = state->result;
    job->task = task;
    GW_TRY(gw_training_prepare(job, err));
    if (options->checkpoint && access(options->checkpoint, F_OK) == 0)
        GW_TRY(gw_training_resume(job, options->checkpoint, err));
    result->best.loading = gw_loader_report(job->loaders[GW_TRAINING]);
    while (!is_finished(job)) {
        gw_status status = run_epoch(state, err);
        if (status == GW_ECANCELED)
            GW_TRY(keep_checkpoint(state, err));
        GW_TRY(status);
    }
    *result = (gw_train_result){(int64_t)progress->epochs,
                                (int64_t)gw_model_outputs(&job->model),
                                {(int64_t)progress->best_epoch, progress->best_train,
                                 progress->best_validation, options->metric, result->best.loading}};
    if (options->save)
        GW_TRY(gw_training_save(job, options->save, false, err));
    memcpy(job->model.parameters.data, job->vectors[GW_BEST].data,
           job->model.num_parameters * sizeof(float));
    return run_stage(state, GW_TEST, &result->test, err);
}

gw_status gw_train(gw_store *store, const gw_train_options *options, gw_train_result *result,
                   gw_error *err) {
    run state = {{store, *options}, result, gw_now()};
    gw_resources resources = {.progress = options->progress, .progress_context = options->context};
    gw_status status = gw_task_run(&resources, train, &state, err);
    gw_training_free(&state.job);
    return status;
}

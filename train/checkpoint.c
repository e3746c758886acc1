/* A checkpoint is the file of the best weights so far, with more tensors and the settings. Batches
 * and dropout follow from the seed and the step, so there is no generator to save. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "train/training.h"
#include "train/weights.h"

#define CURRENT GW_TRAINING_PREFIX "current."
#define PROGRESS GW_TRAINING_PREFIX "progress"

static const char *const prefixes[GW_VECTORS] = {"", GW_TRAINING_PREFIX "exp_avg.",
                                                 GW_TRAINING_PREFIX "exp_avg_sq."};

static gw_status add_numbers(gw_bundle *bundle, const char *key, const int64_t *values, int count,
                             gw_error *err) {
    char text[GW_MAX_HOPS * 22] = "";
    for (int i = 0, length = 0; i < count; i++)
        length += sprintf(text + length, "%s%" PRId64, i ? "," : "", values[i]);
    return gw_bundle_add_text(bundle, key, text, err);
}

/* All that the course of training depends on, apart from the widths. */
static gw_status add_settings(gw_bundle *bundle, const gw_training *job, gw_error *err) {
    const gw_train_options *options = &job->options;
    const gw_store_info *info = gw_store_describe(job->store);
    const gw_metadata texts[] = {{"labels", options->labels ?: ""},
                                 {"train", job->splits[GW_TRAINING] ?: ""},
                                 {"validation", job->splits[GW_VALIDATION] ?: ""},
                                 {"metric", gw_metric_name(options->metric)}};
    const struct {
        const char *key;
        float value;
    } rates[] = {{"dropout", options->dropout},
                 {"input_dropout", options->input_dropout},
                 {"learning_rate", options->learning_rate},
                 {"weight_decay", options->weight_decay}};
    const struct {
        const char *key;
        int64_t value;
    } numbers[] = {{"nodes", info->num_nodes},
                   {"edges", info->num_edges},
                   {"examples", (int64_t)job->examples[GW_TRAINING].count},
                   {"seed", (int64_t)options->seed},
                   {"batch_size", options->batch_size},
                   {"batches", gw_loader_length(job->loaders[GW_TRAINING])},
                   {"shuffle", options->shuffle},
                   {"replay", options->replay}};
    for (size_t i = 0; i < GW_COUNT(texts); i++)
        GW_TRY(gw_bundle_add_text(bundle, texts[i].key, texts[i].value, err));
    for (size_t i = 0; i < GW_COUNT(rates); i++) {
        char text[32];
        snprintf(text, sizeof text, "%.7g", rates[i].value);
        GW_TRY(gw_bundle_add_text(bundle, rates[i].key, text, err));
    }
    for (size_t i = 0; i < GW_COUNT(numbers); i++)
        GW_TRY(add_numbers(bundle, numbers[i].key, &numbers[i].value, 1, err));
    GW_TRY(add_numbers(bundle, "fanouts", options->fanouts, options->num_hops, err));
    return add_numbers(bundle, "evaluation_fanouts",
                       options->evaluation_fanouts ?: options->fanouts, options->num_hops, err);
}

gw_status gw_training_save(const gw_training *job, const char *path, bool checkpoint,
                           gw_error *err) {
    const gw_model *model = &job->model;
    GW_SCOPED(gw_bundle) bundle = {0};
    GW_TRY(gw_bundle_describe(&bundle, model, job->options.features, job->names, err));
    GW_TRY(add_settings(&bundle, job, err));
    for (int v = 0; v < (checkpoint ? GW_VECTORS : GW_BEST + 1); v++)
        GW_TRY(gw_bundle_add_weights(&bundle, model, prefixes[v], job->vectors[v].data, err));
    if (checkpoint) {
        gw_array progress = {
            (void *)&job->progress, GW_F64, 1, {sizeof job->progress / sizeof(double)}};
        GW_TRY(gw_bundle_add_weights(&bundle, model, CURRENT, model->parameters.data, err));
        GW_TRY(gw_bundle_add_tensor(&bundle, PROGRESS, progress, 1, err));
    }
    return gw_bundle_write(&bundle, path, err);
}

static gw_status check_settings(const gw_training *job, const gw_safetensors *file, gw_error *err) {
    GW_SCOPED(gw_bundle) bundle = {0};
    GW_TRY(gw_bundle_describe(&bundle, &job->model, job->options.features, (gw_texts){0}, err));
    GW_TRY(add_settings(&bundle, job, err));
    const gw_metadata *settings = bundle.metadata.data;
    for (size_t i = 0; i < bundle.num_metadata; i++) {
        const char *saved = gw_safetensors_metadata(file, settings[i].key) ?: "";
        if (strcmp(saved, settings[i].value) != 0)
            return gw_fail(err, GW_EINVAL,
                           "%s: the checkpoint was made with %s '%s', and this run has '%s'",
                           file->path, settings[i].key, saved, settings[i].value);
    }
    return GW_OK;
}

static bool is_count(double value, double most) {
    return value >= 0 && value <= most && value == floor(value);
}

gw_status gw_training_resume(gw_training *job, const char *path, gw_error *err) {
    GW_SCOPED_SAFETENSORS file = NULL;
    GW_TRY(gw_safetensors_open(path, &file, err));
    const gw_safetensor *saved;
    if (gw_safetensors_find(file, PROGRESS, &saved, NULL) != GW_OK ||
        saved->array.dtype != GW_F64 || saved->bytes != sizeof job->progress)
        return gw_fail(err, GW_EINVAL, "%s: is no checkpoint, though it may hold weights to load",
                       path);
    GW_TRY(check_settings(job, file, err));
    for (int v = 0; v < GW_VECTORS; v++)
        GW_TRY(gw_weights_read(file, &job->model, prefixes[v], job->vectors[v].data, err));
    GW_TRY(gw_weights_read(file, &job->model, CURRENT, job->model.parameters.data, err));
    gw_progress *progress = &job->progress;
    GW_TRY(gw_safetensors_read(file, saved, progress, err));
    if (!is_count(progress->steps, 0x1p53) || !is_count(progress->epochs, 0x1p53) ||
        !is_count(progress->best_epoch, progress->epochs) ||
        !is_count(progress->batch, (double)gw_loader_length(job->loaders[GW_TRAINING])))
        return gw_fail(err, GW_EFORMAT, "%s: is damaged: '%s' makes no sense", path, PROGRESS);
    gw_training_note(job, "going on from the checkpoint, after %.0f epochs and %.0f batches",
                     progress->epochs, progress->batch);
    return GW_OK;
}

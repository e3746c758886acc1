#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "train/training.h"
#include "train/weights.h"

void gw_training_note(const gw_training *job, const char *format, ...) {
    char note[sizeof(gw_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    if (job->options.on_note)
        job->options.on_note(job->options.context, note);
}

static gw_status check_options(const gw_train_options *options, gw_error *err) {
    if ((unsigned)options->architecture > GW_GCN || (unsigned)options->metric > GW_MRR ||
        (unsigned)options->objective > GW_LINK_PREDICTION)
        return gw_fail(err, GW_EINVAL, "the architecture, objective or metric is unknown");
    if (options->num_hops < 1 || options->num_hops > GW_MAX_HOPS)
        return gw_fail(err, GW_EINVAL, "a model has 1 to %d layers, not %d", GW_MAX_HOPS,
                       options->num_hops);
    const int widths[] = {options->hidden, options->outputs ?: 1};
    const float dropouts[] = {options->dropout, options->input_dropout};
    for (size_t i = 0; i < 2; i++) {
        if (widths[i] < 1 || widths[i] > GW_MAX_WIDTH)
            return gw_fail(err, GW_EINVAL, "a width must be from 1 to %d, not %d", GW_MAX_WIDTH,
                           widths[i]);
        if (!(dropouts[i] >= 0 && dropouts[i] < 1))
            return gw_fail(err, GW_EINVAL, "a dropout must be in [0, 1), not %g", dropouts[i]);
    }
    if (options->learning_rate <= 0)
        return gw_fail(err, GW_EINVAL, "the learning rate must be positive, not %g",
                       options->learning_rate);
    if (!(options->weight_decay >= 0) || options->epochs < 0 || options->patience < 0)
        return gw_fail(err, GW_EINVAL,
                       "the weight decay (%g), the epochs (%" PRId64 ") and the patience (%" PRId64
                       ") must not be negative",
                       options->weight_decay, options->epochs, options->patience);
    if (options->batch_size < 1)
        return gw_fail(err, GW_EINVAL, "the batch size must be positive, not %" PRId64,
                       options->batch_size);
    if (options->save && options->checkpoint && strcmp(options->save, options->checkpoint) == 0)
        return gw_fail(err, GW_EINVAL, "%s: the weights and the checkpoint need a file each",
                       options->save);
    GW_TRY(gw_check_destination(options->save, err));
    return gw_check_destination(options->checkpoint, err);
}

static bool predicts_links(const gw_training *job) {
    return job->model.objective == GW_LINK_PREDICTION;
}

static const char *if_present(const gw_training *job, const char *name) {
    const gw_split *nodes;
    const gw_edge_split *edges;
    gw_status status = predicts_links(job) ? gw_store_edge_split(job->store, name, &edges, NULL)
                                           : gw_store_split(job->store, name, &nodes, NULL);
    return status == GW_OK ? name : NULL;
}

static void choose_splits(gw_training *job) {
    const gw_train_options *options = &job->options;
    job->splits[GW_TRAINING] = options->train ?: if_present(job, "train");
    if (!options->evaluate)
        return;
    job->splits[GW_VALIDATION] =
        options->validation ?: if_present(job, "val") ?: if_present(job, "valid");
    job->splits[GW_TEST] = options->test ?: if_present(job, "test");
}

static gw_status split_at_random(gw_training *job, const gw_labels *labels, gw_error *err) {
    gw_examples *examples = job->examples;
    GW_TRY(gw_examples_read(job->store, NULL, labels, examples, err));
    size_t fifth = examples->count / 5;
    for (int stage = GW_VALIDATION; stage < GW_STAGES; stage++)
        GW_TRY(gw_examples_take(
            examples, fifth, gw_random_branch(gw_random_seed(job->options.seed), ~(uint64_t)stage),
            &examples[stage], err));
    gw_training_note(job,
                     "the store has no split, so seed %" PRIu64 " splits the labelled nodes "
                     "60/20/20: %zu to train, %zu to validate and %zu to test",
                     job->options.seed, examples->count, fifth, fifth);
    return GW_OK;
}

/* *outputs is 0 unless it is settled already. */
static gw_status read_examples(gw_training *job, size_t *outputs, gw_error *err) {
    const gw_store_info *info = gw_store_describe(job->store);
    gw_objective *objective = &job->model.objective;
    gw_labels labels = {job->options.labels};
    GW_TRY(gw_store_tensor(job->store, labels.name, &labels.tensor, err));
    labels.width = gw_width_of(labels.tensor);
    *objective = *objective ?: labels.width > 1 ? GW_MULTI_LABEL : GW_SINGLE_LABEL;
    labels.multiple = *objective == GW_MULTI_LABEL;
    job->names = labels.multiple ? labels.tensor->columns : labels.tensor->categories;
    *outputs = *outputs
                   ?: labels.multiple ? gw_clamp(labels.width, 1, GW_MAX_WIDTH)
                                      : job->names.count;
    if (labels.width != (labels.multiple ? *outputs : 1))
        return gw_fail(err, GW_EINVAL,
                       "%s: '%s' has %zu values for each node, but the model takes %zu", info->path,
                       labels.name, labels.width, labels.multiple ? *outputs : 1);
    if (*outputs > GW_MAX_WIDTH)
        return gw_fail(err, GW_ERANGE, "%s: '%s' has %zu classes, and the limit is %d", info->path,
                       labels.name, *outputs, GW_MAX_WIDTH);
    labels.classes = *outputs ?: GW_MAX_WIDTH;
    if (info->node_types->num_splits == 0 && !job->splits[GW_TRAINING] &&
        !job->splits[GW_VALIDATION] && !job->splits[GW_TEST])
        GW_TRY(split_at_random(job, &labels, err));
    else
        job->splits[GW_TRAINING] = job->splits[GW_TRAINING] ?: "train";
    for (int stage = 0; stage < GW_STAGES; stage++)
        if (job->splits[stage])
            GW_TRY(gw_examples_read(job->store, job->splits[stage], &labels, &job->examples[stage],
                                    err));
    if (*outputs == 0)
        GW_TRY(gw_examples_classes(job->store, &labels, job->examples, GW_STAGES, outputs, err));
    job->names.count = job->names.count == *outputs ? *outputs : 0;
    return GW_OK;
}

/* Links are the loader's to list, so their examples are only counted. */
static gw_status count_links(gw_training *job, gw_error *err) {
    const gw_store_info *info = gw_store_describe(job->store);
    for (int stage = 0; stage < GW_STAGES; stage++) {
        const char *name = job->splits[stage];
        const gw_edge_split *split =
            &(gw_edge_split){.count = stage == GW_TRAINING ? info->num_edges : 0};
        if (name)
            GW_TRY(gw_store_edge_split(job->store, name, &split, err));
        if (name && split->count == 0)
            return gw_fail(err, GW_EINVAL, "%s: the edge split '%s' is empty", info->path, name);
        job->examples[stage].count = (size_t)split->count;
    }
    if (job->examples[GW_TRAINING].count == 0)
        return gw_fail(err, GW_EINVAL, "%s: has no edges to learn from", info->path);
    if (job->options.evaluate && !job->splits[GW_VALIDATION])
        gw_training_note(
            job,
            "the store has no edge split to validate on: import one with --edge-split val=0.05");
    return GW_OK;
}

static gw_status load_model(gw_training *job, size_t features, gw_error *err) {
    const gw_train_options *options = &job->options;
    GW_SCOPED_SAFETENSORS file = NULL;
    GW_TRY(gw_safetensors_open(options->load, &file, err));
    GW_TRY(gw_weights_load(file, options->features, features, &job->model, err));
    if (job->model.num_layers != options->num_hops)
        return gw_fail(err, GW_EINVAL, "%s: has %d layers, but there are %d fan-outs", file->path,
                       job->model.num_layers, options->num_hops);
    return GW_OK;
}

static gw_status make_model(gw_training *job, gw_error *err) {
    const gw_train_options *options = &job->options;
    gw_model *model = &job->model;
    *model = (gw_model){options->architecture, options->objective, options->normalize};
    size_t widths[GW_MAX_HOPS + 1], outputs = (size_t)options->outputs;
    GW_TRY(gw_find_features(job->store, options->features, widths, err));
    if (options->load) {
        GW_TRY(load_model(job, widths[0], err));
        outputs = gw_model_outputs(model);
    }
    choose_splits(job);
    GW_TRY(predicts_links(job) ? count_links(job, err) : read_examples(job, &outputs, err));
    if (options->load)
        return GW_OK;
    model->num_layers = options->num_hops;
    for (int l = 1; l <= model->num_layers; l++)
        widths[l] = l == model->num_layers && outputs ? outputs : (size_t)options->hidden;
    GW_TRY(gw_model_allocate(model, widths, err));
    gw_model_initialize(model, gw_random_seed(~options->seed));
    return GW_OK;
}

static gw_status choose_metric(gw_training *job, gw_error *err) {
    gw_metric *metric = &job->options.metric;
    bool single = job->model.objective == GW_SINGLE_LABEL;
    bool many_classes = single && gw_model_outputs(&job->model) != 2;
    if (*metric == GW_METRIC_AUTO)
        *metric = many_classes                    ? GW_ACCURACY
                  : single || predicts_links(job) ? GW_ROC_AUC
                                                  : GW_MICRO_F1;
    if (*metric == GW_MRR && !predicts_links(job))
        return gw_fail(err, GW_EINVAL, "the metric mrr is for link prediction");
    if (*metric == GW_ROC_AUC && many_classes)
        return gw_fail(err, GW_EINVAL, "the metric roc_auc is for two classes, and there are %zu",
                       gw_model_outputs(&job->model));
    return GW_OK;
}

/* What the job holds whatever the batch. */
static size_t fixed_bytes(const gw_training *job) {
    /* The parameters, their gradient and the vectors; and a checkpoint's copies. */
    size_t copies = 2 + GW_VECTORS + (job->options.checkpoint ? 1 + GW_VECTORS : 0);
    size_t bytes = copies * job->model.num_parameters * sizeof(float) + job->degrees.bytes;
    for (int stage = 0; stage < GW_STAGES; stage++) {
        const gw_examples *examples = &job->examples[stage];
        size_t scores = job->model.objective == GW_MULTI_LABEL ? examples->label_bytes
                                                               : 1U + predicts_links(job);
        bytes += examples->nodes.bytes + examples->labels.bytes +
                 (stage == GW_TRAINING ? 0 : examples->count * scores * sizeof(uint64_t));
    }
    return bytes;
}

static bool pass_on_progress(void *task, const char *stage, int64_t done, int64_t total) {
    return gw_task_report(task, stage, done, total, NULL) == GW_OK;
}

static gw_status create_loader(gw_training *job, int stage, gw_error *err) {
    const gw_train_options *options = &job->options;
    const int64_t *fanouts = options->fanouts;
    if (stage != GW_TRAINING && options->evaluation_fanouts)
        fanouts = options->evaluation_fanouts;
    gw_tensor degrees = {
        "gcn_degrees", {job->degrees.data, GW_F32, 1, {gw_store_describe(job->store)->num_nodes}}};
    double seeds = fmin((double)options->batch_size, (double)job->examples[stage].count);
    gw_network_bytes work = gw_network_memory(&job->model, gw_store_describe(job->store),
                                              predicts_links(job) ? 4 * seeds : seeds, fanouts);
    gw_loader_options loading = {
        .sample = {fanouts, options->num_hops, .tensors = &options->features, .num_tensors = 1,
                   .borrowed = &degrees, .num_borrowed = job->degrees.data != NULL,
                   .seed = options->seed ^ gw_hash((uint64_t)stage)},
        .seeds = job->examples[stage].nodes.data,
        .num_seeds = job->examples[stage].count,
        .batch_size = options->batch_size,
        .work_bytes = work.each_row,
        .work_fixed_bytes = work.fixed + fixed_bytes(job),
        .progress = pass_on_progress,
        .progress_context = job->task};
    if (predicts_links(job)) {
        loading.kind = GW_LINKS;
        loading.split = job->splits[stage];
        loading.num_seeds = 0;
        loading.links.negatives = 1;
    }
    if (stage == GW_TRAINING) {
        loading.shuffle = options->shuffle;
        loading.replay = options->replay;
        loading.max_batches = options->max_batches;
    }
    return gw_loader_create(job->store, &loading, &job->loaders[stage], err);
}

gw_status gw_training_prepare(gw_training *job, gw_error *err) {
    const gw_store_info *info = gw_store_describe(job->store);
    GW_TRY(check_options(&job->options, err));
    GW_TRY(make_model(job, err));
    GW_TRY(choose_metric(job, err));
    if (isnan(job->options.learning_rate))
        job->options.learning_rate = predicts_links(job) ? 0.001F : 0.01F;
    job->network = (gw_network){&job->model, info->threads};
    for (int v = 0; v < GW_VECTORS; v++)
        GW_TRY(gw_buffer_zeros(&job->vectors[v], job->model.num_parameters, sizeof(float), err));
    memcpy(job->vectors[GW_BEST].data, job->model.parameters.data,
           job->model.num_parameters * sizeof(float));
    if (job->model.architecture == GW_GCN) {
        gw_resources resources = {.progress = pass_on_progress, .progress_context = job->task};
        GW_TRY(gw_buffer_reserve(&job->degrees, (size_t)info->num_nodes, sizeof(float), err));
        GW_TRY(gw_store_gcn_degrees(job->store, job->degrees.data, &resources, err));
    }
    for (int stage = 0; stage < (job->options.evaluate ? GW_STAGES : 1); stage++)
        if (job->examples[stage].count > 0)
            GW_TRY(create_loader(job, stage, err));
    return GW_OK;
}

void gw_training_free(gw_training *job) {
    for (int stage = 0; stage < GW_STAGES; stage++) {
        gw_loader_free(job->loaders[stage]);
        gw_examples_free(&job->examples[stage]);
    }
    for (int v = 0; v < GW_VECTORS; v++)
        gw_buffer_free(&job->vectors[v]);
    gw_buffer_free(&job->degrees);
    gw_rivals_free(&job->rivals);
    gw_network_free(&job->network);
    gw_model_free(&job->model);
}

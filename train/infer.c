/* A model's layers as gw_propagate takes them. A layer that narrows its rows multiplies before it
 * aggregates, so that less has to be stored and summed. */
#include <string.h>

#include "train/weights.h"

typedef struct {
    const gw_model *model;
    const gw_model_layer *layer;
    bool normalizes, multiplies_first, activates;
} step;

/* out = rows W' + beta out, with the half of W that begins at this column. */
static gw_status multiply(const step *at, const float *rows, size_t count, size_t column,
                          float beta, float *out, gw_error *err) {
    const gw_model_layer *layer = at->layer;
    gw_matrix weights = gw_model_weights(at->model, layer);
    weights.data += column;
    return gw_multiply((gw_product_shape){count, layer->out, layer->in},
                       (gw_matrix){(float *)rows, layer->in}, weights, beta,
                       (gw_matrix){out, layer->out}, err);
}

static gw_status multiply_input(const step *at, const float *input, size_t count, size_t column,
                                float *out, gw_error *err) {
    size_t in = at->layer->in, width = at->layer->out;
    GW_TRY(multiply(at, input, count, column, 0, out, err));
    for (size_t row = 0; at->normalizes && row < count; row++) {
        float factor = gw_normalizing_factor(input + row * in, in);
        for (size_t c = 0; c < width; c++)
            out[row * width + c] *= factor;
    }
    return GW_OK;
}

static gw_status make_messages(void *context, const float *input, size_t count, float *out,
                               gw_error *err) {
    return multiply_input(context, input, count, 0, out, err);
}

/* Either array may be absent. A NaN stays one. */
GW_DISPATCHED static void finish_rows(const step *at, const float *aggregated, bool has_sums,
                                      size_t count, float *restrict out) {
    size_t width = at->layer->out;
    const float *bias = gw_model_weights(at->model, at->layer).data + gw_bias_start(at->layer);
    bool activates = at->activates;
    for (size_t i = 0; i < count * width; i += width)
        for (size_t c = 0; c < width; c++) {
            float value =
                (has_sums ? out[i + c] : 0) + (aggregated ? aggregated[i + c] : 0) + bias[c];
            out[i + c] = activates && value < 0 ? 0 : value;
        }
}

static gw_status update(void *context, const float *aggregated, const float *input, size_t count,
                        float *out, gw_error *err) {
    const step *at = context;
    if (input)
        GW_TRY(multiply_input(at, input, count, at->layer->in, out, err));
    if (!at->multiplies_first)
        GW_TRY(multiply(at, aggregated, count, 0, input ? 1 : 0, out, err));
    finish_rows(at, at->multiplies_first ? aggregated : NULL, input || !at->multiplies_first, count,
                out);
    return GW_OK;
}

static void describe_layers(const gw_model *model, step *steps, gw_layer *layers) {
    for (int l = 0; l < model->num_layers; l++) {
        const gw_model_layer *layer = &model->layers[l];
        bool normalizes = l == 0 && model->normalize;
        steps[l] = (step){model, layer, normalizes, normalizes || layer->out < layer->in,
                          l < model->num_layers - 1};
        layers[l] = (gw_layer){.message = steps[l].multiplies_first ? make_messages : NULL,
                               .message_width = layer->out,
                               .update = update,
                               .width = layer->out,
                               .keeps_input = model->architecture == GW_SAGE,
                               .context = &steps[l]};
    }
}

/* A file that does not name its outputs gets the names of the store's labels, if those fit. */
static gw_status describe_predictions(const gw_store *store, const gw_safetensors *file,
                                      const gw_model *model, gw_buffer *memory,
                                      gw_predictions_options *options, gw_error *err) {
    options->kind = model->objective == GW_LINK_PREDICTION ? GW_PREDICT_VALUES
                    : model->objective == GW_MULTI_LABEL   ? GW_PREDICT_LABELS
                                                           : GW_PREDICT_CLASS;
    GW_TRY(gw_weights_names(file, gw_model_outputs(model), memory, &options->names, err));
    const gw_tensor_info *labels;
    if (options->names.count > 0 || options->kind == GW_PREDICT_VALUES ||
        gw_store_tensor(store, gw_safetensors_metadata(file, "labels") ?: "y", &labels, NULL))
        return GW_OK;
    gw_texts names = options->kind == GW_PREDICT_CLASS ? labels->categories : labels->columns;
    if (names.count == gw_model_outputs(model))
        options->names = names;
    return GW_OK;
}

static void free_outputs(gw_outputs **outputs) {
    gw_outputs_free(*outputs);
}

gw_status gw_infer(gw_store *store, const gw_infer_options *options, gw_array *shape,
                   gw_error *err) {
    if (!options->load || !(options->out || options->embeddings || options->predictions))
        return gw_fail(err, GW_EINVAL,
                       "inference needs weights to load, and a place for its output");
    GW_TRY(gw_check_destination(options->predictions, err));
    GW_SCOPED_SAFETENSORS file = NULL;
    GW_SCOPED(gw_model) model = {.objective = options->objective, .normalize = options->normalize};
    GW_TRY(gw_safetensors_open(options->load, &file, err));
    const char *features = options->features ?: gw_safetensors_metadata(file, "features") ?: "x";
    size_t width;
    GW_TRY(gw_find_features(store, features, &width, err));
    GW_TRY(gw_weights_load(file, features, width, &model, err));
    if (options->embeddings && model.num_layers == 1)
        return gw_fail(err, GW_EINVAL, "%s: has one layer, and so no embeddings before it",
                       file->path);
    step steps[GW_MAX_HOPS];
    gw_layer layers[GW_MAX_HOPS];
    describe_layers(&model, steps, layers);
    layers[model.num_layers - 1].save_as = options->out;
    if (options->embeddings)
        layers[model.num_layers - 2].save_as = options->embeddings;
    gw_propagate_options propagation = {
        .features = features,
        .aggregation = model.architecture == GW_GCN ? GW_AGGREGATE_GCN : GW_AGGREGATE_MEAN,
        .layers = layers,
        .num_layers = (size_t)model.num_layers - (!options->out && !options->predictions),
        .nodes = options->nodes,
        .num_nodes = options->num_nodes,
        .replace = options->replace};
    gw_resources resources = {.progress = options->progress,
                              .progress_context = options->progress_context};
    __attribute__((cleanup(free_outputs))) gw_outputs *outputs = NULL;
    GW_TRY(gw_propagate(store, &propagation, &resources, &outputs, err));
    *shape = gw_outputs_shape(outputs);
    if (!options->predictions)
        return GW_OK;
    GW_SCOPED(gw_buffer) names = {0};
    gw_predictions_options predictions = {.brief = options->brief};
    GW_TRY(describe_predictions(store, file, &model, &names, &predictions, err));
    return gw_outputs_export(outputs, options->predictions, &predictions, &resources, err);
}

#include "train/model.h"

#include <math.h>

gw_status gw_model_allocate(gw_model *model, const size_t *widths, gw_error *err) {
    for (int l = 0; l < model->num_layers; l++) {
        gw_model_layer *layer = &model->layers[l];
        size_t depth = widths[l] * (model->architecture == GW_SAGE ? 2 : 1);
        *layer = (gw_model_layer){widths[l], widths[l + 1], depth, gw_padded_width(depth),
                                  model->num_parameters};
        layer->size = gw_bias_start(layer) + gw_round_up(layer->out, GW_LANES);
        model->num_parameters += layer->size;
    }
    return gw_buffer_zeros(&model->parameters, model->num_parameters, sizeof(float), err);
}

size_t gw_model_parts(const gw_model *model, int layer, gw_model_part parts[GW_MAX_PARTS]) {
    const gw_model_layer *at = &model->layers[layer];
    bool sage = model->architecture == GW_SAGE;
    parts[0] = (gw_model_part){sage ? "lin_l.weight" : "lin.weight", at->offset, at->out, at->in,
                               at->stride};
    parts[1] = (gw_model_part){sage ? "lin_l.bias" : "bias", at->offset + gw_bias_start(at), 1,
                               at->out, .is_bias = true};
    parts[2] = (gw_model_part){"lin_r.weight", at->offset + at->in, at->out, at->in, at->stride};
    return sage ? 3 : 2;
}

void gw_model_initialize(gw_model *model, gw_random random) {
    float *parameters = model->parameters.data;
    for (int l = 0; l < model->num_layers; l++) {
        double in = (double)model->layers[l].in, out = (double)model->layers[l].out;
        gw_model_part parts[GW_MAX_PARTS];
        for (size_t p = 0, count = gw_model_parts(model, l, parts); p < count; p++) {
            double bound = model->architecture == GW_SAGE ? 1 / sqrt(in)
                           : parts[p].is_bias             ? 0
                                                          : sqrt(6 / (in + out));
            for (size_t row = 0; row < parts[p].rows; row++)
                for (size_t c = 0; c < parts[p].columns; c++)
                    parameters[parts[p].offset + row * parts[p].stride + c] =
                        (float)((2 * gw_random_unit(&random) - 1) * bound);
        }
    }
}

void gw_model_free(gw_model *model) {
    gw_buffer_free(&model->parameters);
}

GW_DISPATCHED static float sum_of_sizes(const float *row, size_t width) {
    enum { SUMS = 4 * GW_LANES }; /* which the processor can add at once */
    float sums[SUMS] = {0}, total = 0;
    size_t c = 0;
    for (; c + SUMS <= width; c += SUMS)
        for (size_t i = 0; i < SUMS; i++)
            sums[i] += fabsf(row[c + i]);
    for (size_t i = 0; i < SUMS; i++)
        total += sums[i] + (c + i < width ? fabsf(row[c + i]) : 0);
    return total;
}

float gw_normalizing_factor(const float *row, size_t width) {
    return 1 / fmaxf(sum_of_sizes(row, width), 1);
}

gw_status gw_find_features(const gw_store *store, const char *name, size_t *width, gw_error *err) {
    const gw_store_info *info = gw_store_describe(store);
    if (info->num_node_types > 1 || info->num_edge_types > 1)
        return gw_fail(err, GW_EINVAL,
                       "%s: has %zu node types and %zu edge types, and the built-in models need "
                       "one of each",
                       info->path, info->num_node_types, info->num_edge_types);
    const gw_tensor_info *features;
    gw_error absent;
    if (gw_store_tensor(store, name, &features, &absent) != GW_OK)
        return gw_fail(err, absent.status,
                       "%s; without features, `graphwell features` adds random ones",
                       absent.message);
    *width = gw_width_of(features);
    return *width ? GW_OK : gw_fail(err, GW_EINVAL, "%s: '%s' has no columns", info->path, name);
}

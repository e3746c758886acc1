/* A model's shape and parameters. A layer computes W a + b, where a is a node's aggregate, followed
 * in GraphSAGE by the node's own row. */
#pragma once

#include "base/buffer.h"
#include "base/random.h"
#include "graphwell_train.h"
#include "train/products.h"

enum { GW_MAX_WIDTH = 1 << 16 };

typedef struct {
    size_t in, out;
    size_t depth, stride; /* of a, and of W's rows, which are padded with zeros */
    size_t offset, size;  /* among the parameters, of W [out][stride] and then b */
} gw_model_layer;

/* Starts as {0}. */
typedef struct {
    gw_architecture architecture;
    gw_objective objective;
    bool normalize;
    int num_layers;
    gw_model_layer layers[GW_MAX_HOPS];
    size_t num_parameters;
    gw_buffer parameters; /* float [num_parameters] */
} gw_model;

/* Lays out num_layers layers of zeros, of which layer l takes widths[l] to widths[l + 1]. */
gw_status gw_model_allocate(gw_model *model, const size_t *widths, gw_error *err);

/* As PyG starts its layers. */
void gw_model_initialize(gw_model *model, gw_random random);

void gw_model_free(gw_model *model);

static inline size_t gw_model_outputs(const gw_model *model) {
    return model->layers[model->num_layers - 1].out;
}

static inline gw_matrix gw_model_weights(const gw_model *model, const gw_model_layer *layer) {
    return (gw_matrix){(float *)model->parameters.data + layer->offset, layer->stride};
}

static inline size_t gw_bias_start(const gw_model_layer *layer) {
    return layer->out * layer->stride;
}

/* One of PyG's parameters, within a layer's. */
typedef struct {
    const char *name; /* "lin_l.weight" */
    size_t offset, rows, columns, stride;
    bool is_bias; /* one row, with one dimension in a file */
} gw_model_part;

enum { GW_MAX_PARTS = 3 };

/* Returns how many there are. */
size_t gw_model_parts(const gw_model *model, int layer, gw_model_part parts[GW_MAX_PARTS]);

/* What normalize multiplies a row of features by. */
float gw_normalizing_factor(const float *row, size_t width);

/* How many values a node has in this tensor. */
static inline size_t gw_width_of(const gw_tensor_info *tensor) {
    return gw_array_row_bytes(&tensor->array) / gw_dtype_size(tensor->array.dtype);
}

/* Refuses a store of several types. */
gw_status gw_find_features(const gw_store *store, const char *name, size_t *width, gw_error *err);

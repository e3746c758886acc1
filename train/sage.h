/* GraphSAGE. Each layer computes [mean of the neighbours | the node itself] W + b, and only for the
 * nodes that the next layer needs: a prefix of the batch. */
#pragma once

#include "base/buffer.h"
#include "base/random.h"

typedef struct {
    size_t in, out;
    size_t offset;      /* in the parameters, of W [2 in][out] and then b [out] */
    size_t rows;        /* computed for the current batch */
    gw_buffer inputs;   /* float [rows][2 in] */
    gw_buffer outputs;  /* float [rows][out] */
    gw_buffer gradient; /* of the outputs */
} gw_sage_layer;

/* Starts as {0}. */
typedef struct {
    gw_sage_layer layers[GW_MAX_HOPS];
    int num_layers, threads;
    size_t num_parameters;
    gw_buffer parameters, gradients; /* float [num_parameters] */
    float dropout;                   /* of the last forward pass */
    gw_buffer row_starts, partial_sums;
    gw_per_thread converted;
} gw_sage;

typedef struct {
    size_t features, hidden, classes;
    int layers;
} gw_sage_shape;

gw_status gw_sage_create(gw_sage *model, gw_sage_shape shape, int threads, gw_random random,
                         gw_error *err);
void gw_sage_free(gw_sage *model);

/* Its memory for each node that a batch expands. */
size_t gw_sage_work_bytes(gw_sage_shape shape);

/* The batch's first tensor holds the features. Leaves the seeds' scores in the last layer. */
gw_status gw_sage_forward(gw_sage *model, const gw_batch *batch, float dropout, gw_random random,
                          gw_error *err);

/* Fills gradients, from the last layer's gradient. */
gw_status gw_sage_backward(gw_sage *model, const gw_batch *batch, gw_error *err);

static inline gw_sage_layer *gw_sage_last(gw_sage *model) {
    return &model->layers[model->num_layers - 1];
}

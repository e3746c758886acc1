/* A model at work on batches. Each layer computes only the nodes that the next one needs, which are
 * a prefix of the batch. Work is cut into pieces that do not depend on the threads, so sums always
 * come in the same order. */
#pragma once

#include "train/model.h"

enum { GW_MASK_ROWS = 32 };

typedef struct {
    size_t rows;
    gw_buffer inputs;  /* float [rows][stride]; the backward pass leaves their gradient here */
    gw_buffer outputs; /* float [rows][out] */
    gw_buffer masks;   /* uint32 [rows / GW_MASK_ROWS][out]: which hidden outputs are not zero */
} gw_activations;

typedef struct {
    float dropout, input_dropout;
    gw_random random;
} gw_noise;

/* Starts with model and threads. */
typedef struct {
    const gw_model *model;
    int threads;
    const gw_batch *batch; /* like all below, of the last forward pass */
    gw_noise noise;
    gw_activations layers[GW_MAX_HOPS];
    gw_buffer row_starts;                /* uint32 [rows + 1] in the edges */
    gw_buffer edge_weights, own_weights; /* float; only a GCN has the second */
    gw_buffer output_gradient;           /* float, like the last outputs; the caller fills it */
    gw_buffer gradients;                 /* float [num_parameters] */
    gw_buffer out_edges, partial_sums;
    gw_per_thread features, blocks;
} gw_network;

/* The batch's first tensor holds the features. For a GCN, the second has gw_store_gcn_degrees. */
gw_status gw_network_forward(gw_network *network, const gw_batch *batch, gw_noise noise,
                             gw_error *err);

/* Fills gradients from output_gradient. */
gw_status gw_network_backward(gw_network *network, gw_error *err);

void gw_network_free(gw_network *network);

static inline const gw_activations *gw_network_last(const gw_network *network) {
    return &network->layers[network->model->num_layers - 1];
}

typedef struct {
    size_t fixed, each_row; /* each_row counts for every node that a batch expands */
} gw_network_bytes;

/* A bound on its memory, for batches from so many seed nodes. */
gw_network_bytes gw_network_memory(const gw_model *model, const gw_store_info *graph, double seeds,
                                   const int64_t *fanouts);

/* Gradients are summed over slices of at least so many rows, and then over the slices. */
enum { GW_MIN_SLICE_ROWS = 256, GW_MAX_SLICES = 32 };

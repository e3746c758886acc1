/* A block of rows is aggregated, multiplied and activated while it is in the cache. */
#include <math.h>
#include <omp.h>
#include <string.h>

#include "base/sort.h"
#include "features/table.h"
#include "train/network.h"

enum { MAX_BLOCK_ROWS = 192, EDGES_AHEAD = 8 };

typedef struct {
    gw_network *network;
    const gw_model_layer *layer;
    const gw_activations *own;
    gw_array below; /* the features, or the outputs of the layer before */
    bool first, last;
    gw_random random;
} pass;

/* The drawn neighbours stand for all, and the one self-loop is the node's own term. */
static void weigh_for_gcn(const gw_network *network, size_t row, size_t begin, size_t end) {
    const gw_batch *batch = network->batch;
    const float *degrees = batch->tensors[1].array.data;
    float *weights = network->edge_weights.data, drawn = 0;
    for (size_t e = begin; e < end; e++)
        drawn += weights[e] = (float)(batch->n_id[batch->edge_index[e]] != batch->n_id[row]);
    float share = degrees[row] / fmaxf(drawn, 1) / sqrtf(degrees[row] + 1);
    for (size_t e = begin; e < end; e++)
        weights[e] *= share / sqrtf(degrees[batch->edge_index[e]] + 1);
    ((float *)network->own_weights.data)[row] = 1 / (degrees[row] + 1);
}

static void weigh_edges(const gw_network *network, size_t first, size_t end) {
    const gw_batch *batch = network->batch;
    const int64_t *destinations = batch->edge_index + batch->num_edges;
    size_t stop = gw_lower_bound((const uint64_t *)destinations, (size_t)batch->num_edges, first);
    for (size_t row = first, begin = stop; row < end; row++, begin = stop) {
        while (stop < (size_t)batch->num_edges && (size_t)destinations[stop] == row)
            stop++;
        ((uint32_t *)network->row_starts.data)[row + 1] = (uint32_t)stop;
        if (network->model->architecture == GW_GCN)
            weigh_for_gcn(network, row, begin, stop);
        else
            for (size_t e = begin; e < stop; e++)
                ((float *)network->edge_weights.data)[e] = 1 / (float)(stop - begin);
    }
}

typedef struct {
    uint32_t key, below;
    float scale;
} dropper;

static inline dropper dropper_of(float dropout, gw_random random, size_t row) {
    return (dropper){(uint32_t)gw_random_branch(random, row).state, (uint32_t)(dropout * 0x1p32F),
                     1 / (1 - dropout)};
}

/* A 32-bit hash, which vectorises. */
static inline bool drops(dropper row, uint32_t column) {
    uint32_t lot = row.key + column * 0x9e3779b9U;
    lot = (lot ^ lot >> 16) * 0x21f0aaadU;
    return (lot ^ lot >> 15) * 0x735a2d97U < row.below;
}

/* Features are prepared each time that they are read, which takes no memory. */
GW_SPECIALISED const float *row_below(const pass *at, size_t row, float *restrict prepared) {
    const gw_network *network = at->network;
    size_t width = at->layer->in;
    const float *values = (const float *)at->below.data + row * width;
    if (at->below.dtype != GW_F32) {
        gw_convert_to_float((const char *)at->below.data +
                                row * width * gw_dtype_size(at->below.dtype),
                            at->below.dtype, width, prepared);
        values = prepared;
    }
    if (!at->first || !(network->model->normalize || network->noise.input_dropout > 0))
        return values;
    dropper noise = dropper_of(network->noise.input_dropout, network->noise.random, ~row);
    noise.scale *= network->model->normalize ? gw_normalizing_factor(values, width) : 1;
#pragma omp simd
    for (uint32_t c = 0; c < (uint32_t)width; c++)
        prepared[c] = values[c] * (drops(noise, c) ? 0 : noise.scale);
    return prepared;
}

GW_DISPATCHED static void aggregate(const pass *at, size_t first, size_t end, float *prepared) {
    const gw_network *network = at->network;
    const int64_t *sources = network->batch->edge_index;
    const uint32_t *starts = network->row_starts.data;
    const float *weights = network->edge_weights.data;
    size_t width = at->layer->in, bytes = width * gw_dtype_size(at->below.dtype);
    for (size_t row = first; row < end; row++) {
        float *restrict sum = (float *)at->own->inputs.data + row * at->layer->stride;
        const float *own = row_below(at, row, prepared);
        memset(sum, 0, at->layer->stride * sizeof *sum);
        if (network->model->architecture == GW_SAGE)
            memcpy(sum + width, own, width * sizeof *sum);
        else
            for (size_t c = 0; c < width; c++)
                sum[c] = ((const float *)network->own_weights.data)[row] * own[c];
        for (uint32_t e = starts[row]; e < starts[row + 1]; e++) {
            size_t coming = (size_t)sources[gw_min(e + EDGES_AHEAD, starts[end] - 1)];
            gw_prefetch_row((const char *)at->below.data + coming * bytes, bytes);
            const float *neighbor = row_below(at, (size_t)sources[e], prepared);
            float weight = weights[e];
            for (size_t c = 0; c < width; c++)
                sum[c] += weight * neighbor[c];
        }
    }
}

/* Adds the bias and, between layers, applies ReLU and dropout. A NaN stays one. */
GW_DISPATCHED static void activate(const pass *at, size_t first, size_t end) {
    size_t width = at->layer->out;
    const float *restrict bias =
        gw_model_weights(at->network->model, at->layer).data + gw_bias_start(at->layer);
    for (size_t row = first; row < end; row++) {
        float *restrict values = (float *)at->own->outputs.data + row * width;
        if (at->last) {
            for (size_t c = 0; c < width; c++)
                values[c] += bias[c];
            continue;
        }
        uint32_t *restrict masks = (uint32_t *)at->own->masks.data + row / GW_MASK_ROWS * width;
        uint32_t bit = 1U << row % GW_MASK_ROWS;
        dropper noise = dropper_of(at->network->noise.dropout, at->random, row);
#pragma omp simd
        for (uint32_t c = 0; c < (uint32_t)width; c++) {
            float value = values[c] + bias[c];
            bool zero = (value <= 0) | drops(noise, c);
            values[c] = value * (zero ? 0 : noise.scale);
            masks[c] = (masks[c] & (bit - 1)) | (zero ? 0 : bit);
        }
    }
}

static gw_status run_block(const pass *at, size_t first, size_t end) {
    const gw_model_layer *layer = at->layer;
    aggregate(at, first, end, gw_per_thread_at(&at->network->features, omp_get_thread_num()));
    gw_matrix inputs = {(float *)at->own->inputs.data + first * layer->stride, layer->stride};
    gw_matrix outputs = {(float *)at->own->outputs.data + first * layer->out, layer->out};
    GW_TRY(gw_multiply((gw_product_shape){end - first, layer->out, layer->depth}, inputs,
                       gw_model_weights(at->network->model, layer), 0, outputs, NULL));
    activate(at, first, end);
    return GW_OK;
}

static gw_status make_room(gw_network *network, gw_error *err) {
    const gw_model *model = network->model;
    const gw_batch *batch = network->batch;
    for (int l = 0; l < model->num_layers; l++) {
        gw_activations *own = &network->layers[l];
        const gw_model_layer *layer = &model->layers[l];
        own->rows = (size_t)batch->node_offsets[batch->num_hops - l];
        GW_TRY(gw_buffer_grow(&own->inputs, own->rows, layer->stride * sizeof(float), err));
        GW_TRY(gw_buffer_grow(&own->outputs, own->rows, layer->out * sizeof(float), err));
        GW_TRY(gw_buffer_grow(&own->masks, gw_ceil_div(own->rows, GW_MASK_ROWS),
                              layer->out * sizeof(uint32_t), err));
    }
    size_t rows = network->layers[0].rows;
    GW_TRY(gw_buffer_grow(&network->row_starts, rows + 1, sizeof(uint32_t), err));
    GW_TRY(gw_buffer_grow(&network->own_weights, rows, sizeof(float), err));
    GW_TRY(gw_buffer_grow(&network->edge_weights, (size_t)batch->num_edges, sizeof(float), err));
    if (!network->features.all.data)
        GW_TRY(gw_per_thread_create(&network->features, network->threads,
                                    model->layers[0].in * sizeof(float), err));
    *(uint32_t *)network->row_starts.data = 0;
    return gw_buffer_grow(&network->output_gradient, gw_network_last(network)->rows,
                          gw_model_outputs(model) * sizeof(float), err);
}

/* Small batches get small blocks, so that they still spread over a team. */
static size_t block_rows(size_t rows) {
    return gw_clamp(gw_round_up(rows / 8, GW_MASK_ROWS), GW_MASK_ROWS, MAX_BLOCK_ROWS);
}

gw_status gw_network_forward(gw_network *network, const gw_batch *batch, gw_noise noise,
                             gw_error *err) {
    const gw_model *model = network->model;
    network->batch = batch;
    network->noise = noise;
    GW_TRY(make_room(network, err));
    bool failed = false;
#pragma omp parallel num_threads(network->threads) reduction(| : failed)
    for (int l = 0; l < model->num_layers; l++) {
        const gw_activations *own = &network->layers[l];
        pass at = {network,
                   &model->layers[l],
                   own,
                   l == 0 ? batch->tensors[0].array : (gw_array){own[-1].outputs.data, GW_F32},
                   l == 0,
                   l == model->num_layers - 1,
                   gw_random_branch(noise.random, (uint64_t)l)};
        size_t block = block_rows(own->rows);
        if (l == 0) {
#pragma omp for schedule(dynamic, 16)
            for (size_t first = 0; first < own->rows; first += block)
                weigh_edges(network, first, gw_min(first + block, own->rows));
        }
#pragma omp for schedule(dynamic)
        for (size_t first = 0; first < own->rows; first += block)
            failed |= run_block(&at, first, gw_min(first + block, own->rows)) != GW_OK;
    }
    return failed ? gw_fail(err, GW_ENOMEM, "oneDNN has no memory for a matrix product") : GW_OK;
}

gw_network_bytes gw_network_memory(const gw_model *model, const gw_store_info *graph, double seeds,
                                   const int64_t *fanouts) {
    enum { ROW_BYTES = 12, EDGE_BYTES = 8 };
    double nodes = (double)graph->num_nodes, degree = (double)graph->num_edges / fmax(nodes, 1);
    double most_rows[GW_MAX_HOPS], most = fmin(seeds, nodes), likely = most, drawn = 0;
    for (int hop = 0; hop < model->num_layers; hop++) {
        double fanout = fanouts[hop] < 0 ? nodes : (double)fanouts[hop];
        most_rows[model->num_layers - 1 - hop] = most;
        likely = fmin(likely * (1 + drawn), nodes);
        most = fmin(most * (1 + fanout), nodes);
        drawn = fmin(fanout, degree);
    }
    gw_network_bytes bytes = {0, ROW_BYTES + (size_t)(drawn * EDGE_BYTES)};
    size_t partial_sums = 0;
    for (int l = 0; l < model->num_layers; l++) {
        const gw_model_layer *layer = &model->layers[l];
        size_t floats = layer->stride + layer->out +
                        (l == model->num_layers - 1 ? layer->out : layer->out / GW_MASK_ROWS);
        size_t rows = (size_t)most_rows[l];
        /* A later layer has at most those rows, and at most the first layer's. */
        if (l > 0 && most_rows[l] < likely)
            bytes.fixed += rows * floats * sizeof(float);
        else
            bytes.each_row += floats * sizeof(float);
        size_t slices = gw_min(gw_ceil_div(rows, GW_MIN_SLICE_ROWS), GW_MAX_SLICES);
        partial_sums = gw_max(partial_sums, slices * layer->size * sizeof(float));
    }
    bytes.fixed += partial_sums;
    return bytes;
}

void gw_network_free(gw_network *network) {
    for (gw_activations *own = network->layers; own < network->layers + GW_MAX_HOPS; own++) {
        gw_buffer_free(&own->inputs);
        gw_buffer_free(&own->outputs);
        gw_buffer_free(&own->masks);
    }
    gw_buffer *buffers[] = {&network->row_starts,  &network->edge_weights,
                            &network->own_weights, &network->output_gradient,
                            &network->gradients,   &network->out_edges,
                            &network->partial_sums};
    for (size_t b = 0; b < GW_COUNT(buffers); b++)
        gw_buffer_free(buffers[b]);
    gw_per_thread_free(&network->features);
    gw_per_thread_free(&network->blocks);
}

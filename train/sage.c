/* Work is cut into pieces that do not depend on the threads, and each matrix product runs on one
 * thread, so sums always come in the same order. */
#include "train/sage.h"

#include <dnnl.h>
#include <math.h>
#include <omp.h>
#include <string.h>

#include "features/table.h"

enum { BLOCK_ROWS = 512, SLICES = 16, COLUMN_GROUP = 64, EDGES_AHEAD = 8 };

/* c [m][n] = a b + beta c, with a or b transposed where its flag is 'T'. */
static bool multiply(char flag_a, char flag_b, size_t m, size_t n, size_t k, const float *a,
                     const float *b, float beta, float *c) {
    dnnl_dim_t rows = (dnnl_dim_t)m, columns = (dnnl_dim_t)n, depth = (dnnl_dim_t)k;
    omp_set_num_threads(1); /* for this thread alone, which is the library's own */
    return dnnl_sgemm(flag_a, flag_b, rows, columns, depth, 1, a, flag_a == 'T' ? rows : depth, b,
                      flag_b == 'T' ? depth : columns, beta, c, columns) == dnnl_success;
}

static gw_status check_products(bool succeeded, gw_error *err) {
    return succeeded ? GW_OK : gw_fail(err, GW_ENOMEM, "oneDNN could not multiply two matrices");
}

static size_t parameters_of(const gw_sage_layer *layer) {
    return (2 * layer->in + 1) * layer->out;
}

gw_status gw_sage_create(gw_sage *model, gw_sage_shape shape, int threads, gw_random random,
                         gw_error *err) {
    *model = (gw_sage){.num_layers = shape.layers, .threads = threads};
    for (int l = 0; l < shape.layers; l++) {
        model->layers[l] =
            (gw_sage_layer){.in = l == 0 ? shape.features : shape.hidden,
                            .out = l == shape.layers - 1 ? shape.classes : shape.hidden,
                            .offset = model->num_parameters};
        model->num_parameters += parameters_of(&model->layers[l]);
    }
    GW_TRY(gw_buffer_reserve(&model->parameters, model->num_parameters, sizeof(float), err));
    GW_TRY(gw_buffer_zeros(&model->gradients, model->num_parameters, sizeof(float), err));
    for (const gw_sage_layer *layer = model->layers; layer < model->layers + shape.layers; layer++)
        for (size_t i = 0; i < parameters_of(layer); i++) /* as PyTorch starts a Linear */
            ((float *)model->parameters.data)[layer->offset + i] =
                (float)((2 * gw_random_unit(&random) - 1) / sqrt((double)layer->in));
    return gw_per_thread_create(&model->converted, threads, shape.features * sizeof(float), err);
}

void gw_sage_free(gw_sage *model) {
    for (gw_sage_layer *layer = model->layers; layer < model->layers + model->num_layers; layer++) {
        gw_buffer_free(&layer->inputs);
        gw_buffer_free(&layer->outputs);
        gw_buffer_free(&layer->gradient);
    }
    gw_buffer_free(&model->parameters);
    gw_buffer_free(&model->gradients);
    gw_buffer_free(&model->row_starts);
    gw_buffer_free(&model->partial_sums);
    gw_per_thread_free(&model->converted);
}

size_t gw_sage_work_bytes(gw_sage_shape shape) {
    /* The first layer's three arrays, and room for the later ones, which have far fewer rows. */
    return (2 * shape.features + 3 * shape.hidden + 1) * sizeof(float);
}

/* One layer's view of a batch. */
typedef struct {
    gw_sage_layer *layer;
    const float *weights;
    gw_array below; /* the features, or the outputs of the layer before */
    const int64_t *sources;
    const uint32_t *row_starts;
} pass;

static pass pass_of(gw_sage *model, const gw_batch *batch, int l) {
    gw_sage_layer *layer = &model->layers[l];
    gw_array below = l == 0 ? batch->tensors[0].array
                            : (gw_array){.data = layer[-1].outputs.data, .dtype = GW_F32};
    return (pass){layer, (const float *)model->parameters.data + layer->offset, below,
                  batch->edge_index, model->row_starts.data};
}

static inline const float *row_below(const pass *at, size_t row, float *converted) {
    size_t width = at->layer->in;
    if (at->below.dtype == GW_F32)
        return (const float *)at->below.data + row * width;
    gw_convert_to_float((const char *)at->below.data + row * width * gw_dtype_size(at->below.dtype),
                        at->below.dtype, width, converted);
    return converted;
}

GW_DISPATCHED static void aggregate(const pass *at, size_t first, size_t end, float *converted) {
    size_t width = at->layer->in, bytes = width * gw_dtype_size(at->below.dtype);
    for (size_t row = first; row < end; row++) {
        float *restrict mean = (float *)at->layer->inputs.data + row * 2 * width;
        uint32_t begin = at->row_starts[row], stop = at->row_starts[row + 1];
        float share = 1 / (float)gw_max(stop - begin, 1);
        memset(mean, 0, width * sizeof *mean);
        for (uint32_t e = begin; e < stop; e++) {
            size_t coming = (size_t)at->sources[gw_min(e + EDGES_AHEAD, at->row_starts[end] - 1)];
            gw_prefetch_row((const char *)at->below.data + coming * bytes, bytes);
            const float *neighbor = row_below(at, (size_t)at->sources[e], converted);
            for (size_t c = 0; c < width; c++)
                mean[c] += share * neighbor[c];
        }
        memcpy(mean + width, row_below(at, row, converted), width * sizeof *mean);
    }
}

/* Adds the bias and, between layers, applies ReLU and dropout. A NaN stays one. */
GW_DISPATCHED static void activate(const pass *at, size_t first, size_t end, bool last,
                                   float dropout, gw_random random) {
    size_t width = at->layer->out;
    const float *bias = at->weights + 2 * at->layer->in * width;
    float scale = 1 / (1 - dropout);
    uint32_t dropped_below = (uint32_t)(dropout * 0x1p32F);
    for (size_t row = first; row < end; row++) {
        float *restrict values = (float *)at->layer->outputs.data + row * width;
        uint32_t key = (uint32_t)gw_random_branch(random, row).state;
        for (uint32_t c = 0; c < width; c++) {
            uint32_t lot = key + c * 0x9e3779b9U; /* a 32-bit hash, which vectorises */
            lot = (lot ^ lot >> 16) * 0x21f0aaadU;
            lot = (lot ^ lot >> 15) * 0x735a2d97U;
            float value = values[c] + bias[c];
            float factor = ((value <= 0) | (lot < dropped_below)) ? 0 : scale;
            values[c] = value * (last ? 1 : factor);
        }
    }
}

static gw_status find_row_starts(gw_sage *model, const gw_batch *batch, gw_error *err) {
    size_t rows = (size_t)batch->node_offsets[batch->num_hops];
    GW_TRY(gw_buffer_grow(&model->row_starts, rows + 1, sizeof(uint32_t), err));
    uint32_t *starts = memset(model->row_starts.data, 0, (rows + 1) * sizeof *starts);
    for (int64_t e = 0; e < batch->num_edges; e++)
        starts[batch->edge_index[batch->num_edges + e] + 1] = (uint32_t)e + 1;
    for (size_t row = 0; row < rows; row++)
        starts[row + 1] = (uint32_t)gw_max(starts[row], starts[row + 1]);
    return GW_OK;
}

/* Small batches get small blocks, so that they still spread over a team. */
static size_t block_rows(const gw_sage_layer *layer) {
    return gw_clamp(gw_round_up(layer->rows / 8, 32), 32, BLOCK_ROWS);
}

gw_status gw_sage_forward(gw_sage *model, const gw_batch *batch, float dropout, gw_random random,
                          gw_error *err) {
    model->dropout = dropout;
    GW_TRY(find_row_starts(model, batch, err));
    bool succeeded = true;
    for (int l = 0; l < model->num_layers; l++) {
        gw_sage_layer *layer = &model->layers[l];
        size_t rows = layer->rows = (size_t)batch->node_offsets[batch->num_hops - l];
        GW_TRY(gw_buffer_grow(&layer->inputs, rows, 2 * layer->in * sizeof(float), err));
        GW_TRY(gw_buffer_grow(&layer->outputs, rows, layer->out * sizeof(float), err));
        GW_TRY(gw_buffer_grow(&layer->gradient, rows, layer->out * sizeof(float), err));
        pass at = pass_of(model, batch, l);
        size_t block = block_rows(layer);
#pragma omp parallel for num_threads(model->threads) schedule(dynamic) reduction(& : succeeded)
        for (size_t first = 0; first < rows; first += block) {
            size_t end = gw_min(first + block, rows);
            aggregate(&at, first, end, gw_per_thread_at(&model->converted, omp_get_thread_num()));
            succeeded &= multiply('N', 'N', end - first, layer->out, 2 * layer->in,
                                  (float *)layer->inputs.data + first * 2 * layer->in, at.weights,
                                  0, (float *)layer->outputs.data + first * layer->out);
            activate(&at, first, end, layer == gw_sage_last(model), dropout,
                     gw_random_branch(random, (uint64_t)l));
        }
    }
    return check_products(succeeded, err);
}

/* Takes a block's gradient back through dropout and ReLU, and adds it to the bias's. */
GW_DISPATCHED static void deactivate(const gw_sage_layer *layer, size_t first, size_t end,
                                     bool last, float dropout, float *restrict bias_gradient) {
    float scale = 1 / (1 - dropout);
    for (size_t row = first; row < end; row++) {
        const float *values = (const float *)layer->outputs.data + row * layer->out;
        float *restrict gradient = (float *)layer->gradient.data + row * layer->out;
        for (size_t c = 0; c < layer->out; c++) {
            float factor = values[c] > 0 ? scale : 0;
            bias_gradient[c] += gradient[c] *= last ? 1 : factor;
        }
    }
}

/* Sums a slice of the rows' parameter gradients, then overwrites their inputs with those inputs'
 * gradient if a layer below needs it. */
static bool back_slice(gw_sage *model, const pass *at, size_t first, size_t end, float *sum) {
    gw_sage_layer *layer = at->layer;
    size_t depth = 2 * layer->in;
    bool succeeded = true;
    memset(sum + depth * layer->out, 0, layer->out * sizeof *sum);
    for (size_t row = first, count; row < end; row += count) {
        count = gw_min(BLOCK_ROWS, end - row);
        float *inputs = (float *)layer->inputs.data + row * depth;
        const float *gradient = (const float *)layer->gradient.data + row * layer->out;
        deactivate(layer, row, row + count, layer == gw_sage_last(model), model->dropout,
                   sum + depth * layer->out);
        succeeded &= multiply('T', 'N', depth, layer->out, count, inputs, gradient,
                              (float)(row > first), sum);
        if (layer != model->layers)
            succeeded &=
                multiply('N', 'T', count, depth, layer->out, gradient, at->weights, 0, inputs);
    }
    return succeeded;
}

/* Threads own columns, not rows, since several rows add to one neighbour. */
GW_DISPATCHED static void spread_gradient(const pass *at, size_t first, size_t count) {
    const gw_sage_layer *layer = at->layer, *below = layer - 1;
    const float *inputs = (const float *)layer->inputs.data + first;
    float *gradient = (float *)below->gradient.data + first;
    size_t width = layer->in;
    for (size_t row = 0; row < below->rows; row++)
        if (row < layer->rows)
            memcpy(gradient + row * width, inputs + (2 * row + 1) * width, count * sizeof *inputs);
        else
            memset(gradient + row * width, 0, count * sizeof *inputs);
    for (size_t row = 0; row < layer->rows; row++) {
        uint32_t begin = at->row_starts[row], stop = at->row_starts[row + 1];
        float share = 1 / (float)gw_max(stop - begin, 1);
        for (uint32_t e = begin; e < stop; e++) {
            float *restrict target = gradient + (size_t)at->sources[e] * width;
            for (size_t c = 0; c < count; c++)
                target[c] += share * inputs[2 * row * width + c];
        }
    }
}

gw_status gw_sage_backward(gw_sage *model, const gw_batch *batch, gw_error *err) {
    bool succeeded = true;
    for (int l = model->num_layers - 1; l >= 0; l--) {
        pass at = pass_of(model, batch, l);
        gw_sage_layer *layer = at.layer;
        size_t count = parameters_of(layer),
               slice_rows = gw_max(gw_ceil_div(layer->rows, SLICES), 128);
        size_t slices = gw_ceil_div(layer->rows, slice_rows);
        GW_TRY(gw_buffer_reserve(&model->partial_sums, slices, count * sizeof(float), err));
        float *sums = model->partial_sums.data,
              *total = (float *)model->gradients.data + layer->offset;
#pragma omp parallel num_threads(model->threads)
        {
#pragma omp for schedule(dynamic) reduction(& : succeeded)
            for (size_t slice = 0; slice < slices; slice++)
                succeeded &=
                    back_slice(model, &at, slice * slice_rows,
                               gw_min((slice + 1) * slice_rows, layer->rows), sums + slice * count);
#pragma omp for nowait
            for (size_t first = 0; first < count; first += BLOCK_ROWS) {
                size_t end = gw_min(first + BLOCK_ROWS, count);
                memcpy(total + first, sums + first, (end - first) * sizeof *total);
                for (size_t slice = 1; slice < slices; slice++)
                    for (size_t i = first; i < end; i++)
                        total[i] += sums[slice * count + i];
            }
#pragma omp for
            for (size_t first = 0; first < (l > 0 ? layer->in : 0); first += COLUMN_GROUP)
                spread_gradient(&at, first, gw_min(COLUMN_GROUP, layer->in - first));
        }
    }
    return check_products(succeeded, err);
}

/* A hidden layer's gradient is never stored. A block's is drawn from the layer above along the
 * block's out-edges, and both products with it skip the entries that ReLU and dropout made zero. */
#include <omp.h>
#include <string.h>

#include "train/network.h"

enum { BLOCK_ROWS = GW_SPARSE_DEPTH, TOTAL_PIECE = 2048 };

typedef struct {
    const gw_network *network;
    const gw_model_layer *layer;
    const gw_activations *own;
    bool first, last;
    const uint32_t *first_out, *next_out; /* each node's out-edges, as an ascending list */
} pass;

typedef struct {
    size_t first, count;
    uint64_t *masks; /* for each output, the rows where its gradient may not be zero */
    gw_matrix gradient;
} block;

static size_t block_bytes(size_t width) {
    return gw_round_up(width, GW_SPARSE_DEPTH) * sizeof(uint64_t) +
           BLOCK_ROWS * gw_padded_width(width) * sizeof(float);
}

/* Only the edges into the second layer's rows carry a gradient back. */
static gw_status list_out_edges(gw_network *network, gw_error *err) {
    size_t rows = network->layers[0].rows;
    uint32_t edges = ((const uint32_t *)network->row_starts.data)[network->layers[1].rows];
    GW_TRY(gw_buffer_grow(&network->out_edges, rows + edges, sizeof(uint32_t), err));
    uint32_t *first = memset(network->out_edges.data, 0xff, rows * sizeof *first);
    for (uint32_t e = edges, *next = first + rows; e-- > 0;) {
        next[e] = first[network->batch->edge_index[e]];
        first[network->batch->edge_index[e]] = e;
    }
    return GW_OK;
}

GW_SPECIALISED void add_scaled(float *restrict sum, float weight, const float *restrict row,
                               size_t width) {
    for (size_t c = 0; c < width; c++)
        sum[c] += weight * row[c];
}

GW_DISPATCHED static void draw_from_above(const pass *at, const block *rows, float *bias_sums) {
    const gw_network *network = at->network;
    const gw_activations *above = at->own + 1;
    const int64_t *destinations = network->batch->edge_index + network->batch->num_edges;
    const float *upper = above->inputs.data, *weights = network->edge_weights.data;
    uint32_t edges = ((const uint32_t *)network->row_starts.data)[above->rows];
    size_t width = at->layer->out, stride = at->layer[1].stride;
    float scale = 1 / (1 - network->noise.dropout);
    for (size_t row = rows->first; row < rows->first + rows->count; row++) {
        float *restrict sum = rows->gradient.data + (row - rows->first) * rows->gradient.stride;
        memset(sum, 0, width * sizeof *sum);
        if (row < above->rows && network->model->architecture == GW_SAGE)
            add_scaled(sum, scale, upper + row * stride + width, width);
        else if (row < above->rows)
            add_scaled(sum, scale * ((const float *)network->own_weights.data)[row],
                       upper + row * stride, width);
        for (uint32_t e = at->first_out[row]; e < edges; e = at->next_out[e])
            add_scaled(sum, scale * weights[e], upper + (size_t)destinations[e] * stride, width);
        const uint32_t *masks = (const uint32_t *)at->own->masks.data + row / GW_MASK_ROWS * width;
        uint32_t bit = 1U << row % GW_MASK_ROWS;
#pragma omp simd
        for (size_t c = 0; c < width; c++)
            bias_sums[c] += masks[c] & bit ? sum[c] : 0;
    }
    const uint32_t *low =
        (const uint32_t *)at->own->masks.data + rows->first / GW_MASK_ROWS * width;
    for (size_t c = 0; c < width; c++)
        rows->masks[c] = low[c] | (uint64_t)(rows->count > GW_MASK_ROWS ? low[width + c] : 0)
                                      << GW_MASK_ROWS;
}

static void take_from_loss(const pass *at, block *rows, float *bias_sums) {
    size_t width = at->layer->out;
    rows->gradient =
        (gw_matrix){(float *)at->network->output_gradient.data + rows->first * width, width};
    for (size_t row = 0; row < rows->count; row++)
        add_scaled(bias_sums, 1, rows->gradient.data + row * width, width);
    for (size_t c = 0; c < width; c++)
        rows->masks[c] = UINT64_MAX >> (BLOCK_ROWS - rows->count);
}

/* Adds to the parameters' sums, and puts the gradient of the block's inputs in their place. */
static void run_block(const pass *at, block rows, float *sums) {
    const gw_model_layer *layer = at->layer;
    size_t columns = gw_round_up(layer->depth, GW_LANES);
    gw_matrix inputs = {(float *)at->own->inputs.data + rows.first * layer->stride, layer->stride};
    if (at->last)
        take_from_loss(at, &rows, sums + gw_bias_start(layer));
    else
        draw_from_above(at, &rows, sums + gw_bias_start(layer));
    gw_sparse by_output = {rows.gradient.data, rows.masks, layer->out, 1, rows.gradient.stride};
    gw_add_sparse_product(&by_output, inputs, columns, (gw_matrix){sums, layer->stride});
    if (at->first)
        return;
    memset(inputs.data, 0, rows.count * layer->stride * sizeof(float));
    memset(rows.masks + layer->out, 0, -layer->out % GW_SPARSE_DEPTH * sizeof *rows.masks);
    gw_matrix weights = gw_model_weights(at->network->model, layer);
    for (size_t c = 0; c < layer->out; c += GW_SPARSE_DEPTH) {
        gw_transpose_masks(rows.masks + c);
        gw_sparse by_row = {rows.gradient.data + c, rows.masks + c, rows.count,
                            rows.gradient.stride, 1};
        gw_add_sparse_product(&by_row, (gw_matrix){weights.data + c * layer->stride, layer->stride},
                              columns, inputs);
    }
}

static void run_slice(const pass *at, size_t first, size_t end, float *sums) {
    size_t width = at->layer->out;
    uint64_t *masks = gw_per_thread_at(&at->network->blocks, omp_get_thread_num());
    gw_matrix gradient = {(float *)(masks + gw_round_up(width, GW_SPARSE_DEPTH)),
                          gw_padded_width(width)};
    memset(sums, 0, at->layer->size * sizeof *sums);
    for (; first < end; first += BLOCK_ROWS)
        run_block(at, (block){first, gw_min(BLOCK_ROWS, end - first), masks, gradient}, sums);
}

GW_DISPATCHED static void add_slices(const float *sums, size_t slices, size_t size, size_t count,
                                     float *total) {
    memcpy(total, sums, count * sizeof *total);
    for (size_t slice = 1; slice < slices; slice++)
        add_scaled(total, 1, sums + slice * size, count);
}

static gw_status run_layer(gw_network *network, int l, gw_error *err) {
    const gw_model_layer *layer = &network->model->layers[l];
    const uint32_t *out_edges = network->out_edges.data;
    pass at = {network,
               layer,
               &network->layers[l],
               l == 0,
               l == network->model->num_layers - 1,
               out_edges,
               out_edges ? out_edges + network->layers[0].rows : NULL};
    size_t rows = at.own->rows, size = layer->size;
    size_t slice_rows =
        gw_round_up(gw_max(gw_ceil_div(rows, GW_MAX_SLICES), GW_MIN_SLICE_ROWS), BLOCK_ROWS);
    size_t slices = gw_ceil_div(rows, slice_rows);
    GW_TRY(gw_buffer_reserve(&network->partial_sums, slices, size * sizeof(float), err));
    float *sums = network->partial_sums.data;
    float *total = (float *)network->gradients.data + layer->offset;
#pragma omp parallel num_threads(network->threads) if (slices > 1)
    {
#pragma omp for schedule(dynamic)
        for (size_t slice = 0; slice < slices; slice++)
            run_slice(&at, slice * slice_rows, gw_min((slice + 1) * slice_rows, rows),
                      sums + slice * size);
#pragma omp for nowait
        for (size_t first = 0; first < size; first += TOTAL_PIECE)
            add_slices(sums + first, slices, size, gw_min(TOTAL_PIECE, size - first),
                       total + first);
    }
    return GW_OK;
}

gw_status gw_network_backward(gw_network *network, gw_error *err) {
    const gw_model *model = network->model;
    if (!network->gradients.data) {
        size_t widest = 0;
        for (int l = 0; l < model->num_layers; l++)
            widest = gw_max(widest, model->layers[l].out);
        GW_TRY(gw_per_thread_create(&network->blocks, network->threads, block_bytes(widest), err));
        GW_TRY(gw_buffer_reserve(&network->gradients, model->num_parameters, sizeof(float), err));
    }
    if (model->num_layers > 1)
        GW_TRY(list_out_edges(network, err));
    for (int l = model->num_layers - 1; l >= 0; l--)
        GW_TRY(run_layer(network, l, err));
    return GW_OK;
}

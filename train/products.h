/* Matrix products, each on the calling thread. */
#pragma once

#include "base/error.h"
#include "base/lanes.h"

typedef struct {
    float *data;
    size_t stride; /* floats from one row to the next */
} gw_matrix;

typedef struct {
    size_t rows, columns, depth;
} gw_product_shape;

/* c = a b' + beta c, where a is [rows][depth] and b is [columns][depth]. */
gw_status gw_multiply(gw_product_shape shape, gw_matrix a, gw_matrix b, float beta, gw_matrix c,
                      gw_error *err);

/* ReLU and dropout leave most of a gradient zero, and the forward pass knows where. */
enum { GW_SPARSE_DEPTH = 64 };

/* Entry (i, k) is values[i * row_step + k * depth_step] if masks[i] has bit k, and else zero. */
typedef struct {
    const float *values;
    const uint64_t *masks;
    size_t rows, row_step, depth_step;
} gw_sparse;

/* c += a b, over so many columns. Their number is a multiple of GW_LANES. */
void gw_add_sparse_product(const gw_sparse *a, gw_matrix b, size_t columns, gw_matrix c);

/* The stride for rows of this width: rows a power of two apart would share their cache sets. */
static inline size_t gw_padded_width(size_t width) {
    size_t lanes = (width + GW_LANES - 1) / GW_LANES;
    return (lanes + (lanes % 4 == 0)) * GW_LANES;
}

/* Swaps bit k of masks[i] with bit i of masks[k]. */
void gw_transpose_masks(uint64_t masks[GW_SPARSE_DEPTH]);

#include "train/products.h"

#include <dnnl.h>
#include <omp.h>

gw_status gw_multiply(gw_product_shape shape, gw_matrix a, gw_matrix b, float beta, gw_matrix c,
                      gw_error *err) {
    omp_set_num_threads(1); /* for this thread alone, which is the library's own */
    dnnl_status_t status =
        dnnl_sgemm('N', 'T', (dnnl_dim_t)shape.rows, (dnnl_dim_t)shape.columns,
                   (dnnl_dim_t)shape.depth, 1, a.data, (dnnl_dim_t)a.stride, b.data,
                   (dnnl_dim_t)b.stride, beta, c.data, (dnnl_dim_t)c.stride);
    return status == dnnl_success
               ? GW_OK
               : gw_fail(err, GW_ENOMEM, "oneDNN could not multiply two matrices");
}

#if defined(__clang__) || defined(__SANITIZE_THREAD__)
#define FUSED
#elif defined(__x86_64__)
#define FUSED __attribute__((target_clones("default", "fma"), optimize("fp-contract=fast")))
#else
#define FUSED __attribute__((optimize("fp-contract=fast")))
#endif

/* A run of c's row stays in registers, and that run of b's rows in the first-level cache. */
GW_SPECIALISED void add_run(size_t length, const gw_sparse *a, gw_matrix b, gw_matrix c) {
    const float *values = a->values;
    size_t depth_step = a->depth_step;
    for (size_t i = 0; i < a->rows; i++, values += a->row_step, c.data += c.stride) {
        gw_lanes sums[GW_MAX_RUN];
        GW_EACH_IN_RUN(v, length) {
            sums[v] = ((const gw_lanes *)c.data)[v];
        }
        for (uint64_t mask = a->masks[i]; mask; mask &= mask - 1) {
            size_t k = (size_t)__builtin_ctzll(mask);
            const gw_lanes *row = (const gw_lanes *)(b.data + k * b.stride);
            float value = values[k * depth_step];
            GW_EACH_IN_RUN(v, length) {
                sums[v] += value * row[v];
            }
        }
        GW_EACH_IN_RUN(v, length) {
            ((gw_lanes *)c.data)[v] = sums[v];
        }
    }
}

FUSED static void add_runs(const gw_sparse *a, gw_matrix b, size_t left, gw_matrix c) {
    for (size_t length; left > 0; left -= length) {
        length = gw_next_run(left);
        GW_WITH_RUN(length, add_run, a, b, c)
        b.data += length * GW_LANES;
        c.data += length * GW_LANES;
    }
}

void gw_add_sparse_product(const gw_sparse *a, gw_matrix b, size_t columns, gw_matrix c) {
    add_runs(a, b, columns / GW_LANES, c);
}

void gw_transpose_masks(uint64_t masks[GW_SPARSE_DEPTH]) {
    uint64_t low = UINT32_MAX;
    for (size_t half = GW_SPARSE_DEPTH / 2; half > 0; half /= 2, low ^= low << half)
        for (size_t i = 0; i < GW_SPARSE_DEPTH; i = (i + half + 1) & ~half) {
            uint64_t swapped = (masks[i] >> half ^ masks[i + half]) & low;
            masks[i] ^= swapped << half;
            masks[i + half] ^= swapped;
        }
}

/* What a job leaves behind. */
#pragma once

#include "propagation/closure.h"

struct gw_outputs {
    gw_allowance space;
    gw_closure closure;
    gw_buffer nodes; /* int64 [count], if some were asked for */
    size_t count;
    gw_rows tables[2]; /* layers write them in turn */
    gw_rows *last;
};

static inline int64_t gw_outputs_node(const gw_outputs *outputs, size_t row) {
    return outputs->nodes.data ? ((const int64_t *)outputs->nodes.data)[row] : (int64_t)row;
}

/* How many rows to take at once, with other_bytes of the memory left for the caller. */
size_t gw_outputs_piece(const gw_outputs *outputs, size_t other_bytes);

/* Copies the rows from first on, in the caller's order. */
gw_status gw_outputs_gather(const gw_outputs *outputs, size_t first, size_t count, float *rows,
                            gw_error *err);

/* All of them. */
gw_status gw_outputs_copy(const gw_outputs *outputs, float *rows, gw_error *err);

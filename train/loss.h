/* Softmax cross-entropy. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double loss; /* summed */
    int64_t correct, count;
} gw_score;

/* Row i of scores belongs to labels[positions[i]]. Adds to total, and writes the gradient of the
 * batch's mean loss. */
void gw_cross_entropy(const float *scores, size_t rows, size_t classes, const int32_t *labels,
                      const int64_t *positions, float *gradient, gw_score *total);

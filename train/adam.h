/* Adam (Kingma and Ba, 2015), with PyTorch's constants and its weight decay in the gradient. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    float learning_rate, weight_decay;
    int64_t step;         /* from 1 */
    float *mean, *square; /* of the gradients; they start as zeros */
} gw_adam;

void gw_adam_step(const gw_adam *adam, float *parameters, const float *gradients, size_t count);

/* Adam (Kingma and Ba, 2015), with PyTorch's constants and its weight decay in the gradient. */
#pragma once

#include "base/buffer.h"

typedef struct {
    float learning_rate, weight_decay;
    int64_t steps;     /* these start as 0 */
    gw_buffer moments; /* float [2][count] */
} gw_adam;

gw_status gw_adam_step(gw_adam *adam, float *parameters, const float *gradients, size_t count,
                       gw_error *err);
void gw_adam_free(gw_adam *adam);

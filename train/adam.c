#include "train/adam.h"

#include <math.h>

#include "base/common.h"

#define BETA1 0.9F
#define BETA2 0.999F
#define EPSILON 1e-8F

/* Subnormal floats are a hundred times slower, and unused weights decay into them. */
static inline float flushed(float value) {
    return fabsf(value) < 1e-30F ? 0 : value;
}

GW_DISPATCHED static void update(const gw_adam *adam, float *restrict parameters,
                                 const float *restrict gradients, size_t count) {
    float *restrict mean = adam->mean, *restrict square = adam->square;
    float rate = adam->learning_rate / (1 - powf(BETA1, (float)adam->step));
    float correction = 1 / sqrtf(1 - powf(BETA2, (float)adam->step)), decay = adam->weight_decay;
    for (size_t i = 0; i < count; i++) {
        float gradient = gradients[i] + decay * parameters[i];
        mean[i] = flushed(BETA1 * mean[i] + (1 - BETA1) * gradient);
        square[i] = flushed(BETA2 * square[i] + (1 - BETA2) * gradient * gradient);
        parameters[i] =
            flushed(parameters[i] - rate * mean[i] / (sqrtf(square[i]) * correction + EPSILON));
    }
}

void gw_adam_step(const gw_adam *adam, float *parameters, const float *gradients, size_t count) {
    update(adam, parameters, gradients, count);
}

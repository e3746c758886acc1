#include "train/loss.h"

#include <math.h>

void gw_cross_entropy(const float *scores, size_t rows, size_t classes, const int32_t *labels,
                      const int64_t *positions, float *gradient, gw_score *total) {
    for (size_t row = 0; row < rows; row++, scores += classes, gradient += classes) {
        size_t label = (size_t)labels[positions[row]], best = 0;
        for (size_t c = 1; c < classes; c++)
            best = scores[c] > scores[best] ? c : best;
        float sum = 0;
        for (size_t c = 0; c < classes; c++)
            sum += gradient[c] = expf(scores[c] - scores[best]);
        for (size_t c = 0; c < classes; c++)
            gradient[c] = (gradient[c] / sum - (float)(c == label)) / (float)rows;
        total->loss += logf(sum) + scores[best] - scores[label];
        total->correct += best == label;
        total->count++;
    }
}

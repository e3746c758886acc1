#include "train/loss.h"

#include <math.h>
#include <string.h>

gw_status gw_judge_classes(gw_network *network, const gw_examples *examples, gw_tally *tally,
                           gw_error *err) {
    size_t rows = gw_network_last(network)->rows, classes = gw_model_outputs(network->model);
    const float *scores = gw_network_last(network)->outputs.data;
    const int32_t *labels = examples->labels.data;
    float *gradient = network->output_gradient.data;
    GW_TRY(gw_tally_reserve(tally, classes == 2 ? rows : 0, err));
    for (size_t row = 0; row < rows; row++, scores += classes, gradient += classes) {
        size_t label = (size_t)labels[network->batch->input_id[row]], best = 0;
        for (size_t c = 1; c < classes; c++)
            best = scores[c] > scores[best] ? c : best;
        float sum = 0;
        for (size_t c = 0; c < classes; c++)
            sum += gradient[c] = expf(scores[c] - scores[best]);
        for (size_t c = 0; c < classes; c++)
            gradient[c] = (gradient[c] / sum - (float)(c == label)) / (float)rows;
        tally->counts.loss += logf(sum) + (scores[best] - scores[label]);
        tally->counts.correct += best == label;
        tally->counts.decisions++;
        if (classes == 2)
            gw_tally_keep(tally, 0, scores[1] - scores[0], label == 1);
    }
    return GW_OK;
}

gw_status gw_judge_labels(gw_network *network, const gw_examples *examples, gw_tally *tally,
                          gw_error *err) {
    size_t rows = gw_network_last(network)->rows, width = gw_model_outputs(network->model);
    const float *scores = gw_network_last(network)->outputs.data;
    float *gradient = network->output_gradient.data;
    double before = tally->counts.decisions;
    GW_TRY(gw_tally_reserve(tally, rows * width, err));
    for (size_t row = 0, i = 0; row < rows; row++) {
        const int8_t *labels =
            (const int8_t *)examples->labels.data + (size_t)network->batch->input_id[row] * width;
        for (size_t c = 0; c < width; c++, i++)
            gradient[i] =
                labels[c] == GW_NO_LABEL ? 0 : gw_tally_decide(tally, c, scores[i], labels[c]);
    }
    float share = (float)(1 / (tally->counts.decisions - before));
    for (size_t i = 0; i < rows * width; i++)
        gradient[i] *= share;
    return GW_OK;
}

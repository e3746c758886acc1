/* The losses. Each adds a batch to a tally, and leaves the gradient of the batch's mean loss in the
 * network's output_gradient. */
#pragma once

#include "train/examples.h"
#include "train/metrics.h"
#include "train/network.h"

/* Softmax cross-entropy. */
gw_status gw_judge_classes(gw_network *network, const gw_examples *examples, gw_tally *tally,
                           gw_error *err);

/* The logistic loss of each label that is known. */
gw_status gw_judge_labels(gw_network *network, const gw_examples *examples, gw_tally *tally,
                          gw_error *err);

/* Scores, gathered batch by batch. */
#pragma once

#include "base/buffer.h"
#include "graphwell_train.h"

/* All doubles, since a checkpoint keeps it as a vector. */
typedef struct {
    double loss, decisions, correct;
    double true_positives; /* for yes-or-no decisions */
    double reciprocal_ranks, ranked;
} gw_counts;

/* Starts as {0}. */
typedef struct {
    gw_counts counts;
    bool ranks; /* keep what ROC AUC and MRR need */
    gw_buffer scores;
    size_t num_scores;
} gw_tally;

/* Makes room for so many calls of gw_tally_keep. */
gw_status gw_tally_reserve(gw_tally *tally, size_t count, gw_error *err);

/* For the ROC AUC of this group. */
void gw_tally_keep(gw_tally *tally, size_t group, float score, bool positive);

/* Counts a yes-or-no decision, and keeps it. Returns the slope of its logistic loss. */
float gw_tally_decide(gw_tally *tally, size_t group, float score, bool positive);

gw_scores gw_tally_scores(gw_tally *tally, gw_objective objective);

static inline void gw_tally_free(gw_tally *tally) {
    gw_buffer_free(&tally->scores);
}

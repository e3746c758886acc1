#include "train/metrics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sort.h"

/* A kept score is one number that sorts by group, score and then label. */
enum { GROUP_SHIFT = 33 };

double gw_scores_get(const gw_scores *scores, gw_metric metric) {
    const double values[] = {
        NAN, scores->loss, scores->accuracy, scores->micro_f1, scores->roc_auc, scores->mrr};
    return (unsigned)metric <= GW_MRR ? values[metric] : NAN;
}

const char *gw_metric_name(gw_metric metric) {
    static const char *const names[] = {"auto", "loss", "accuracy", "micro_f1", "roc_auc", "mrr"};
    return (unsigned)metric <= GW_MRR ? names[metric] : "unknown";
}

gw_status gw_tally_reserve(gw_tally *tally, size_t count, gw_error *err) {
    return gw_buffer_grow(&tally->scores, tally->ranks ? tally->num_scores + count : 0,
                          sizeof(uint64_t), err);
}

void gw_tally_keep(gw_tally *tally, size_t group, float score, bool positive) {
    if (!tally->ranks)
        return;
    uint32_t bits;
    score += 0.0F; /* -0 ties with 0 */
    memcpy(&bits, &score, sizeof bits);
    bits ^= bits >> 31 ? UINT32_MAX : 1U << 31;
    ((uint64_t *)tally->scores.data)[tally->num_scores++] =
        (uint64_t)group << GROUP_SHIFT | (uint64_t)bits << 1 | positive;
}

float gw_tally_decide(gw_tally *tally, size_t group, float score, bool positive) {
    gw_counts *counts = &tally->counts;
    float margin = positive ? score : -score, small = expf(-fabsf(score));
    counts->loss += log1pf(small) + (fabsf(margin) - margin) / 2;
    counts->decisions++;
    counts->correct += (score > 0) == positive;
    counts->true_positives += score > 0 && positive;
    gw_tally_keep(tally, group, score, positive);
    return (score > 0 ? 1 : small) / (1 + small) - (float)positive;
}

/* The mean over the groups that have both labels. A tie counts half. */
static double roc_auc(uint64_t *scores, size_t count) {
    double sum = 0, groups = 0;
    if (count > 0)
        qsort(scores, count, sizeof *scores, gw_compare_keys);
    for (size_t i = 0; i < count;) {
        double positives = 0, negatives = 0, wins = 0;
        for (uint64_t group = scores[i] >> GROUP_SHIFT;
             i < count && scores[i] >> GROUP_SHIFT == group;) {
            double tied[2] = {0};
            for (uint64_t value = scores[i] >> 1; i < count && scores[i] >> 1 == value; i++)
                tied[scores[i] & 1]++;
            wins += tied[1] * (negatives + tied[0] / 2);
            negatives += tied[0];
            positives += tied[1];
        }
        if (positives > 0 && negatives > 0) {
            sum += wins / (positives * negatives);
            groups++;
        }
    }
    return sum / groups;
}

gw_scores gw_tally_scores(gw_tally *tally, gw_objective objective) {
    const gw_counts *counts = &tally->counts;
    if (counts->decisions == 0)
        return (gw_scores){NAN, NAN, NAN, NAN, NAN};
    double accuracy = counts->correct / counts->decisions, hits = 2 * counts->true_positives;
    double f1 = hits / fmax(hits + counts->decisions - counts->correct, 1);
    return (gw_scores){
        counts->loss / counts->decisions, accuracy, objective == GW_SINGLE_LABEL ? accuracy : f1,
        roc_auc(tally->scores.data, tally->num_scores), counts->reciprocal_ranks / counts->ranked};
}

/* The loss of link prediction: the logistic loss of each pair's dot product. */
#pragma once

#include "train/metrics.h"
#include "train/network.h"

enum { GW_RIVALS = 100 };

/* The nodes that links are ranked against: the latest ends of negatives, which are drawn uniformly.
 * Starts as {0}, and serves while the model stays the same. */
typedef struct {
    int64_t nodes[GW_RIVALS];
    size_t seen;
    gw_buffer rows; /* float [GW_RIVALS][outputs] */
} gw_rivals;

/* As those of loss.h. */
gw_status gw_judge_links(gw_network *network, gw_rivals *rivals, gw_tally *tally, gw_error *err);

static inline void gw_rivals_free(gw_rivals *rivals) {
    gw_buffer_free(&rivals->rows);
}

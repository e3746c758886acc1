/* A plain serial neighbour sampler, on the edge list as it was given. */
#pragma once

#include "tests/support/support.h"

/* cr_assert is too slow to call for every edge. */
#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition))                                                                          \
            cr_assert_fail("%s", #condition);                                                      \
    } while (0)

/* Samples the batch's seeds again and asserts the same nodes, edges and rows. Which of a node's
 * in-edges to take is the one thing left to chance, so the reference follows the batch in that,
 * after checking that the choice is allowed. */
void check_against_reference(const graph *g, const gw_sample_options *options, const int64_t *seeds,
                             const gw_batch *batch);

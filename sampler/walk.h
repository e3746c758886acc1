/* What the walks share with node2vec's steps. */
#pragma once

#include "sampler/samplers.h"

/* A sample's work. The first five have an item for each walker that is alive. */
enum {
    GW_WALK_AT,      /* uint32: the slot that it is at */
    GW_WALK_NUMBERS, /* uint32: which of the batch's walks it is */
    GW_WALK_RANDOM,  /* gw_random */
    GW_WALK_RANGES,  /* gw_range: its out-edges */
    GW_WALK_PLACES,  /* uint64: the one that it takes */
    GW_WALK_MORE
};

static inline const gw_leg *gw_walk_leg(const gw_group *group) {
    return &group->scheme->walks.legs[group->step % group->scheme->walks.num_legs];
}

/* A walk's stream is keyed by its number in the epoch. */
static inline gw_random gw_walk_random(const gw_sample *sample, size_t walk) {
    return gw_random_branch(gw_random_branch(sample->random, GW_WALK_BRANCH),
                            ((const uint64_t *)sample->input.data)[walk]);
}

/* Draws an edge for each of count rows to the sample's places. Row i is walkers[i]'s, or if that is
 * NULL walker i's. This ends a stage. */
gw_status gw_walk_draw(const gw_group *group, gw_sample *sample, const gw_range *ranges,
                       const uint32_t *walkers, size_t count, gw_error *err);

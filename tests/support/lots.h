/* Random options for sampling from a world. */
#pragma once

#include "tests/support/world.h"

enum { SEEDS = 9 };

/* What the options point to. Starts as {0}. */
typedef struct {
    int64_t fanouts[2][3], seeds[2 * SEEDS], whole_times[SEEDS];
    double real_times[SEEDS];
    uint8_t types[SEEDS];
    gw_typed_fanouts typed;
} lots;

static inline bool one_in(gw_random *random, uint64_t count) {
    return gw_random_below(random, count) == 0;
}

/* Listed nodes or links, under any law that check_world_batch knows. */
gw_loader_options draw_options(const world *w, gw_random *random, lots *drawn);

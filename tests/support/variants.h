/* Options for a short epoch of each sampler, on a world. */
#pragma once

#include "tests/support/world.h"

/* The last two, clusters and GraphSAINT, need a world of one type. */
enum { VARIANTS = 14, BATCHES = 6 };

gw_loader_options variant(const world *w, int number);

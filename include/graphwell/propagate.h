/* Sums over all the neighbours of every node. */
#ifndef GRAPHWELL_PROPAGATE_H
#define GRAPHWELL_PROPAGATE_H

#include "store.h"

GW_BEGIN_API

GW_END_API
#endif

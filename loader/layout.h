/* Where a batch's arrays lie in its block. The block begins with what describes them, so a batch
 * needs nothing else to outlive its loader. */
#pragma once

#include "loader/job.h"

/* Only the store's types are set. */
typedef struct {
    size_t seeds;
    size_t nodes[GW_MAX_TYPES], edges[GW_MAX_TYPES];
} gw_sizes;

void gw_sizes_of(const gw_sample *sample, gw_sizes *sizes);

size_t gw_batch_bytes(const gw_recipe *recipe, const gw_sizes *sizes);

/* Sets the batch's counts and pointers. It leaves the arrays and offsets in the block alone. */
void gw_batch_lay_out(const gw_recipe *recipe, const gw_sizes *sizes, void *block, gw_batch *batch);

/* Copies the only types' fields to the batch's own, once their offsets are set. */
void gw_batch_abbreviate(gw_batch *batch);

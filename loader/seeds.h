/* A loader's seeds, and their order in each epoch. */
#pragma once

#include "loader/job.h"

/* Starts as {0}. */
typedef struct {
    gw_buffer slots; /* uint32 [count] */
    gw_buffer order; /* uint32 [count]: positions in slots; empty without shuffling */
    size_t count, batch_size;
    int64_t batches;
    gw_shuffle shuffle;
    int64_t epoch; /* that order is for, or -1 */
} gw_seeds;

gw_status gw_seeds_init(gw_seeds *seeds, const gw_store *store, const gw_loader_options *options,
                        gw_error *err);
void gw_seeds_free(gw_seeds *seeds);

size_t gw_seeds_bytes(const gw_seeds *seeds);

gw_status gw_seeds_shuffle(gw_seeds *seeds, const gw_recipe *recipe, int64_t epoch, gw_error *err);

/* Starts the job for a batch of the shuffled epoch. */
gw_status gw_seeds_start_job(const gw_seeds *seeds, const gw_recipe *recipe, int64_t number,
                             gw_job *job, gw_error *err);

void gw_seeds_fill_input_id(const gw_seeds *seeds, gw_batch *batch);

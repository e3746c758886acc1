/* A loader's seeds, and their order in each epoch. */
#pragma once

#include "loader/job.h"

/* Starts as {0}, and must not move. */
typedef struct {
    gw_table table; /* as gw_scheme has it, unless that is on disk */
    gw_buffer columns[GW_SEED_COLUMNS];
    gw_buffer listed, candidates[2][3]; /* for negatives */
    gw_buffer order; /* uint32 [count]; empty without shuffling, or if the order is computed */
    size_t count, batch_size;
    int64_t batches; /* of each rank */
    size_t rank, world_size;
    gw_shuffle shuffle;
    bool computes_order;
    gw_random shuffling;
    int64_t epoch; /* that the order is for, or -1 */
} gw_seeds;

/* Completes the recipe too, and seals it. */
gw_status gw_seeds_init(gw_seeds *seeds, gw_recipe *recipe, const gw_loader_options *options,
                        gw_error *err);
void gw_seeds_free(gw_seeds *seeds);

size_t gw_seeds_bytes(const gw_seeds *seeds);

gw_status gw_seeds_shuffle(gw_seeds *seeds, const gw_recipe *recipe, int64_t epoch, gw_error *err);

/* Whether none of the seeds are left for this rank's batch, which then repeats one. */
bool gw_seeds_pad(const gw_seeds *seeds, int64_t number);

/* Starts the job for a batch of the shuffled epoch. */
gw_status gw_seeds_start_job(const gw_seeds *seeds, const gw_recipe *recipe, int64_t number,
                             gw_job *job, gw_error *err);

/* ---- Shared by seeds.c and links.c ---- */

/* Makes room for a column of the table, which has its rows. */
gw_status gw_seeds_add_column(gw_seeds *seeds, size_t column, size_t width, gw_error *err);

/* Adds the column of times. */
gw_status gw_seeds_add_times(gw_seeds *seeds, gw_recipe *recipe, const gw_array *times,
                             gw_error *err);

gw_status gw_seeds_add_links(gw_seeds *seeds, gw_recipe *recipe, const gw_loader_options *options,
                             gw_error *err);

/* The first batches of an epoch, as many as fit, kept whole in a scratch file. */
#pragma once

#include "loader/ledger.h"
#include "loader/pool.h"

/* Starts as {0}. */
typedef struct {
    gw_file file;
    gw_buffer entries;
    int64_t count;
    size_t bytes;
} gw_replay;

/* Keeps the batch, if it is the next one and there is room. Adds to *written. */
gw_status gw_replay_save(gw_replay *replay, gw_ledger *ledger, gw_batch *batch, gw_traffic *written,
                         gw_error *err);

gw_status gw_replay_load(const gw_replay *replay, gw_pool *pool, const gw_recipe *recipe,
                         int64_t number, gw_batch **out, gw_error *err);

void gw_replay_free(gw_replay *replay);

/* Shared sweeps: each rank reads its own range of the node tensors, for all ranks' batches.
 *
 * A job is sampled as usual, but held back from the window until all ranks have sampled theirs of
 * that number and sent the owners their orders. It then rides for the rows that were ordered from
 * this rank, which are about as many as its own. When it is due, the rows go to those who ordered.
 *
 * All of that happens on the caller's thread, as it asks for a batch. So the ranks' collectives
 * have the order of their programs, and a rank can still drop its run alone at any other time. */
#pragma once

#include "loader/assemble.h"
#include "loader/line.h"
#include "loader/post.h"

typedef struct {
    gw_post post;
    gw_line line; /* while there is a run */
    gw_assembler assembler;
    gw_batch *batch; /* the next, once it has its early rows */
    int64_t ordered; /* the first batch whose orders have not been sent */
} gw_trade;

/* Before the run starts, and after it has ended. */
void gw_trade_open(gw_trade *trade, gw_run *run);
void gw_trade_close(gw_trade *trade);

typedef enum {
    GW_TRADE_WAITING,
    GW_TRADE_QUEUED, /* the batch is in the run's queue */
    GW_TRADE_RESTART /* a rank has dropped its run, so all must */
} gw_trade_result;

/* Collective: waits once for the batch at this position. If status is a failure, there may be no
 * run. Of a failure on any rank, all learn. */
gw_status gw_trade_poll(gw_trade *trade, gw_position at, int timeout_ms, gw_status status,
                        gw_trade_result *result, gw_error *err);

/* The window: one sweep that circles the tensors of all node types for as long as the epoch lasts.
 *
 * A batch boards wherever the sweep is, collects its rows as they go by, and leaves one turn later.
 * Batches board at even intervals, so on average each holds half of its rows. The same memory thus
 * lets twice as many batches share each read as a window that is filled and then emptied, and they
 * come out at a steady pace while the disk keeps working.
 *
 * Ranks that share a budget have small windows. So their oldest rider is cut as the one before it
 * leaves: what it has by then can go on to its batch, whose memory is paid for already. */
#pragma once

#include "loader/channel.h"
#include "loader/hot_set.h"

typedef struct {
    const gw_recipe *recipe;
    const gw_demand *demand;
    gw_window_plan plan;
    gw_spool *spool; /* NULL if the plan has no riders */
    gw_sweep *sweep;
    gw_hot_set *hot;     /* optional; filled on the first turn if they are new */
    gw_channel *sampled; /* jobs whose riders list the rows that are not hot */
    gw_channel *swept;   /* the same, packed; or as they came, if too large to ride and their own */
    _Atomic(gw_job *) cut; /* the first aboard, if its early stream is ready */
    gw_channel aboard;     /* starts as GW_CHANNEL; free it after the sweep */
} gw_window;

/* Returns when sampled is closed and all its jobs have passed. */
gw_status gw_window_run(gw_window *window, gw_error *err);

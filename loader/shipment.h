/* The records that ranks exchange: orders for rows, and the rows. Both calls are collective. */
#pragma once

#include "loader/assemble.h"
#include "loader/post.h"

/* Orders the job's rows from their owners, and gives it the orders that come in. */
gw_status gw_order_rows(gw_post *post, const gw_recipe *recipe, gw_job *job, gw_error *err);

/* Sends the rows that were ordered from this rank, and puts those that come in into the batch:
 * first those in the job's early stream, and once it has left the window, the rest. */
gw_status gw_ship_rows(gw_post *post, gw_assembler *assembler, gw_job *job, const gw_batch *batch,
                       bool early, gw_status status, gw_error *err);

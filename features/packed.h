/* Swept rows, parked in a stream until their batch is due: each row's place, then its columns. */
#pragma once

#include "features/rider.h"
#include "io/spool.h"

/* A deliver function. The rider's context is the gw_stream. */
gw_status gw_rider_pack(gw_rider *rider, const gw_delivery *delivery, gw_error *err);

/* Reads the next count rows, and puts each in its place in arrays[c]. */
gw_status gw_rows_unpack(gw_stream *stream, gw_intake *intake, const gw_table *table, size_t count,
                         char *const *arrays, gw_error *err);

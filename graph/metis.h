/* METIS, at arm's length. It prints, aborts, takes over signal handlers and reseeds rand(), so it
 * runs in a child process, where none of that can reach the host program. */
#pragma once

#include "base/buffer.h"
#include "base/sort.h"
#include "base/task.h"

/* METIS's peak for each adjacency entry, with the entries themselves. */
enum { GW_METIS_BYTES_PER_ENTRY = 112 };

/* An edge's key is from << 32 | to and its value is its weight. Each is listed in one direction or
 * both, in any order; repeats add up and loops are ignored. edges has room for 4 * num_edges.
 * Parts with near numbers are near in the graph. */
gw_status gw_metis_partition(size_t num_vertices, const uint32_t *weights, gw_record *edges,
                             size_t num_edges, size_t parts, gw_task *task, uint32_t *part_of,
                             gw_error *err);

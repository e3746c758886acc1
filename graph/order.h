/* The order of the nodes on disk: by METIS part, so that a batch's rows lie close together. */
#pragma once

#include "graph/edges.h"

enum { GW_PART_NODES = 4096 };

/* Starts as {0}. */
typedef struct {
    gw_buffer slots;   /* uint32 by index */
    gw_buffer indices; /* uint32 by slot */
    gw_buffer bounds; /* uint32 [parts + 1]: part p has the slots from bounds[p] to bounds[p + 1] */
    uint64_t parts;
} gw_layout;

/* The least memory for gw_layout_by_metis. */
size_t gw_layout_minimum(uint64_t num_nodes);

/* What does not fit in memory passes through temporary files in directory. The result does not
 * depend on the threads, nor on the memory if that is 256 MiB above the least. */
gw_status gw_layout_by_metis(const gw_edges *edges, uint64_t parts, size_t memory,
                             const char *directory, gw_task *task, gw_layout *layout,
                             gw_error *err);

void gw_layout_free(gw_layout *layout);

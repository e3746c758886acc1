/* From a sampled job to a batch in the user's numbering. */
#pragma once

#include "loader/packing.h"
#include "loader/pool.h"

typedef struct {
    const gw_recipe *recipe;
    gw_pool *pool;
    gw_sweep *sweep;       /* for a job that did not ride in a window */
    const gw_hot_set *hot; /* optional */
    gw_subgraph unpacked;  /* these start as {0} */
    bool unpacks;          /* the job at hand came packed */
    gw_intake intake;
    gw_buffer kept_slots;
} gw_assembler;

/* Fills all but the batch's epoch. Idle members of a crew help. */
gw_status gw_assemble(gw_assembler *assembler, gw_job *job, gw_batch **out, gw_error *err);
void gw_assembler_free(gw_assembler *assembler);

/* The same in two steps, between which the rows that are not in memory go to their targets. */
gw_status gw_assemble_begin(gw_assembler *assembler, gw_job *job, gw_batch **out, gw_error *err);
gw_status gw_assemble_finish(gw_assembler *assembler, const gw_job *job, gw_batch *batch,
                             gw_error *err);

/* Where the columns of a type's table go, and then those that are borrowed. */
typedef struct {
    char *arrays[GW_MAX_COLUMNS];
} gw_targets;

gw_targets gw_targets_of(const gw_recipe *recipe, const gw_batch *batch, size_t type);

/* Gathers again the rows of node tensors that are being written, which may have changed since. */
gw_status gw_batch_refresh(gw_batch *batch, const gw_recipe *recipe, gw_error *err);

/* From a sampled job to a batch in the user's numbering. */
#pragma once

#include "loader/hot_set.h"
#include "loader/pool.h"

typedef struct {
    const gw_recipe *recipe;
    gw_pool *pool;
    gw_sweep *sweep;       /* for a job that did not ride in a window */
    const gw_hot_set *hot; /* optional */
    gw_subgraph unpacked;  /* these start as {0} */
    gw_intake intake;
} gw_assembler;

/* Fills all but the batch's epoch. Idle members of a crew help. */
gw_status gw_assemble(gw_assembler *assembler, gw_job *job, gw_batch **out, gw_error *err);
void gw_assembler_free(gw_assembler *assembler);

/* Gives the job a rider for each node type, with the swept rows that are not hot. */
gw_status gw_job_list_rows(gw_job *job, const gw_recipe *recipe, const gw_hot_set *hot,
                           gw_error *err);

/* Moves the job's subgraph to its stream, and has its riders append the rows there. */
gw_status gw_job_pack(gw_job *job, gw_spool *spool, gw_error *err);

/* What that will write: at once, and for each row. */
size_t gw_job_packed_bytes(const gw_job *job);
size_t gw_job_packed_row_bytes(const gw_table *table);

/* Gathers again the rows of node tensors that are being written, which may have changed since. */
gw_status gw_batch_refresh(gw_batch *batch, const gw_recipe *recipe, gw_error *err);

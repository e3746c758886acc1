/* From a sampled job to a batch in the user's numbering. */
#pragma once

#include "features/hot_rows.h"
#include "loader/job.h"
#include "loader/pool.h"

typedef struct {
    const gw_recipe *recipe;
    gw_pool *pool;
    gw_sweep *sweep;        /* for a job that did not ride in a window */
    const gw_hot_rows *hot; /* optional */
    gw_subgraph unpacked;   /* these start as {0} */
    gw_intake intake;
} gw_assembler;

/* Fills all but the batch's epoch and input_id. Idle members of a crew help. */
gw_status gw_assemble(gw_assembler *assembler, gw_job *job, gw_batch **out, gw_error *err);
void gw_assembler_free(gw_assembler *assembler);

/* Moves the job's subgraph to its stream, and has its rider append the rows there. */
gw_status gw_job_pack(gw_job *job, gw_spool *spool, gw_error *err);

/* What that will write: at once, and for each row. */
size_t gw_job_packed_bytes(gw_job *job);
size_t gw_job_packed_row_bytes(const gw_table *table);

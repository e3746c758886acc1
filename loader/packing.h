/* A job as it rides in a window. Its stream has the parts of the subgraph and of any orders, and
 * then for each row its place and its swept columns. */
#pragma once

#include "loader/hot_set.h"

/* Gives the job a rider for each node type, with the swept rows that are not hot. */
gw_status gw_job_list_rows(gw_job *job, const gw_recipe *recipe, const gw_hot_set *hot,
                           gw_error *err);

/* Moves the job's subgraph to its stream, and has its riders append the rows there. */
gw_status gw_job_pack(gw_job *job, gw_spool *spool, gw_error *err);

/* What that will write: at once, and for each row. */
size_t gw_job_packed_bytes(const gw_job *job);
size_t gw_job_packed_row_bytes(const gw_table *table);

/* Packs a job and all its rows, in a sweep and in memory of its own. */
gw_status gw_job_pack_alone(gw_job *job, const gw_recipe *recipe, gw_sweep *sweep, gw_error *err);

/* Makes what it has collected so far its early stream, which may be read while it rides on. */
gw_status gw_job_cut(gw_job *job, gw_error *err);

/* Where the job begins. Without a spool, it is not packed. */
static inline gw_stream *gw_job_head(gw_job *job) {
    return job->early.spool ? &job->early : &job->stream;
}

/* Reads back all but the rows. */
gw_status gw_job_unpack(gw_job *job, gw_subgraph *subgraph, gw_intake *intake, gw_error *err);

typedef struct {
    size_t type, rows;
} gw_turn;

/* The rows lie as the sweep passed them: from where the job boarded, once round. That is one turn
 * more than there are node types. */
gw_turn gw_job_turn(const gw_job *job, size_t turn);

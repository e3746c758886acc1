/* The state of a swept run, as its threads share it. */
#pragma once

#include "loader/run.h"
#include "loader/window.h"

typedef struct gw_line {
    gw_run *run;
    int64_t first; /* of the batches that are not replayed */
    gw_channel sampled, swept;
    gw_window window; /* set up from the first whole group */
    gw_sweep *topology_sweep, *lone_sweep;
    gw_buffer maps, group;
    size_t group_count;
    pthread_mutex_t lock; /* of the window's spool, against a stop */
} gw_line;

void gw_line_init(gw_line *self, gw_run *run);

/* Once its threads are gone. */
void gw_line_free(gw_line *self);

/* Divides the memory for rows, by those that these jobs want. */
gw_status gw_line_plan_window(gw_line *self, gw_job *const *jobs, size_t count, gw_error *err);

/* Sets up a way in for the streams that spilled. */
gw_status gw_line_open_intake(const gw_line *self, gw_intake *intake, gw_error *err);

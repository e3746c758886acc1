/* Dividing a loader's share of the budget. */
#pragma once

#include "loader/demand.h"

/* The next group is sampled when one in so many of the last group's jobs still waits. */
enum { GW_GROUP_OVERLAP = 6 };

typedef struct {
    gw_plan shown;
    size_t own_bytes; /* all but the resident arrays */
    bool in_memory;
    size_t buffers;            /* batches that may exist at once */
    int workers;               /* threads that sample at once */
    size_t sweep_bytes;        /* for each reader: of topology, of a batch alone, and of scratch */
    size_t window_sweep_bytes; /* more, since only a deep queue keeps the disk at full speed */
    size_t group;              /* batches sampled together */
    size_t row_memory;         /* for the hot rows and the window */
} gw_loader_plan;

/* Both start from a recipe whose resident columns are those that other loaders already pay for.
 * If the plan fits in memory, they mark its own resident columns too and return true. */
bool gw_plan_in_memory(const gw_recipe *recipe, const gw_demand *demand, size_t memory,
                       gw_loader_plan *plan);
bool gw_plan_swept(const gw_recipe *recipe, const gw_demand *demand, size_t memory, size_t scratch,
                   gw_loader_plan *plan);

/* The least memory for which one of them succeeds. This changes which columns are resident. */
size_t gw_plan_minimum(const gw_recipe *recipe, const gw_demand *demand);

/* ---- Dividing row_memory, once real batches have been counted ---- */

typedef struct {
    size_t riders; /* 0 if there is no room for a window */
    gw_spool_options spool;
    double cost; /* bytes of disk traffic for each batch */
} gw_window_plan;

/* The best window in so much memory, if this share of each batch's rows has to be swept. */
gw_window_plan gw_plan_window(const gw_recipe *recipe, const gw_demand *demand, double miss_rate,
                              size_t memory, size_t scratch);

typedef struct {
    unsigned threshold; /* as for gw_hot_rows_create; 0 for no hot rows */
    double ties;        /* the share of the rows at the threshold that are taken */
    double miss_rate;
} gw_hot_plan;

/* The rows that were in exactly n of the counted batches would take bytes_by_count[n] as hot rows,
 * and having any takes fixed bytes. */
gw_hot_plan gw_plan_hot_rows(const gw_recipe *recipe, const gw_demand *demand,
                             const uint64_t bytes_by_count[256], size_t fixed, size_t memory,
                             size_t scratch);

/* One batch while it is sampled. */
#pragma once

#include "features/rider.h"
#include "sampler/hop.h"
#include "sampler/scheme.h"

typedef struct gw_group gw_group;
typedef struct gw_sample gw_sample;

/* A row of a CSR that is not empty, wherever it now lies in memory. */
typedef struct {
    uint32_t item, degree; /* item is its position among the ranges that were asked for */
    const uint32_t *neighbors;
    const int64_t *keys;
} gw_row;

enum { GW_ROWS_AT_ONCE = 128 };
typedef gw_status (*gw_rows_fn)(const gw_group *group, gw_sample *sample, const gw_row *rows,
                                size_t count, gw_error *err);

typedef struct {
    const gw_table *neighbors, *keys; /* either may be NULL */
    gw_rows_fn visit;
    const gw_range *ranges;
    size_t count;
} gw_visit;

/* The keys of the times that one seed may see: above after, and up to until. own is the seed's. */
typedef struct {
    int64_t after, until, own;
} gw_period;

enum { GW_WORK_BUFFERS = 12 };

/* Starts as {0}, and may be used for one batch after another. */
struct gw_sample {
    gw_random random;
    size_t size;     /* seeds, links, walks, parts or roots */
    gw_buffer input; /* uint64 [size]: their rows in the seeds' table, and then their ids */

    gw_subgraph subgraph;
    gw_buffer times;   /* int64 [size]: the seeds' keys */
    gw_buffer periods; /* gw_period [size] */
    gw_buffer owners;  /* uint32 by tree: its seed or link */
    gw_buffer pairs;   /* uint64: the links and then the negatives, as in the seeds' table */
    gw_buffer labels;  /* uint32 [2][pairs]: the positions of their ends */
    gw_buffer bars[2]; /* uint64, like pairs: hidden edges of the links' type and its reverse */
    gw_buffer lengths; /* uint32 [size]: the steps of each walk */

    /* For whichever sampler is at work. */
    gw_hop hop;
    gw_buffer trail; /* uint32 [steps + 1][size]: the slots that the walks have passed */
    gw_buffer work[GW_WORK_BUFFERS];
    size_t pending, asked, alive;

    /* What it waits to have read from disk: rows of a table, or else a visit. */
    const gw_table *wanted;
    gw_visit visit;
    gw_rider rider;
    char *targets[GW_MAX_COLUMNS];
};

/* Makes room for the input, which the caller writes. */
gw_status gw_sample_start(gw_sample *sample, const gw_scheme *scheme, gw_random random, size_t size,
                          gw_error *err);

/* Frees what only the samplers needed. */
void gw_sample_rest(gw_sample *sample);
void gw_sample_free(gw_sample *sample);

/* The branches of a sample's random stream. Those before these are for the hops of each type. */
enum {
    GW_NEGATIVE_BRANCH = GW_MAX_HOPS * GW_MAX_TYPES,
    GW_ROOT_BRANCH,
    GW_WALK_BRANCH,
    GW_LABOR_BRANCH
};

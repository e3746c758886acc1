/* Samples that move through the graph together.
 *
 * A sampler is a sequence of stages. In a stage each sample computes, and may end by asking for
 * something to be read. What is resident is read at once. The rest is read after the stage, in one
 * pass for the whole group. So a sampler is written once, for any budget. */
#pragma once

#include "features/sweep.h"
#include "sampler/node_map.h"
#include "sampler/sample.h"

struct gw_group {
    const gw_scheme *scheme;
    gw_task *task;      /* its team shares the samples, if there are several */
    gw_node_map *maps;  /* one for each thread of that team */
    gw_sweep *sweep;    /* for what is not resident */
    size_t visit_bytes; /* for whole rows from disk; a longer row takes what it needs */
    gw_sample *const *samples;
    size_t count;

    /* What the stages are at. */
    size_t step, type;
    const gw_table *indices; /* of the nodes of that type */
};

/* Samples them all, from their input. */
gw_status gw_group_sample(gw_group group, gw_error *err);

typedef gw_status (*gw_stage_fn)(const gw_group *group, gw_sample *sample, gw_node_map *map,
                                 gw_error *err);

/* Declares a stage. */
#define GW_STAGE(name)                                                                             \
    static gw_status name(const gw_group *group __attribute__((unused)), gw_sample *sample,        \
                          gw_node_map *map __attribute__((unused)),                                \
                          gw_error *err __attribute__((unused)))

gw_status gw_group_run(const gw_group *group, gw_stage_fn stage, gw_error *err);

/* Whether any sample has something pending. */
bool gw_group_is_pending(const gw_group *group);

/* ---- How a stage may end. All samples that ask must ask for the same table. ---- */

/* out[i] = the table's one column at rows[i]. */
gw_status gw_sample_fetch(gw_sample *sample, const gw_table *table, const uint32_t *rows,
                          size_t count, void *out, gw_error *err);

/* The same for each column, of which a row takes widths[c] in arrays[c]. The first array may be
 * places itself. */
gw_status gw_sample_fetch_places(gw_sample *sample, const gw_table *table, const uint64_t *places,
                                 size_t count, char *const *arrays, const size_t *widths,
                                 gw_error *err);

gw_status gw_sample_fetch_neighbors(gw_sample *sample, const gw_adjacency *adjacency,
                                    const uint64_t *places, size_t count, uint32_t *out,
                                    gw_error *err);

/* Passes the rows to visit, in the order of their ranges if those ascend, and otherwise in any. */
gw_status gw_sample_visit(const gw_group *group, gw_sample *sample, gw_visit visit, gw_error *err);

/* ---- What was read, checked against damage before it is used to read more ---- */

gw_status gw_adjacency_check_ranges(const gw_adjacency *adjacency, const gw_range *ranges,
                                    size_t count, gw_error *err);
gw_status gw_adjacency_check_slots(const gw_adjacency *adjacency, const uint32_t *slots,
                                   size_t count, gw_error *err);

/* For group.c: serves the samples' visits from disk. */
gw_status gw_group_scan(const gw_group *group, const gw_visit *visit, gw_error *err);

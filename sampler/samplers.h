/* The samplers that gw_group_sample puts together. */
#pragma once

#include "sampler/group.h"

/* ---- Seeds (seeds.c) ---- */

/* Makes the input the subgraphs' seed nodes: with its negatives, its parts' nodes, or its walks. */
gw_status gw_plant_seeds(gw_group *group, gw_error *err);

/* ---- Links (negatives.c, bars.c) ---- */

/* Appends negatives to each sample's pairs. */
gw_status gw_draw_negatives(const gw_group *group, gw_error *err);

/* Lists the edges that the sample's links keep out of its subgraph. */
gw_status gw_bars_list(const gw_scheme *scheme, gw_sample *sample, gw_error *err);

/* The hidden edges of one type into one node, ascending. Their low halves are the sources. */
typedef struct {
    const uint64_t *pairs;
    size_t count;
} gw_bars;

bool gw_bars_apply(const gw_scheme *scheme, size_t type);
gw_bars gw_bars_into(const gw_scheme *scheme, const gw_sample *sample, size_t type,
                     size_t position);
bool gw_bars_have(gw_bars bars, uint32_t source);

/* Finds the holes that they make in the rows of the hop. */
gw_status gw_bars_find_holes(const gw_group *group, gw_error *err);

/* ---- Neighbours (neighbors.c, weighted.c, labor.c) ---- */

gw_status gw_sample_neighbors(gw_group *group, gw_error *err);

/* These two leave their picks where gw_hop_draw does. */
gw_status gw_draw_weighted(const gw_group *group, gw_sample *sample, const gw_row *rows,
                           size_t count, gw_error *err);
gw_status gw_draw_labor(const gw_group *group, gw_sample *sample, const gw_row *rows, size_t count,
                        gw_error *err);

/* The seed or link that the node at this position was drawn for, in a disjoint subgraph. */
static inline size_t gw_sample_owner(const gw_sample *sample, size_t type, size_t position) {
    const uint32_t *trees = sample->subgraph.nodes[type].trees.data;
    return ((const uint32_t *)sample->owners.data)[trees[position]];
}

/* ---- Other edges for the same nodes (induce.c, mirror.c) ---- */

gw_status gw_induce(gw_group *group, gw_error *err);
gw_status gw_mirror(const gw_group *group, gw_error *err);

/* ---- Walks (walk.c, node2vec.c) ---- */

/* Walks from the slots in each sample's work[0]. The nodes of each type get a row for each walk,
 * with a column for each step that is at that type. */
gw_status gw_walk(gw_group *group, gw_error *err);

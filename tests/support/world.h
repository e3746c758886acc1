/* Small random typed graphs with weights and times, and a plain reference for every sampler that
 * draws from them. */
#pragma once

#include "tests/support/support.h"

enum { PAPER, AUTHOR, VENUE, MAX_WORLD_TYPES };
enum { CITES, WRITES, REV_WRITES };

typedef struct {
    int64_t count;
    float *x;      /* [count][width] */
    int64_t *born; /* past 2^53, where a double would round it */
    float *appeal; /* 0 for some */
} world_nodes;

typedef struct {
    size_t source, destination;
    int64_t count, *sources, *destinations;
    float *weight; /* 0 for some */
    double *time;  /* with many ties, and too fine for a float */
} world_edges;

/* With one type of each, or with papers, authors, and venues that no edge touches. */
typedef struct {
    size_t types;
    int64_t width;
    world_nodes nodes[MAX_WORLD_TYPES];
    world_edges edges[MAX_WORLD_TYPES];
} world;

#define BORN_FROM ((int64_t)1 << 60)
#define TIME_FROM 1.5e9
enum { MOMENTS = 40 };

world random_world(bool typed, int64_t papers, int64_t edges, int64_t width, uint64_t seed);

/* Papers that cite as listed, [count][2], with weights of 1 and times of TIME_FROM. */
world listed_world(int64_t papers, const int64_t (*edges)[2], size_t count);

/* Returns the path of a new store, of several parts. */
const char *import_world(const world *w);
gw_store *store_of_world(const world *w);

/* With every x, e_id and weight. */
gw_loader_options world_options(const world *w, const int64_t *fanouts, int hops);

gw_batch *one_batch(gw_store *store, gw_loader_options options);

/* Of all that is in the batch, or in the rest of the epoch. */
uint64_t hash_typed_batch(const gw_batch *batch);
uint64_t hash_typed_epoch(gw_loader *loader);

/* Pearson's statistic lies within five standard deviations of its mean, and nothing was counted
 * where the weight is 0. */
void check_distribution(const int64_t *counts, const double *weights, size_t cells);

/* As check_against_reference, for a directional batch of listed nodes or links under any options.
 */
void check_world_batch(const world *w, const gw_loader_options *options, const gw_batch *batch);

/* The batch has each edge among its nodes once, but for those that its links hide. */
void check_induced(const world *w, const gw_loader_options *options, const gw_batch *batch);

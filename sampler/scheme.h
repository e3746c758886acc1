/* What is sampled, resolved to the tables that it is read from. */
#pragma once

#include <string.h>

#include "base/random.h"
#include "store/manifest.h"

/* A CSR: the store's, or one derived from it. Each table has one column. */
typedef struct {
    const gw_csr *csr;
    uint64_t num_sources; /* nodes of the type that its rows list */
    const gw_table *ranges, *neighbors;
    /* If the rows are in the order of times or weights, and not of neighbours: */
    const gw_table *keys;    /* int64: the times, or the running sums of the weights */
    const gw_table *origins; /* each edge's place in the store's CSR, if that is needed */
    bool timed, weighted;
} gw_adjacency;

typedef struct {
    size_t source, destination;
    int64_t fanouts[GW_MAX_HOPS];
    gw_adjacency drawn, whole; /* whole is for induced subgraphs */
    int mirror;                /* the type whose edges are added to these in reverse, or -1 */
    const gw_table *values;    /* edge ids and tensors; NULL if there are none */
    size_t widths[GW_MAX_COLUMNS], value_bytes; /* of its columns as handed out, and their sum */
} gw_relation;

/* The nodes that one end of a negative is drawn from. */
typedef struct {
    size_t count;
    const uint32_t *slots; /* NULL for all of them in order */
    const int64_t *times;  /* ascending, if nodes have times */
    const int64_t *sums;   /* running sums of their weights, as keys, if they have any */
} gw_candidates;

typedef struct {
    size_t type;
    int reverse; /* or -1 */
    double negatives;
    bool triplet, unchecked;
    gw_hide hide;
    gw_candidates ends[2];  /* sources, destinations */
    gw_adjacency known;     /* the edges that no negative may be */
    const uint64_t *listed; /* nor these, ascending */
    size_t num_listed;
} gw_link_scheme;

typedef struct {
    size_t type;
    size_t from, to;     /* node types */
    gw_adjacency drawn;  /* out-edges */
    gw_adjacency sorted; /* the same in the order of neighbours, for node2vec */
} gw_leg;

typedef struct {
    size_t length, num_legs;
    const gw_leg *legs;
    const gw_table *leaps; /* optional: leaps.h */
    double p, q;
    bool stay;
} gw_walk_scheme;

typedef struct {
    bool used, of_edges, latest, strictly_before;
    bool real, real_seeds; /* the keys of the graph's times, and of the seeds', are of doubles */
    double window;
} gw_time_scheme;

/* The columns of the seeds' table. Those that are not needed have no width. */
enum {
    GW_SEED_NODE, /* a slot; for a link, destination << 32 | source */
    GW_SEED_TIME, /* a key */
    GW_SEED_ID,   /* int64, if it is not the seed's position */
    GW_SEED_TYPE, /* uint8, if they differ */
    GW_SEED_COLUMNS
};

typedef struct {
    const gw_manifest *manifest;
    const gw_table *nodes;  /* by node type; the first column is the indices, if the type has any */
    gw_relation *relations; /* by edge type */
    gw_batch_kind kind;
    const gw_table *seeds;
    size_t seed_type;
    int hops;
    bool replace, resample, disjoint, labor;
    gw_subgraph_type subgraph;
    gw_time_scheme time;
    gw_link_scheme links;
    gw_walk_scheme walks;
} gw_scheme;

/* The links and negatives of a batch of so many links. */
static inline size_t gw_scheme_pairs(const gw_scheme *scheme, size_t links) {
    double negatives = scheme->links.negatives * (double)links;
    return scheme->kind == GW_LINKS ? links + (size_t)__builtin_ceil(negatives) : 0;
}

static inline bool gw_walks_look_back(const gw_walk_scheme *walks) {
    return walks->p != 1 || walks->q != 1;
}

/* The type of the node that a walk is at after so many steps. */
static inline size_t gw_scheme_walk_type(const gw_scheme *scheme, size_t steps) {
    const gw_walk_scheme *walks = &scheme->walks;
    return steps == 0 ? walks->legs->from : walks->legs[(steps - 1) % walks->num_legs].to;
}

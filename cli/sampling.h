/* The options that choose a sampler, for the commands that offer all of them. */
#pragma once

#include "cli/console.h"

enum { WALK_LENGTH = 40, SAINT_WALK_LENGTH = 2 };

/* Starts as {0}. */
typedef struct {
    gw_loader_options direct; /* those that the command line sets as they are */
    struct {
        const char *type;
        number_list fanouts;
    } typed[GW_MAX_TYPES];
    size_t num_typed;
    const char *links, *edge_tensors, *window, *until, *negatives, *metapath, *p, *q, *coverage;
    int subgraph, hide;
    bool clusters, saint;
} sampling;

bool take_typed_fanouts(void *settings, char *text, bool continued);

#define WEIGHTS_OPTION(settings)                                                                   \
    { "weights", "TENSOR", TEXT, &(settings).direct.sample.weights, "draw edges by this tensor" }

#define WALK_OPTIONS(settings)                                                                     \
    {"length", "N", POSITIVE, &(settings).direct.walks.length,                                     \
     "steps (default: 40; GraphSAINT: 2)"},                                                        \
        {"p", "P", TEXT, &(settings).p, "node2vec's return parameter (default: 1)"},               \
        {"q", "Q", TEXT, &(settings).q, "node2vec's in-out parameter (default: 1)"}, {             \
        "metapath", "TYPE,...", TEXT, &(settings).metapath, "edge types to follow, over and over"  \
    }

#define SAMPLING_OPTIONS(settings)                                                                 \
    {"type", "TYPE", TEXT, &(settings).direct.type, "of the seeds, in a typed graph"},             \
        {"fanouts-of", "TYPE=N,N,...", CALL, &(option_call){take_typed_fanouts, &(settings)},      \
         "for one edge type"},                                                                     \
        {"edge-tensors", "NAME,...", TEXT, &(settings).edge_tensors, "as --tensors, for edges"},   \
        {"subgraph", "directional|bidirectional|induced", CHOICE, &(settings).subgraph,            \
         "its edges"},                                                                             \
        {"disjoint", NULL, FLAG, &(settings).direct.sample.disjoint, "a subgraph for each seed"},  \
        {"labor", NULL, FLAG, &(settings).direct.sample.labor, "share neighbours, to read less"},  \
        WEIGHTS_OPTION(settings),                                                                  \
        {"time", "TENSOR", TEXT, &(settings).direct.sample.time.tensor,                            \
         "draw nothing later than the seed"},                                                      \
        {"until", "TIME", TEXT, &(settings).until, "the time of all seeds (default: their own)"},  \
        {"window", "SPAN", TEXT, &(settings).window, "look back no further"},                      \
        {"latest", NULL, FLAG, &(settings).direct.sample.time.latest, "take the most recent"},     \
        {"strictly-before", NULL, FLAG, &(settings).direct.sample.time.strictly_before,            \
         "leave out the seed's own time"},                                                         \
        {"links", "SPLIT|all", TEXT, &(settings).links, "seed from edges, in place of nodes"},     \
        {"negatives", "N", TEXT, &(settings).negatives, "for each link"},                          \
        {"triplet", NULL, FLAG, &(settings).direct.links.triplet, "negatives keep the source"},    \
        {"unchecked", NULL, FLAG, &(settings).direct.links.unchecked, "they may be true edges"},   \
        {"hide", "both|forward|none", CHOICE, &(settings).hide, "directions of a batch's links"},  \
        {"clusters", NULL, FLAG, &(settings).clusters, "Cluster-GCN: --batch-size parts"},         \
        {"saint", NULL, FLAG, &(settings).saint, "GraphSAINT: walks from --batch-size roots"},     \
        {"coverage", "N", TEXT, &(settings).coverage, "for GraphSAINT's norms"},                   \
        WALK_OPTIONS(settings)

/* Whether any of them was given. */
bool is_chosen(const sampling *settings);

/* What the options point to. Starts as {0}. */
typedef struct {
    void *blocks[8];
    size_t count;
    union {
        int64_t whole;
        double real;
    } until;
} sampling_memory;

void free_sampling_memory(sampling_memory *memory);

/* The names in a list such as "x,y". */
gw_status split_names(const char *list, sampling_memory *memory, gw_texts *names, gw_error *err);

/* Every tensor of the nodes, or of the edges. */
gw_status list_tensors(const gw_store *store, bool of_edges, sampling_memory *memory,
                       gw_texts *names, gw_error *err);

/* Fills in options, which start as settings->direct with their fan-outs set. */
gw_status choose_sampler(const sampling *settings, sampling_memory *memory,
                         gw_loader_options *options, gw_error *err);

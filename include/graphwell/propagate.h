/* Layers over all the neighbours of every node, one layer after another, within the store's budget.
 *
 * What does not fit passes through nameless files, in the store's scratch directory or else in the
 * store's own. Sums run in one fixed order, so the budget and the threads change no bit of them. */
#ifndef GRAPHWELL_PROPAGATE_H
#define GRAPHWELL_PROPAGATE_H

#include "store.h"

GW_BEGIN_API

/* Over a node's in-edges. d is the in-degree. */
typedef enum {
    GW_AGGREGATE_GCN, /* as GW_AGGREGATE_SYMMETRIC, once every node has exactly one self-loop */
    GW_AGGREGATE_SYMMETRIC, /* the edge from u to v weighs 1 / sqrt(d[u] d[v]), or 0 if d[u] is 0 */
    GW_AGGREGATE_MEAN,
    GW_AGGREGATE_SUM,
    GW_AGGREGATE_CUSTOM /* each layer's convolve does it all */
} gw_aggregation;

/* Some target nodes with all their in-edges, laid out as a batch is: the targets come first. */
typedef struct {
    int64_t num_targets, num_nodes, num_edges, width;
    float *x;            /* [num_nodes][width] */
    int64_t *edge_index; /* [2][num_edges]; the destinations ascend */
    float *degrees;      /* [num_nodes] in the whole graph, without self-loops */
} gw_neighborhood;

/* The callbacks run on the library's threads: message and update on several at once, for runs of
 * rows that depend only on the graph and the widths. A layer of {0} just aggregates. */
typedef struct {
    /* Optional: what count nodes send, message_width values each. By default, their input. */
    gw_status (*message)(void *context, const float *input, size_t count, float *out,
                         gw_error *err);
    size_t message_width;
    /* Optional: their output, width values each. input is NULL unless it keeps_input. */
    gw_status (*update)(void *context, const float *aggregated, const float *input, size_t count,
                        float *out, gw_error *err);
    size_t width;
    bool keeps_input;
    /* Sets *out to the targets' float32 rows, which must last until its next call. */
    gw_status (*convolve)(void *context, const gw_neighborhood *nodes, gw_array *out,
                          gw_error *err);
    void *context;
    const char *save_as; /* optional: keeps the output as a float32 tensor of the store */
} gw_layer;

typedef struct {
    const char *features; /* default: "x" */
    gw_aggregation aggregation;
    const gw_layer *layers;
    size_t num_layers;
    /* Optional: compute only what these nodes need. Saved tensors have NaN for the others. */
    const int64_t *nodes;
    size_t num_nodes;
    bool replace; /* save_as may name a tensor that exists */
    /* Optional: gets what gw_outputs_read would give, often for less time and space. *out is then
     * NULL. */
    float *rows;
} gw_propagate_options;

/* The last layer's rows. They keep the store open, and their part of its budget, until freed. */
typedef struct gw_outputs gw_outputs;

/* Saved tensors appear together at the end, to handles that are opened afterwards. Here and below,
 * resources may be NULL, and their defaults are the store's. */
GW_API gw_status gw_propagate(gw_store *store, const gw_propagate_options *options,
                              const gw_resources *resources, gw_outputs **out, gw_error *err);
GW_API void gw_outputs_free(gw_outputs *outputs); /* accepts NULL */

/* Without data. There is a row for each of the nodes asked for, in that order, or else by index. */
GW_API gw_array gw_outputs_shape(const gw_outputs *outputs);

GW_API gw_status gw_outputs_read(gw_outputs *outputs, float *rows, const gw_resources *resources,
                                 gw_error *err);

typedef enum {
    GW_PREDICT_CLASS,  /* id, class, probability, and each class's softmax */
    GW_PREDICT_LABELS, /* id, and each label's sigmoid */
    GW_PREDICT_VALUES  /* id, and the values as they are */
} gw_prediction;

typedef struct {
    gw_prediction kind;
    gw_texts names; /* one for each output column, or none for their numbers */
    bool brief;     /* leaves out each class's softmax */
} gw_predictions_options;

/* Writes a CSV file with a header, under the user's ids. It replaces path in one step. */
GW_API gw_status gw_outputs_export(gw_outputs *outputs, const char *path,
                                   const gw_predictions_options *options,
                                   const gw_resources *resources, gw_error *err);

/* For a graph without features: adds a float32 tensor of 1 and -1, drawn by the seed and the node's
 * index. Neighbours then share what they aggregate, which is enough to learn links and groups. */
typedef struct {
    const char *name; /* default: "x" */
    int width;        /* default: 128 */
    uint64_t seed;
    bool replace;
} gw_random_features_options;

GW_API gw_status gw_store_add_random_features(gw_store *store,
                                              const gw_random_features_options *options,
                                              const gw_resources *resources, gw_error *err);

/* Every node's in-degree without its self-loops, by index: what a GCN normalises with. */
GW_API gw_status gw_store_gcn_degrees(gw_store *store, float *degrees,
                                      const gw_resources *resources, gw_error *err);

GW_END_API
#endif

/* Training GraphSAGE and GCN on a store, and applying them to the whole graph. A library of its
 * own, since only it needs a matrix library: pkg-config graphwell-train. The conventions are those
 * of graphwell.h. */
#ifndef GRAPHWELL_TRAIN_H
#define GRAPHWELL_TRAIN_H

#include "graphwell.h"

GW_BEGIN_API

typedef enum {
    GW_SAGE, /* with mean aggregation (Hamilton, Ying and Leskovec, 2017) */
    GW_GCN   /* (Kipf and Welling, 2017), normalised by the degrees in the whole graph */
} gw_architecture;

typedef enum {
    GW_OBJECTIVE_AUTO, /* as the model's file says, or else by the shape of the labels */
    GW_SINGLE_LABEL,   /* a class number for each node */
    GW_MULTI_LABEL,    /* a row of zeros and ones */
    GW_LINK_PREDICTION /* a pair's score is the dot product of its two outputs */
} gw_objective;

/* NaN where the objective has no such score, or there is no such split. */
typedef struct {
    double loss, accuracy, micro_f1;
    double roc_auc; /* for two classes, labels (their mean) and links; not on training batches */
    double mrr;     /* of a link's destination among 100 random nodes; likewise */
} gw_scores;

typedef enum {
    GW_METRIC_AUTO, /* ROC AUC for two classes and for links, micro-F1 for labels, else accuracy */
    GW_LOSS,
    GW_ACCURACY,
    GW_MICRO_F1,
    GW_ROC_AUC,
    GW_MRR
} gw_metric;

GW_API double gw_scores_get(const gw_scores *scores, gw_metric metric);
GW_API const char *gw_metric_name(gw_metric metric); /* "roc_auc" */

typedef struct {
    int64_t epoch; /* from 1 */
    gw_scores train, validation;
    gw_metric metric;  /* by which epochs are compared */
    gw_report loading; /* of the training batches */
} gw_epoch;

typedef struct {
    gw_architecture architecture;
    gw_objective objective;
    const char *features, *labels; /* tensors; a label of -1, -100 or NaN means none */
    /* Node splits, or edge splits for links. NULL means "train"; "val" or "valid"; and "test", the
     * last two where the store has them. A store without node splits has its labelled nodes split
     * 60/20/20, and one without the edge split "train" trains on all the edges that it shows. */
    const char *train, *validation, *test;
    const int64_t *fanouts;            /* a layer for each hop */
    const int64_t *evaluation_fanouts; /* default: the same */
    int num_hops;
    int hidden;
    int outputs;    /* default: the classes or labels that there are, or hidden for links */
    bool normalize; /* divides a node's features by the sum of their sizes, if that is above 1 */
    float dropout, input_dropout, weight_decay;
    float learning_rate; /* NaN: 0.01, or 0.001 for links */
    int64_t batch_size;
    int64_t epochs;      /* 0: until validation stops improving, and at most 200 */
    int64_t patience;    /* the epochs that it may take to; default: 3, and at least 50 steps */
    gw_metric metric;    /* that has to improve */
    int64_t max_batches; /* in an epoch; 0 for all */
    gw_shuffle shuffle;
    bool replay;
    bool evaluate; /* false skips validation and test */
    uint64_t seed;

    /* Optional safetensors files, under the names of PyG's GraphSAGE and GCN. */
    const char *load; /* weights to start from, which also set the architecture and the widths */
    const char *save; /* gets the best epoch's weights */
    /* Gets the whole state after each epoch, every five minutes and on cancelling. If it is there
     * already, training goes on from it as if it had never stopped. */
    const char *checkpoint;

    /* All are optional, and get context. The last two are called on a thread of the library's. */
    gw_progress_fn progress;
    void (*on_epoch)(void *context, const gw_epoch *epoch);
    void (*on_note)(void *context, const char *note); /* a choice made for the user */
    void *context;
} gw_train_options;

/* Zero is a useful dropout, so these options start from here and not from {0}. */
GW_API gw_train_options gw_train_defaults(void);

typedef struct {
    int64_t epochs, outputs;
    gw_epoch best;  /* on validation; the last if there is none */
    gw_scores test; /* of the model as it was after that epoch */
} gw_train_result;

/* With ReLU and dropout between layers, and Adam. The result is the same for any budget and any
 * number of threads, on one kind of processor. */
GW_API gw_status gw_train(gw_store *store, const gw_train_options *options, gw_train_result *result,
                          gw_error *err);

typedef struct {
    const char *load;     /* the weights, from gw_train or from PyG's SAGEConv or GCNConv layers */
    const char *features; /* default: as in training, or else "x" */
    gw_objective objective; /* for files that do not say; default: single-label */
    bool normalize;         /* likewise */
    const int64_t *nodes;   /* optional, as in gw_propagate_options */
    size_t num_nodes;
    /* Any of these, and at least one. */
    const char *out;         /* a tensor for the last layer: scores, or a link model's embeddings */
    const char *embeddings;  /* a tensor for the layer before it */
    const char *predictions; /* a CSV file, as gw_outputs_export writes it */
    bool replace;            /* the tensors may exist */
    bool brief;              /* as in gw_predictions_options */
    gw_progress_fn progress;
    void *progress_context;
} gw_infer_options;

/* Applies a model with all the neighbours of every node, through gw_propagate. Gives the shape of
 * its output. The result is the same for any budget and threads, on one kind of processor. */
GW_API gw_status gw_infer(gw_store *store, const gw_infer_options *options, gw_array *shape,
                          gw_error *err);

GW_END_API
#endif

/* Training GraphSAGE on a store. A library of its own, since only it needs a matrix library:
 * pkg-config graphwell-train. The conventions are those of graphwell.h. */
#ifndef GRAPHWELL_TRAIN_H
#define GRAPHWELL_TRAIN_H

#include "graphwell.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Accuracies are from 0 to 1, or NaN where there is no such split. */
typedef struct {
    int64_t epoch; /* from 1 */
    double loss, train_accuracy, validation_accuracy;
    gw_report loading; /* of the training batches */
} gw_epoch;

typedef struct {
    const char *features, *labels; /* tensors; a negative or NaN label means none */
    /* Splits. If validation is NULL, "val" or "valid" is used where the store has one; likewise
     * "test". Nodes without a label are left out. */
    const char *train, *validation, *test;
    const int64_t *fanouts; /* a layer for each hop */
    int num_hops;
    int hidden;
    float dropout, learning_rate, weight_decay;
    int64_t batch_size;
    int64_t epochs;      /* 0: until validation stops improving, and at most 200 */
    int64_t max_batches; /* in an epoch; 0 for all */
    gw_shuffle shuffle;
    bool replay;
    bool evaluate; /* false skips validation and test */
    uint64_t seed;
    /* Both are optional, and get context. on_epoch is called on a thread of the library's. */
    gw_progress_fn progress;
    void (*on_epoch)(void *context, const gw_epoch *epoch);
    void *context;
} gw_train_options;

/* Zero is a useful dropout, so these options start from here and not from {0}. */
GW_API gw_train_options gw_train_defaults(void);

typedef struct {
    int64_t epochs, classes;
    gw_epoch best;        /* by validation accuracy; the last if there is none */
    double test_accuracy; /* of the model as it was after that epoch */
} gw_train_result;

/* Mean-aggregating GraphSAGE (Hamilton, Ying and Leskovec, 2017) with ReLU, dropout and Adam. The
 * result is the same for any number of threads, on one kind of processor. */
GW_API gw_status gw_train(gw_store *store, const gw_train_options *options, gw_train_result *result,
                          gw_error *err);

#ifdef __cplusplus
}
#endif
#endif

/* The labelled nodes of a split. */
#pragma once

#include "base/buffer.h"
#include "base/random.h"

enum { GW_NO_LABEL = -1 };

typedef struct {
    const char *name;
    const gw_tensor_info *tensor;
    bool multiple;
    size_t width;   /* values for each node */
    size_t classes; /* a single label must be below this */
} gw_labels;

/* Starts as {0}. */
typedef struct {
    gw_buffer nodes;  /* int64 [count] */
    gw_buffer labels; /* int32 [count], or for multiple labels int8 [count][width] */
    size_t count, label_bytes;
} gw_examples;

/* split is NULL for all nodes. Those without any label are left out. */
gw_status gw_examples_read(const gw_store *store, const char *split, const gw_labels *labels,
                           gw_examples *examples, gw_error *err);

/* Moves count examples, chosen at random. */
gw_status gw_examples_take(gw_examples *from, size_t count, gw_random random, gw_examples *to,
                           gw_error *err);

/* One more than the highest single label. Refuses labels that cannot be class numbers. */
gw_status gw_examples_classes(const gw_store *store, const gw_labels *labels,
                              const gw_examples *splits, size_t num_splits, size_t *classes,
                              gw_error *err);

void gw_examples_free(gw_examples *examples);

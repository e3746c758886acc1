/* The labelled nodes of a split. */
#pragma once

#include "base/buffer.h"
#include "base/random.h"

enum { GW_MAX_CLASSES = 1 << 16 };

/* Starts as {0}. */
typedef struct {
    gw_buffer nodes;  /* int64 [count] */
    gw_buffer labels; /* int32 [count] */
    size_t count, classes;
} gw_examples;

gw_status gw_examples_read(const gw_store *store, const char *split, const char *labels,
                           gw_examples *examples, gw_error *err);

/* Moves count examples, chosen at random. */
gw_status gw_examples_take(gw_examples *from, size_t count, gw_random random, gw_examples *to,
                           gw_error *err);
void gw_examples_free(gw_examples *examples);

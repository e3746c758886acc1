/* Building a store. */
#ifndef GRAPHWELL_IMPORT_H
#define GRAPHWELL_IMPORT_H

#include "store.h"

GW_BEGIN_API

typedef struct {
    gw_input edges;          /* (source, destination): text, or integers shaped (2, M) or (M, 2) */
    const char *columns;     /* of a text file, by name or number from 1: "from,to" or "2,3" */
    bool undirected;         /* store each pair once in both directions */
    int64_t num_nodes;       /* default: the rows of the tensors, else the ids in the edges */
    const gw_input *tensors; /* .npy files or arrays, a row for each node */
    size_t num_tensors;
    const gw_input *splits; /* node ids (text, .npy or array), or a boolean mask */
    size_t num_splits;
    gw_texts class_names; /* optional: for the values 0, 1, ... of the tensor y */
    gw_order order;
    int64_t parts; /* default: one for each 4,096 nodes */
    gw_resources resources;
} gw_import_options;

/* Builds a store at path, which must not exist. It appears whole or not at all. */
GW_API gw_status gw_import(const char *path, const gw_import_options *options, gw_error *err);

typedef struct {
    const char *workload; /* "small" (default), "P" or "L": the defaults of the next four */
    int64_t num_nodes, num_edges;
    int features, classes;
    uint64_t seed;
    gw_resources resources;
} gw_generate_options;

/* Writes a synthetic graph with learnable labels as .npy files in a new directory. */
GW_API gw_status gw_generate(const char *path, const gw_generate_options *options, gw_error *err);

GW_END_API
#endif

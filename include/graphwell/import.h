/* Building and changing a store, and writing it out again. docs/importing.md lists the formats. */
#ifndef GRAPHWELL_IMPORT_H
#define GRAPHWELL_IMPORT_H

#include "store.h"

GW_BEGIN_API

/* Whether the first row of a text file names its columns. */
typedef enum { GW_HEADER_AUTO, GW_HEADER_YES, GW_HEADER_NO } gw_header;

/* A text table with a row for each node, keyed by id. It gives the tensors x and y, and splits.
 * Columns go by name or by number from 1, in lists such as "age,5-20,-zip". All but path are
 * optional. Tables of one type with the same header are parts of one table. */
typedef struct {
    const char *type, *path;
    const char *id, *label, *features;
    const char *categorical; /* numbers that are one-hot encoded, as text is */
    const char *masks;       /* "train=COLUMN,...", or a column that names each node's split */
    bool has_header;         /* as in gw_input */
} gw_node_table;

typedef struct {
    const char *type; /* NULL for the only one */
    int64_t count;
} gw_node_count;

/* float32; or float16, bfloat16 or int8 with a scale for each row, which are handed out as float32.
 */
typedef struct {
    const char *tensor;
    gw_dtype dtype;
} gw_stored_dtype;

/* An input's path may be a pattern or a folder of parts, or "-" for standard input. ":SELECTION"
 * after it picks columns of text or a member of an archive, or gives the dtype and width of raw
 * binary, as in "x.bin:float32x128". Its name may begin with a type: "paper:x", "cites:weight". */
typedef struct {
    /* (source, destination): a file, or integers shaped (2, M) or (M, 2). The name is NULL or a
     * type such as "paper:cites:paper". Inputs of one type are parts of one list. */
    gw_input edges;
    const gw_input *more_edges;
    size_t num_more_edges;
    const char *from;    /* a folder in the layout of OGB, MAG240M, IGB or GraphBolt */
    const char *columns; /* the selection for text edges that have none: "from,to,weight=3" */
    bool undirected;     /* store each pair once in both directions */
    bool reverse;        /* add the type rev_NAME for each type that is directed */
    const gw_input *edge_tensors; /* a row for each row of the edges */
    size_t num_edge_tensors;
    /* Pairs of ids. In place of a path, a share of the edges ("0.1") or a cut-off in an edge
     * tensor ("time>=2015-01-01"). */
    const gw_input *edge_splits;
    size_t num_edge_splits;
    uint64_t seed; /* of the shares */

    int64_t num_nodes;           /* default: the rows of the tensors, else the ids that occur */
    const gw_node_count *counts; /* the same by type */
    size_t num_counts;
    bool string_ids; /* even if they look like numbers */
    const gw_node_table *tables;
    size_t num_tables;
    const gw_input *tensors; /* a row for each node */
    size_t num_tensors;
    const gw_input *splits; /* node ids, or a mask */
    size_t num_splits;
    gw_texts class_names; /* optional: for the values 0, 1, ... of the tensor y */

    const gw_stored_dtype *dtypes; /* default: as they are given */
    size_t num_dtypes;
    gw_header header;
    gw_order order;
    int64_t parts; /* default: one for each 4,096 nodes */

    bool replace;  /* allow new edges, or a new tensor or split of a name in use */
    gw_texts drop; /* tensors and splits to remove */

    /* Optional. Gets a line for each choice worth knowing about, on a thread of the library's. */
    void (*note)(void *progress_context, const char *text);
    /* Optional, since Graphwell never unpickles. Saves the arrays in a torch file of from as the
     * file npz, with keys such as "train/edge", or "array" for a lone one. */
    bool (*read_torch)(void *progress_context, const char *path, const char *npz);
    gw_resources resources;
} gw_import_options;

/* Builds a store at path. Without edges, it adds to and drops from the store that is there. With
 * edges and replace, that store gets them in place of its own, and keeps its node tensors and
 * splits. Each of these happens whole or not at all, and open handles keep their view. */
GW_API gw_status gw_import(const char *path, const gw_import_options *options, gw_error *err);

/* Writes a new directory with the edges as CSV, in the input's order and the user's ids, and the
 * tensors as .npy files. */
GW_API gw_status gw_export(const gw_store *store, const char *path, const gw_resources *resources,
                           gw_error *err);

typedef struct {
    int count;
    bool only_one; /* write just the shard of this index */
    int index;
} gw_shard_options;

/* Writes shard-0.gw and so on into a directory, each whole or not at all. A shard is a store with
 * the whole topology, but of the node tensors that have several values in a row, only its share of
 * the parts. Loaders of ranks that have all the shards among them exchange those rows. */
GW_API gw_status gw_export_shards(const gw_store *store, const char *path, gw_shard_options options,
                                  const gw_resources *resources, gw_error *err);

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

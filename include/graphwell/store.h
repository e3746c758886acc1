/* Opening a store, and looking things up in it. */
#ifndef GRAPHWELL_STORE_H
#define GRAPHWELL_STORE_H

#include "base.h"

GW_BEGIN_API

#define GW_MAX_RANKS 1024 /* and shards */

typedef struct gw_store gw_store;

typedef enum {
    GW_IO_AUTO,  /* direct where it works, else mmap */
    GW_IO_MMAP,  /* a mapping, with MADV_WILLNEED ahead of use */
    GW_IO_DIRECT /* io_uring with O_DIRECT */
} gw_io;

typedef struct {
    size_t memory; /* one budget for all loaders of this handle; default as in gw_resources */
    int threads;
    gw_io io;            /* how data that does not fit in memory is read */
    const char *scratch; /* a directory for nameless files that save sweeps; default: none */
    size_t scratch_size; /* their limit, shared like memory; default: half the free space */
    bool held_out;       /* show the edges that edge splits hold out */
} gw_store_options;

/* Maps the store and checks its file sizes, reading none of the data. options may be NULL. */
GW_API gw_status gw_store_open(const char *path, const gw_store_options *options, gw_store **out,
                               gw_error *err);

/* The files stay open until the store's last loader is freed. Accepts NULL. */
GW_API void gw_store_close(gw_store *store);

typedef enum { GW_ORDER_METIS, GW_ORDER_INPUT } gw_order;

typedef struct {
    const char *name;
    gw_array array;      /* the dtype and shape only: read rows with gw_store_gather */
    gw_texts columns;    /* their names, if they came from a table */
    gw_texts categories; /* what the values 0, 1, ... stand for: the class names, say */
    size_t bytes;        /* on disk */
    gw_dtype stored;     /* if it is not array's, the rows are widened as they are read */
    bool unsealed;       /* a writer has it open, or was killed, so it has no checksum */
} gw_tensor_info;

typedef struct {
    const char *name;
    const int64_t *nodes;
    int64_t count;
    int64_t without_in_edges;
} gw_split;

/* Edges to predict. Unless the split is called train, they and their reverses are held out. */
typedef struct {
    const char *name;
    const int64_t *edges; /* [count][2]: source and destination */
    int64_t count;
    const gw_tensor *tensors; /* a row for each: e_id and the attributes, if the graph has them */
    size_t num_tensors;
} gw_edge_split;

typedef struct {
    const char *name;
    int64_t count, isolated;
    gw_order order;
    int64_t parts;
    const int64_t *ids; /* ascending: each index's id, if ids are integers other than the indices */
    bool string_ids;    /* see gw_store_id */
    const gw_tensor_info *tensors;
    size_t num_tensors;
    const gw_split *splits;
    size_t num_splits;
} gw_node_type_info;

#define GW_DEGREE_BINS 41

typedef struct {
    const char *name;           /* "paper:cites:paper" */
    const char *relation;       /* "cites" */
    size_t source, destination; /* positions in node_types */
    /* The position of the type that holds the reverse of each of these edges: its own if it is
     * undirected, that of "rev_cites" if there is one, and otherwise -1. */
    int reverse;
    int64_t count, repeats, self_loops;
    bool directed;     /* some edge lacks its reverse within this type */
    int64_t cut_edges; /* whose ends lie in different parts */
    int64_t max_degree;
    int64_t degree_bins[GW_DEGREE_BINS]; /* nodes with in-degree 0, 1, 2-3, 4-7, ... */
    const gw_tensor_info *tensors;
    size_t num_tensors;
    const gw_edge_split *splits;
    size_t num_splits;
} gw_edge_type_info;

/* A plain graph has one type of each: "node" and "node:to:node". */
typedef struct {
    const char *path;
    int format_version;
    int64_t num_nodes, num_edges; /* of all types */
    const gw_node_type_info *node_types;
    size_t num_node_types;
    const gw_edge_type_info *edge_types;
    size_t num_edge_types;
    size_t topology_bytes, total_bytes;
    size_t memory; /* the budget and threads in force */
    int threads;
    int shard, num_shards; /* both 0 for a whole store; see gw_export_shards */
} gw_store_info;

/* Names. A node type is "paper", and an edge type "paper:cites:paper" or just "cites"; NULL is the
 * only type. A tensor or split is "x", or "paper:x" and "cites:weight" where several types have
 * one of that name. These results live as long as the store. */
GW_API const gw_store_info *gw_store_describe(const gw_store *store);
GW_API gw_status gw_store_node_type(const gw_store *store, const char *name, size_t *position,
                                    gw_error *err);
GW_API gw_status gw_store_edge_type(const gw_store *store, const char *name, size_t *position,
                                    gw_error *err);
GW_API gw_status gw_store_tensor(const gw_store *store, const char *name,
                                 const gw_tensor_info **out, gw_error *err);
GW_API gw_status gw_store_split(const gw_store *store, const char *name, const gw_split **out,
                                gw_error *err);
GW_API gw_status gw_store_edge_split(const gw_store *store, const char *name,
                                     const gw_edge_split **out, gw_error *err);

/* Translates the user's ids to indices. nodes may be ids itself. */
GW_API gw_status gw_store_index(const gw_store *store, const char *type, const int64_t *ids,
                                size_t count, int64_t *nodes, gw_error *err);
GW_API gw_status gw_store_index_texts(const gw_store *store, const char *type, gw_texts ids,
                                      int64_t *nodes, gw_error *err);

/* The id of a node of node_types[type], as text: a string of the store's, or a number written to
 * digits. NULL if there is no such node. */
GW_API const char *gw_store_id(const gw_store *store, size_t type, int64_t node, char digits[24]);

/* Reads ids or a mask, as import reads a split. Release *nodes with free(). */
GW_API gw_status gw_store_read_nodes(const gw_store *store, const char *type, const gw_input *input,
                                     int64_t **nodes, int64_t *count, gw_error *err);

/* Copies a node tensor's rows for nodes, in any order and with repeats, to rows. */
GW_API gw_status gw_store_gather(const gw_store *store, const char *tensor, const int64_t *nodes,
                                 size_t count, void *rows, gw_error *err);

/* How many edges of this type lead into each of nodes. */
GW_API gw_status gw_store_degrees(const gw_store *store, const char *edge_type,
                                  const int64_t *nodes, size_t count, int64_t *degrees,
                                  gw_error *err);

/* Reads every byte and checks it against the manifest. The error names the damaged file. */
GW_API gw_status gw_store_verify(const gw_store *store, const gw_resources *resources,
                                 gw_error *err);

GW_END_API
#endif

/* Batches: sampled subgraphs with their rows, or walks. */
#ifndef GRAPHWELL_BATCH_H
#define GRAPHWELL_BATCH_H

#include "store.h"

GW_BEGIN_API

#define GW_NO_NODE (-1) /* fills a walk past a dead end */

/* A batch's nodes of one type. */
typedef struct {
    int64_t count;
    int64_t offsets[GW_MAX_HOPS + 2]; /* seeds end at [1], the nodes new in hop h at [h + 2] */
    int64_t *n_id;                    /* [count] */
    int64_t *ids;   /* [count] the user's ids; NULL where they are n_id, or strings */
    int64_t *batch; /* [count] if disjoint: which of the batch's seeds or links each belongs to */
    gw_tensor *tensors; /* in the order asked for, each with count rows */
    size_t num_tensors;
} gw_batch_nodes;

/* A batch's edges of one type. Unless the subgraph is directional, all count as the first hop's. */
typedef struct {
    int64_t count;
    int64_t offsets[GW_MAX_HOPS + 1]; /* the edges of hop h end at [h + 1] */
    int64_t *edge_index; /* [2][count] positions among the source type's and destination type's */
    int64_t *e_id;       /* [count] rows of the input; NULL unless asked for */
    gw_tensor *tensors;
    size_t num_tensors;
} gw_batch_edges;

/* A sampled subgraph, with the meanings of PyG's loaders.
 *
 * n_id holds the seeds in order, repeats included, and then each hop's new nodes as first met.
 * Edge e runs from n_id[edge_index[e]] to n_id[edge_index[num_edges + e]]; within a hop the
 * destinations ascend. With seeds {1, 0}, fan-outs {-1, -1} and the edges
 * 3>1 2>0 4>2 1>0 0>1 2>1 5>4 3>2:
 *
 *   n_id        1 0 | 2 3 | 4            node_offsets  0 2 4 5
 *   edge_index  1 2 3 0 2 | 3 4          edge_offsets  0 5 7
 *               0 0 0 1 1 | 2 2
 *
 * The arrays are writable and 64-byte aligned. They stay valid until gw_batch_release, even if
 * the loader and the store are gone by then. */
typedef struct {
    int64_t epoch, number;
    int64_t batch_size;           /* seeds, links, walks, parts or roots */
    int64_t num_nodes, num_edges; /* of all types */
    int num_hops;
    bool padding; /* it repeats a seed of another rank, to keep step: leave it out of results */
    int64_t *input_id;  /* [batch_size] positions among the seeds; e_id if those are all edges */
    gw_array seed_time; /* [batch_size] int64 or float64, if times are used */

    /* Every type of the store, in its order, even if nothing of it was drawn. */
    gw_batch_nodes *node_types;
    gw_batch_edges *edge_types;
    size_t num_node_types, num_edge_types;

    /* The same for short, where there is only one type of nodes, or of edges. */
    int64_t node_offsets[GW_MAX_HOPS + 2], edge_offsets[GW_MAX_HOPS + 1];
    int64_t *n_id, *ids, *edge_index, *e_id;
    gw_tensor *tensors;
    size_t num_tensors;

    /* GW_LINKS: [2][num_pairs] positions, like edge_index. The batch_size links come first, and
     * then the negatives, of which pair i goes with link i % batch_size. The seed nodes are the
     * pairs' distinct ends in ascending order; if disjoint, all sources and then all destinations.
     */
    int64_t num_pairs;
    int64_t *edge_label_index;

    /* GW_WALKS: [batch_size][walk_nodes] node indices. Such a batch has no subgraph. */
    int64_t walk_nodes;
    int64_t *walks;
} gw_batch;

/* Gives the batch's memory back for reuse. Any thread may call it. Accepts NULL. */
GW_API void gw_batch_release(gw_batch *batch);

/* The steps that its walks took. */
GW_API int64_t gw_batch_steps(const gw_batch *batch);

/* Writes a batch of this store as a NumPy .npz file under PyG's field names, which begin with
 * their type's name and a colon if the store has several types. */
GW_API gw_status gw_batch_save(const gw_batch *batch, const gw_store *store, const char *path,
                               gw_error *err);

/* For copies to a device, which need pinned memory. The loader's blocks go round from batch to
 * batch, so each is pinned once: this gives the batch's block if it is new, and otherwise NULL, as
 * it does for a block that is small or an allocator's. The library then no longer frees that block
 * by itself. It keeps those that it is done with until gw_batch_unpin_retired, which any thread may
 * call: that passes each to unpin, and frees it. */
GW_API void *gw_batch_block_to_pin(gw_batch *batch, size_t *bytes);
GW_API void gw_batch_unpin_retired(void (*unpin)(void *block));

/* The source of batch memory, for callers who need their own. A batch's arrays
 * lie in one block, which must be 64-byte aligned; blocks are reused. allocate returns NULL on
 * failure. Both are called from any thread until the loader and all its batches are gone. */
typedef struct {
    void *(*allocate)(void *context, size_t bytes);
    void (*release)(void *context, void *block, size_t bytes);
    void *context;
} gw_allocator;

GW_END_API
#endif

/* Batches, and the loader that makes them. */
#ifndef GRAPHWELL_LOADER_H
#define GRAPHWELL_LOADER_H

#include "store.h"

GW_BEGIN_API

/* ---- Batches --------------------------------------------------------------------------------- */

/* A sampled subgraph, with the meanings of PyG's NeighborLoader.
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
    int64_t batch_size, num_nodes, num_edges;
    int num_hops;
    int64_t node_offsets[GW_MAX_HOPS + 2]; /* seeds end at [1], the nodes new in hop h at [h + 2] */
    int64_t edge_offsets[GW_MAX_HOPS + 1]; /* the edges of hop h end at [h + 1] */
    int64_t *n_id;                         /* [num_nodes] */
    int64_t *edge_index;                   /* [2][num_edges] */
    int64_t *input_id;                     /* [batch_size] each seed's position among the seeds */
    int64_t *e_id;      /* [num_edges] rows of the input; NULL unless asked for */
    int64_t *ids;       /* [num_nodes] the user's ids; NULL where they are n_id */
    gw_tensor *tensors; /* in the order asked for, each with num_nodes rows */
    size_t num_tensors;
} gw_batch;

/* Gives the batch's memory back for reuse. Any thread may call it. Accepts NULL. */
GW_API void gw_batch_release(gw_batch *batch);

/* Writes the batch as a NumPy .npz file under PyG's field names. */
GW_API gw_status gw_batch_save(const gw_batch *batch, const char *path, gw_error *err);

/* The source of batch memory, for callers who need their own: pinned memory, say. A batch's arrays
 * lie in one block, which must be 64-byte aligned; blocks are reused. allocate returns NULL on
 * failure. Both are called from any thread until the loader and all its batches are gone. */
typedef struct {
    void *(*allocate)(void *context, size_t bytes);
    void (*release)(void *context, void *block, size_t bytes);
    void *context;
} gw_allocator;

/* What a batch holds. */
typedef struct {
    const int64_t *fanouts; /* in-edges drawn per node, from the seeds outward; -1 takes all */
    int num_hops;
    bool replace;  /* draw with replacement */
    bool resample; /* DGL's rule: each hop expands all nodes so far, not only the new ones */
    bool edge_ids; /* fill e_id, at the cost of reading it */
    const char *const *tensors; /* names of the node tensors to gather */
    size_t num_tensors;
    /* More tensors, gathered after those from the caller's own arrays, a row for each node index.
     * Their data is borrowed for as long as the loader lives. */
    const gw_tensor *borrowed;
    size_t num_borrowed;
    uint64_t seed;
    gw_allocator allocator;
} gw_sample_options;

/* One batch, now, on the calling thread. It equals the first batch of an unshuffled loader. */
GW_API gw_status gw_store_sample(gw_store *store, const int64_t *seeds, size_t count,
                                 const gw_sample_options *options, gw_batch **out, gw_error *err);

/* ---- The loader ------------------------------------------------------------------------------ */

typedef struct gw_loader gw_loader;

typedef enum {
    GW_SHUFFLE_NONE,
    GW_SHUFFLE_UNIFORM,
    GW_SHUFFLE_COMMUNITY /* seeds of one part stay together: fewer reads, but correlated batches */
} gw_shuffle;

typedef struct {
    gw_sample_options sample;
    const char *split;    /* the seeds: a split, */
    const int64_t *seeds; /* or these nodes, or every node if both are NULL */
    size_t num_seeds;
    int64_t batch_size; /* default: 1,024 */
    gw_shuffle shuffle;
    bool drop_last;
    int64_t max_batches; /* ends each epoch early, so that nothing is read ahead in vain */
    bool replay; /* every epoch repeats the batches of epoch 0, from scratch files where they fit */
    size_t work_bytes; /* set aside from the budget for each expanded node: a model's activations */
} gw_loader_options;

/* Fails with GW_ENOMEM, naming the amount needed, if the budget cannot hold two batches. The
 * loader keeps its store open. Batches depend on the store and these options alone: not on the
 * threads, the budget, the reader, scratch files or where an epoch was resumed. */
GW_API gw_status gw_loader_create(gw_store *store, const gw_loader_options *options,
                                  gw_loader **out, gw_error *err);
GW_API void gw_loader_free(gw_loader *loader);

GW_API int64_t gw_loader_length(const gw_loader *loader); /* batches in an epoch */

/* Hands over the next batch. At the end of an epoch *out is NULL, and the following call begins
 * the next epoch. The budget covers two batches in the caller's hands; keeping more never blocks.
 * After a failure the position is unchanged and the call may be repeated. */
GW_API gw_status gw_loader_next(gw_loader *loader, gw_batch **out, gw_error *err);

/* Waits at most timeout_ms. *ready says whether gw_loader_next would now return at once. */
GW_API gw_status gw_loader_wait(gw_loader *loader, int timeout_ms, bool *ready, gw_error *err);

/* Makes gw_loader_next fail with GW_ECANCELED, within 50 ms if it is waiting, until the next
 * gw_loader_seek. Safe from any thread and from a signal handler. */
GW_API void gw_loader_cancel(gw_loader *loader);

/* The batch that comes next. Save it to resume a loader that has the same options. */
typedef struct {
    int64_t epoch, batch;
} gw_position;

GW_API gw_position gw_loader_tell(const gw_loader *loader);

/* Moves to position and frees all that was read ahead. */
GW_API gw_status gw_loader_seek(gw_loader *loader, gw_position position, gw_error *err);

/* How the budget is divided, in bytes. */
typedef struct {
    size_t budget;
    size_t resident; /* arrays that stay in memory */
    size_t batches;  /* handed out or being filled, and the caller's work_bytes */
    size_t sampling; /* seeds, subgraphs sampled ahead and read buffers */
    size_t hot_rows;
    size_t window; /* rows read for coming batches */
    size_t scratch;
    bool topology_resident, tensors_resident;
    int64_t sampled_together, window_batches;
    const char *reader; /* "memory", "mmap" or "direct" */
} gw_plan;

/* The current or latest epoch. Stages overlap, so their times can add up to more than seconds. */
typedef struct {
    gw_plan plan;
    int64_t batches, nodes, edges;
    double seconds;
    double sampling_seconds, reading_seconds, writing_seconds, gathering_seconds;
    double idle_seconds;    /* the loader waited for the caller */
    double stalled_seconds; /* the caller waited for the loader */
    size_t read_bytes, written_bytes;
    size_t used_bytes;      /* of the rows in the batches */
    const char *bottleneck; /* one line: what limits the speed, and what would help */
} gw_report;

GW_API gw_report gw_loader_report(gw_loader *loader);

GW_END_API
#endif

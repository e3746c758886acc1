/* The loader, which makes batches. docs/sampling.md says what is drawn. */
#ifndef GRAPHWELL_LOADER_H
#define GRAPHWELL_LOADER_H

#include "batch.h"
#include "ranks.h"

GW_BEGIN_API

/* ---- What a batch holds ---------------------------------------------------------------------- */

typedef struct {
    const char *edge_type;
    const int64_t *fanouts; /* [num_hops] */
} gw_typed_fanouts;

typedef enum {
    GW_DIRECTIONAL,   /* the edges that were drawn */
    GW_BIDIRECTIONAL, /* those and their reverses, each pair of nodes once */
    GW_INDUCED        /* every edge among the nodes that were drawn */
} gw_subgraph_type;

/* Only what is no later than its seed's time is drawn, at every hop. This implies disjoint. */
typedef struct {
    const char *tensor;   /* of nodes or of edges. Types that lack it are not filtered. */
    bool latest;          /* take the most recent, in place of a uniform draw */
    bool strictly_before; /* leave out the seed's own time too */
    double window;        /* and what is older than the seed's time minus this, unless it is 0 */
} gw_time_options;

/* Rows of a node tensor that the caller holds elsewhere: on a GPU, say. In a batch, the tensor has
 * the rows of only the other nodes, in their order. */
typedef struct {
    const char *tensor;
    const int64_t *nodes;
    size_t count;
} gw_omitted_rows;

typedef struct {
    const int64_t *fanouts; /* in-edges drawn per node and edge type, from the seeds outward; -1
                               takes all */
    int num_hops;
    bool replace;  /* draw with replacement */
    bool resample; /* DGL's rule: each hop expands all nodes so far, not only the new ones */
    bool edge_ids; /* fill e_id, at the cost of reading it */
    const char *const *tensors; /* names of the node tensors to gather */
    size_t num_tensors;
    /* More tensors, gathered after those from the caller's own arrays, a row for each node index,
     * and named like "paper:x" if there are several types. Their data is borrowed for as long as
     * the loader lives. */
    const gw_tensor *borrowed;
    size_t num_borrowed;
    uint64_t seed;
    gw_allocator allocator;

    const char *const *edge_tensors;
    size_t num_edge_tensors;
    const gw_typed_fanouts
        *typed_fanouts; /* in place of fanouts; NULL fanouts mean 0 for the rest */
    size_t num_typed_fanouts;
    gw_subgraph_type subgraph;
    bool disjoint; /* each seed gets a subgraph of its own */
    bool labor;    /* the nodes of a hop favour the same neighbours, so that fewer rows are read */
    const char *weights; /* an edge tensor to draw by. Types that lack it are drawn uniformly. */
    gw_time_options time;

    bool keep_narrow; /* hand narrow tensors out as docs/format.md has them, unless being written */
    gw_omitted_rows omitted;
} gw_sample_options;

/* ---- What an epoch goes through -------------------------------------------------------------- */

typedef enum {
    GW_NODES,    /* the neighbourhoods of seed nodes */
    GW_LINKS,    /* those of both ends of seed links, and of negatives */
    GW_WALKS,    /* walks from seed nodes, along out-edges */
    GW_CLUSTERS, /* Cluster-GCN: batch_size of the store's parts, with the edges among them */
    GW_SAINT     /* GraphSAINT: the subgraph that walks from batch_size random roots induce */
} gw_batch_kind;

typedef enum { GW_HIDE_BOTH_WAYS, GW_HIDE_FORWARD, GW_HIDE_NOTHING } gw_hide;

typedef struct {
    double negatives; /* for each link; a batch's total is rounded up */
    bool triplet;     /* a negative keeps its link's source. If not, both its ends are drawn. */
    bool unchecked;   /* a negative may be a true edge, or join a node to itself, as in PyG */
    gw_hide hide;     /* which edges between a link's ends are kept out of the subgraph */
    /* The edge type of the links' reverses. Default: "rev_" and their own; or else their own, if
     * it joins a node type to itself; or else the only one that runs the other way. */
    const char *reverse;
    const char *source_weights, *destination_weights; /* node tensors to draw negatives by */
} gw_link_options;

/* Steps are drawn by sample.weights, if that is given. */
typedef struct {
    int64_t length;    /* steps */
    int64_t repeats;   /* walks from each seed; default: 1 */
    double p, q;       /* node2vec's return and in-out parameters; default: 1 */
    gw_texts metapath; /* the edge types to follow, round and round; default: the only one */
    bool stay;         /* repeat the node at a dead end, as PyG does, in place of GW_NO_NODE */
    /* For GW_SAINT. If above 0, subgraphs are drawn ahead until they hold each node so many times
     * on average, and batches get the tensors node_norm and edge_norm from their counts. */
    double coverage;
} gw_walk_options;

typedef enum {
    GW_SHUFFLE_NONE,
    GW_SHUFFLE_UNIFORM,
    GW_SHUFFLE_COMMUNITY /* seeds of one part stay together: fewer reads, but correlated batches */
} gw_shuffle;

typedef struct {
    gw_sample_options sample;
    /* The seeds: a split, or a list, or if both are NULL every node or edge of the type. For
     * GW_LINKS the split is an edge split, and the list is [num_seeds][2]: source, destination. */
    const char *split;
    const int64_t *seeds;
    size_t num_seeds;
    int64_t
        batch_size; /* default: 1,024; for walks, which it does not change, what suits the budget */
    gw_shuffle shuffle;
    bool drop_last;
    /* Ends each epoch early, so that nothing is read ahead in vain. GW_SAINT needs it. */
    int64_t max_batches;
    bool replay; /* every epoch repeats the batches of epoch 0, from scratch files where they fit */
    size_t work_bytes; /* set aside from the budget for each expanded node: a model's activations */
    size_t work_fixed_bytes; /* and once, while the loader runs: its weights, say */

    gw_batch_kind kind;
    const char *type; /* of the seed nodes or links; default: the split's, or the only one */
    const uint8_t *seed_types; /* or for GW_NODES, each listed seed's position in node_types */
    gw_array seed_times; /* one for each seed, or with ndim 0 for all; default: the node's or stored
                            edge's own */
    gw_link_options links;
    gw_walk_options walks;
    gw_rank_options ranks;

    /* Optional: follows, and may cancel, the building of arrays in gw_loader_create. */
    gw_progress_fn progress;
    void *progress_context;
} gw_loader_options;

/* The first batch of an unshuffled loader, now. By default it has all the seeds. The calling thread
 * makes it, with helpers if it is large, and the store keeps the buffers for the next call. */
GW_API gw_status gw_store_batch(gw_store *store, const gw_loader_options *options, gw_batch **out,
                                gw_error *err);

/* The same for nodes of the only type. */
GW_API gw_status gw_store_sample(gw_store *store, const int64_t *seeds, size_t count,
                                 const gw_sample_options *options, gw_batch **out, gw_error *err);

/* ---- The loader ------------------------------------------------------------------------------ */

typedef struct gw_loader gw_loader;

/* Fails with GW_ENOMEM, naming the amount needed, if the budget cannot hold two batches. The
 * loader keeps its store open. Batches depend on the store and these options alone: not on the
 * threads, the budget, the reader, scratch files or where an epoch was resumed.
 *
 * Weights, times, walks on directed edges and the list of all links need arrays that the store
 * lacks. The first loader of a handle to need one builds it here, in a file without a name. */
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

typedef struct {
    int64_t walks, steps;
    int64_t padding; /* past a dead end in an array of integers: -1, or else below every id */
} gw_walk_file;

/* Writes the rest of an epoch of walks in the user's ids, whole or not at all. A .npy file gets an
 * array of integers, or of byte strings padded with empty ones. Any other gets a line for each
 * walk, with commas if it is a .csv file and otherwise spaces. Of resources, which may be NULL,
 * only the progress is used. */
GW_API gw_status gw_loader_save_walks(gw_loader *loader, const char *path,
                                      const gw_resources *resources, gw_walk_file *result,
                                      gw_error *err);

/* How the budget is divided, in bytes. Of ranks that share one, each shows its part. */
typedef struct {
    size_t budget;
    size_t resident; /* arrays that stay in memory */
    size_t batches;  /* handed out or being filled, and the caller's work_bytes */
    size_t sampling; /* seeds, subgraphs sampled ahead and read buffers */
    size_t hot_rows;
    size_t window; /* rows read for coming batches */
    size_t scratch;
    bool topology_resident, tensors_resident;
    bool shares_sweeps; /* with other ranks */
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
    double exchanging_seconds; /* with other ranks, on the caller's thread */
    size_t sent_bytes;
    size_t used_bytes;      /* of the rows in the batches */
    const char *bottleneck; /* one line: what limits the speed, and what would help */
} gw_report;

GW_API gw_report gw_loader_report(gw_loader *loader);

GW_END_API
#endif

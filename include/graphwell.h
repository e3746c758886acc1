/* Graphwell: an out-of-core data engine for graph neural networks.
 *
 * gw_import builds a store, gw_store_open maps it, and a gw_loader turns it into mini-batches.
 *
 * Errors    A call that can fail returns a gw_status and takes an optional gw_error last. The
 *           library never prints or exits. On failure, handles are NULL and nothing is left on
 * disk. Options   Zero is the default of every field, so start from {0} and name what you need.
 * Indices   Nodes are numbered 0..N-1 and edges by their row in the input. The order on disk never
 *           shows. Every index in this interface is an int64_t.
 * Borrowing Arguments are read during the call only, unless their comment says otherwise.
 * Threads   A store may be shared by threads. A loader belongs to one thread at a time. Work runs
 *           on the library's own threads and changes no global OpenMP setting.
 * fork      Stores, loaders and batches stay usable in the child. */
#ifndef GRAPHWELL_H
#define GRAPHWELL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GW_VERSION "0.1.0"
#define GW_API __attribute__((visibility("default")))

#define GW_MAX_NODES 4294967294 /* 2^32 - 2 */
#define GW_MAX_HOPS 32
#define GW_MAX_DIMS 8
#define GW_MAX_NAME 128   /* bytes in the name of a tensor or split */
#define GW_MAX_TENSORS 32 /* in one batch */
#define GW_MAX_THREADS 1024

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum {
    GW_OK = 0,
    GW_EINVAL,   /* an argument makes no sense */
    GW_ERANGE,   /* an id, index or size is out of range */
    GW_ENOENT,   /* no such file */
    GW_ENAME,    /* no such tensor or split */
    GW_EEXIST,   /* the destination exists or is being written */
    GW_EIO,      /* the system refused a read or write */
    GW_EFORMAT,  /* a malformed file or damaged store */
    GW_EVERSION, /* a store from a later release */
    GW_ENOMEM,   /* no memory, or a budget that is too small */
    GW_ECANCELED
} gw_status;

typedef struct {
    gw_status status;
    char message[1024]; /* one line: the file, the value and the cause */
} gw_error;

/* Fills err, if given, and returns status. For callbacks and libraries built on this one. */
GW_API gw_status gw_fail(gw_error *err, gw_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* ---- Arrays ---------------------------------------------------------------------------------- */

typedef enum {
    GW_BOOL,
    GW_I8,
    GW_U8,
    GW_I16,
    GW_U16,
    GW_I32,
    GW_U32,
    GW_I64,
    GW_U64,
    GW_F16,
    GW_F32,
    GW_F64
} gw_dtype;

/* A dense row-major array in the machine's byte order. It does not own its data. */
typedef struct {
    void *data;
    gw_dtype dtype;
    int ndim;
    int64_t shape[GW_MAX_DIMS];
} gw_array;

GW_API size_t gw_dtype_size(gw_dtype dtype);
GW_API const char *gw_dtype_name(gw_dtype dtype); /* NumPy's: "float32" */
GW_API size_t gw_array_row_bytes(const gw_array *array);
GW_API void gw_convert_to_float(const void *values, gw_dtype dtype, size_t count, float *out);

/* ---- Resources ------------------------------------------------------------------------------- */

/* Called on the caller's thread about twenty times a second. Return false to cancel the job. */
typedef bool (*gw_progress_fn)(void *context, const char *stage, int64_t done, int64_t total);

typedef struct {
    size_t memory; /* bytes; default: 80% of what the machine or container has free */
    int threads;   /* default: the CPUs that the process may use */
    gw_progress_fn progress;
    void *progress_context;
} gw_resources;

/* Reads a size such as "4G", "512MiB" or "1.5 GB". Units are powers of 1,024. */
GW_API gw_status gw_parse_size(const char *text, size_t *bytes, gw_error *err);

typedef struct {
    char text[24];
} gw_size_text;

GW_API gw_size_text gw_format_size(size_t bytes); /* "1.50 GiB" */

/* Runs job on a thread of the library's own while this one reports progress, which keeps OpenMP
 * usable after fork. The job should pass its progress to gw_task_report and stop when that fails.
 */
typedef struct gw_task gw_task;
typedef gw_status (*gw_job_fn)(gw_task *task, void *argument, gw_error *err);
GW_API gw_status gw_task_run(const gw_resources *resources, gw_job_fn job, void *argument,
                             gw_error *err);
GW_API gw_status gw_task_report(gw_task *task, const char *stage, int64_t done, int64_t total,
                                gw_error *err);

/* ---- Building a store ------------------------------------------------------------------------ */

/* Data from the file at path or, if path is NULL, from array. */
typedef struct {
    const char *name;
    const char *path;
    gw_array array;
} gw_input;

typedef enum { GW_ORDER_METIS, GW_ORDER_INPUT } gw_order;

typedef struct {
    gw_input edges;          /* (source, destination): text, or integers shaped (2, M) or (M, 2) */
    const char *columns;     /* of a text file, by name or number from 1: "from,to" or "2,3" */
    bool undirected;         /* store each pair once in both directions */
    int64_t num_nodes;       /* default: the rows of the tensors, else the ids in the edges */
    const gw_input *tensors; /* .npy files or arrays, a row for each node */
    size_t num_tensors;
    const gw_input *splits; /* node ids (text, .npy or array), or a boolean mask */
    size_t num_splits;
    const char *const *class_names; /* optional: UTF-8, for the labels 0, 1, ... */
    size_t num_class_names;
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

/* ---- Reading a store ------------------------------------------------------------------------- */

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
} gw_store_options;

/* Maps the store and checks its file sizes, reading none of the data. options may be NULL. */
GW_API gw_status gw_store_open(const char *path, const gw_store_options *options, gw_store **out,
                               gw_error *err);

/* The files stay open until the store's last loader is freed. Accepts NULL. */
GW_API void gw_store_close(gw_store *store);

typedef struct {
    const char *name;
    gw_array array;
} gw_tensor;

typedef struct {
    const char *name;
    const int64_t *nodes;
    int64_t count;
    int64_t without_in_edges;
} gw_split;

#define GW_DEGREE_BINS 41

typedef struct {
    const char *path;
    int format_version;
    int64_t num_nodes, num_edges;
    bool directed; /* some edge lacks its reverse */
    gw_order order;
    int64_t parts, cut_edges; /* edges whose ends lie in different parts */
    int64_t max_degree;
    int64_t degree_bins[GW_DEGREE_BINS]; /* nodes with in-degree 0, 1, 2-3, 4-7, ... */
    const int64_t *ids; /* ascending: the user's id of each index, or NULL if they are equal */
    const gw_tensor *tensors; /* types and shapes only: read rows with gw_store_gather */
    size_t num_tensors;
    const gw_split *splits;
    size_t num_splits;
    const char *const *class_names;
    size_t num_class_names;
    size_t topology_bytes, total_bytes;
    size_t memory; /* the budget and threads in force */
    int threads;
} gw_store_info;

/* These results live as long as the store. */
GW_API const gw_store_info *gw_store_describe(const gw_store *store);
GW_API gw_status gw_store_tensor(const gw_store *store, const char *name, const gw_tensor **out,
                                 gw_error *err);
GW_API gw_status gw_store_split(const gw_store *store, const char *name, const gw_split **out,
                                gw_error *err);

/* Translates the user's ids to indices. nodes may be ids itself. */
GW_API gw_status gw_store_index(const gw_store *store, const int64_t *ids, size_t count,
                                int64_t *nodes, gw_error *err);

/* Reads ids or a mask, as import reads a split. Release *nodes with free(). */
GW_API gw_status gw_store_read_nodes(const gw_store *store, const gw_input *input, int64_t **nodes,
                                     int64_t *count, gw_error *err);

/* Copies the tensor's rows for nodes, in any order and with repeats, to rows. */
GW_API gw_status gw_store_gather(const gw_store *store, const char *tensor, const int64_t *nodes,
                                 size_t count, void *rows, gw_error *err);

/* The in-degrees of nodes. */
GW_API gw_status gw_store_degrees(const gw_store *store, const int64_t *nodes, size_t count,
                                  int64_t *degrees, gw_error *err);

/* Reads every byte and checks it against the manifest. The error names the damaged file. */
GW_API gw_status gw_store_verify(const gw_store *store, const gw_resources *resources,
                                 gw_error *err);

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

#ifdef __cplusplus
}
#endif
#endif

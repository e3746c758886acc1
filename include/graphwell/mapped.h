/* Mapped tensors: one array on disk, alone or in a store, read and written by row. */
#ifndef GRAPHWELL_MAPPED_H
#define GRAPHWELL_MAPPED_H

#include "store.h"

GW_BEGIN_API

/* Lookups may run side by side. Processes that map one file share its pages. */
typedef struct gw_mapped gw_mapped;

typedef enum {
    GW_MODE_READ,   /* NumPy's r */
    GW_MODE_UPDATE, /* r+ */
    GW_MODE_CREATE, /* w+: zeros, in place of any tensor that is there */
    GW_MODE_COPY    /* c: changes stay in this process */
} gw_mode;

typedef struct {
    gw_mode mode;
    const char *name; /* of the tensor, if the path is a store or safetensors */
    /* The dtype and shape, to create a tensor or to open a raw file: one whose name does not end in
     * .npy. To open, shape[0] may be -1 for as many rows as there are. */
    gw_array array;
    uint64_t offset; /* of a raw file's data */
    size_t memory;   /* a larger tensor's cold rows are read past the page cache; default as in */
    int threads;     /* gw_resources */
} gw_mapped_options;

/* A writable file has its disk space from the start, so that a full disk is an error here. options
 * may be NULL. */
GW_API gw_status gw_mapped_open(const char *path, const gw_mapped_options *options, gw_mapped **out,
                                gw_error *err);

/* A store's node tensor, whose rows go by node index. While it is open for update it is unsealed:
 * it has no checksum, other writers are refused, and this store's loaders read its rows as they
 * hand each batch over. It keeps the store open. */
GW_API gw_status gw_store_map(gw_store *store, const char *name, gw_mode mode, gw_mapped **out,
                              gw_error *err);

/* Flushes and seals the tensor, and frees it even if that fails. Accepts NULL. */
GW_API gw_status gw_mapped_close(gw_mapped *tensor, gw_error *err);

typedef struct {
    const char *path;
    gw_mode mode;
    /* The rows as they are handed out: float32 if they are stored narrow, or as bfloat16. data is
     * the mapping if that holds just these rows in this order, and otherwise NULL. */
    gw_array array;
    gw_array stored; /* as they lie in the mapping, which stays valid until the close */
} gw_mapped_info;

GW_API const gw_mapped_info *gw_mapped_describe(const gw_mapped *tensor);

/* ids come in any order and may repeat; in an update, the last counts. If one is out of range,
 * nothing is written. Cold rows are read in the order of the file, many at once. */
GW_API gw_status gw_mapped_lookup(gw_mapped *tensor, const int64_t *ids, size_t count, void *rows,
                                  gw_error *err);
GW_API gw_status gw_mapped_update(gw_mapped *tensor, const int64_t *ids, size_t count,
                                  const void *rows, gw_error *err);

/* Starts loading these rows, and returns. */
GW_API gw_status gw_mapped_announce(gw_mapped *tensor, const int64_t *ids, size_t count,
                                    gw_error *err);

/* Consecutive rows. Those of a plain file do not pass through the mapping, so take no memory. */
GW_API gw_status gw_mapped_read(gw_mapped *tensor, int64_t first, size_t count, void *rows,
                                gw_error *err);
GW_API gw_status gw_mapped_write(gw_mapped *tensor, int64_t first, size_t count, const void *rows,
                                 gw_error *err);

/* Grows a .npy or raw file. A .npy file's header counts the new rows from the next flush. */
GW_API gw_status gw_mapped_append(gw_mapped *tensor, const void *rows, size_t count, gw_error *err);

/* What was written before this survives a crash or a power cut. */
GW_API gw_status gw_mapped_flush(gw_mapped *tensor, gw_error *err);

/* Flushes, and restores the checksum of a store's tensor, which is read-only from then on. */
GW_API gw_status gw_mapped_seal(gw_mapped *tensor, gw_error *err);

/* Makes count rows of out from as many of rows. It is called from several threads, and a store's
 * rows come in no particular order. */
typedef gw_status (*gw_transform_fn)(void *context, const void *rows, size_t count, void *out,
                                     gw_error *err);

/* Writes a new tensor, in one step and within the budget: the .npy file out or, from a store's
 * tensor, the tensor out of that store. row gives its dtype and its shape past the first axis. */
GW_API gw_status gw_mapped_transform(gw_mapped *tensor, const char *out, gw_array row,
                                     gw_transform_fn transform, void *context,
                                     const gw_resources *resources, gw_error *err);

/* The same for float32 rows of L2 norm 1. A row of zeros stays as it is. */
GW_API gw_status gw_mapped_normalize(gw_mapped *tensor, const char *out,
                                     const gw_resources *resources, gw_error *err);

/* ---- Residency ------------------------------------------------------------------------------- */

typedef enum {
    GW_ADVISE_NORMAL,
    GW_ADVISE_SEQUENTIAL,
    GW_ADVISE_RANDOM,
    GW_ADVISE_HUGE_PAGES,
    GW_ADVISE_PRELOAD, /* returns when all of it is in memory */
    GW_ADVISE_LOCK,
    GW_ADVISE_UNLOCK,
    GW_ADVISE_EVICT /* flushes first. Pages that other processes map stay. */
} gw_advice;

GW_API gw_status gw_mapped_advise(gw_mapped *tensor, gw_advice advice, gw_error *err);

/* In bytes. Both are -1 where the kernel will not tell: for a file that one may not write. */
typedef struct {
    int64_t bytes, resident;
    int64_t shared; /* of those, mapped elsewhere too: an estimate from a sample of pages */
} gw_residency;

GW_API gw_status gw_mapped_residency(gw_mapped *tensor, gw_residency *residency, gw_error *err);

/* ---- Learning an embedding table ------------------------------------------------------------- */

/* The rules of torch.optim.Adagrad or, with moments, of SparseAdam. */
typedef struct {
    gw_mapped *weights, *squares, *moments; /* writable, float32, and of one shape and order */
    double learning_rate, epsilon;
    double beta1, beta2; /* Adam's */
    int64_t step;        /* Adam's, from 1 */
} gw_sparse_step;

/* Updates the rows of ids, whose gradients add up where they repeat. */
GW_API gw_status gw_mapped_step(const gw_sparse_step *step, const int64_t *ids, size_t count,
                                const float *gradients, gw_error *err);

GW_END_API
#endif

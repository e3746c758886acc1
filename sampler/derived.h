/* Arrays that samplers need and a store lacks. They are built in passes through the store's files,
 * within a budget, and kept in files without names. From then on they are read like its own. */
#pragma once

#include "base/task.h"
#include "sampler/values.h"

/* Starts as {0}. Each kind fills what it needs. */
typedef struct {
    gw_csr csr;         /* its edge_ids are places in the CSR that it came from */
    gw_array_file keys; /* int64, for each edge */
    gw_array_file more[2];
    gw_time_scale scale;
} gw_derived;

gw_status gw_derived_visit(gw_derived *derived, gw_array_visitor visit, void *context,
                           gw_error *err);
void gw_derived_free(gw_derived *derived);

/* What one is built from. */
typedef struct {
    const gw_store *store;
    size_t type; /* of the edges, for messages */
    const gw_csr *csr;
    uint64_t num_sources;
    gw_values values; /* optional: for each edge, or if by_source for each source node */
    bool by_source;
    const void *more;
    size_t scratch_room; /* what is left of the store's scratch size */
} gw_derivation;

typedef gw_status (*gw_derive_fn)(const gw_derivation *from, gw_task *task, gw_derived *out,
                                  gw_error *err);

/* Each row in the order of its values, which become the keys: times as they are, and weights as
 * running sums. Edges without weight are left out. */
gw_status gw_derive_ordered(const gw_derivation *from, gw_task *task, gw_derived *out,
                            gw_error *err);

/* The CSR of out-edges, with any weights as the doubles in keys. */
gw_status gw_derive_transposed(const gw_derivation *from, gw_task *task, gw_derived *out,
                               gw_error *err);

/* The edges in the order of the input: more[0] is destination << 32 | source, more[1] is e_id, and
 * keys are any times. */
gw_status gw_derive_links(const gw_derivation *from, gw_task *task, gw_derived *out, gw_error *err);

/* ---- For builders ---- */

/* The scratch directory, or else TMPDIR, or else /var/tmp. */
const char *gw_derived_directory(const gw_store *store);

/* Fails unless so many bytes fit there. */
gw_status gw_derivation_check_room(const gw_derivation *from, uint64_t bytes, gw_error *err);

/* Starts as {0}. */
typedef struct {
    gw_array_writer writer;
    gw_file kept;
    bool evicts;
} gw_derived_writer;

gw_status gw_derived_writer_open(gw_derived_writer *writer, const gw_store *store,
                                 const gw_task *task, gw_dtype dtype, gw_array_file *result,
                                 gw_error *err);

/* Maps the result. Does nothing to a writer that was not opened. */
gw_status gw_derived_writer_close(gw_derived_writer *writer, gw_error *err);
void gw_derived_writer_free(gw_derived_writer *writer);

/* Whole rows of a CSR. The arrays are the visitor's to change. */
typedef struct {
    uint64_t first_row, first_edge;
    size_t rows, count;
    uint64_t *offsets; /* [rows + 1], from 0 */
    uint32_t *sources;
    int64_t *keys; /* if there are values */
    int thread;
    gw_buffer room[4], work[3]; /* work is for the visitor */
} gw_stretch;

typedef gw_status (*gw_stretch_fn)(void *context, gw_stretch *stretch, gw_error *err);

/* Passes through the CSR in this much memory: work in parallel, then finish in order. Either may be
 * NULL. Refuses values that are not times or weights, naming the edge or node. */
gw_status gw_derivation_pass(const gw_derivation *from, gw_task *task, size_t memory,
                             gw_stretch_fn work, gw_stretch_fn finish, void *context,
                             gw_error *err);

/* Reads the stretch's e_id to ids. */
gw_status gw_stretch_read_ids(const gw_csr *csr, const gw_stretch *stretch, int64_t *ids,
                              gw_error *err);

/* A table with a row for each node or edge: in memory if the budget has room, and else in a file.
 */
#pragma once

#include "base/task.h"
#include "store/change.h"
#include "store/store.h"

/* What one job may still use. */
typedef struct {
    gw_store *store;
    gw_task *task;
    size_t room;         /* of memory. Each step plans within what the tables leave. */
    size_t reserve;      /* the least that a step needs, which tables never take */
    size_t scratch_room; /* for temporary files */
} gw_allowance;

gw_allowance gw_allowance_start(gw_store *store, gw_task *task);

/* Fails, naming a budget that would do, unless there is room for these bytes and the reserve. */
gw_status gw_allowance_take(gw_allowance *space, size_t bytes, gw_error *err);

/* gw_task_run with the store's defaults. */
gw_status gw_allowance_run(const gw_store *store, const gw_resources *resources, gw_job_fn job,
                           void *argument, gw_error *err);

/* Checks that a tensor may be saved under this name, and begins the change unless it has begun.
 * That takes the store's lock, so that no work is done in vain. */
gw_status gw_claim_name(const gw_store *store, const char *name, bool replace, gw_change *change,
                        gw_error *err);

enum { GW_MAX_STRIP_ROWS = 1024, GW_MAX_ROW_WIDTH = 1 << 24 };

/* The indices of the nodes in these slots. */
gw_status gw_read_indices(const gw_store *store, uint64_t first, size_t count, uint32_t *indices,
                          gw_error *err);

/* Starts as {0}, and must not move. */
typedef struct {
    gw_allowance *space;
    gw_column column;
    gw_dtype dtype;
    size_t width; /* values in a row */
    uint64_t count;
    size_t held_bytes, scratch_bytes;
    gw_buffer memory;
    gw_array_file file;     /* if the table has its own */
    float *by_index;        /* if it only passes its rows on to this array of the caller's */
    gw_array_writer writer; /* while it is being saved in the store */
} gw_rows;

/* A stored array, which is read from its file. */
void gw_rows_borrow(gw_rows *rows, gw_allowance *space, gw_column column, gw_array shape);

/* Reads a stored array through its mapping from now on, if that fits. */
void gw_rows_hold(gw_rows *rows);

/* These start an empty table, to be filled by gw_rows_put and then sealed. */
gw_status gw_rows_create(gw_rows *rows, gw_allowance *space, gw_dtype dtype, uint64_t count,
                         size_t width, gw_error *err);
gw_status gw_rows_create_saved(gw_rows *rows, gw_allowance *space, gw_change *change,
                               const char *name, uint64_t count, size_t width, gw_error *err);
void gw_rows_create_by_index(gw_rows *rows, gw_allowance *space, float *array, uint64_t count,
                             size_t width);
gw_status gw_rows_seal(gw_rows *rows, const gw_change *change, gw_error *err);
void gw_rows_free(gw_rows *rows);

/* Whether gw_rows_put must get the rows in order. If not, it is thread-safe. */
static inline bool gw_rows_are_ordered(const gw_rows *rows) {
    return rows->writer.file.path;
}

/* Where to build the rows from first on: in the table itself if possible, and else in spare. */
static inline void *gw_rows_place(const gw_rows *rows, uint64_t first, void *spare) {
    return rows->memory.data ? (char *)rows->memory.data + first * rows->column.stride : spare;
}

gw_status gw_rows_put(gw_rows *rows, uint64_t first, size_t count, const void *data, gw_error *err);

/* As they are stored. Thread-safe. */
gw_status gw_rows_read(const gw_rows *rows, uint64_t first, size_t count, void *out, gw_error *err);

static inline bool gw_rows_are_floats(const gw_rows *rows) {
    return rows->dtype == GW_F32 && rows->column.stride == rows->width * sizeof(float);
}

/* The spare memory that gw_rows_as_floats needs for each row. */
static inline size_t gw_rows_widening_bytes(const gw_rows *rows) {
    size_t unconverted = rows->dtype == GW_F32 ? 0 : rows->column.width;
    return gw_rows_are_floats(rows) ? 0 : gw_round_up(rows->width * sizeof(float), 8) + unconverted;
}

/* At most GW_MAX_STRIP_ROWS stored rows. */
const float *gw_rows_as_floats(const gw_rows *rows, const char *stored, size_t count, void *spare);

/* Copies scattered rows as floats, in one sweep if they are in a file. */
gw_status gw_rows_gather(const gw_rows *rows, const uint32_t *wanted, size_t count, float *out,
                         gw_error *err);

/* Its memory for each row, the caller's two arrays included. The reserve covers the sweep. */
static inline size_t gw_rows_gather_bytes(const gw_rows *rows) {
    return sizeof(uint32_t) + rows->width * sizeof(float) + 2 * sizeof(uint64_t) +
           (rows->dtype == GW_F32 ? 0 : rows->column.width);
}

/* ---- Reading front to back ---- */

typedef struct {
    const char *data; /* as stored */
    uint64_t first, end;
} gw_window;

typedef struct {
    uint64_t first, end;
    size_t window_rows;
    gw_status (*visit)(void *context, gw_window window, gw_error *err);
    void *context;
} gw_scan;

/* The next windows load while one is visited. */
gw_status gw_rows_scan(const gw_rows *rows, gw_scan scan, gw_error *err);

static inline size_t gw_scan_bytes(size_t window_rows, size_t row_bytes) {
    return GW_READER_SLOTS * (gw_round_up(window_rows * row_bytes, GW_PAGE) + GW_PAGE);
}

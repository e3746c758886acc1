/* What every part of the interface uses: errors, arrays and resources. */
#ifndef GRAPHWELL_BASE_H
#define GRAPHWELL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define GW_BEGIN_API extern "C" {
#define GW_END_API }
#else
#define GW_BEGIN_API
#define GW_END_API
#endif

GW_BEGIN_API

#define GW_VERSION "0.1.0"
#define GW_API __attribute__((visibility("default")))

#define GW_MAX_NODES 4294967294 /* 2^32 - 2 */
#define GW_MAX_HOPS 32
#define GW_MAX_DIMS 8
#define GW_MAX_NAME 128   /* bytes in the name of a tensor, split or type */
#define GW_MAX_TENSORS 32 /* in one batch */
#define GW_MAX_THREADS 1024
#define GW_MAX_TYPES 256 /* of nodes, and of edges */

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
    GW_F64,
    GW_BF16
} gw_dtype;

/* A dense row-major array in the machine's byte order. It does not own its data. */
typedef struct {
    void *data;
    gw_dtype dtype;
    int ndim;
    int64_t shape[GW_MAX_DIMS];
} gw_array;

/* UTF-8 strings. */
typedef struct {
    const char *const *items;
    size_t count;
} gw_texts;

typedef struct {
    const char *name;
    gw_array array;
} gw_tensor;

/* Data from the file at path or, if path is NULL, from array. */
typedef struct {
    const char *name;
    const char *path;
    gw_array array;
    bool has_header; /* the file is text whose first row is known to name the columns */
} gw_input;

GW_API size_t gw_dtype_size(gw_dtype dtype);
GW_API const char *gw_dtype_name(gw_dtype dtype); /* NumPy's: "float32" */
GW_API bool gw_dtype_named(const char *name, size_t length, gw_dtype *dtype);
GW_API size_t gw_array_row_bytes(const gw_array *array);
GW_API void gw_convert_to_float(const void *values, gw_dtype dtype, size_t count, float *out);

/* Writes text as one CSV field that stays text in a spreadsheet, and that import reads back. out
 * has room for 2 * strlen(text) + 4 bytes. Returns the length. */
GW_API size_t gw_csv_escape(const char *text, char *out);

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

GW_END_API
#endif

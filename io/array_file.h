/* The arrays of a store: .npy files whose data starts on the second page, with a checksum. */
#pragma once

#include "base/buffer.h"
#include "io/file.h"

/* What the manifest says of an array. It is absent while name is empty. */
typedef struct {
    char name[64];
    gw_array array;    /* once opened, data is a read-only mapping */
    uint64_t checksum; /* XXH3 of the data */
    bool unsealed;     /* it is being written in place, so the checksum does not hold */
    int64_t skew;      /* of the data from the second page, in a file that is not a store's */
    int other_users;   /* processes that map it under the same budget */
    gw_file file;
    gw_file direct; /* the same with O_DIRECT, where the file system allows it */
} gw_array_file;

static inline size_t gw_array_file_bytes(const gw_array_file *file) {
    return (size_t)file->array.shape[0] * gw_array_row_bytes(&file->array);
}

static inline uint64_t gw_array_file_offset(const gw_array_file *file) {
    return GW_PAGE + (uint64_t)file->skew;
}

/* What keeping it in memory takes from this process's part of the budget. */
static inline size_t gw_array_file_charge(const gw_array_file *file) {
    return gw_ceil_div(file->file.size, (uint64_t)file->other_users + 1);
}

/* Maps the file and checks its size. */
gw_status gw_array_file_open(gw_array_file *file, const gw_file *directory, gw_error *err);
void gw_array_file_free(gw_array_file *file);

/* Takes the mapped pages out of this process. The kernel may keep them cached. */
void gw_array_file_release_pages(const gw_array_file *file);

gw_status gw_array_file_hash(const gw_array_file *file, gw_task *task, uint64_t *checksum,
                             gw_error *err);
gw_status gw_array_file_verify(const gw_array_file *file, gw_task *task, gw_error *err);

/* Writes an array front to back, without knowing its length. Starts as {0}. */
typedef struct {
    gw_array_file *result;
    gw_file file;
    gw_buffer pending;
    size_t pending_bytes;
    uint64_t flushed_bytes;
    struct XXH3_state_s *hash;
} gw_array_writer;

/* The memory that an open writer holds under a budget. */
size_t gw_array_writer_bytes(size_t budget);

/* The first of "STEM.npy" or, if numbered, "STEM0.npy", then "STEM1.npy" and so on that the
 * directory lacks. Tensors' own names could differ only in case, and collide on some disks. */
typedef struct {
    char text[64];
} gw_file_name;

gw_file_name gw_array_file_fresh_name(const gw_file *directory, const char *stem, bool numbered);

/* row gives the dtype and the shape past the first axis. Closing describes the file in result. */
gw_status gw_array_writer_open(gw_array_writer *writer, const gw_file *directory, const char *name,
                               gw_array row, size_t budget, gw_array_file *result, gw_error *err);
/* The same for a file without a name, which only writer->file leads to. */
gw_status gw_array_writer_open_temporary(gw_array_writer *writer, const char *directory,
                                         gw_array row, size_t budget, gw_array_file *result,
                                         gw_error *err);

gw_status gw_array_writer_append(gw_array_writer *writer, const void *data, size_t bytes,
                                 gw_error *err);

static inline uint64_t gw_array_writer_written(const gw_array_writer *writer) {
    return writer->flushed_bytes + writer->pending_bytes - GW_PAGE;
}

gw_status gw_array_writer_close(gw_array_writer *writer, size_t rows, gw_error *err);
void gw_array_writer_free(gw_array_writer *writer);

static inline gw_array gw_vector(gw_dtype dtype, const void *data, size_t count) {
    return (gw_array){.data = (void *)data, .dtype = dtype, .ndim = 1, .shape = {(int64_t)count}};
}

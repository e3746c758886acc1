/* Open files that remember their names, for messages. */
#pragma once

#include <stdatomic.h>

#include "base/common.h"
#include "base/error.h"

/* The unit of every aligned read, and the size of a stored array's header. */
#define GW_PAGE ((size_t)4096)

typedef struct {
    atomic_size_t bytes;
    _Atomic double seconds;
} gw_traffic;

/* Counts the bytes, and the time since start. traffic may be NULL. */
static inline void gw_traffic_add(gw_traffic *traffic, size_t bytes, double start) {
    if (traffic) {
        traffic->bytes += bytes;
        traffic->seconds += gw_now() - start;
    }
}

/* Starts as {0}; open while path is set. */
typedef struct {
    char *path;
    int fd;
    uint64_t size; /* when it was opened */
} gw_file;

/* Opens name inside directory, or by itself if directory is NULL, with the flags of open(2). */
gw_status gw_file_open(gw_file *file, const gw_file *directory, const char *name, int flags,
                       gw_error *err);

/* A file without a name: the kernel removes it however the process ends. Without a directory,
 * it is in memory. */
gw_status gw_file_temporary(gw_file *file, const char *directory, gw_error *err);

/* Another handle on the same open file. */
gw_status gw_file_copy(gw_file *copy, const gw_file *file, gw_error *err);

/* Opens the same file again, even if it has lost its name. */
gw_status gw_file_reopen(gw_file *again, const gw_file *file, int flags, gw_error *err);

/* The same file with O_DIRECT, or nothing where that is refused. Every read must come back whole.
 */
void gw_file_reopen_direct(gw_file *direct, const gw_file *file);

void gw_file_free(gw_file *file);

/* These move every byte or fail. */
gw_status gw_file_read(const gw_file *file, uint64_t offset, void *data, size_t bytes,
                       gw_error *err);
gw_status gw_file_write(const gw_file *file, uint64_t offset, const void *data, size_t bytes,
                        gw_error *err);

/* Starts reading these bytes into the page cache. */
void gw_file_request(const gw_file *file, uint64_t offset, uint64_t bytes);

/* Gives these bytes' disk space back, if they are many and the file system can. */
void gw_file_discard(const gw_file *file, uint64_t offset, uint64_t bytes);

/* Has the disk start on these bytes now, beside the computation, and not at the final flush. */
void gw_file_start_sync(const gw_file *file, uint64_t offset, uint64_t bytes);
gw_status gw_file_sync(const gw_file *file, gw_error *err);

/* Whether name, inside directory if that is given, still leads to the open file. */
bool gw_file_is_at(const gw_file *file, const gw_file *directory, const char *name);

/* Takes the writer's lock on a directory or a file, or fails naming what another job is writing. */
gw_status gw_file_lock(const gw_file *file, const char *what, gw_error *err);

/* Closing would not do: the child of a fork on another thread may still have it open. */
void gw_file_unlock(const gw_file *file);

typedef gw_status (*gw_entry_fn)(const gw_file *directory, const char *name, void *context,
                                 gw_error *err);

/* Visits the entries in the natural order of their names: 9 comes before 10. */
gw_status gw_directory_visit(const gw_file *directory, gw_entry_fn visit, void *context,
                             gw_error *err);

gw_status gw_directory_free_space(const char *directory, size_t *bytes, gw_error *err);

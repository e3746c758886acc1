/* Which of a tensor's pages are in memory, and bringing them there. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tensors/mapped.h"

enum { ROWS_PER_PROBE = 512, MAX_PROBES = 32, PROBES_PER_TRUSTED_ROW = 4, MAX_TRUSTED = 4096 };
enum { PIECE_PAGES = 1 << 14, SHARING_SAMPLE = 1024 };
#define MAPPED_EXCLUSIVELY ((uint64_t)1 << 56) /* in /proc/self/pagemap */

static size_t used_bytes(const gw_mapped *tensor) {
    return (size_t)((char *)tensor->info.stored.data - tensor->mapping.start) +
           gw_array_file_bytes(&tensor->file);
}

/* A probe takes as long as copying tens of rows, so a long run of warm ones vouches for the next
 * small lookups. Threads that race over the counts only move the next probe. */
double gw_mapped_cold_share(gw_mapped *tensor, const uint32_t *rows, size_t count) {
    size_t trusted = atomic_load_explicit(&tensor->trusted_rows, memory_order_relaxed);
    if (count <= trusted) {
        atomic_store_explicit(&tensor->trusted_rows, trusted - count, memory_order_relaxed);
        return 0;
    }
    size_t page = (size_t)getpagesize(),
           probes = gw_min(count, gw_min(2 + count / ROWS_PER_PROBE, MAX_PROBES)), cold = 0;
    for (size_t probe = 0; probe < probes; probe++) {
        const char *row =
            tensor->column.data + rows[(probe + 1) * count / probes - 1] * tensor->column.stride;
        unsigned char resident = 0;
        mincore((char *)row - (uintptr_t)row % page, 1, &resident);
        cold += !(resident & 1);
    }
    tensor->warm_probes = cold ? 0 : tensor->warm_probes + probes;
    tensor->trusted_rows = gw_min(tensor->warm_probes / PROBES_PER_TRUSTED_ROW, MAX_TRUSTED);
    return (double)cold / (double)gw_max(probes, 1);
}

void gw_mapped_request(const gw_mapped *tensor, const gw_rider *sorted) {
    const uint64_t *keys = sorted->keys.data;
    size_t count = sorted->count;
    const gw_column *column = &tensor->column;
    for (size_t i = 0; i < count;) {
        uint64_t start = (keys[i] >> sorted->shift) * column->stride, end = start, next;
        for (; i < count && (next = (keys[i] >> sorted->shift) * column->stride) <= end + GW_PAGE;
             i++)
            end = next + column->width;
        gw_file_request(&tensor->file.file, gw_mapped_offset(tensor) + start, end - start);
    }
}

gw_status gw_mapped_warm(gw_mapped *tensor, const uint32_t *rows, size_t count, gw_error *err) {
    if (gw_mapped_cold_share(tensor, rows, count) == 0)
        return GW_OK;
    GW_SCOPED(gw_rider) sorted = {0};
    GW_TRY(gw_rider_want_rows(&sorted, rows, count, (uint64_t)tensor->info.array.shape[0], err));
    gw_mapped_request(tensor, &sorted);
    return GW_OK;
}

static void *announce(void *argument) {
    gw_mapped *tensor = argument;
    gw_mapped_warm(tensor, tensor->announced.data, tensor->num_announced,
                   NULL); /* It is only a hint. */
    return NULL;
}

static void join_announcer(gw_mapped *tensor) {
    if (tensor->announcing && tensor->announcer_process == getpid())
        pthread_join(tensor->announcer, NULL);
    tensor->announcing = false;
}

void gw_mapped_await_announced(gw_mapped *tensor) {
    pthread_mutex_lock(&tensor->lock);
    join_announcer(tensor);
    pthread_mutex_unlock(&tensor->lock);
}

gw_status gw_mapped_announce(gw_mapped *tensor, const int64_t *ids, size_t count, gw_error *err) {
    pthread_mutex_lock(&tensor->lock);
    join_announcer(tensor);
    tensor->num_announced = count;
    tensor->announcer_process = getpid();
    gw_status status = gw_mapped_find_rows(tensor, ids, count, &tensor->announced, err);
    if (status == GW_OK)
        status = gw_thread_start(&tensor->announcer, announce, tensor, err);
    tensor->announcing = status == GW_OK;
    pthread_mutex_unlock(&tensor->lock);
    return status;
}

static gw_status lock_pages(gw_mapped *tensor, gw_error *err) {
    size_t bytes = used_bytes(tensor), memory = gw_mapped_resources(tensor).memory;
    struct rlimit limit;
    if (bytes > memory)
        return gw_fail(err, GW_ENOMEM, "%s: cannot lock %s in memory, since the budget is %s",
                       tensor->info.path, gw_format_size(bytes).text, gw_format_size(memory).text);
    if (mlock(tensor->mapping.start, bytes) == 0)
        return GW_OK;
    if ((errno != ENOMEM && errno != EPERM) || getrlimit(RLIMIT_MEMLOCK, &limit) != 0)
        return gw_fail_errno(err, errno, tensor->info.path, "lock");
    return gw_fail(err, GW_ENOMEM,
                   "%s: cannot lock %s in memory, since this process may lock %s in all; raise "
                   "that with ulimit -l",
                   tensor->info.path, gw_format_size(bytes).text,
                   gw_format_size(limit.rlim_cur).text);
}

/* Huge pages are read in fewer requests, and spare random lookups most of their TLB misses. */
static gw_status preload(const gw_mapped *tensor, gw_error *err) {
    madvise(tensor->mapping.start, used_bytes(tensor), MADV_HUGEPAGE);
    return madvise(tensor->mapping.start, used_bytes(tensor), MADV_POPULATE_READ) == 0
               ? GW_OK
               : gw_fail_errno(err, errno, tensor->info.path, "preload");
}

static gw_status evict(gw_mapped *tensor, gw_error *err) {
    if (tensor->info.mode == GW_MODE_COPY)
        return gw_fail(err, GW_EINVAL, "%s: evicting a private copy would lose its changes",
                       tensor->info.path);
    gw_mapped_await_announced(tensor);
    GW_TRY(gw_mapped_flush(tensor, err));
    fdatasync(tensor->file.file.fd); /* Another writer's pages leave only once they are clean. */
    munlock(tensor->mapping.start, tensor->mapping.bytes);
    madvise(tensor->mapping.start, tensor->mapping.bytes, MADV_DONTNEED);
    if (tensor->named)
        gw_array_file_release_pages(&tensor->named->file);
    uint64_t start = gw_mapped_offset(tensor) - gw_mapped_offset(tensor) % GW_HUGE_PAGE;
    uint64_t end = gw_round_up(gw_mapped_offset(tensor) + gw_array_file_bytes(&tensor->file) + 1,
                               GW_HUGE_PAGE);
    int code = posix_fadvise(tensor->file.file.fd, (off_t)start, (off_t)(end - start),
                             POSIX_FADV_DONTNEED);
    return code ? gw_fail_errno(err, code, tensor->info.path, "evict") : GW_OK;
}

gw_status gw_mapped_advise(gw_mapped *tensor, gw_advice advice, gw_error *err) {
    static const int hints[] = {MADV_NORMAL, MADV_SEQUENTIAL, MADV_RANDOM, MADV_HUGEPAGE};
    gw_mapping all = tensor->mapping;
    switch (advice) {
    case GW_ADVISE_PRELOAD:
        return preload(tensor, err);
    case GW_ADVISE_LOCK:
        return lock_pages(tensor, err);
    case GW_ADVISE_UNLOCK:
        return munlock(all.start, all.bytes) == 0
                   ? GW_OK
                   : gw_fail_errno(err, errno, tensor->info.path, "unlock");
    case GW_ADVISE_EVICT:
        tensor->warm_probes = tensor->trusted_rows = 0;
        return evict(tensor, err);
    default:
        if ((unsigned)advice >= GW_COUNT(hints))
            return gw_fail(err, GW_EINVAL, "%d is not a gw_advice", (int)advice);
        return madvise(all.start, all.bytes, hints[advice]) == 0
                   ? GW_OK
                   : gw_fail_errno(err, errno, tensor->info.path, "advise");
    }
}

/* To others, mincore calls every page resident. */
static bool may_see_pages(const gw_file *file) {
    struct stat about;
    return fstat(file->fd, &about) == 0 &&
           (about.st_uid == geteuid() || faccessat(AT_FDCWD, file->path, W_OK, AT_EACCESS) == 0);
}

/* A page is mapped here too, and then the kernel says whether that is its only mapping. */
static bool is_shared(const gw_file *pagemap, const char *page, size_t page_bytes) {
    uint64_t entry;
    return madvise((char *)page, page_bytes, MADV_POPULATE_READ) == 0 &&
           gw_file_read(pagemap, (uintptr_t)page / page_bytes * sizeof entry, &entry, sizeof entry,
                        NULL) == GW_OK &&
           !(entry & MAPPED_EXCLUSIVELY);
}

gw_status gw_mapped_residency(gw_mapped *tensor, gw_residency *residency, gw_error *err) {
    size_t page = (size_t)getpagesize(), pages = gw_ceil_div(used_bytes(tensor), page),
           bytes = gw_array_file_bytes(&tensor->file);
    size_t resident = 0, sampled = 0, shared = 0, every = pages / SHARING_SAMPLE + 1;
    *residency = (gw_residency){(int64_t)bytes, -1, -1};
    if (!may_see_pages(&tensor->file.file))
        return GW_OK;
    GW_SCOPED(gw_file) pagemap = {0};
    bool sees_sharing = gw_file_open(&pagemap, NULL, "/proc/self/pagemap", O_RDONLY, NULL) == GW_OK;
    for (size_t first = 0; first < pages; first += PIECE_PAGES) {
        unsigned char flags[PIECE_PAGES];
        size_t count = gw_min(PIECE_PAGES, pages - first);
        if (mincore(tensor->mapping.start + first * page, count * page, flags) != 0)
            return gw_fail_errno(err, errno, tensor->info.path, "inspect");
        for (size_t i = 0; i < count; i++)
            if (flags[i] & 1 && resident++ % every == 0 && sees_sharing) {
                sampled++;
                shared += is_shared(&pagemap, tensor->mapping.start + (first + i) * page, page);
            }
    }
    residency->resident = (int64_t)gw_min(resident * page, bytes);
    residency->shared =
        sees_sharing ? residency->resident * (int64_t)shared / (int64_t)gw_max(sampled, 1) : -1;
    return GW_OK;
}

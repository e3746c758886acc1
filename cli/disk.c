/* The rates are measured with Linux's native AIO. It shares no code with the loader's readers,
 * which it is to judge, and it works in containers that forbid io_uring. */
#include "cli/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/aio_abi.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096, BLOCK = 1 << 20, RANDOM_DEPTH = 128, SEQUENTIAL_DEPTH = 16, MAX_QUEUES = 8 };
enum { QUEUE_BYTES = SEQUENTIAL_DEPTH * BLOCK, HUGE_PAGE = 2 << 20, STRETCH = 128 };
#define SCATTERING 2654435761U /* a prime */
#define SECONDS 1.0            /* for each pattern */

static gw_status fail_file(gw_error *err, const char *path, const char *action, int number) {
    return gw_fail(err, GW_EIO, "%s: cannot %s: %s", path, action, strerror(number));
}

typedef gw_status (*file_fn)(const char *path, off_t size, void *context, gw_error *err);

static gw_status visit_files(const char *store, file_fn visit, void *context, gw_error *err) {
    DIR *directory = opendir(store);
    if (!directory)
        return fail_file(err, store, "open", errno);
    gw_status status = GW_OK;
    for (const struct dirent *entry; status == GW_OK && (entry = readdir(directory));) {
        char path[PATH_MAX];
        struct stat about;
        snprintf(path, sizeof path, "%s/%s", store, entry->d_name);
        if (stat(path, &about) == 0 && S_ISREG(about.st_mode))
            status = visit(path, about.st_size, context, err);
    }
    closedir(directory);
    return status;
}

static gw_status evict(const char *path, off_t size, void *context, gw_error *err) {
    (void)size, (void)context;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_file(err, path, "open", errno);
    fdatasync(file); /* Dirty pages would stay. */
    int number = posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    close(file);
    return number ? fail_file(err, path, "drop it from the cache", number) : GW_OK;
}

gw_status evict_store(const char *store, gw_error *err) {
    return visit_files(store, evict, NULL, err);
}

typedef struct {
    char path[PATH_MAX];
    off_t size;
    int file;
    int threads; /* each with a queue */
    char *buffers;
    disk_rates *rates;
    /* The pattern being read. It ends at the deadline, or after a file's worth of reads. */
    size_t length, depth, stretch; /* bytes in a read; reads in a queue; reads in a row */
    double deadline;
    _Atomic double ended;
    atomic_size_t started, bytes;
    atomic_int queues, failure;
} probe;

static gw_status keep_largest(const char *path, off_t size, void *context, gw_error *err) {
    (void)err;
    probe *job = context;
    if (size > job->size) {
        job->size = size;
        snprintf(job->path, sizeof job->path, "%s", path);
    }
    return GW_OK;
}

static bool start_read(probe *job, aio_context_t queue, struct iocb *read) {
    size_t places = ((size_t)job->size + job->length - 1) / job->length, number = job->started++;
    if (number >= places || job->failure || (number > 0 && now() > job->deadline))
        return false;
    /* Stretches lie all over the file, since its start may be in some cache below the kernel's. */
    size_t place = number / job->stretch * SCATTERING * job->stretch + number % job->stretch;
    read->aio_offset = (int64_t)(place % places * job->length);
    if (syscall(SYS_io_submit, queue, 1, &read) == 1)
        return true;
    job->failure = errno;
    return false;
}

static void keep_queue_full(probe *job) {
    struct iocb reads[RANDOM_DEPTH];
    struct io_event done[RANDOM_DEPTH];
    aio_context_t queue = 0;
    char *buffers = job->buffers + (size_t)(job->queues++) * QUEUE_BYTES;
    if (syscall(SYS_io_setup, job->depth, &queue) != 0)
        job->failure = errno;
    long pending = 0;
    for (size_t i = 0; queue && i < job->depth; i++) {
        reads[i] = (struct iocb){.aio_data = i,
                                 .aio_lio_opcode = IOCB_CMD_PREAD,
                                 .aio_fildes = (uint32_t)job->file,
                                 .aio_buf = (uintptr_t)(buffers + i * job->length),
                                 .aio_nbytes = job->length};
        pending += start_read(job, queue, &reads[i]);
    }
    while (pending > 0) {
        long count = syscall(SYS_io_getevents, queue, 1, job->depth, done, NULL);
        if (count < 0 && errno != EINTR) {
            job->failure = errno;
            break;
        }
        for (long i = 0; i < count; i++) {
            if (done[i].res < 0)
                job->failure = (int)-done[i].res;
            else
                job->bytes += (size_t)done[i].res;
            pending -= !start_read(job, queue, &reads[done[i].data]);
        }
    }
    job->ended = now(); /* Giving a queue up takes tens of milliseconds. */
    if (queue)
        syscall(SYS_io_destroy, queue);
}

static double bytes_per_second(probe *job, size_t length, size_t depth, size_t stretch) {
    double start = now();
    job->length = length;
    job->depth = depth;
    job->stretch = stretch;
    job->deadline = start + SECONDS;
    job->started = job->bytes = 0;
    job->queues = 0;
#pragma omp parallel num_threads(job->threads)
    keep_queue_full(job);
    return (double)job->bytes / (job->ended - start);
}

static gw_status read_patterns(gw_task *task, void *argument, gw_error *err) {
    probe *job = argument;
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
    job->threads = cpus < MAX_QUEUES ? (int)cpus : MAX_QUEUES;
    size_t bytes = (size_t)job->threads * QUEUE_BYTES;
    if (!(job->buffers = aligned_alloc(HUGE_PAGE, bytes)))
        return gw_fail(err, GW_ENOMEM, "no memory to measure the disk with");
    /* As in the loader, so that a request is one piece of memory. */
    madvise(job->buffers, bytes, MADV_HUGEPAGE);
    memset(job->buffers, 1, bytes);
    TRY(gw_task_report(task, "measuring the disk", 0, 2, err));
    job->rates->sequential = bytes_per_second(job, BLOCK, SEQUENTIAL_DEPTH, STRETCH);
    TRY(gw_task_report(task, "measuring the disk", 1, 2, err));
    job->rates->random = bytes_per_second(job, PAGE, RANDOM_DEPTH, 1) / PAGE;
    return job->failure ? fail_file(err, job->path, "read it directly", job->failure) : GW_OK;
}

gw_status measure_disk(const char *store, disk_rates *rates, gw_error *err) {
    probe job = {.rates = rates};
    TRY(visit_files(store, keep_largest, &job, err));
    job.file = open(job.path, O_RDONLY | O_DIRECT | O_CLOEXEC);
    if (job.file < 0)
        return fail_file(err, job.path, "read it directly", errno);
    gw_status status =
        gw_task_run(&(gw_resources){.progress = show_progress}, read_patterns, &job, err);
    close(job.file);
    free(job.buffers);
    return status;
}

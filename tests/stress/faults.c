#include "tests/stress/faults.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <liburing.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/random.h"
#include "io/file.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
 */

enum { MAX_BLOCKS = 1 << 13, MAX_FDS = 200 };
#define FREED ((uintptr_t)1)

static fault *plan;
static _Atomic uintptr_t blocks[MAX_BLOCKS];
static void *allocators[MAX_BLOCKS];
static atomic_long live_blocks, mapped_bytes, threads;
static atomic_bool leaks_are_theirs;
static _Thread_local bool is_matching;
static int files_at_start;

static bool is_planned(fault_kind kind) {
    return plan && plan->kind == kind;
}

static bool strikes(fault_kind kind, int code) {
    if (!is_planned(kind))
        return false;
    size_t call = ++plan->calls;
    if (plan->sites && call < MAX_CALLS) {
        void *stack[7] = {0};
        backtrace(stack, GW_COUNT(stack));
        plan->sites[call] = (uint16_t)XXH3_64bits(stack, sizeof stack);
    }
    if (call == plan->at)
        plan->depth = backtrace(plan->stack, GW_COUNT(plan->stack));
    bool struck = call == plan->at || (plan->lasting && call > plan->at);
    errno = struck ? code : errno;
    return struck;
}

static bool file_call_fails(int code) {
    if (strikes(KILL_AT_FILE_CALL, 0))
        raise(SIGKILL);
    return strikes(FAILED_FILE_CALL, code);
}

/* ---- The heap ---- */

typedef struct {
    const char *name;
    uintptr_t start, bytes; /* of its code */
} library;

/* These end the process when they get no memory, or keep what they get. */
static library spared[] = {{"/libgomp"},   {"/libomp"},    {"/libdnnl"},
                           {"/libstdc++"}, {"/libcrypto"}, {"/ld-"}};
static library leaky[] = {{"/libzip"}, {"/libyaml"}}; /* when an allocation of theirs fails */
static library sampled[] = {{"/libjansson"}, {"/libmetis"}};

static int locate(struct dl_phdr_info *loaded, size_t size, void *wanted) {
    (void)size;
    library *found = wanted;
    for (size_t p = 0; p < loaded->dlpi_phnum && strstr(loaded->dlpi_name, found->name); p++)
        if (loaded->dlpi_phdr[p].p_flags & PF_X) {
            found->start = loaded->dlpi_addr + loaded->dlpi_phdr[p].p_vaddr;
            found->bytes = loaded->dlpi_phdr[p].p_memsz;
        }
    return 0;
}

static bool is_in(const library *libraries, size_t count, const void *caller) {
    for (size_t l = 0; l < count; l++)
        if ((uintptr_t)caller - libraries[l].start < libraries[l].bytes)
            return true;
    return false;
}

#ifndef __SANITIZE_THREAD__
static bool allocation_fails(const void *caller) {
    static atomic_size_t met;
    if (is_matching ||
        (is_in(sampled, GW_COUNT(sampled), caller) && gw_hash(++met) % plan->stride) ||
        !strikes(FAILED_ALLOCATION, ENOMEM))
        return false;
    leaks_are_theirs |= is_in(leaky, GW_COUNT(leaky), caller);
    return true;
}

/* Without a lock, which a fork could leave taken. */
static void *remember(void *block, void *caller) {
    for (size_t first = gw_hash((uintptr_t)block), at = first; block; at++) {
        if (at - first == MAX_BLOCKS)
            abort();
        uintptr_t seen = blocks[at % MAX_BLOCKS];
        if (seen <= FREED &&
            atomic_compare_exchange_strong(&blocks[at % MAX_BLOCKS], &seen, (uintptr_t)block)) {
            allocators[at % MAX_BLOCKS] = caller;
            live_blocks++;
            break;
        }
    }
    return block;
}

static void forget(const void *block) {
    size_t first = gw_hash((uintptr_t)block);
    for (size_t at = first; at - first < MAX_BLOCKS && blocks[at % MAX_BLOCKS]; at++)
        if (blocks[at % MAX_BLOCKS] == (uintptr_t)block) {
            blocks[at % MAX_BLOCKS] = FREED;
            live_blocks--;
            return;
        }
}

#ifdef __SANITIZE_ADDRESS__
/* The sanitizer must have the other libraries' calls to itself. */
#define ALLOCATOR WRAP
#define NEXT(name) __real_##name
#else
#define ALLOCATOR(type, name, ...) __attribute__((visibility("default"))) type name(__VA_ARGS__)
#define NEXT(name) __libc_##name
#define __libc_aligned_alloc __libc_memalign
void *NEXT(malloc)(size_t), *NEXT(calloc)(size_t, size_t), *NEXT(realloc)(void *, size_t),
    *NEXT(aligned_alloc)(size_t, size_t), NEXT(free)(void *);
#endif

#define CALLER __builtin_return_address(0)
#define ALLOCATE(call)                                                                             \
    (!plan || is_in(spared, GW_COUNT(spared), CALLER) ? (call)                                     \
     : allocation_fails(CALLER)                       ? NULL                                       \
                                                      : remember(call, CALLER))

ALLOCATOR(void *, malloc, size_t bytes) {
    return ALLOCATE(NEXT(malloc)(bytes));
}

ALLOCATOR(void *, calloc, size_t count, size_t bytes) {
    return ALLOCATE(NEXT(calloc)(count, bytes));
}

ALLOCATOR(void *, aligned_alloc, size_t alignment, size_t bytes) {
    return ALLOCATE(NEXT(aligned_alloc)(alignment, bytes));
}

ALLOCATOR(void *, realloc, void *block, size_t bytes) {
    return ALLOCATE((forget(plan ? block : NULL), NEXT(realloc)(block, bytes)));
}

ALLOCATOR(void, free, void *block) {
    if (plan && block)
        forget(block);
    NEXT(free)(block);
}
#endif

/* ---- System calls ---- */

static void count_pages(bool done, size_t added, size_t removed) {
    if (plan && done)
        mapped_bytes += (long)(gw_round_up(added, GW_PAGE) - gw_round_up(removed, GW_PAGE));
}

WRAP(void *, mmap, void *at, size_t bytes, int access, int flags, int fd, off_t offset) {
    if (strikes(FAILED_ALLOCATION, ENOMEM))
        return MAP_FAILED;
    at = __real_mmap(at, bytes, access, flags, fd, offset);
    count_pages(at != MAP_FAILED, bytes, 0);
    return at;
}

WRAP(void *, mremap, void *at, size_t old_bytes, size_t bytes, int flags) {
    if (strikes(FAILED_ALLOCATION, ENOMEM))
        return MAP_FAILED;
#ifdef __SANITIZE_THREAD__ /* which does not notice that mremap gives an address a new life */
    void *old = at;
    at = __real_mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (at != MAP_FAILED && memcpy(at, old, gw_min(old_bytes, bytes)))
        munmap(old, old_bytes);
    (void)flags;
#else
    at = __real_mremap(at, old_bytes, bytes, flags);
#endif
    count_pages(at != MAP_FAILED, bytes, old_bytes);
    return at;
}

WRAP(int, munmap, void *at, size_t bytes) {
    count_pages(true, 0, bytes);
    return __real_munmap(at, bytes);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*main)(void *), void *argument) {
    if (strikes(FAILED_ALLOCATION, EAGAIN))
        return EAGAIN;
    if (plan)
        threads++;
    return __real_pthread_create(thread, attributes, main, argument);
}

WRAP(int, pthread_join, pthread_t thread, void **result) {
    if (plan)
        threads--;
    return __real_pthread_join(thread, result);
}

WRAP(int, pthread_clockjoin_np, pthread_t thread, void **result, clockid_t clock,
     const struct timespec *deadline) {
    int code = __real_pthread_clockjoin_np(thread, result, clock, deadline);
    threads -= plan && code == 0;
    return code;
}

/* glibc's leaks when an allocation fails, so none does. */
WRAP(int, fnmatch, const char *pattern, const char *name, int flags) {
    is_matching = true;
    int result = __real_fnmatch(pattern, name, flags);
    is_matching = false;
    return result;
}

WRAP(pid_t, fork, void) {
    return strikes(FAILED_ALLOCATION, ENOMEM) ? -1 : __real_fork();
}

WRAP(int, openat, int folder, const char *name, int flags, mode_t mode) {
    if ((flags & O_DIRECT && strikes(NO_DIRECT_IO, EINVAL)) ||
        ((flags & O_TMPFILE) == O_TMPFILE && strikes(NO_DIRECT_IO, EOPNOTSUPP)))
        return -1;
    return file_call_fails(ENFILE) ? -1 : __real_openat(folder, name, flags, mode);
}

WRAP(int, mkdirat, int folder, const char *name, mode_t mode) {
    return file_call_fails(ENOSPC) ? -1 : __real_mkdirat(folder, name, mode);
}

WRAP(int, renameat, int folder, const char *name, int new_folder, const char *new_name) {
    return file_call_fails(EIO) ? -1 : __real_renameat(folder, name, new_folder, new_name);
}

/* A file that cannot be removed is left, whatever anyone does. */
WRAP(int, unlinkat, int folder, const char *name, int flags) {
    if (is_planned(KILL_AT_FILE_CALL))
        file_call_fails(0);
    return __real_unlinkat(folder, name, flags);
}

WRAP(int, ftruncate, int fd, off_t bytes) {
    return file_call_fails(EIO) ? -1 : __real_ftruncate(fd, bytes);
}

WRAP(int, posix_fallocate, int fd, off_t offset, off_t bytes) {
    return file_call_fails(ENOSPC) ? ENOSPC : __real_posix_fallocate(fd, offset, bytes);
}

WRAP(int, fsync, int fd) {
    return file_call_fails(EIO) ? -1 : plan ? 0 : __real_fsync(fd);
}

WRAP(int, sync_file_range, int fd, off_t offset, off_t bytes, unsigned flags) {
    return plan ? 0 : __real_sync_file_range(fd, offset, bytes, flags);
}

/* How much of a transfer happens. Direct ones end on a page. */
static size_t shortened(int fd, size_t bytes) {
    if (!is_planned(SHORT_TRANSFERS))
        return bytes;
    size_t unit = fcntl(fd, F_GETFL) & O_DIRECT ? GW_PAGE : 1;
    return gw_min(bytes, gw_round_up(1 + gw_hash(++plan->calls) % gw_max(bytes, 1), unit));
}

static bool transfer_fails(int code) {
    if (is_planned(SHORT_TRANSFERS) && gw_hash(++plan->calls) % 4 == 0)
        return (errno = EINTR);
    return file_call_fails(code);
}

WRAP(ssize_t, pread, int fd, void *data, size_t bytes, off_t offset) {
    return transfer_fails(EIO) ? -1 : __real_pread(fd, data, shortened(fd, bytes), offset);
}

WRAP(ssize_t, pwrite, int fd, const void *data, size_t bytes, off_t offset) {
    return transfer_fails(ENOSPC) ? -1 : __real_pwrite(fd, data, shortened(fd, bytes), offset);
}

WRAP(int, io_uring_queue_init, unsigned depth, struct io_uring *ring, unsigned flags) {
    return strikes(NO_IO_URING, ENOSYS) || strikes(FAILED_ALLOCATION, ENOMEM)
               ? -errno
               : __real_io_uring_queue_init(depth, ring, flags);
}

/* Spoils the reads that are about to be submitted, so that the kernel itself reports them. */
WRAP(int, io_uring_submit_and_wait, struct io_uring *ring, unsigned wait_for) {
    for (unsigned i = ring->sq.sqe_head; plan && i != ring->sq.sqe_tail; i++) {
        struct io_uring_sqe *read = &ring->sq.sqes[i & ring->sq.ring_mask];
        read->len = (unsigned)shortened(read->fd, read->len);
        read->fd = file_call_fails(EBADF) ? -1 : read->fd;
    }
    return __real_io_uring_submit_and_wait(ring, wait_for);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses) */

static int count_open_files(void) {
    int count = 0;
    for (int fd = 0; fd < MAX_FDS; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

void inject(fault *planned) {
    for (size_t s = 0; s < GW_COUNT(spared); s++)
        dl_iterate_phdr(locate, &spared[s]);
    for (size_t s = 0; s < GW_COUNT(sampled); s++)
        dl_iterate_phdr(locate, &sampled[s]);
    for (size_t s = 0; s < GW_COUNT(leaky); s++)
        dl_iterate_phdr(locate, &leaky[s]);
    files_at_start = count_open_files();
    plan = planned;
}

const char *find_leak(void) {
    fault *ended = plan;
    plan = NULL;
    for (size_t at = 0; live_blocks > 0 && at < MAX_BLOCKS; at++)
        if (blocks[at] > FREED &&
            !(leaks_are_theirs && is_in(leaky, GW_COUNT(leaky), allocators[at]))) {
            memmove(ended->stack + 1, ended->stack, sizeof ended->stack - sizeof *ended->stack);
            ended->stack[0] = allocators[at];
            ended->depth = (int)gw_min((size_t)ended->depth + 1, GW_COUNT(ended->stack));
            return "leaked memory";
        }
    return mapped_bytes != 0                      ? "leaked a mapping"
           : threads != 0                         ? "left a thread running"
           : count_open_files() != files_at_start ? "left a file open"
                                                  : NULL;
}

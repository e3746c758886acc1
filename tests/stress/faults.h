/* Making the system fail on purpose. The test program has its own malloc, so that the libraries
 * under Graphwell fail too, and the linker sends Graphwell's system calls here. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Defines what takes the calls to name, which it passes on to __real_NAME. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

enum { MAX_CALLS = 1 << 14 };

typedef enum {
    NO_FAULT,
    FAILED_ALLOCATION, /* of memory, a mapping, a thread or a process */
    FAILED_FILE_CALL,  /* an open, read, write, flush or rename */
    KILL_AT_FILE_CALL,
    SHORT_TRANSFERS, /* every read and write moves only a part, or is interrupted */
    NO_IO_URING,
    NO_DIRECT_IO /* and no O_TMPFILE, as on a network file system */
} fault_kind;

/* Lies in memory that is shared with child processes. */
typedef struct {
    fault_kind kind;
    size_t at;     /* the call that fails, from 1; or 0, just to count them */
    bool lasting;  /* so do all later ones */
    size_t stride; /* Jansson and METIS allocate thousands of times: one in so many counts */
    atomic_size_t calls;
    void *stack[16]; /* of the call that failed, or that allocated a leaked block */
    int depth;
    uint16_t *sites; /* optional: gets a hash of each call's stack, for up to MAX_CALLS */
} fault;

/* For the rest of this process, which also stops flushing: no test cuts the power. */
void inject(fault *planned);

/* Ends the fault. Says what was taken since inject and not given back, or returns NULL. */
const char *find_leak(void);

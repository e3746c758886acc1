/* Everything that Graphwell does, on a small scale, as jobs that can be made to fail. They run in a
 * directory that holds the stores plain.gw and typed.gw, beside the directory "in". */
#pragma once

#include "tests/support/stress.h"

typedef struct job job;
struct job {
    const char *name;
    gw_status (*run)(const job *self);
    const char *store; /* that it reads or changes, if any */
    enum {
        READS,   /* it leaves the stores as they are, and gives at most one new file or folder */
        CHANGES, /* its store, in one step */
        WRITES_IN_STEPS,
        CHANGES_IN_STEPS
    } effect;
    gw_store_options opening;
    const void *options;
};

extern const job jobs[];
extern const size_t num_jobs;

/* A hash of all that the job has been given so far. */
extern uint64_t job_result;

const job *job_named(const char *name);

/* Writes "in", and the stores in "start". */
void make_fixtures(void);

/* Running a job in a process of its own, under some hardship, and judging what is left. */
#pragma once

#include <sys/stat.h>

#include "tests/stress/faults.h"
#include "tests/stress/jobs.h"

#define TRIAL_SUITE(name)                                                                          \
    TestSuite(name, .init = start_trials, .fini = leave_scratch, .timeout = 3600)
void start_trials(void);

/* Those that match the pattern in GRAPHWELL_JOBS, if it is set. Otherwise all, or in the quick form
 * a share that differs from test to test. */
#define EACH_JOB(each)                                                                             \
    for (const job *each = next_job(NULL); each; each = next_job(each)) /* NOLINT */
const job *next_job(const job *previous);

typedef struct {
    const job *job;
    fault_kind fault;
    size_t at; /* as in fault, and for the hooks */
    bool lasting;
    int signal; /* sent after so many seconds, if it is not 0 */
    double after;
    /* Optional: these run in the job's process and directory. A failure skips the test. */
    bool (*before)(size_t at);
    bool (*finally)(void);
} trial;

/* The files in a job's directory. */
typedef struct {
    uint64_t shown; /* a hash of the stores' manifests, and of other files that are not hidden */
    size_t files;
} state;

typedef struct {
    const char *flaw; /* a crash, a hang, a leak or an error without a message */
    bool killed;
    gw_error error;
    uint64_t result;
    size_t calls;
    double seconds;
    state left;
} outcome;

/* Makes the directory "work" afresh. Its files are links to those in "start". */
void reset_work(void);

/* In "work" as it is. */
outcome attempt(trial test);

/* Tests that there was no flaw, and that holds. If not, says how to repeat the trial. */
bool expect(bool holds, trial test, const outcome *got, const char *complaint);

/* The job without trouble, which counts the calls that a fault could strike. */
outcome rehearse(const job *each, fault_kind counted);

/* For a call of the last rehearsal. The quick form takes one in so many of those that come from
 * somewhere new. */
bool is_worth_trying(size_t call, size_t stride);

typedef struct {
    size_t trials, failed, carried_on, killed, old, leftovers;
} tally;

/* The job gives the rehearsal's result or an error, it leaves the old files or the new, and any
 * leftovers go with the next run. Returns whether it succeeded. */
bool judge(trial test, const outcome *rehearsed, tally *counts);

gw_status open_and_verify(const char *store);

/* For before and finally: mounts of the process's own, and a copy that replaces to. */
bool enter_namespace(void);
bool copy_tree(const char *from, const char *to);

#include "tests/stress/trials.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

enum { HANG_SECONDS = 60, SKIPPED = 77, MAX_COMPLAINTS = 20, QUICK_SHARE = 6 };

static struct {
    fault fault;
    outcome outcome;
    uint16_t sites[MAX_CALLS];
} * shared;

static state at_start, walked;
static const char *walk_from, *walk_to;

static int note_file(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)place;
    walked.files++;
    bool hidden = strstr(path, "/.") || fnmatch("*.gw/*.npy", path, 0) == 0;
    int fd = kind == FTW_F && !hidden ? open(path, O_RDONLY) : -1;
    if (fd < 0)
        return 0;
    size_t bytes = (size_t)about->st_size;
    void *data = mmap(NULL, bytes + 1, PROT_READ, MAP_SHARED, fd, 0);
    walked.shown += XXH3_64bits_withSeed(data, bytes, XXH3_64bits(path, strlen(path)));
    return munmap(data, bytes + 1) | close(fd);
}

static state look_at_work(void) {
    walked = (state){0};
    cr_assert(nftw("work", note_file, 8, FTW_PHYS) == 0);
    return walked;
}

static int remove_file(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind;
    return place->level > 0 ? remove(path) : 0;
}

/* Links a file where it can. */
static int copy_file(const char *path, const struct stat *about, int kind, struct FTW *place) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s%s", walk_to, path + strlen(walk_from));
    if (kind == FTW_D)
        return place->level > 0 ? mkdir(copy, 0777) : 0;
    if (link(path, copy) == 0)
        return 0;
    int from = open(path, O_RDONLY), to = open(copy, O_WRONLY | O_CREAT, 0666);
    off_t done = 0; /* The closing of a ring interrupts its thread, some time later. */
    while (TEMP_FAILURE_RETRY(sendfile(to, from, &done, (size_t)(about->st_size - done))) > 0)
        continue;
    return close(from) | close(to) | (done != about->st_size);
}

bool copy_tree(const char *from, const char *to) {
    walk_from = from;
    walk_to = to;
    return nftw(to, remove_file, 8, FTW_DEPTH | FTW_PHYS) == 0 &&
           nftw(from, copy_file, 8, FTW_PHYS) == 0;
}

void reset_work(void) {
    cr_assert(copy_tree("start", "work"));
}

void start_trials(void) {
    enter_scratch();
    make_fixtures();
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cr_assert(shared != MAP_FAILED && mkdir("work", 0777) == 0 && setenv("TMPDIR", ".", 1) == 0);
    /* What the C library sets up once and keeps would look like a leak. */
    backtrace(shared->fault.stack, 1);
    cr_assert(setenv("TZ", "UTC", 1) == 0);
    tzset();
    reset_work();
    at_start = look_at_work();
}

static bool is_chosen(const job *each) {
    const char *pattern = getenv("GRAPHWELL_JOBS"), *test = criterion_current_test->name;
    if (pattern)
        return fnmatch(pattern, each->name, FNM_EXTMATCH) == 0;
    return (XXH3_64bits(test, strlen(test)) + (size_t)(each - jobs)) % scaled(QUICK_SHARE, 1) == 0;
}

const job *next_job(const job *previous) {
    const job *each = previous ? previous + 1 : jobs;
    while (each < jobs + num_jobs && !is_chosen(each))
        each++;
    return each < jobs + num_jobs ? each : NULL;
}

static bool set(const char *path, const char *text) {
    int fd = open(path, O_WRONLY);
    return fd >= 0 && write(fd, text, strlen(text)) > 0 && close(fd) == 0;
}

bool enter_namespace(void) {
    char users[32], groups[32];
    sprintf(users, "0 %u 1", geteuid());
    sprintf(groups, "0 %u 1", getegid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0)
        _exit(SKIPPED);
    return set("/proc/self/setgroups", "deny") && set("/proc/self/uid_map", users) &&
           set("/proc/self/gid_map", groups);
}

/* Only a lack of rights is a reason to skip. */
static _Noreturn void give_up(const char *flaw) {
    int code = errno;
    shared->outcome.flaw = flaw;
    gw_fail_errno(&shared->outcome.error, code, "the test", "set up");
    _exit(code == EPERM || code == EACCES ? SKIPPED : 0);
}

static _Noreturn void run_child(trial test) {
    outcome *got = &shared->outcome;
    if (chdir("work") != 0 || (test.before && !test.before(test.at)))
        give_up("could not be prepared");
    err = (gw_error){0};
    job_result = 0;
    double start = gw_now();
    inject(&shared->fault);
    gw_status status = test.job->run(test.job);
    const char *leak = find_leak();
    *got = (outcome){status && (err.status != status || !*err.message) ? "failed in silence" : leak,
                     .result = job_result, .seconds = gw_now() - start};
    got->error = status ? err : got->error;
    if (test.finally && !test.finally())
        give_up("could not be collected");
    _exit(0);
}

outcome attempt(trial test) {
    /* One job that reads and writes a manifest has all of Jansson's allocations counted. */
    size_t stride = strcmp(test.job->name, "add-tensor") == 0 ? 1 : 64;
    shared->fault =
        (fault){test.fault, test.at, test.lasting, stride, .sites = test.at ? NULL : shared->sites};
    shared->outcome = (outcome){"ended the process"};
    int life[2]; /* hangs up when the child ends */
    cr_assert(pipe(life) == 0);
    pid_t child = fork();
    if (child == 0)
        run_child(test);
    cr_assert(child > 0 && close(life[1]) == 0);
    if (test.signal) {
        usleep((useconds_t)(test.after * 1e6));
        kill(child, test.signal);
    }
    int ending, waited = 0;
    while (poll(&(struct pollfd){life[0]}, 1, 1000) == 0)
        if (++waited == HANG_SECONDS)
            kill(child, SIGALRM);
    cr_assert(waitpid(child, &ending, 0) == child && close(life[0]) == 0);
    if (WIFEXITED(ending) && WEXITSTATUS(ending) == SKIPPED)
        cr_skip_test("this system does not let a test have mounts or limits of its own");
    outcome got = shared->outcome;
    int signal = WIFSIGNALED(ending) ? WTERMSIG(ending) : 0;
    got.killed = signal == SIGKILL && (test.signal || test.fault == KILL_AT_FILE_CALL);
    if (signal)
        got.flaw = got.killed ? NULL : signal == SIGALRM ? "hung" : strsignal(signal);
    got.calls = shared->fault.calls;
    got.left = look_at_work();
    return got;
}

bool expect(bool holds, trial test, const outcome *got, const char *complaint) {
    static int complaints;
    if (holds && !got->flaw)
        return true;
    cr_expect_fail("%s, at %zu%s: %s (%s)", test.job->name, test.at,
                   test.lasting ? " and after" : "", got->flaw ?: complaint, got->error.message);
    backtrace_symbols_fd(shared->fault.stack, shared->fault.depth, STDERR_FILENO);
    cr_assert(++complaints < MAX_COMPLAINTS);
    return false;
}

outcome rehearse(const job *each, fault_kind counted) {
    trial test = {each, counted};
    reset_work();
    outcome got = attempt(test);
    cr_assert(expect(got.error.status == GW_OK, test, &got, "fails by itself"));
    return got;
}

bool is_worth_trying(size_t call, size_t stride) {
    static bool seen[1 << 16];
    static size_t distinct;
    bool is_new = !seen[shared->sites[call % MAX_CALLS]];
    seen[shared->sites[call % MAX_CALLS]] = true;
    return stressing() || (is_new && distinct++ % stride == 0);
}

gw_status open_and_verify(const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "work/%s", name);
    gw_store *store;
    GW_TRY(gw_store_open(path, &(gw_store_options){GW_GIB, 1}, &store, &err));
    gw_status status = gw_store_verify(store, &(gw_resources){GW_GIB, 1}, &err);
    gw_store_close(store);
    return status;
}

static bool stores_are_intact(const job *done) {
    bool changes = done->effect == CHANGES || done->effect == CHANGES_IN_STEPS;
    return changes ? open_and_verify(done->store) == GW_OK
                   : access("work/new.gw", F_OK) != 0 || open_and_verify("new.gw") == GW_OK;
}

bool judge(trial test, const outcome *rehearsed, tally *counts) {
    reset_work();
    outcome got = attempt(test);
    gw_status status = got.error.status;
    bool succeeded = !got.killed && status == GW_OK, in_steps = test.job->effect >= WRITES_IN_STEPS;
    bool is_new = got.left.shown == rehearsed->left.shown,
         is_old = got.left.shown == at_start.shown;
    bool leftovers = got.left.files != (is_new ? rehearsed->left : at_start).files;
    counts->trials++;
    ++*(got.killed ? &counts->killed : succeeded ? &counts->carried_on : &counts->failed);
    counts->old += !is_new;
    counts->leftovers += leftovers && (is_old || is_new);
    /* One fault must not stop a failing job from clearing up. It may strike the clearing up. */
    bool may_leave = got.killed || test.lasting || !is_old || is_new;
    if (!expect(!status || status == GW_EIO || status == GW_ENOMEM, test, &got,
                "blamed something else") ||
        !expect(!succeeded || (is_new && got.result == rehearsed->result), test, &got,
                "gave a wrong result") ||
        !expect(is_old || is_new || in_steps, test, &got,
                "left neither the old files nor the new") ||
        !expect(stores_are_intact(test.job), test, &got, "left a damaged store") ||
        !expect(!leftovers || may_leave, test, &got, "did not clear up"))
        return false;
    if (leftovers || got.killed || (!is_old && !is_new)) {
        outcome next = attempt((trial){test.job});
        expect(!next.error.status && next.result == rehearsed->result, test, &next,
               "spoiled the next run");
        expect(next.left.files == rehearsed->left.files, test, &next,
               "left files that the next run did not clear");
    }
    return succeeded;
}

/* What it takes to run the tests of concurrency under ThreadSanitizer. */
#include "tests/support/stress.h"

#ifdef __SANITIZE_THREAD__
#include <limits.h>
#include <sanitizer/tsan_interface.h>
#include <unistd.h>

#include "tests/stress/faults.h"

/* Criterion's runner maps addresses that the sanitizer has taken, so this one stands in. */
extern struct criterion_test *__start_cr_tst[], *__stop_cr_tst[];

int main(void) {
    char home[PATH_MAX];
    int passed = 0;
    for (struct criterion_test **each = __start_cr_tst; each < __stop_cr_tst; each++)
        if (*each && strcmp((*each)->category, "concurrency") == 0 && getcwd(home, sizeof home)) {
            fprintf(stderr, "races/%s: ", (*each)->name);
            (*each)->test();
            passed += chdir(home) == 0;
        }
    fprintf(stderr, "%d tests ran without a race\n", passed);
    return passed == 0;
}

WRAP(void, criterion_internal_test_setup, void) {
    enter_scratch();
}

WRAP(void, criterion_internal_test_main, void (*test)(void)) {
    test();
}

WRAP(void, criterion_internal_test_teardown, void) {
    leave_scratch();
}

WRAP(void, criterion_send_assert, struct criterion_assert_stats *failure) {
    fprintf(stderr, "%s:%u: %s\n", failure->file, failure->line, failure->message);
    abort();
}

/* The sanitizer cannot see into the OpenMP runtime, so it is told what that puts in order. */
typedef struct {
    void (*body)(void *data);
    void *data;
    char barrier, ordered, ended; /* only their addresses count */
} team;

static _Thread_local team *own_team;

static void run_member(void *joined) {
    __tsan_acquire(joined);
    team *outer = own_team;
    own_team = joined;
    own_team->body(own_team->data);
    own_team = outer;
    __tsan_release(&((team *)joined)->ended);
}

WRAP(void, GOMP_parallel, void (*body)(void *), void *data, unsigned threads, unsigned flags) {
    team members = {body, data};
    __tsan_release(&members);
    __real_GOMP_parallel(run_member, &members, threads, flags);
    __tsan_acquire(&members.ended);
}

WRAP(void, GOMP_loop_end, void) {
    __tsan_release(&own_team->barrier);
    __real_GOMP_loop_end();
    __tsan_acquire(&own_team->barrier);
}

WRAP(void, GOMP_ordered_start, void) {
    __real_GOMP_ordered_start();
    __tsan_acquire(&own_team->ordered);
}

WRAP(void, GOMP_ordered_end, void) {
    __tsan_release(&own_team->ordered);
    __real_GOMP_ordered_end();
}

/* liburing maps its rings unseen, so a new one looks like the old one at its address. */
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void) {
    return "called_from_lib:libgomp.so\n"
           "race:liburing.h\n";
}
#endif

/* Every job, short of everything that it needs. */
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tests/stress/trials.h"

TRIAL_SUITE(resources);

static void report(const tally *counts) {
    report_counts("%zu trials: %zu errors, and %zu jobs carried on", counts->trials, counts->failed,
                  counts->carried_on);
}

/* Every eighth fault is also tried as one that lasts. */
static void fail_each_call(fault_kind kind, size_t stride) {
    tally counts = {0};
    EACH_JOB(each) {
        outcome rehearsed = rehearse(each, kind);
        for (size_t at = 1; at <= rehearsed.calls; at++) {
            if (!is_worth_trying(at, stride))
                continue;
            judge((trial){each, kind, at}, &rehearsed, &counts);
            if (at % 8 == 0)
                judge((trial){each, kind, at, true}, &rehearsed, &counts);
        }
    }
    cr_assert_gt(counts.failed, 0);
    report(&counts);
}

Test(resources, each_allocation_fails_in_turn) {
    fail_each_call(FAILED_ALLOCATION, 16);
}

Test(resources, each_open_read_write_and_flush_fails_in_turn) {
    fail_each_call(FAILED_FILE_CALL, 8);
}

Test(resources, jobs_carry_on_with_short_transfers_and_without_direct_reads) {
    tally counts = {0};
    EACH_JOB(each) {
        outcome rehearsed = rehearse(each, NO_FAULT);
        fault_kind last = stressing() || each->opening.memory ? NO_DIRECT_IO : SHORT_TRANSFERS;
        for (fault_kind kind = SHORT_TRANSFERS; kind <= last; kind++)
            cr_expect(judge((trial){each, kind, 1, true}, &rehearsed, &counts), "%s, fault %d",
                      each->name, kind);
    }
    report(&counts);
}

/* Gives a job more and more, by a step that grows in the quick form, until it succeeds. */
static void starve(trial test, size_t step) {
    tally counts = {0};
    EACH_JOB(each) {
        outcome rehearsed = rehearse(each, NO_FAULT);
        test.job = each;
        for (test.at = scaled(gw_hash((size_t)(each - jobs)) % 16, 0);
             !judge(test, &rehearsed, &counts);
             test.at += scaled(8 * step + 8 * test.at, step + test.at / 16))
            cr_assert(test.at < 20000, "%s never succeeds", each->name);
    }
    cr_assert_gt(counts.failed, 0);
    report(&counts);
}

/* A namespace takes away the right to lock memory past the limit. */
static bool limit_files_and_locked_memory(size_t files) {
    rlim_t most = (rlim_t)dup(STDERR_FILENO) + 1 + files;
    return enter_namespace() && setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0}) == 0 &&
           setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most}) == 0;
}

Test(resources, few_files_may_be_open_and_no_memory_locked) {
    starve((trial){.lasting = true, .before = limit_files_and_locked_memory}, 1);
}

static bool move_to_a_small_disk(size_t free_pages) {
    struct statvfs disk;
    char size[32];
    if (!enter_namespace() || mount("tmpfs", "../small", "tmpfs", 0, NULL) != 0 ||
        !copy_tree("../work", "../small") || chdir("../small") != 0 || statvfs(".", &disk) != 0)
        return false;
    sprintf(size, "nr_blocks=%zu", disk.f_blocks - disk.f_bfree + free_pages);
    return mount(NULL, ".", NULL, MS_REMOUNT, size) == 0;
}

static bool move_back(void) {
    return copy_tree("../small", "../work");
}

Test(resources, the_disk_fills_up) {
    cr_assert(mkdir("small", 0777) == 0);
    starve((trial){.before = move_to_a_small_disk, .finally = move_back}, 1);
}

static bool protect(const char *store) {
    struct statvfs disk;
    if (statvfs(store, &disk) != 0)
        return false;
    unsigned long kept = disk.f_flag & (MS_NOSUID | MS_NODEV | MS_NOEXEC);
    return mount(store, store, NULL, MS_BIND, NULL) == 0 &&
           mount(NULL, store, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | kept, NULL) == 0;
}

static bool make_stores_read_only(size_t unused) {
    (void)unused;
    return enter_namespace() && protect("plain.gw") && protect("typed.gw");
}

Test(resources, stores_on_a_read_only_file_system_work) {
    tally counts = {0};
    EACH_JOB(each) {
        if (!each->store)
            continue;
        outcome rehearsed = rehearse(each, NO_FAULT);
        bool worked = judge((trial){each, .before = make_stores_read_only}, &rehearsed, &counts);
        cr_expect_eq(worked, each->effect == READS || each->effect == WRITES_IN_STEPS, "%s",
                     each->name);
    }
    report(&counts);
}

#include <signal.h>

#include "tests/stress/trials.h"

TRIAL_SUITE(kills);

static bool writes(const job *each) {
    return each->effect != READS || !each->store || strncmp(each->name, "export", 6) == 0 ||
           strncmp(each->name, "walk", 4) == 0;
}

static void report(const char *name, const tally *counts) {
    report_counts("%s: %zu kills, of which %zu came before the new files and %zu left some over",
                  name, counts->killed, counts->old, counts->leftovers);
}

/* Only these calls change what is on disk, so this finds every state that a kill can leave. */
Test(kills, at_each_file_call) {
    tally counts = {0};
    EACH_JOB(each) {
        if (!writes(each))
            continue;
        outcome rehearsed = rehearse(each, KILL_AT_FILE_CALL);
        for (size_t at = 1; at <= rehearsed.calls; at++)
            if (is_worth_trying(at, 8))
                judge((trial){each, KILL_AT_FILE_CALL, at}, &rehearsed, &counts);
    }
    cr_assert_gt(counts.leftovers, 0);
    report("all jobs that write", &counts);
}

Test(kills, at_random_moments) {
    const char *const names[] = {"import-text", "replace-edges", "add-tensor", "train"};
    gw_random random = gw_random_seed(1);
    for (size_t n = 0; n < GW_COUNT(names); n++) {
        trial test = {job_named(names[n]), .signal = SIGKILL};
        outcome rehearsed = rehearse(test.job, NO_FAULT);
        tally counts = {0};
        while (counts.killed < scaled(2, 200)) {
            test.after = rehearsed.seconds * gw_random_unit(&random);
            if (judge(test, &rehearsed, &counts)) /* It came too late. */
                rehearsed.seconds *= 0.98;
        }
        report(names[n], &counts);
    }
}

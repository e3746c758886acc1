/* The targets under seeded mutations, which need no libFuzzer. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/stress.h"

/* On a disk, flushing the stores would take nearly all the time. */
static void enter_memory(void) {
    setenv("TMPDIR", "/dev/shm", true);
    enter_scratch();
}

TestSuite(fuzz, .init = enter_memory, .fini = leave_scratch, .timeout = 3600);

enum { MAX_BYTES = 4096 };

typedef struct {
    const fuzz_target *target;
    gw_random random;
    size_t rounds, inputs;
} mutating;

static size_t mutate(char *text, size_t length, gw_random *random) {
    static const char *const pieces[] = {
        "",   "0",  "-1", "9",    "4294967296", "9223372036854775807", "1e308", "\"", ",", " ",
        "\n", "\r", "#",  "\xff", "\x1b"};
    const char *piece = pieces[gw_random_below(random, GW_COUNT(pieces))];
    size_t at = gw_random_below(random, length + 1);
    size_t cut = gw_min(gw_random_below(random, 3), length - at), added = strlen(piece);
    if (at < length && gw_random_below(random, 4) == 0) {
        text[at] = (char)(text[at] ^ 1 << gw_random_below(random, 8));
        return length;
    }
    memmove(text + at + added, text + at + cut, length - at - cut);
    memcpy(text + at, piece, added); /* NOLINT(bugprone-not-null-terminated-result) */
    return length + added - cut;
}

static void run_mutations(gw_text seed, void *context) {
    mutating *job = context;
    size_t accepted = fuzz_accepted;
    fuzz_run(job->target, seed);
    cr_assert(fuzz_accepted > accepted || job->target == &fuzz_values, "%.*s is refused",
              GW_SHOWN(seed));
    for (size_t round = 0; round < job->rounds; round++, job->inputs++) {
        char text[MAX_BYTES];
        size_t length = gw_text_length(seed);
        memcpy(text, seed.start, length);
        for (size_t edits = 1 + round % 3; edits > 0; edits--)
            length = mutate(text, length, &job->random);
        fuzz_run(job->target, (gw_text){text, text + length});
    }
}

static void check(const fuzz_target *target, size_t rounds) {
    mutating job = {target, gw_random_seed(1), scaled(rounds, 40 * rounds)};
    fuzz_stores = checkout_file("tests/store/version-1");
    fuzz_visit_seeds(target, run_mutations, &job);
    report_counts("%zu mutations", job.inputs);
}

Test(fuzz, values) {
    check(&fuzz_values, 200);
}

Test(fuzz, tables) {
    check(&fuzz_tables, 5);
}

Test(fuzz, arrays) {
    check(&fuzz_arrays, 5);
}

Test(fuzz, matrices) {
    check(&fuzz_matrices, 5);
}

Test(fuzz, folders) {
    check(&fuzz_folders, 5);
}

Test(fuzz, manifests) {
    check(&fuzz_manifests, 5);
}

/* libFuzzer's entry points. scripts/fuzz sets the variables. */
#include <limits.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

static const fuzz_target *target;

static void save_seed(gw_text seed, void *corpus) {
    static int count;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed%d", (const char *)corpus, count++);
    fuzz_write_file(path, seed, gw_text_of(""));
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    char *corpus = getenv("GRAPHWELL_FUZZ_CORPUS");
    fuzz_stores = getenv("GRAPHWELL_FUZZ_STORES");
    target = fuzz_target_named(getenv("GRAPHWELL_FUZZ_TARGET") ?: "");
    REQUIRE(target && fuzz_stores && corpus, "run this through scripts/fuzz\n");
    fuzz_visit_seeds(target, save_seed, corpus);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes) {
    fuzz_run(target, (gw_text){(const char *)data, (const char *)data + bytes});
    return 0;
}

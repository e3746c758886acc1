/* Every job, on a store with something wrong in one of its files. */
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "tests/stress/trials.h"
#include "tests/support/files.h"

TRIAL_SUITE(damage);

typedef enum { ONE_BIT, ONE_BYTE, ONES, ZEROS, NOISE, SCRAMBLINGS } scrambling;

/* The file in "work" is a link, so it is replaced and not written. */
static void replace(const char *path, const char *data, size_t bytes) {
    cr_assert(unlink(path) == 0);
    write_bytes(path, data, bytes);
}

static glob_t list_files(const char *store) {
    char pattern[64];
    glob_t files;
    sprintf(pattern, "work/%s/*", store);
    reset_work();
    cr_assert(glob(pattern, 0, NULL, &files) == 0);
    return files;
}

/* Returns whether that changed anything. */
static bool scramble(char *data, size_t bytes, gw_random *random) {
    scrambling how = (scrambling)gw_random_below(random, SCRAMBLINGS);
    size_t at = gw_random_below(random, bytes),
           length = how <= ONE_BYTE ? 1 : 1U << gw_random_below(random, 12);
    bool changed = false;
    for (char *byte = data + at; byte < data + gw_min(at + length, bytes); byte++) {
        char old = *byte;
        *byte = (char)(how == ONE_BIT ? old ^ 1 << gw_random_below(random, 8)
                       : how == ONES  ? -1
                       : how == ZEROS ? 0
                                      : old ^ (int)(1 + gw_random_below(random, 255)));
        changed |= *byte != old;
    }
    return changed;
}

static void try_on_damaged(trial test, const char *path, const outcome *rehearsed, tally *counts) {
    gw_random random = gw_random_seed(test.at);
    GW_SCOPED(gw_file) file = {0};
    GW_SCOPED(gw_buffer) data = {0};
    reset_work();
    OK(gw_file_open(&file, NULL, path, O_RDONLY, &err));
    if (file.size == GW_PAGE || strstr(path, "manifest"))
        return;
    OK(gw_buffer_reserve(&data, file.size, 1, &err));
    OK(gw_file_read(&file, 0, data.data, file.size, &err));
    while (!scramble((char *)data.data + GW_PAGE, file.size - GW_PAGE, &random))
        continue;
    replace(path, data.data, file.size);
    outcome got = attempt(test);
    counts->trials++;
    counts->failed += got.error.status != GW_OK;
    if (!expect(true, test, &got, ""))
        cr_log_error("with damage to %s", path);
    /* A change must not put a good checksum on what it made of bad data. */
    else if (test.job->effect == CHANGES && got.left.shown != rehearsed->left.shown)
        expect(open_and_verify(test.job->store) != GW_OK, test, &got, path);
}

Test(damage, no_job_crashes_or_hangs) {
    tally counts = {0};
    EACH_JOB(each) {
        if (!each->store)
            continue;
        outcome rehearsed = rehearse(each, NO_FAULT);
        glob_t files = list_files(each->store);
        for (size_t round = 0; round < scaled(4, 12 * files.gl_pathc); round++) {
            trial test = {each, .at = (size_t)(each - jobs) * 10000 + round};
            try_on_damaged(test, files.gl_pathv[scaled(gw_hash(test.at), round) % files.gl_pathc],
                           &rehearsed, &counts);
        }
        globfree(&files);
    }
    cr_assert_gt(counts.failed, 0);
    report_counts("%zu trials, of which %zu met an impossible value and failed", counts.trials,
                  counts.failed);
}

static void expect_blame(const char *store, const char *path, const char *damage, size_t at) {
    if (open_and_verify(store) == GW_OK || !strstr(err.message, strrchr(path, '/') + 1))
        cr_assert_fail("%s, %s at %zu: %s", path, damage, at, err.message);
}

static void expect_refusal(const char *path, const char *damage, size_t at) {
    gw_store *store;
    if (gw_store_open("work/typed.gw", NULL, &store, &err) == GW_OK ||
        !strstr(err.message, strrchr(path, '/') + 1))
        cr_assert_fail("%s, %s at %zu: %s", path, damage, at, err.message);
}

Test(damage, a_wrong_size_or_a_missing_file_fails_at_open) {
    glob_t files = list_files("typed.gw");
    size_t trials = 0;
    for (char **path = files.gl_pathv; *path; path++) {
        size_t bytes;
        const char *data = read_file(*path, &bytes);
        const size_t sizes[] = {0, 100, bytes / 2, bytes - 1, bytes + 1};
        for (size_t s = 0; s < GW_COUNT(sizes); s++, trials++) {
            replace(*path, data, sizes[s]);
            expect_refusal(*path, "resized", sizes[s]);
        }
        cr_assert(unlink(*path) == 0);
        expect_refusal(*path, "removed", trials++);
        write_bytes(*path, data, bytes);
    }
    OK(open_and_verify("typed.gw"));
    report_counts("%zu refusals, for %zu files", trials, files.gl_pathc);
    globfree(&files);
}

/* Of the stores that are kept in tests/store, since a large one takes long to verify. */
Test(damage, verify_finds_every_flipped_byte_and_names_the_file) {
    cr_assert(mkdir("work/kept.gw", 0777) == 0 &&
              copy_tree(checkout_file("tests/store/version-1/typed"), "work/kept.gw"));
    glob_t files;
    cr_assert(glob("work/kept.gw/*", 0, NULL, &files) == 0);
    size_t flips = 0;
    for (char **path = files.gl_pathv; *path; path++) {
        size_t bytes, stride = scaled(1499, 1);
        const char *data = read_file(*path, &bytes);
        replace(*path, data, bytes);
        for (size_t back = 0; back < bytes; back += stride, flips++) {
            size_t at = bytes - 1 - back;
            int mask = 1 + (int)(gw_hash(flips) % 255);
            flip_byte(*path, (long)at, mask);
            expect_blame("kept.gw", *path, "flipped", at);
            flip_byte(*path, (long)at, mask);
        }
    }
    OK(open_and_verify("kept.gw"));
    report_counts("%zu bytes in %zu files", flips, files.gl_pathc);
    globfree(&files);
}

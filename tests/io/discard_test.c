/* Temporary files give their disk space back as they are read. */
#include <sys/stat.h>

#include "base/task.h"
#include "io/buckets.h"
#include "io/take.h"
#include "tests/support/support.h"

SUITE(discard);

#define TOTAL (16 * GW_MIB)

static size_t nameless_bytes(void) {
    size_t bytes = 0;
    struct stat about;
    for (int fd = 3; fd < 64; fd++)
        if (fstat(fd, &about) == 0 && S_ISREG(about.st_mode) && about.st_nlink == 0)
            bytes += (size_t)about.st_blocks * 512;
    return bytes;
}

static uint64_t *counting_words(void) {
    uint64_t *words = allot(TOTAL, 1);
    for (size_t i = 0; i < TOTAL / sizeof *words; i++)
        words[i] = i;
    return words;
}

Test(discard, a_bucket_that_was_read_takes_no_space) {
    GW_SCOPED(gw_buckets) buckets = {0};
    GW_SCOPED(gw_intake) intake = {0};
    const char *written = (const char *)counting_words();
    char *read = allot(TOTAL, 1);
    OK(gw_buckets_create(&buckets, 2, 1, TOTAL, 2 * GW_MIB, ".", &err));
    for (size_t at = 0; at < TOTAL; at += GW_MIB)
        OK(gw_stream_write(gw_buckets_stream(&buckets, 0, at / GW_MIB % 2), written + at, GW_MIB,
                           &err));
    OK(gw_buckets_seal(&buckets, &err));
    size_t before = nameless_bytes();
    for (size_t bucket = 0; bucket < 2; bucket++) {
        gw_stream *stream = gw_buckets_stream(&buckets, 0, bucket);
        for (size_t at = bucket * GW_MIB; at < TOTAL; at += 2 * GW_MIB)
            OK(gw_stream_read(stream, read + at, GW_MIB, &intake, &err));
        gw_stream_free(stream);
        cr_assert_geq(before - nameless_bytes(), (bucket + 1) * TOTAL / 8 * 3);
    }
    cr_assert(memcmp(read, written, TOTAL) == 0);
}

enum { WIDTH = 125, ROW_BYTES = 8 * WIDTH, ROWS = TOTAL / ROW_BYTES };

typedef struct {
    size_t rows, most_bytes;
} delivery;

static gw_status check_reversed(void *context, const void *rows, size_t count, gw_error *error) {
    (void)error;
    delivery *taken = context;
    size_t wrong = 0;
    for (size_t i = 0; i < count * WIDTH; i++)
        wrong +=
            ((const uint64_t *)rows)[i] != (ROWS - 1 - taken->rows - i / WIDTH) * WIDTH + i % WIDTH;
    taken->rows += count;
    taken->most_bytes = gw_max(taken->most_bytes, taken->rows * ROW_BYTES + nameless_bytes());
    return wrong ? GW_EFORMAT : GW_OK;
}

Test(discard, reordering_needs_room_for_one_copy) {
    GW_SCOPED(gw_file) file = {0};
    GW_SCOPED(gw_source) rows = {0}, picks = {0};
    int64_t *reversed = allot(ROWS, sizeof *reversed);
    for (int64_t i = 0; i < ROWS; i++)
        reversed[i] = ROWS - 1 - i;
    write_npy("rows.npy", (gw_array){counting_words(), GW_U64, 2, {ROWS, WIDTH}});
    OK(gw_file_open(&file, NULL, "rows.npy", 0, &err));
    OK(gw_source_of_npy(&rows, &file, "rows", &err));
    OK(gw_source_borrow(&picks, "picks", gw_vector(GW_I64, reversed, ROWS), &err));
    gw_task task = {.threads = 2};
    delivery taken = {0};
    size_t others = nameless_bytes();
    OK(gw_take_rows((gw_workspace){&task, 8 * GW_MIB, "."}, NULL, &rows, &picks,
                    (gw_sink){check_reversed, &taken}, &err));
    cr_assert_eq(taken.rows, ROWS);
    cr_assert_lt(taken.most_bytes - others, TOTAL / 8 * 9);
}

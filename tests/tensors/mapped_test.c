#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.h"

SUITE(mapped);

enum { ROWS = 20000, WIDTH = 100 };

static gw_mapped *open_tensor(const char *path, gw_mapped_options options) {
    gw_mapped *tensor;
    OK(gw_mapped_open(path, &options, &tensor, &err));
    return tensor;
}

static gw_mapped *create(const char *path, int64_t rows, int64_t width) {
    return open_tensor(
        path, (gw_mapped_options){GW_MODE_CREATE, .array = {NULL, GW_F32, 2, {rows, width}}});
}

static float first_value(gw_mapped *tensor, int64_t id) {
    float row[WIDTH];
    OK(gw_mapped_lookup(tensor, &id, 1, row, &err));
    return row[0];
}

static int64_t *random_ids(size_t count, int64_t limit, uint64_t seed) {
    int64_t *ids = allot(count, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = (int64_t)(gw_hash(seed * count + i) % (uint64_t)limit);
    return ids;
}

static void check_lookup(gw_mapped *tensor, const float *expected, size_t count) {
    int64_t *ids = random_ids(count, ROWS, 1);
    float *rows = allot(count * WIDTH, sizeof *rows);
    OK(gw_mapped_lookup(tensor, ids, count, rows, &err));
    for (size_t i = 0; i < count * WIDTH; i++)
        if (rows[i] != expected[ids[i / WIDTH] * WIDTH + (int64_t)(i % WIDTH)])
            cr_assert_fail("row %" PRId64 " differs", ids[i / WIDTH]);
}

Test(mapped, lookups_agree_whether_warm_cold_swept_or_announced) {
    graph g = random_graph(ROWS, 5 * ROWS, WIDTH, 1);
    gw_store_close(store_of(&g));
    write_npy("x.npy", (gw_array){g.x, GW_F32, 2, {ROWS, WIDTH}});
    for (int variant = 0; variant < 4; variant++) {
        gw_mapped_options options = {.name = variant & 1 ? "x" : NULL,
                                     .memory = variant & 2 ? 6 * GW_MIB : 0};
        gw_mapped *tensor = open_tensor(options.name ? "g.gw" : "x.npy", options);
        for (size_t count = 0; count < 3 * (size_t)ROWS; count = 13 * count + 1) {
            OK(gw_mapped_advise(tensor, GW_ADVISE_EVICT, &err));
            check_lookup(tensor, g.x, count);
            check_lookup(tensor, g.x, count);
        }
        OK(gw_mapped_advise(tensor, GW_ADVISE_EVICT, &err));
        OK(gw_mapped_announce(tensor, random_ids(500, ROWS, 1), 500, &err));
        check_lookup(tensor, g.x, 500);
        OK(gw_mapped_close(tensor, &err));
    }
}

Test(mapped, bad_writes_are_errors_that_change_nothing) {
    gw_mapped *tensor = create("t.npy", 4, 1),
              *reader = open_tensor("t.npy", (gw_mapped_options){0});
    float values[] = {1, 2, 3};
    FAILS(gw_mapped_update(tensor, (int64_t[]){0, 4}, 2, values, &err), GW_ERANGE,
          "t.npy: row 4 is outside [0, 4)");
    FAILS(gw_mapped_lookup(tensor, (int64_t[]){-1}, 1, values, &err), GW_ERANGE, "row -1");
    FAILS(gw_mapped_write(tensor, 2, 3, values, &err), GW_ERANGE, "3 rows from 2");
    FAILS(gw_mapped_update(reader, (int64_t[]){0}, 1, values, &err), GW_EINVAL, "read-only");
    FAILS(gw_mapped_write(reader, 0, 1, values, &err), GW_EINVAL, "read-only");
    FAILS(gw_mapped_append(reader, values, 1, &err), GW_EINVAL, "read-only");
    cr_assert(first_value(reader, 0) == 0 && first_value(reader, 2) == 0);

    OK(gw_mapped_update(tensor, (int64_t[]){2, 0, 2}, 3, values, &err));
    cr_assert(first_value(reader, 0) == 2 && first_value(reader, 2) == 3);
    gw_mapped *copy = open_tensor("t.npy", (gw_mapped_options){GW_MODE_COPY});
    OK(gw_mapped_write(copy, 0, 1, values, &err));
    cr_assert(first_value(copy, 0) == 1 && first_value(reader, 0) == 2);
    OK(gw_mapped_close(copy, &err));
    OK(gw_mapped_close(tensor, &err));
    OK(gw_mapped_close(reader, &err));
}

Test(mapped, a_full_disk_is_an_error_and_keeps_what_was_there) {
    gw_mapped *tensor = create("t.npy", 1, WIDTH), *other;
    gw_mapped_options huge = {GW_MODE_CREATE, .array = {NULL, GW_F32, 2, {1LL << 30, 1 << 20}}};
    cr_assert_neq(gw_mapped_open("t.npy", &huge, &other, &err), GW_OK);
    cr_assert(strstr(err.message, "of disk space, and"), "%s", err.message);
    signal(SIGXFSZ, SIG_IGN);
    cr_assert(setrlimit(RLIMIT_FSIZE, &(struct rlimit){GW_MIB, GW_MIB}) == 0);
    cr_assert_neq(gw_mapped_append(tensor, allot(ROWS, sizeof(float[WIDTH])), ROWS, &err), GW_OK);
    OK(gw_mapped_append(tensor, (float[WIDTH]){7}, 1, &err));
    OK(gw_mapped_close(tensor, &err));
    tensor = open_tensor("t.npy", (gw_mapped_options){0});
    cr_assert(gw_mapped_describe(tensor)->array.shape[0] == 2 && first_value(tensor, 1) == 7);
    OK(gw_mapped_close(tensor, &err));
}

/* Gives row i the value i + 1, and reports each flush. */
static void write_forever(const char *path, const char *name, int report) {
    gw_mapped *tensor = open_tensor(path, (gw_mapped_options){GW_MODE_UPDATE, name});
    for (int64_t id = 0;; id++) {
        float row[WIDTH] = {(float)(id + 1)};
        OK(name ? gw_mapped_update(tensor, &(int64_t){id % ROWS}, 1, row, &err)
                : gw_mapped_append(tensor, row, 1, &err));
        if (id % 7 == 6 && id < 100 &&
            (gw_mapped_flush(tensor, &err) != GW_OK || write(report, &id, sizeof id) < 0))
            _exit(1);
        usleep(100);
    }
}

static void kill_writer_and_check(const char *path, const char *name) {
    int ends[2];
    cr_assert(pipe(ends) == 0);
    pid_t writer = fork();
    if (writer == 0)
        write_forever(path, name, ends[1]);
    close(ends[1]);
    int64_t flushed = 0;
    while (flushed < 50)
        cr_assert(read(ends[0], &flushed, sizeof flushed) == sizeof flushed);
    kill(writer, SIGKILL);
    waitpid(writer, NULL, 0);
    gw_mapped *tensor = open_tensor(path, (gw_mapped_options){GW_MODE_UPDATE, name});
    for (int64_t id = 0; id <= flushed; id++)
        cr_assert_eq(first_value(tensor, id), (float)(id + 1));
    OK(gw_mapped_close(tensor, &err));
}

Test(mapped, flushed_rows_outlive_a_kill) {
    OK(gw_mapped_close(create("t.npy", 0, WIDTH), &err));
    kill_writer_and_check("t.npy", NULL);
    graph g = random_graph(ROWS, ROWS, WIDTH, 2);
    gw_store_close(store_of(&g));
    kill_writer_and_check("g.gw", "x");
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    OK(gw_store_verify(store, NULL, &err));
    gw_store_close(store);
}

Test(mapped, a_batch_has_the_latest_rows_despite_read_ahead) {
    graph g = random_graph(ROWS, 5 * ROWS, WIDTH, 3);
    gw_store_close(store_of(&g));
    for (size_t memory = 8 * GW_MIB; memory < GW_GIB; memory *= 32) {
        gw_store *store = open_store("g.gw", (gw_store_options){memory});
        gw_mapped *tensor, *second;
        OK(gw_store_map(store, "x", GW_MODE_UPDATE, &tensor, &err));
        FAILS(gw_store_map(store, "x", GW_MODE_UPDATE, &second, &err), GW_EEXIST, "g.gw");
        gw_loader *loader = make_loader(store, loading((int64_t[]){4, 3}, 2, 32));
        for (int step = 0; step < 12; step++) {
            gw_batch *batch = next_batch(loader);
            const float *x = batch->tensors[0].array.data;
            for (int64_t i = 0; i < batch->num_nodes; i++)
                cr_assert_eq(x[i * WIDTH], g.x[batch->n_id[i] * WIDTH]);
            gw_batch_release(batch);
            for (int64_t id = 0; id < ROWS; id++)
                g.x[id * WIDTH] += 1;
            OK(gw_mapped_write(tensor, 0, ROWS, g.x, &err));
        }
        gw_loader_free(loader);
        OK(gw_mapped_close(tensor, &err));
        OK(gw_store_verify(store, NULL, &err));
        gw_store_close(store);
    }
}

Test(mapped, normalized_rows_keep_their_direction_and_their_node) {
    graph g = random_graph(ROWS, 5 * ROWS, WIDTH, 4);
    memset(g.x, 0, sizeof(float[WIDTH]));
    gw_store_close(store_of(&g));
    write_npy("x.npy", (gw_array){g.x, GW_F32, 2, {ROWS, WIDTH}});
    float *rows = allot(ROWS, sizeof(float[WIDTH]));
    for (int in_store = 0; in_store < 2; in_store++) {
        gw_mapped *tensor = open_tensor(in_store ? "g.gw" : "x.npy",
                                        (gw_mapped_options){.name = in_store ? "x" : NULL});
        OK(gw_mapped_normalize(tensor, in_store ? "unit" : "unit.npy", &(gw_resources){4 * GW_MIB},
                               &err));
        OK(gw_mapped_close(tensor, &err));
        tensor = open_tensor(in_store ? "g.gw" : "unit.npy",
                             (gw_mapped_options){.name = in_store ? "unit" : NULL});
        OK(gw_mapped_read(tensor, 0, ROWS, rows, &err));
        for (size_t at = 0; at < (size_t)ROWS * WIDTH; at += WIDTH) {
            double squares = 0, error = 0;
            for (size_t i = at; i < at + WIDTH; i++)
                squares += (double)g.x[i] * g.x[i];
            for (size_t i = at; i < at + WIDTH; i++)
                error += fabs(rows[i] - (squares > 0 ? g.x[i] / sqrt(squares) : 0));
            cr_assert_lt(error, 1e-5);
        }
        OK(gw_mapped_close(tensor, &err));
    }
}

Test(mapped, residency_follows_advice) {
    gw_mapped *tensor = create("t.npy", ROWS, WIDTH);
    gw_residency residency;
    OK(gw_mapped_advise(tensor, GW_ADVISE_PRELOAD, &err));
    OK(gw_mapped_residency(tensor, &residency, &err));
    cr_assert(residency.bytes == ROWS * sizeof(float[WIDTH]) && residency.shared == 0);
    cr_assert_eq(residency.resident, residency.bytes);
    gw_mapped *small = open_tensor("t.npy", (gw_mapped_options){.memory = GW_MIB});
    FAILS(gw_mapped_advise(small, GW_ADVISE_LOCK, &err), GW_ENOMEM, "the budget is 1.00 MiB");
    OK(gw_mapped_advise(small, GW_ADVISE_PRELOAD, &err));
    OK(gw_mapped_residency(tensor, &residency, &err));
    cr_assert_gt(residency.shared, residency.bytes / 2);
    OK(gw_mapped_close(small, &err));
    OK(gw_mapped_close(tensor, &err));
}

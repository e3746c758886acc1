/* make check-races runs these under ThreadSanitizer too. */
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "tests/support/stress.h"
#include "tests/support/world.h"

SUITE(concurrency);

enum { WORKERS = 4, RING = 500 };

typedef struct worker {
    gw_status (*work)(struct worker *self);
    size_t number;
    void *shared;
    size_t done, refused;
    gw_error err;
} worker;

static void *start_worker(void *argument) {
    worker *self = argument;
    self->err.status = self->work(self);
    return NULL;
}

/* Returns the sums of their counts. */
static worker run_workers(gw_status (*work)(worker *self), void *shared) {
    worker workers[WORKERS], total = {0};
    pthread_t threads[WORKERS];
    for (size_t w = 0; w < WORKERS; w++) {
        workers[w] = (worker){work, w, shared};
        cr_assert(pthread_create(&threads[w], NULL, start_worker, &workers[w]) == 0);
    }
    for (size_t w = 0; w < WORKERS; w++)
        cr_assert(pthread_join(threads[w], NULL) == 0);
    for (const worker *each = workers; each < workers + WORKERS; each++) {
        cr_assert_eq(each->err.status, GW_OK, "worker %zu: %s", each->number, each->err.message);
        total.done += each->done;
        total.refused += each->refused;
    }
    return total;
}

/* Version v has edges from i + v to i, and v + i in the tensors x and y. */
static gw_status write_version(int64_t version, gw_error *error) {
    int64_t ends[2][RING], values[RING];
    for (int64_t i = 0; i < RING; i++) {
        ends[0][i] = (values[i] = version + i) % RING;
        ends[1][i] = i;
    }
    gw_array rows = gw_vector(GW_I64, values, RING);
    gw_import_options options = {{.array = {ends, GW_I64, 2, {2, RING}}},
                                 .tensors =
                                     (gw_input[]){{"x", .array = rows}, {"y", .array = rows}},
                                 2,
                                 .parts = 1 + version % 3,
                                 .replace = true,
                                 .resources = {GW_GIB, 1}};
    return gw_import("g.gw", &options, error);
}

static gw_status check_version(gw_store *store, int64_t *version, gw_error *error) {
    gw_sample_options options = loading((int64_t[]){-1}, 1, 0).sample;
    gw_batch *batch;
    GW_TRY(gw_store_sample(store, (int64_t[]){7}, 1, &options, &batch, error));
    const int64_t *x = batch->tensors[0].array.data, *y = batch->tensors[1].array.data;
    *version = *version < 0 ? x[0] - 7 : *version;
    bool agree =
        x[0] == *version + 7 && y[0] == x[0] && batch->n_id[batch->edge_index[0]] == x[0] % RING;
    gw_batch_release(batch);
    return agree ? gw_store_verify(store, NULL, error)
                 : gw_fail(error, GW_EINVAL, "version %" PRId64 " is mixed with another", *version);
}

/* A reader keeps its first handle throughout, and opens others as fast as it can. */
static gw_status write_or_read(worker *self) {
    atomic_bool *finished = self->shared;
    gw_status status = GW_OK;
    if (self->number == 0) {
        for (size_t version = 1; version <= scaled(6, 300) && status == GW_OK; version++)
            status = write_version((int64_t)version, &self->err);
        *finished = true;
        return status;
    }
    gw_store *first, *latest;
    int64_t first_version = -1;
    GW_TRY(gw_store_open("g.gw", &(gw_store_options){GW_GIB, 1}, &first, &self->err));
    for (; !*finished && status == GW_OK; self->done++) {
        status = gw_store_open("g.gw", &(gw_store_options){GW_GIB, 1}, &latest, &self->err)
                     ?: check_version(latest, &(int64_t){-1}, &self->err)
                     ?: check_version(first, &first_version, &self->err);
        gw_store_close(latest);
    }
    gw_store_close(first);
    return status;
}

Test(concurrency, readers_see_one_version_while_the_store_is_replaced) {
    OK(write_version(0, &err));
    atomic_bool finished = false;
    size_t opened = run_workers(write_or_read, &finished).done;
    cr_assert_gt(opened, 0);
    report_counts("%zu opens during %zu replacements", opened, scaled(6, 300));
}

/* All try to make the store, and then add tensors of their own to it. */
static gw_status compete(worker *self) {
    for (size_t round = 0; round < scaled(5, 100); self->refused++, sched_yield()) {
        char name[32];
        sprintf(name, "t%zu_%zu", self->number, round);
        int64_t values[] = {0, 1, 1, 0};
        gw_import_options options = {.tensors =
                                         &(gw_input){name, .array = gw_vector(GW_I64, values, 2)},
                                     1,
                                     .resources = {GW_GIB, 1}};
        options.edges.array = round ? (gw_array){0} : (gw_array){values, GW_I64, 2, {2, 2}};
        gw_status status = gw_import("g.gw", &options, &self->err);
        if (status != GW_OK && status != GW_EEXIST)
            return status;
        self->done += status == GW_OK;
        self->refused -= status == GW_OK;
        round += round > 0 || access("g.gw", F_OK) == 0;
    }
    return GW_OK;
}

Test(concurrency, a_second_writer_is_refused_and_no_change_is_lost) {
    worker total = run_workers(compete, NULL);
    gw_store *store = open_store("g.gw", (gw_store_options){0});
    cr_assert_eq(gw_store_describe(store)->node_types->num_tensors, total.done);
    cr_assert(total.refused >= WORKERS - 1 && count_entries(".") == 1);
    OK(gw_store_verify(store, NULL, &err));
    gw_store_close(store);
    report_counts("%zu changes made, and %zu refused", total.done, total.refused);
}

enum { KINDS = 5, BATCHES = 10 };

typedef struct {
    gw_store *store;
    gw_loader_options options[KINDS];
    uint64_t hashes[KINDS][BATCHES];
    _Atomic(gw_batch *) passed_on;
} sharing;

/* Takes some batches from a random place. Another thread releases them. */
static gw_status take_batches(worker *self, size_t kind, gw_loader *loader, gw_random *random) {
    sharing *all = self->shared;
    int64_t first = (int64_t)gw_random_below(random, BATCHES);
    GW_TRY(gw_loader_seek(loader, (gw_position){0, first}, &self->err));
    for (int64_t number = first; number < BATCHES && gw_random_below(random, 8) > 0; number++) {
        gw_batch *batch;
        GW_TRY(gw_loader_next(loader, &batch, &self->err));
        bool right = hash_typed_batch(batch) == all->hashes[kind][number];
        gw_batch_release(atomic_exchange(&all->passed_on, batch));
        if (!right)
            return gw_fail(&self->err, GW_EINVAL, "batch %" PRId64 " of kind %zu differs", number,
                           kind);
        self->done++;
    }
    return GW_OK;
}

static gw_status load_at_random(worker *self) {
    sharing *all = self->shared;
    gw_random random = gw_random_seed(self->number);
    for (size_t round = 0; round < scaled(2, 40); round++) {
        size_t kind = (self->number + round) % KINDS;
        gw_loader *loader;
        gw_batch *alone;
        GW_TRY(gw_store_batch(all->store, &all->options[kind], &alone, &self->err));
        gw_batch_release(alone);
        GW_TRY(gw_loader_create(all->store, &all->options[kind], &loader, &self->err));
        gw_status status = take_batches(self, kind, loader, &random);
        gw_loader_report(loader);
        gw_loader_cancel(loader);
        status = status ?: take_batches(self, kind, loader, &random);
        gw_loader_free(loader);
        GW_TRY(status);
    }
    return GW_OK;
}

Test(concurrency, loaders_share_a_store_across_threads) {
    world w = random_world(false, 6000, 40000, 1024, 1);
    const char *path = import_world(&w);
    sharing all = {open_store(path, (gw_store_options){0})};
    for (size_t kind = 0; kind < KINDS; kind++) {
        static const int64_t fanouts[] = {3, 2};
        gw_loader_options *options = &all.options[kind];
        *options = world_options(&w, fanouts, 2);
        options->batch_size = 4;
        options->max_batches = BATCHES;
        options->shuffle = GW_SHUFFLE_UNIFORM;
    }
    all.options[1].sample.weights = "weight";
    all.options[2].replay = true;
    all.options[3].kind = GW_LINKS;
    all.options[3].type = "cites";
    all.options[4] = (gw_loader_options){.batch_size = 600, .kind = GW_WALKS, .walks = {5}};
    for (size_t kind = 0; kind < KINDS; kind++) {
        gw_loader *loader = make_loader(all.store, all.options[kind]);
        for (gw_batch *batch; (batch = next_batch(loader)); gw_batch_release(batch))
            all.hashes[kind][batch->number] = hash_typed_batch(batch);
        gw_loader_free(loader);
    }
    const gw_store_options ways[] = {
        {GW_GIB, 3}, {16 * GW_MIB, 3, GW_IO_MMAP}, {16 * GW_MIB, 2, .scratch = "."}};
    size_t batches = 0;
    for (size_t way = 0; way < GW_COUNT(ways); way++) {
        gw_store_close(all.store);
        all.store = open_store(path, ways[way]);
        batches += run_workers(load_at_random, &all).done;
    }
    gw_store_close(all.store);
    gw_batch_release(all.passed_on);
    report_counts("%zu batches on %d threads", batches, WORKERS);
}

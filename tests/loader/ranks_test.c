/* Ranks are threads here, each with a handle of its own. */
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/stress.h"
#include "tests/support/variants.h"

SUITE(ranks);

enum { MOST = 5 };

typedef struct team team;

typedef struct {
    team *all;
    int rank;
    gw_store *store;
    gw_loader_options options;
    gw_loader *loader;
    const char *send;
    const int64_t *send_bytes;
    gw_status status;
    gw_error error;
    uint64_t hash;
    gw_report report;
} member;

struct team {
    int size;
    member members[MOST];
    gw_status (*program)(member *self);
    pthread_barrier_t barrier;
};

static gw_status all_to_all(void *context, const void *send, const int64_t *send_bytes,
                            void *receive, const int64_t *receive_bytes, gw_error *error) {
    (void)error;
    member *self = context;
    self->send = send;
    self->send_bytes = send_bytes;
    pthread_barrier_wait(&self->all->barrier);
    for (int r = 0; r < self->all->size; r++) {
        const member *other = &self->all->members[r];
        const char *piece = other->send;
        for (int before = 0; before < self->rank; before++)
            piece += other->send_bytes[before];
        if (other->send_bytes[self->rank] != receive_bytes[r])
            abort();
        receive = mempcpy(receive, piece, (size_t)receive_bytes[r]);
    }
    pthread_barrier_wait(&self->all->barrier);
    return GW_OK;
}

/* Rank r opens paths[r % count]. */
static team *make_team(int size, const char *const *paths, int count, gw_store_options settings,
                       gw_loader_options options) {
    team *all = allot(1, sizeof *all);
    all->size = size;
    pthread_barrier_init(&all->barrier, NULL, (unsigned)size);
    for (int r = 0; r < size; r++) {
        options.ranks = (gw_rank_options){r, size, 0, all_to_all, &all->members[r]};
        all->members[r] = (member){all, r, open_store(paths[r % count], settings), options};
    }
    return all;
}

static void *run_member(void *argument) {
    member *self = argument;
    self->hash = 0;
    self->status = gw_loader_create(self->store, &self->options, &self->loader, &self->error);
    if (self->status == GW_OK) {
        self->status = self->all->program(self);
        self->report = gw_loader_report(self->loader);
    }
    gw_loader_free(self->loader);
    return NULL;
}

static void run_team(team *all, gw_status (*program)(member *self)) {
    pthread_t threads[MOST];
    all->program = program;
    for (int r = 0; r < all->size; r++)
        cr_assert_eq(pthread_create(&threads[r], NULL, run_member, &all->members[r]), 0);
    for (int r = 0; r < all->size; r++)
        pthread_join(threads[r], NULL);
}

static void close_team(team *all) {
    for (int r = 0; r < all->size; r++)
        gw_store_close(all->members[r].store);
}

static gw_status take(member *self, int64_t batches) {
    for (gw_batch *batch; batches-- > 0; gw_batch_release(batch)) {
        gw_status status = gw_loader_next(self->loader, &batch, &self->error);
        if (status != GW_OK || !batch)
            return status;
        self->hash += hash_typed_batch(batch) + batch->padding;
    }
    return GW_OK;
}

static gw_status take_two_epochs(member *self) {
    return take(self, INT64_MAX) ?: take(self, INT64_MAX);
}

/* Each rank got what it would have, had it read a whole store alone. */
static void check_as_alone(const team *all, gw_store *whole) {
    for (const member *each = all->members; each < all->members + all->size; each++) {
        cr_assert_eq(each->status, GW_OK, "rank %d: %s", each->rank, each->error.message);
        member alone = {.options = each->options};
        alone.options.ranks = (gw_rank_options){each->rank, all->size, 1};
        alone.loader = make_loader(whole, alone.options);
        cr_assert_eq(take_two_epochs(&alone), GW_OK);
        cr_assert_eq(each->hash, alone.hash, "rank %d of %d", each->rank, all->size);
        gw_loader_free(alone.loader);
    }
}

static void check_all_fail(team *all, gw_status (*program)(member *self), gw_status status,
                           const char *words) {
    run_team(all, program);
    for (const member *each = all->members; each < all->members + all->size; each++)
        cr_assert(each->status == status && strstr(each->error.message, words), "rank %d: %d, %s",
                  each->rank, each->status, each->error.message);
}

static const char *const *export_shards(const char *path, int count) {
    static const char *const paths[] = {"s/shard-0.gw", "s/shard-1.gw", "s/shard-2.gw"};
    gw_store *store = open_store(path, (gw_store_options){0});
    OK(gw_export_shards(store, "s", (gw_shard_options){count}, NULL, &err));
    gw_store_close(store);
    return paths;
}

Test(ranks, get_each_seed_once_in_as_many_batches) {
    graph g = random_graph(4100, 4000, 1, 1);
    gw_store *store = store_of(&g);
    int64_t *all = allot(4100, sizeof *all);
    for (int64_t i = 0; i < 4100; i++)
        all[i] = i;
    gw_random random = gw_random_seed(1);
    for (int trial = 0; trial < 60; trial++) {
        int ranks = trial ? 1 + (int)gw_random_below(&random, 6) : 4;
        int64_t count = trial ? (int64_t)gw_random_below(&random, 40) : 4097, pads = 0, taken = 0;
        int64_t size = trial ? 1 + (int64_t)gw_random_below(&random, 8) : 1024;
        gw_loader_options options = loading((int64_t[]){2}, 1, size);
        options.seeds = all;
        options.num_seeds = (size_t)count;
        options.shuffle = (gw_shuffle)(trial % 3);
        options.drop_last = trial % 4 == 3;
        int64_t steps = (count + (options.drop_last ? 0 : ranks * size - 1)) / (ranks * size);
        bool *seen = allot(4100, sizeof *seen);
        for (int rank = 0; rank < ranks; rank++) {
            options.ranks = (gw_rank_options){rank, ranks};
            gw_loader *loader = make_loader(store, options);
            int64_t batches = 0;
            for (gw_batch *batch; (batch = next_batch(loader)); gw_batch_release(batch)) {
                cr_assert(batch->number == batches++ && batch->batch_size > 0);
                pads += batch->padding;
                for (int64_t i = 0; i < batch->batch_size && !batch->padding; i++, taken++) {
                    cr_assert(!seen[batch->n_id[i]]);
                    seen[batch->n_id[i]] = true;
                }
            }
            cr_assert(batches == steps && gw_loader_length(loader) == steps);
            gw_loader_free(loader);
        }
        cr_assert_eq(taken, options.drop_last ? steps * ranks * size : count);
        cr_assert(trial ? pads < ranks : pads == 3);
    }
    gw_store_close(store);
}

static void check_samplers(bool typed) {
    world w = random_world(typed, 6000, 60000, 512, 1);
    const char *path = import_world(&w), *const *shards = export_shards(path, 2);
    cr_assert(mkdir("scratch", 0777) == 0);
    gw_store *whole = open_store(path, (gw_store_options){0});
    for (int number = 0; number < VARIANTS - 2 * typed; number += typed ? (int)scaled(4, 1) : 1) {
        int size = 2 + number % 3, setting = (number / 3 + typed) % 3;
        gw_store_options settings = {
            setting == 2 ? 0 : (size_t)(size * (number == 3 || number > 11 ? 12 : 9)) * GW_MIB,
            1 + number % 2, number % 2 ? GW_IO_MMAP : GW_IO_AUTO,
            number % 4 == 0 ? "scratch" : NULL};
        gw_loader_options options = variant(&w, number);
        team *all = setting ? make_team(size, shards, 2, settings, options)
                            : make_team(size, &path, 1, settings, options);
        run_team(all, take_two_epochs);
        check_as_alone(all, whole);
        cr_assert(setting == 0 ||
                  all->members->report.plan.shares_sweeps == (options.kind != GW_WALKS));
        close_team(all);
    }
    gw_store_close(whole);
}

Test(ranks, that_exchange_rows_get_the_same_batches_from_every_sampler) {
    check_samplers(false);
}

Test(ranks, that_exchange_rows_get_the_same_typed_batches) {
    check_samplers(true);
}

static gw_loader_options long_epochs(const world *w) {
    gw_loader_options options = variant(w, 0);
    options.max_batches = 60;
    return options;
}

Test(ranks, share_one_budget_and_read_about_as_much_as_one_process) {
    world w = random_world(false, 30000, 150000, 512, 2);
    const char *path = import_world(&w);
    gw_store_options settings = {32 * GW_MIB, 1};
    team *one = make_team(1, &path, 1, settings, long_epochs(&w));
    one->members->options.max_batches *= 2;
    run_team(one, take_two_epochs);
    close_team(one);
    team *two = make_team(2, &path, 1, settings, long_epochs(&w));
    run_team(two, take_two_epochs);
    const gw_report *first = &two->members[0].report, *second = &two->members[1].report;
    cr_assert(first->plan.shares_sweeps && first->plan.budget == 16 * GW_MIB);
    cr_assert(first->plan.window_batches > 2 && first->sent_bytes > first->used_bytes / 4);
    cr_assert_lt(first->read_bytes + second->read_bytes, one->members->report.read_bytes * 3 / 2);
    gw_store *whole = open_store(path, (gw_store_options){0});
    check_as_alone(two, whole);
    gw_store_close(whole);
    close_team(two);
}

/* Every row is one rank's, and every fourth batch is far larger than the trial's. */
Test(ranks, deliver_batches_that_are_too_large_for_the_window) {
    graph g = make_graph(40000, 6000, 256);
    for (int64_t e = 0; e < g.edges; e++) {
        g.sources[e] = e + 100;
        g.destinations[e] = 7;
    }
    gw_import_options importing = import_options(&g);
    importing.order = GW_ORDER_INPUT;
    OK(gw_import("g.gw", &importing, &err));
    int64_t *seeds = allot(4096, sizeof *seeds);
    for (int i = 0; i < 4096; i++)
        seeds[i] = i % 2048 == 1 ? 7 : 10 + i;
    gw_loader_options options = loading((int64_t[]){-1}, 1, 256);
    options.seeds = seeds;
    options.num_seeds = 4096;
    team *all = make_team(2, (const char *[]){"g.gw"}, 1, (gw_store_options){10 * GW_MIB}, options);
    run_team(all, take_two_epochs);
    gw_store *whole = open_store("g.gw", (gw_store_options){0});
    check_as_alone(all, whole);
    cr_assert(all->members->report.plan.shares_sweeps);
    gw_store_close(whole);
    close_team(all);
}

/* Rank 1 validates on its own in mid-epoch, and then all resume from a saved position. */
static gw_status take_with_breaks(member *self) {
    gw_status status = take(self, 7);
    bool ready = false;
    while (status == GW_OK && !ready && self->rank == 1)
        status = gw_loader_wait(self->loader, 1, &ready, &self->error);
    status = status ?: self->rank == 1 ? GW_OK : take(self, 1);
    if (self->rank == 1) {
        gw_loader_options own = self->options;
        own.ranks = (gw_rank_options){0};
        gw_loader *other = make_loader(self->store, own);
        gw_batch_release(next_batch(other));
        gw_loader_free(other);
        status = status ?: take(self, 1);
    }
    status = status ?: take(self, 9);
    status = status ?: gw_loader_seek(self->loader, gw_loader_tell(self->loader), &self->error);
    return status ?: take_two_epochs(self);
}

static gw_status skip_on_one_rank(member *self) {
    return gw_loader_seek(self->loader, (gw_position){0, self->rank}, &self->error)
               ?: take(self, 1);
}

Test(ranks, stay_in_step_or_say_that_they_are_not) {
    world w = random_world(false, 8000, 40000, 512, 3);
    const char *path = import_world(&w);
    team *all = make_team(3, &path, 1, (gw_store_options){15 * GW_MIB}, long_epochs(&w));
    run_team(all, take_with_breaks);
    cr_assert(all->members->report.plan.shares_sweeps);
    gw_store *whole = open_store(path, (gw_store_options){0});
    check_as_alone(all, whole);
    gw_store_close(whole);
    check_all_fail(all, skip_on_one_rank, GW_EINVAL, "rank 1 at batch 1 of epoch 0");
    all->members[2].options.sample.seed = 5;
    check_all_fail(all, take_two_epochs, GW_EINVAL, "rank 2 has another list of seeds");
    all->members[1].options.split = "missing";
    check_all_fail(all, take_two_epochs, GW_ENAME, "missing");
    cr_assert(strstr(all->members[0].error.message, "rank 1: "));
    close_team(all);
}

Test(ranks, all_fail_when_one_cannot_read) {
    world w = random_world(false, 8000, 40000, 512, 3);
    const char *const *shards = export_shards(import_world(&w), 2);
    team *all = make_team(2, shards, 2, (gw_store_options){10 * GW_MIB}, long_epochs(&w));
    if (has_direct_io(*shards)) { /* A mapping would raise SIGBUS. */
        cr_assert_eq(truncate("s/shard-1.gw/nodes0.tensor0.npy", 8192), 0);
        run_team(all, take_two_epochs);
        cr_assert(all->members[0].status != GW_OK && all->members[1].status != GW_OK);
        cr_assert(strstr(all->members[0].error.message, "rank 1: s/shard-1.gw/nodes0.tensor0.npy"),
                  "%s", all->members[0].error.message);
    }
    close_team(all);
}

Test(ranks, shards_are_stores_that_refuse_what_they_cannot_do) {
    world w = random_world(true, 900, 4000, 16, 4), other = random_world(true, 900, 4000, 16, 5);
    const char *path = import_world(&w), *const *shards = export_shards(path, 3);
    gw_store *whole = open_store(path, (gw_store_options){0});
    size_t bytes = 0;
    const gw_tensor_info *x;
    for (int s = 0; s < 3; s++) {
        gw_store *shard = open_store(shards[s], (gw_store_options){0});
        OK(gw_store_verify(shard, NULL, &err));
        OK(gw_store_tensor(shard, "paper:x", &x, &err));
        cr_assert(x->array.shape[0] == 900 && x->bytes < 900 * 16 * sizeof(float) * 2 / 5);
        bytes += x->bytes;
        int64_t born, node = 899;
        OK(gw_store_gather(shard, "paper:born", &node, 1, &born, &err));
        cr_assert_eq(born, w.nodes->born[node]);
        FAILS(gw_store_gather(shard, "paper:x", &node, 1, NULL, &err), GW_EINVAL, "distributed");
        gw_loader *loader;
        gw_loader_options options = variant(&w, 0);
        FAILS(gw_loader_create(shard, &options, &loader, &err), GW_EINVAL, "distributed");
        FAILS(gw_export(shard, "files", NULL, &err), GW_EINVAL, "only a whole store");
        gw_import_options change = {.drop = {(const char *[]){"paper:born"}, 1}};
        FAILS(gw_import(shards[s], &change, &err), GW_EINVAL, "only a whole store");
        gw_store_close(shard);
    }
    cr_assert_eq(bytes, sizeof(float) * 900 * 16);
    FAILS(gw_export_shards(whole, "s", (gw_shard_options){3}, NULL, &err), GW_EEXIST, "shard-0");
    gw_store_close(whole);

    team *all = make_team(2, shards, 2, (gw_store_options){0}, variant(&w, 0));
    check_all_fail(all, take_two_epochs, GW_EINVAL, "no rank has shard 2");
    close_team(all);
    gw_store *stranger = open_store(import_world(&other), (gw_store_options){0});
    OK(gw_export_shards(stranger, "t", (gw_shard_options){3, true, 2}, NULL, &err));
    cr_assert_eq(count_entries("t"), 1);
    gw_store_close(stranger);
    all = make_team(3, (const char *[]){shards[0], shards[1], "t/shard-2.gw"}, 3,
                    (gw_store_options){0}, variant(&w, 0));
    check_all_fail(all, take_two_epochs, GW_EINVAL, "rank 2 has another store");
    close_team(all);
}

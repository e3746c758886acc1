#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/store.h"
#include "tests/support/reference.h"

SUITE(loader);

static const int64_t fanouts[] = {10, 5};

static gw_store *small_store(graph *g) {
    *g = random_graph(3000, 30000, 8, 1);
    return store_of(g);
}

Test(loader, an_epoch_visits_each_seed_once_in_a_new_order) {
    graph g;
    gw_store *store = small_store(&g);
    for (gw_shuffle shuffle = GW_SHUFFLE_NONE; shuffle <= GW_SHUFFLE_COMMUNITY; shuffle++) {
        gw_loader_options options = loading(fanouts, 2, 128);
        options.shuffle = shuffle;
        gw_loader *loader = make_loader(store, options);
        int64_t *visits = allot(3000, sizeof *visits), first[2] = {0};
        cr_assert_eq(gw_loader_length(loader), 24);
        for (int epoch = 0; epoch < 2; epoch++)
            for (gw_batch *batch; (batch = next_batch(loader)); gw_batch_release(batch)) {
                check_against_reference(&g, &options.sample, NULL, batch);
                cr_assert(batch->epoch == epoch &&
                          batch->batch_size == (batch->number < 23 ? 128 : 56));
                first[epoch] = batch->number ? first[epoch] : batch->n_id[0];
                for (int64_t i = 0; i < batch->batch_size; i++)
                    visits[batch->n_id[i]]++;
            }
        for (size_t node = 0; node < 3000; node++)
            cr_assert_eq(visits[node], 2);
        cr_assert_eq(first[0] == first[1], shuffle == GW_SHUFFLE_NONE);
        gw_loader_free(loader);
    }
    gw_store_close(store);
}

Test(loader, every_order_of_seeds_is_equally_likely) {
    graph g = make_graph(4, 0, 1);
    gw_store *store = store_of(&g);
    gw_loader *loader = make_loader(store, loading(NULL, 0, 4));
    int64_t counts[24] = {0};
    for (int epoch = 0; epoch < 1200; epoch++)
        for (gw_batch *batch; (batch = next_batch(loader)); gw_batch_release(batch)) {
            const int64_t *n = batch->n_id;
            counts[n[0] * 6 + (n[1] - (n[1] > n[0])) * 2 + (n[2] > n[3])]++;
        }
    check_uniform(counts, 24);
    gw_loader_free(loader);
    gw_store_close(store);
}

Test(loader, batches_are_identical_on_1_2_and_8_threads) {
    graph g = random_graph(40000, 600000, 16, 2);
    gw_store_close(store_of(&g));
    /* Many small batches, which threads take whole, and one that they have to share. */
    for (int64_t batch_size = 400; batch_size <= 40000; batch_size *= 100) {
        uint64_t hashes[3];
        for (int i = 0; i < 3; i++) {
            gw_store *store =
                open_store("g.gw", (gw_store_options){.threads = (int[]){1, 2, 8}[i]});
            gw_loader *loader = make_loader(store, loading(fanouts, 2, batch_size));
            hashes[i] = hash_epoch(loader);
            gw_loader_free(loader);
            gw_store_close(store);
        }
        cr_assert(hashes[0] == hashes[1] && hashes[0] == hashes[2]);
    }
}

Test(loader, large_batches_match_the_reference) {
    graph g = random_graph(200000, 1000000, 36, 3);
    gw_store *store = store_of(&g);
    gw_loader_options options = loading(fanouts, 2, 150000);
    gw_loader *loader = make_loader(store, options);
    gw_batch *batch = next_batch(loader);
    check_against_reference(&g, &options.sample, NULL, batch);
    gw_batch_release(batch);
    gw_loader_free(loader);
    gw_store_close(store);
}

Test(loader, the_seed_and_the_epoch_change_the_draws_and_replay_does_not) {
    graph g;
    gw_store *store = small_store(&g);
    gw_loader_options options = loading(fanouts, 2, 500);
    options.shuffle = GW_SHUFFLE_NONE;
    gw_loader *plain = make_loader(store, options);
    options.replay = true;
    gw_loader *replaying = make_loader(store, options);
    options.sample.seed = 1;
    gw_loader *reseeded = make_loader(store, options);
    gw_store_close(store);
    uint64_t first = hash_epoch(plain);
    cr_assert(hash_epoch(plain) != first && hash_epoch(reseeded) != first);
    cr_assert(hash_epoch(replaying) == first);
    cr_assert(hash_epoch(replaying) == first);
    gw_loader_free(plain);
    gw_loader_free(replaying);
    gw_loader_free(reseeded);
}

typedef struct {
    atomic_int made, live;
} blocks;

static void *allocate_block(void *context, size_t bytes) {
    ((blocks *)context)->made++;
    ((blocks *)context)->live++;
    return aligned_alloc(64, bytes);
}

static void release_block(void *context, void *block, size_t bytes) {
    (void)bytes;
    ((blocks *)context)->live--;
    free(block);
}

Test(loader, batches_use_the_callers_memory_and_outlive_the_loader) {
    graph g;
    gw_store_close(small_store(&g));
    gw_store *store = open_store("g.gw", (gw_store_options){.threads = 2});
    blocks counts = {0};
    gw_loader_options options = loading(fanouts, 2, 100);
    options.sample.allocator = (gw_allocator){allocate_block, release_block, &counts};
    gw_loader *loader = make_loader(store, options);
    for (int epoch = 0; epoch < 10; epoch++)
        hash_epoch(loader);
    cr_assert(counts.made > 0 && counts.made < 40, "%d blocks for 300 batches", (int)counts.made);
    gw_batch *kept[30];
    for (size_t i = 0; i < GW_COUNT(kept); i++)
        kept[i] = next_batch(loader);
    gw_loader_free(loader);
    gw_store_close(store);
    for (size_t i = 0; i < GW_COUNT(kept); i++) {
        check_against_reference(&g, &options.sample, NULL, kept[i]);
        cr_assert_str_eq(kept[i]->tensors[0].name, "x");
        gw_batch_release(kept[i]);
    }
    cr_assert_eq(counts.live, 0);
}

Test(loader, borrowed_tensors_and_single_batches_equal_the_stored_ones) {
    graph g;
    gw_store *store = small_store(&g);
    gw_loader_options options = loading(fanouts, 2, 3);
    options.seeds = (int64_t[]){5, 0, 5};
    options.num_seeds = 3;
    options.shuffle = GW_SHUFFLE_NONE;
    gw_loader *loader = make_loader(store, options);
    options.sample.num_tensors = options.sample.num_borrowed = 1;
    options.sample.borrowed = &(gw_tensor){"y", gw_vector(GW_I64, g.y, 3000)};
    gw_batch *batch;
    OK(gw_store_sample(store, options.seeds, 3, &options.sample, &batch, &err));
    cr_assert_eq(hash_batch(batch), hash_epoch(loader));
    gw_batch_release(batch);
    gw_loader_free(loader);
    gw_store_close(store);
}

Test(loader, a_tensor_that_is_being_written_is_read_at_hand_over) {
    graph g;
    gw_store *store = small_store(&g);
    gw_named_array *y = gw_named_find(store->manifest.node_types->tensors, "y");
    y->written = true;
    gw_loader_options options = loading(fanouts, 2, 100);
    gw_loader *loader = make_loader(store, options);
    for (bool ready = false; !ready;)
        OK(gw_loader_wait(loader, 50, &ready, &err));
    GW_SCOPED(gw_file) file = {0};
    OK(gw_file_reopen(&file, &y->file.file, O_WRONLY, &err));
    OK(gw_file_write(&file, GW_PAGE, memset(g.y, 1, 3000 * sizeof *g.y), 3000 * sizeof *g.y, &err));
    gw_batch *batch = next_batch(loader);
    check_against_reference(&g, &options.sample, NULL, batch);
    gw_batch_release(batch);
    gw_loader_free(loader);
    gw_store_close(store);
}

static void *cancel(void *loader) {
    gw_loader_cancel(loader);
    return NULL;
}

Test(loader, cancelling_lasts_until_a_seek) {
    graph g;
    gw_store *store = small_store(&g);
    gw_loader *loader = make_loader(store, loading(fanouts, 2, 100));
    gw_batch *batch = next_batch(loader);
    uint64_t sum = hash_batch(batch);
    gw_batch_release(batch);
    pthread_t thread;
    cr_assert(pthread_create(&thread, NULL, cancel, loader) == 0 &&
              pthread_join(thread, NULL) == 0);
    FAILS(gw_loader_next(loader, &batch, &err), GW_ECANCELED, "canceled");
    OK(gw_loader_seek(loader, gw_loader_tell(loader), &err));
    sum += hash_epoch(loader);
    OK(gw_loader_seek(loader, (gw_position){0}, &err));
    cr_assert_eq(hash_epoch(loader), sum);
    FAILS(gw_loader_seek(loader, (gw_position){0, 31}, &err), GW_ERANGE, "epochs of 30 batches");
    gw_loader_free(loader);
    gw_store_close(store);
}

Test(loader, goes_on_after_a_fork) {
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("the sanitizer's allocator can be left locked by a fork");
#endif
    graph g = random_graph(20000, 200000, 64, 1);
    gw_store_close(store_of(&g));
    for (size_t memory = 0; memory <= 4 * GW_MIB; memory += 4 * GW_MIB) {
        gw_store *store = open_store("g.gw", (gw_store_options){memory});
        gw_loader_options options = loading(fanouts, 2, 20);
        options.max_batches = 40;
        gw_loader *loader = make_loader(store, options);
        uint64_t expected = hash_epoch(loader);
        OK(gw_loader_seek(loader, (gw_position){0}, &err));
        gw_batch *batch = next_batch(loader);
        pid_t child = fork();
        uint64_t sum = hash_batch(batch) + hash_epoch(loader);
        gw_batch_release(batch);
        gw_loader_free(loader);
        gw_store_close(store);
        if (child == 0)
            _exit(sum != expected);
        int status;
        cr_assert(waitpid(child, &status, 0) == child && status == 0 && sum == expected);
    }
}

Test(loader, odd_options_are_refused_or_give_no_batches) {
    graph g;
    gw_store *store = small_store(&g);
    gw_loader *loader;
    FAILS(gw_loader_create(store, &(gw_loader_options){.split = "train"}, &loader, &err), GW_ENAME,
          "no split 'train'");
    FAILS(gw_loader_create(store, &(gw_loader_options){.seeds = (int64_t[]){-1}, .num_seeds = 1},
                           &loader, &err),
          GW_ERANGE, "node -1");
    FAILS(gw_loader_create(store, &(gw_loader_options){{(int64_t[]){-2}, 1}}, &loader, &err),
          GW_EINVAL, "fan-out -2");
    FAILS(gw_loader_create(store, &(gw_loader_options){{fanouts, 33}}, &loader, &err), GW_EINVAL,
          "33 hops");
    const gw_loader_options empty[] = {{.seeds = fanouts}, {.batch_size = 3001, .drop_last = true}};
    for (size_t i = 0; i < GW_COUNT(empty); i++) {
        loader = make_loader(store, empty[i]);
        cr_assert(gw_loader_length(loader) == 0 && !next_batch(loader));
        gw_loader_free(loader);
    }
    gw_store_close(store);
}

/* Every sampler on a store that is many times its budget. */
#include <sys/stat.h>

#include "tests/support/variants.h"

SUITE(samplers);

static uint64_t hash_under(gw_store *store, gw_loader_options options, gw_report *report) {
    gw_loader *loader = make_loader(store, options);
    uint64_t hash = hash_typed_epoch(loader);
    hash += options.max_batches > BATCHES ? 3 * hash_typed_epoch(loader) : 0;
    *report = gw_loader_report(loader);
    gw_loader_free(loader);
    return hash;
}

static void check_budgets(bool typed) {
    world w = random_world(typed, 12000, typed ? 300000 : 600000, 128, 1);
    const char *path = import_world(&w);
    cr_assert(mkdir("scratch", 0777) == 0);
    gw_io io = has_direct_io(path) ? GW_IO_DIRECT : GW_IO_MMAP;
    gw_store *stores[] = {open_store(path, (gw_store_options){0}),
                          open_store(path, (gw_store_options){4 * GW_MIB, 1, GW_IO_MMAP}),
                          open_store(path, (gw_store_options){7 * GW_MIB, 3, io, "scratch"})};
    for (int number = 0; number < VARIANTS - 2 * typed; number++) {
        gw_report report;
        uint64_t expected = hash_under(stores[0], variant(&w, number), &report);
        cr_assert(report.batches == BATCHES && report.read_bytes == 0);
        for (size_t s = 1; s < GW_COUNT(stores); s++) {
            cr_assert_eq(hash_under(stores[s], variant(&w, number), &report), expected,
                         "variant %d under budget %zu", number, s);
            cr_assert(s == 2 || number == 10 || report.read_bytes > 0, "variant %d", number);
        }
    }
    cr_assert_eq(count_entries("scratch"), 0);
    for (size_t s = 0; s < GW_COUNT(stores); s++)
        gw_store_close(stores[s]);
}

Test(samplers, give_the_same_batches_for_any_budget) {
    check_budgets(false);
}

Test(samplers, give_the_same_typed_batches_for_any_budget) {
    check_budgets(true);
}

Test(samplers, types_share_the_window_and_the_hot_rows_and_can_be_replayed) {
    world w = random_world(true, 12000, 60000, 256, 2);
    const char *path = import_world(&w);
    cr_assert(mkdir("scratch", 0777) == 0);
    gw_loader_options options = variant(&w, 0);
    options.max_batches = 100;
    options.batch_size = 4;
    gw_report report;
    for (int replay = 0; replay < 2; replay++) {
        options.replay = replay;
        gw_store *large = open_store(path, (gw_store_options){0});
        gw_store *small =
            open_store(path, (gw_store_options){10 * GW_MIB, .scratch = replay ? "scratch" : NULL});
        cr_assert_eq(hash_under(large, options, &(gw_report){0}),
                     hash_under(small, options, &report));
        cr_assert(replay ? report.sampling_seconds == 0
                         : report.plan.window_batches > 4 && report.plan.hot_rows > 0);
        gw_store_close(large);
        gw_store_close(small);
    }
}

Test(samplers, stay_within_the_budget_while_they_derive_their_arrays_and_run) {
    world w = random_world(false, 60000, 1200000, 48, 3);
    const char *path = import_world(&w);
    peak_memory_growth();
    gw_store *store = open_store(path, (gw_store_options){16 * GW_MIB, 2});
    for (int number = 0; number < VARIANTS; number++)
        hash_under(store, variant(&w, number), &(gw_report){0});
    gw_store_close(store);
    size_t peak = peak_memory_growth();
    cr_assert(peak < 16 * GW_MIB, "%s", gw_format_size(peak).text);
}

static bool refuse(void *calls, const char *stage, int64_t done, int64_t total) {
    (void)stage, (void)done, (void)total;
    ++*(int *)calls;
    return false;
}

Test(samplers, building_an_array_can_be_canceled) {
    world w = random_world(false, 2000, 20000, 1, 1);
    gw_store *store = store_of_world(&w);
    int calls = 0;
    gw_loader_options options = variant(&w, 13);
    options.walks.coverage = 1e6; /* which would take hours */
    options.progress = refuse;
    options.progress_context = &calls;
    gw_loader *loader;
    FAILS(gw_loader_create(store, &options, &loader, &err), GW_ECANCELED, "canceled");
    cr_assert_gt(calls, 0);
    hash_under(store, variant(&w, 13), &(gw_report){0});
    gw_store_close(store);
}

Test(samplers, derived_arrays_count_toward_the_scratch_size) {
    world w = random_world(false, 2000, 20000, 1, 1);
    /* Each order of the edges takes about 330 KB, and the out-edges 96 KB. */
    gw_store *store =
        open_store(import_world(&w), (gw_store_options){.scratch = ".", .scratch_size = 500000});
    hash_under(store, variant(&w, 5), &(gw_report){0});
    gw_loader *loader;
    gw_loader_options weighted = variant(&w, 1), walks = variant(&w, 10);
    FAILS(gw_loader_create(store, &weighted, &loader, &err), GW_EIO, "of the scratch size is left");
    walks.max_batches = 0; /* The array that would speed them up does not fit either. */
    gw_store *roomy = open_store(gw_store_describe(store)->path, (gw_store_options){0});
    cr_assert_eq(hash_under(store, walks, &(gw_report){0}),
                 hash_under(roomy, walks, &(gw_report){0}));
    gw_store_close(roomy);
    gw_store_close(store);
}

/* A store that is many times its budget. */
#include <pthread.h>
#include <sys/stat.h>

#include "loader/job.h"
#include "tests/support/support.h"

SUITE(budget);

static const int64_t fanouts[] = {5, 4};

/* 28 MB, with batches of about 350 KB. */
static gw_loader_options make_store(void) {
    OK(gw_generate("files", &(gw_generate_options){.num_nodes = 40000, .features = 128}, &err));
    import_generated("g.gw", (gw_import_options){0});
    cr_assert(mkdir("scratch", 0777) == 0);
    gw_loader_options options = loading(fanouts, 2, 25);
    options.split = "train";
    return options;
}

static uint64_t hash_two_epochs(gw_store_options settings, gw_loader_options options,
                                gw_report *report) {
    gw_store *store = open_store("g.gw", settings);
    gw_loader *loader = make_loader(store, options);
    uint64_t hash = hash_epoch(loader);
    hash += 3 * hash_epoch(loader);
    *report = gw_loader_report(loader);
    gw_loader_free(loader);
    gw_store_close(store);
    return hash;
}

static size_t least_budget(gw_loader_options options) {
    gw_store *store = open_store("g.gw", (gw_store_options){64 * GW_KIB});
    gw_loader *loader;
    FAILS(gw_loader_create(store, &options, &loader, &err), GW_ENOMEM,
          "and the budget is 64.0 KiB");
    gw_store_close(store);
    *strstr(err.message, " of memory") = '\0';
    size_t needed;
    OK(gw_parse_size(strstr(err.message, "need ") + 5, &needed, NULL));
    return needed;
}

static void check_budgets(gw_io io) {
    gw_loader_options options = make_store();
    if (io == GW_IO_DIRECT && !has_direct_io("g.gw"))
        cr_skip_test("%s", err.message);
    options.max_batches = 60;
    gw_report report;
    uint64_t expected = hash_two_epochs((gw_store_options){0}, options, &report);
    cr_assert(strcmp(report.plan.reader, "memory") == 0 && report.read_bytes == 0);
    const size_t budgets[] = {least_budget(options), 4 * GW_MIB, 8 * GW_MIB, 20 * GW_MIB,
                              28 * GW_MIB};
    size_t read[GW_COUNT(budgets)];
    for (size_t b = 0; b < GW_COUNT(budgets); b++) {
        gw_store_options settings = {budgets[b], 1 + (int)b % 3 * 2, io};
        cr_assert_eq(hash_two_epochs(settings, options, &report), expected, "under %zu bytes",
                     budgets[b]);
        const gw_plan *plan = &report.plan;
        cr_assert_str_eq(plan->reader, io == GW_IO_DIRECT ? "direct" : "mmap");
        cr_assert_leq(plan->resident + plan->batches + plan->sampling + plan->hot_rows +
                          plan->window,
                      budgets[b]);
        cr_assert(b > 0 || (!plan->topology_resident && plan->window_batches == 0));
        cr_assert(b != 3 || plan->window_batches > 10);
        cr_assert(b != 4 || plan->tensors_resident);
        read[b] = report.read_bytes;
    }
    cr_assert(read[2] < read[0] && read[3] < read[0] / 4, "%zu %zu %zu", read[0], read[2], read[3]);
}

Test(budget, batches_are_the_same_for_any_budget_through_a_mapping) {
    check_budgets(GW_IO_MMAP);
}

Test(budget, batches_are_the_same_for_any_budget_through_direct_reads) {
    check_budgets(GW_IO_DIRECT);
}

Test(budget, hot_rows_serve_seeds_that_stay_in_one_place) {
    gw_loader_options options = make_store();
    int64_t seeds[1500];
    for (size_t i = 0; i < GW_COUNT(seeds); i++)
        seeds[i] = (int64_t)i % 10;
    options.split = NULL;
    options.seeds = seeds;
    options.num_seeds = GW_COUNT(seeds);
    gw_report report;
    uint64_t expected = hash_two_epochs((gw_store_options){0}, options, &report);
    cr_assert_eq(hash_two_epochs((gw_store_options){10 * GW_MIB}, options, &report), expected);
    cr_assert_gt(report.plan.hot_rows, 0);
}

Test(budget, scratch_saves_sweeps_and_leaves_nothing) {
    gw_loader_options options = make_store();
    gw_report without, with;
    uint64_t expected = hash_two_epochs((gw_store_options){6 * GW_MIB}, options, &without);
    for (size_t size = 3 * GW_MIB; size < 100 * GW_MIB; size *= 5) {
        gw_store_options settings = {6 * GW_MIB, .scratch = "scratch", .scratch_size = size};
        cr_assert_eq(hash_two_epochs(settings, options, &with), expected);
        cr_assert(with.written_bytes > 0 && with.plan.scratch == size &&
                  count_entries("scratch") == 0);
    }
    cr_assert_lt(with.read_bytes + with.written_bytes, without.read_bytes / 3 * 2,
                 "%zu + %zu against %zu", with.read_bytes, with.written_bytes, without.read_bytes);
}

Test(budget, replay_reads_back_the_first_epoch_as_far_as_it_fits) {
    gw_loader_options options = make_store();
    options.replay = true;
    options.max_batches = 40;
    gw_report report, partial;
    uint64_t expected = hash_two_epochs((gw_store_options){0}, options, &report);
    gw_store_options settings = {6 * GW_MIB, .scratch = "scratch", .scratch_size = 5 * GW_MIB};
    cr_assert_eq(hash_two_epochs(settings, options, &partial), expected);
    settings.scratch_size = 40 * GW_MIB;
    cr_assert_eq(hash_two_epochs(settings, options, &report), expected);
    cr_assert(report.read_bytes < report.used_bytes / 4 * 5 &&
              partial.read_bytes > 2 * report.read_bytes);
}

Test(budget, an_epoch_resumes_anywhere_under_another_budget) {
    gw_loader_options options = make_store();
    options.max_batches = 30;
    options.shuffle = GW_SHUFFLE_COMMUNITY;
    gw_store *roomy = open_store("g.gw", (gw_store_options){0});
    gw_store *tight = open_store("g.gw", (gw_store_options){8 * GW_MIB});
    gw_loader *first = make_loader(roomy, options), *second = make_loader(tight, options);
    hash_epoch(first);
    uint64_t rest = hash_epoch(first);
    OK(gw_loader_seek(first, (gw_position){1, 0}, &err));
    for (int taken = 0; taken < 30; taken++) {
        gw_batch *batch = next_batch(first);
        rest -= hash_batch(batch);
        gw_batch_release(batch);
        if (taken % 7 == 0 || taken == 29) {
            OK(gw_loader_seek(second, (gw_position){5, 3}, &err));
            gw_batch_release(next_batch(second));
            OK(gw_loader_seek(second, gw_loader_tell(first), &err));
            cr_assert_eq(hash_epoch(second), rest);
        }
    }
    gw_loader_free(first);
    gw_loader_free(second);
    gw_store_close(roomy);
    gw_store_close(tight);
}

Test(budget, a_batch_far_larger_than_the_trial_still_comes) {
    graph g = random_graph(30000, 60000, 128, 1);
    for (int64_t e = 0; e < 20000; e++)
        g.destinations[e] = 77;
    gw_store_close(store_of(&g));
    int64_t seeds[400];
    for (size_t i = 0; i < GW_COUNT(seeds); i++)
        seeds[i] = i == 201 ? 77 : 1000 + (int64_t)i;
    gw_loader_options options = loading((int64_t[]){-1}, 1, 4);
    options.seeds = seeds;
    options.num_seeds = GW_COUNT(seeds);
    gw_report report;
    uint64_t expected = hash_two_epochs((gw_store_options){0}, options, &report);
    cr_assert_eq(hash_two_epochs((gw_store_options){4 * GW_MIB}, options, &report), expected);
    cr_assert_gt(report.plan.window_batches, 1);
}

typedef struct {
    gw_loader *loader;
    uint64_t hash;
} consumer;

static void *consume(void *argument) {
    consumer *self = argument;
    for (gw_batch *batch; gw_loader_next(self->loader, &batch, NULL) == GW_OK && batch;
         gw_batch_release(batch))
        self->hash += hash_batch(batch);
    return NULL;
}

Test(budget, loaders_share_it_in_turn_and_across_threads) {
    gw_loader_options options = make_store();
    options.max_batches = 50;
    gw_store *store = open_store("g.gw", (gw_store_options){14 * GW_MIB});
    consumer consumers[3];
    uint64_t expected[3];
    for (size_t i = 0; i < 3; i++) {
        options.sample.seed = i;
        consumers[i] = (consumer){.loader = make_loader(store, options)};
        expected[i] = hash_epoch(consumers[i].loader);
        OK(gw_loader_seek(consumers[i].loader, (gw_position){0}, &err));
    }
    for (size_t turn = 0; turn < 60; turn++) {
        gw_batch *batch = next_batch(consumers[turn % 3].loader);
        consumers[turn % 3].hash += hash_batch(batch);
        gw_batch_release(batch);
    }
    size_t total = 0;
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++) {
        gw_plan plan = gw_loader_report(consumers[i].loader).plan;
        total += plan.batches + plan.sampling + plan.window;
    }
    cr_assert_leq(total, 14 * GW_MIB);
    for (size_t i = 0; i < 3; i++)
        cr_assert(pthread_create(&threads[i], NULL, consume, &consumers[i]) == 0);
    for (size_t i = 0; i < 3; i++) {
        cr_assert(pthread_join(threads[i], NULL) == 0 && consumers[i].hash == expected[i]);
        gw_loader_free(consumers[i].loader);
    }
    gw_store_close(store);
}

Test(budget, peak_memory_stays_within_it_with_validation_mid_epoch) {
    peak_memory_growth();
    OK(gw_generate("files", &(gw_generate_options){.num_nodes = 200000, .features = 128}, &err));
    import_generated("g.gw", (gw_import_options){0});
    cr_assert(mkdir("scratch", 0777) == 0);
    const gw_store_options cases[] = {{16 * GW_MIB, 2},
                                      {40 * GW_MIB, 8, GW_IO_MMAP},
                                      {40 * GW_MIB, 2, .scratch = "scratch"},
                                      {80 * GW_MIB, 2}};
    for (size_t c = 0; c < GW_COUNT(cases); c++) {
        peak_memory_growth();
        gw_store *store = open_store("g.gw", cases[c]);
        gw_loader_options options = loading(fanouts, 2, 200);
        options.split = "train";
        gw_loader *training = make_loader(store, options);
        options.split = "val";
        gw_loader *validation = make_loader(store, options);
        for (gw_batch *held = NULL, *batch;; held = batch) {
            batch = next_batch(training);
            gw_batch_release(held);
            if (!batch)
                break;
            if (batch->number == 30)
                hash_epoch(validation);
        }
        gw_loader_free(training);
        gw_loader_free(validation);
        gw_store_close(store);
        size_t peak = peak_memory_growth();
        cr_assert(peak <= cases[c].memory && peak > cases[c].memory / 4, "case %zu: %zu of %zu", c,
                  peak, cases[c].memory);
    }
}

Test(budget, swept_walks_come_in_batches_that_grow_with_the_budget) {
    gw_loader_options options = {.kind = GW_WALKS, .walks.length = 40};
    gw_store store = {.info = {.memory = 8 * GW_GIB, .topology_bytes = GW_GIB}};
    size_t held = gw_batch_size(&store, &options);
    store.info.topology_bytes = 100 * GW_GIB;
    size_t swept = gw_batch_size(&store, &options);
    cr_assert_gt(swept, 10 * held);
    store.info.memory *= 2;
    cr_assert_geq(gw_batch_size(&store, &options), 2 * swept);
    options.ranks.world_size = 2;
    cr_assert_leq(gw_batch_size(&store, &options), held);
}

#include "loader/single.h"

#include <stdlib.h>

#include "base/crew.h"
#include "loader/assemble.h"
#include "loader/ledger.h"
#include "loader/seeds.h"

#define POOLED_BYTES (256 * GW_KIB)
enum { KEPT_SHARE = 128 }; /* of the budget: the largest batch whose buffers are kept */

struct gw_workbench {
    gw_single single;
    gw_pool *pool;
    size_t largest; /* of the pool's batches */
    gw_crew *crew;
};

gw_status gw_single_open(gw_single *single, gw_error *err) {
    const gw_recipe *recipe = single->recipe;
    bool fits = gw_store_fits(recipe->store) &&
                gw_recipe_stored_bytes(recipe) <= recipe->store->info.memory / 4 * 3;
    gw_recipe_set_resident(recipe, fits);
    return fits ? GW_OK : gw_store_sweep(recipe->store, recipe->sweep_minimum, &single->sweep, err);
}

gw_status gw_single_sample(gw_single *single, gw_error *err) {
    gw_group group = {.scheme = &single->recipe->scheme,
                      .task = &(gw_task){.threads = 1},
                      .maps = &single->map,
                      .sweep = single->sweep,
                      .visit_bytes = gw_min(single->recipe->store->info.memory / 128, 16 * GW_MIB),
                      .samples = (gw_sample *[]){&single->job.sample},
                      .count = 1};
    return gw_group_sample(group, err);
}

void gw_single_free(gw_single *single) {
    gw_sweep_destroy(single->sweep);
    gw_job_free(&single->job);
    gw_node_map_free(&single->map);
}

static void *allocate_from_heap(void *context, size_t bytes) {
    (void)context;
    return aligned_alloc(GW_CACHE_LINE, bytes);
}

static void release_to_heap(void *context, void *block, size_t bytes) {
    (void)context, (void)bytes;
    free(block);
}

void gw_workbench_destroy(gw_workbench *bench) {
    if (!bench)
        return;
    gw_crew_destroy(bench->crew);
    gw_pool_leave(bench->pool);
    gw_single_free(&bench->single);
    free(bench);
}

typedef struct {
    gw_workbench *bench;
    size_t size, bytes; /* of the batch */
    gw_batch **out;
    gw_status status;
    gw_error *err;
} order;

/* A caller may keep many batches, so a small one gets no mapping, and none a far larger block. */
static gw_status assemble(order *wanted, gw_error *err) {
    gw_workbench *bench = wanted->bench;
    gw_allocator allocator = bench->single.recipe->allocator;
    GW_SCOPED(gw_assembler) assembler = {bench->single.recipe, .sweep = bench->single.sweep};
    if (!allocator.allocate && wanted->bytes >= POOLED_BYTES) {
        if (!bench->pool || wanted->bytes < bench->largest / 4) {
            gw_pool_leave(bench->pool);
            bench->largest = 0;
            GW_TRY(gw_pool_create(allocator, &bench->pool, err));
        }
        bench->largest = gw_max(bench->largest, wanted->bytes);
        gw_pool_set_capacity(assembler.pool = bench->pool, GW_BATCHES_IN_HAND);
        return gw_assemble(&assembler, &bench->single.job, wanted->out, err);
    }
    if (!allocator.allocate)
        allocator = (gw_allocator){allocate_from_heap, release_to_heap};
    GW_TRY(gw_pool_create(allocator, &assembler.pool, err));
    gw_status status = gw_assemble(&assembler, &bench->single.job, wanted->out, err);
    gw_pool_leave(assembler.pool);
    return status;
}

static gw_status make(order *wanted, gw_error *err) {
    gw_single *single = &wanted->bench->single;
    GW_TRY(gw_job_start(&single->job, single->recipe, 0, 0, wanted->size, err));
    GW_TRY(gw_single_sample(single, err));
    gw_sizes sizes;
    gw_sizes_of(&single->job.sample, &sizes);
    wanted->bytes = gw_batch_bytes(single->recipe, &sizes);
    return assemble(wanted, err);
}

static void make_in_crew(void *context, size_t first, size_t end) {
    (void)first, (void)end;
    order *wanted = context;
    wanted->status = make(wanted, wanted->err);
}

static gw_status make_on_workbench(const gw_recipe *recipe, size_t size, gw_batch **out,
                                   gw_error *err) {
    const gw_store_info *info = &recipe->store->info;
    gw_ledger *ledger;
    GW_TRY(gw_ledger_of(recipe->store, &ledger, err));
    gw_workbench *bench = atomic_exchange(&ledger->workbench, NULL);
    if (!bench && !(bench = gw_new(1, sizeof *bench, err)))
        return GW_ENOMEM;
    bench->single.recipe = recipe;
    order wanted = {bench, size, .out = out, gw_single_open(&bench->single, err), err};
    if (!bench->crew && !bench->single.sweep)
        bench->crew = gw_crew_renew(NULL, info->threads);
    if (wanted.status == GW_OK)
        gw_crew_share(bench->crew, 1, 1, make_in_crew, &wanted);
    bench->single.recipe = NULL;
    bool keep =
        wanted.status == GW_OK && !bench->single.sweep && wanted.bytes <= info->memory / KEPT_SHARE;
    gw_workbench_destroy(keep ? atomic_exchange(&ledger->workbench, bench) : bench);
    return wanted.status;
}

gw_status gw_store_batch(gw_store *store, const gw_loader_options *options, gw_batch **out,
                         gw_error *err) {
    *out = NULL;
    gw_loader_options first = *options;
    first.shuffle = GW_SHUFFLE_NONE;
    first.max_batches = 1;
    first.ranks = (gw_rank_options){0};
    if (first.batch_size == 0 && first.kind != GW_SAINT)
        first.batch_size = INT64_MAX;
    GW_SCOPED(gw_recipe) recipe = {0};
    GW_SCOPED(gw_seeds) seeds = {0};
    GW_TRY(gw_recipe_init(&recipe, store, &first, err));
    GW_TRY(gw_seeds_init(&seeds, &recipe, &first, err));
    return make_on_workbench(&recipe, seeds.batch_size, out, err);
}

gw_status gw_store_sample(gw_store *store, const int64_t *seeds, size_t count,
                          const gw_sample_options *options, gw_batch **out, gw_error *err) {
    /* A list that is NULL would stand for every node. */
    gw_loader_options all = {*options, .seeds = seeds ?: &(int64_t){0}, .num_seeds = count};
    return gw_store_batch(store, &all, out, err);
}

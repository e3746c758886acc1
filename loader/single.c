#include "loader/single.h"

#include <stdlib.h>

#include "loader/assemble.h"
#include "loader/seeds.h"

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

/* No pool outlives the call. For a small batch, faulting in a fresh mapping would take longer than
 * all the rest, and the heap reuses its pages. */
static gw_allocator choose_allocator(const gw_recipe *recipe, const gw_sample *sample) {
    gw_sizes sizes;
    gw_sizes_of(sample, &sizes);
    return !recipe->allocator.allocate && gw_batch_bytes(recipe, &sizes) < 8 * GW_MIB
               ? (gw_allocator){allocate_from_heap, release_to_heap}
               : recipe->allocator;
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
    GW_SCOPED(gw_single) single = {&recipe};
    GW_TRY(gw_recipe_init(&recipe, store, &first, err));
    GW_TRY(gw_seeds_init(&seeds, &recipe, &first, err));
    GW_TRY(gw_single_open(&single, err));
    GW_TRY(gw_job_start(&single.job, &recipe, 0, 0, seeds.batch_size, err));
    GW_TRY(gw_single_sample(&single, err));
    GW_SCOPED(gw_assembler) assembler = {&recipe, .sweep = single.sweep};
    GW_TRY(gw_pool_create(choose_allocator(&recipe, &single.job.sample), &assembler.pool, err));
    gw_status status = gw_assemble(&assembler, &single.job, out, err);
    gw_pool_leave(assembler.pool);
    return status;
}

gw_status gw_store_sample(gw_store *store, const int64_t *seeds, size_t count,
                          const gw_sample_options *options, gw_batch **out, gw_error *err) {
    /* A list that is NULL would stand for every node. */
    gw_loader_options all = {*options, .seeds = seeds ?: &(int64_t){0}, .num_seeds = count};
    return gw_store_batch(store, &all, out, err);
}

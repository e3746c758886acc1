#include "loader/single.h"

#include <stdlib.h>

#include "loader/assemble.h"

gw_status gw_single_open(gw_single *single, gw_error *err) {
    gw_recipe *recipe = &single->recipe;
    if (gw_store_fits(recipe->store))
        return GW_OK;
    gw_recipe_set_resident(recipe, false);
    return gw_store_sweep(recipe->store, gw_recipe_sweep_minimum(recipe), &single->sweep, err);
}

gw_status gw_single_sample(gw_single *single, gw_error *err) {
    gw_task task = {.threads = 1};
    gw_job_group group = {
        &single->recipe, &task, &single->map, single->sweep, (gw_job *[]){&single->job}, 1};
    return gw_job_group_sample(group, err);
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
static void choose_allocator(gw_recipe *recipe, const gw_subgraph_shape *shape) {
    if (!recipe->allocator.allocate &&
        gw_batch_bytes(recipe, shape->node_ends[0], shape->nodes, shape->edges) < 8 * GW_MIB)
        recipe->allocator = (gw_allocator){allocate_from_heap, release_to_heap};
}

gw_status gw_store_sample(gw_store *store, const int64_t *seeds, size_t count,
                          const gw_sample_options *options, gw_batch **out, gw_error *err) {
    *out = NULL;
    GW_SCOPED(gw_single) single = {0};
    GW_TRY(gw_recipe_init(&single.recipe, store, options, err));
    GW_TRY(gw_single_open(&single, err));
    GW_TRY(gw_job_start(&single.job, &single.recipe, 0, 0, count, err));
    GW_TRY(gw_store_slots(store, store->manifest.node_types, seeds, count,
                          single.job.subgraph.slots.data, err));
    GW_TRY(gw_single_sample(&single, err));
    choose_allocator(&single.recipe, &single.job.subgraph.shape);
    GW_SCOPED(gw_assembler) assembler = {&single.recipe, .sweep = single.sweep};
    GW_TRY(gw_pool_create(&single.recipe, &assembler.pool, err));
    gw_status status = gw_assemble(&assembler, &single.job, out, err);
    gw_pool_leave(assembler.pool);
    for (size_t i = 0; *out && i < count; i++)
        (*out)->input_id[i] = (int64_t)i;
    return status;
}

#include "loader/seeds.h"

#include "base/vectors.h"

enum { DEFAULT_BATCH_SIZE = 1024 };

/* A branch of an epoch's stream that no batch number reaches. */
#define SHUFFLE_BRANCH ((uint64_t)1 << 62)

static gw_status list_all_nodes(const gw_store *store, uint32_t *slots, gw_error *err) {
    const gw_node_type *type = store->manifest.node_types;
    for (size_t node = 0; node < type->count; node++)
        slots[node] = (uint32_t)node;
    if (!gw_present(&type->slots))
        return GW_OK;
    GW_TRY(gw_file_read(&type->slots.file, GW_PAGE, slots, type->count * sizeof *slots, err));
    if (type->count > 0 && gw_largest(slots, type->count) >= type->count)
        return gw_fail(err, GW_EFORMAT, "%s: is damaged: it names slot %u of %" PRIu64,
                       type->slots.file.path, gw_largest(slots, type->count), type->count);
    return GW_OK;
}

gw_status gw_seeds_init(gw_seeds *seeds, const gw_store *store, const gw_loader_options *options,
                        gw_error *err) {
    if (options->batch_size < 0 || options->max_batches < 0)
        return gw_fail(err, GW_EINVAL,
                       "the batch size (%" PRId64 ") and the number of batches (%" PRId64
                       ") cannot be negative",
                       options->batch_size, options->max_batches);
    if ((unsigned)options->shuffle > GW_SHUFFLE_COMMUNITY)
        return gw_fail(err, GW_EINVAL, "%d is not a gw_shuffle", (int)options->shuffle);
    if (options->split && options->seeds)
        return gw_fail(err, GW_EINVAL, "give a split or seeds, not both");
    const int64_t *nodes = options->seeds;
    size_t count = nodes ? options->num_seeds : store->manifest.node_types->count;
    if (options->split) {
        const gw_split *split;
        GW_TRY(gw_store_split(store, options->split, &split, err));
        nodes = split->nodes;
        count = (size_t)split->count;
    }
    if (count > GW_MAX_NODES)
        return gw_fail(err, GW_ERANGE, "%zu seeds are past the limit of %" PRId64, count,
                       GW_MAX_NODES);
    size_t size = options->batch_size ? (size_t)options->batch_size : DEFAULT_BATCH_SIZE;
    size_t batches = options->drop_last ? count / size : gw_ceil_div(count, size);
    if (options->max_batches)
        batches = gw_min(batches, (size_t)options->max_batches);
    *seeds = (gw_seeds){.count = count,
                        .batch_size = gw_min(size, count),
                        .batches = (int64_t)batches,
                        .shuffle = options->shuffle,
                        .epoch = -1};
    GW_TRY(gw_buffer_reserve(&seeds->slots, count, sizeof(uint32_t), err));
    return nodes ? gw_store_slots(store, store->manifest.node_types, nodes, count,
                                  seeds->slots.data, err)
                 : list_all_nodes(store, seeds->slots.data, err);
}

void gw_seeds_free(gw_seeds *seeds) {
    gw_buffer_free(&seeds->slots);
    gw_buffer_free(&seeds->order);
}

size_t gw_seeds_bytes(const gw_seeds *seeds) {
    static const size_t lists[] = {
        [GW_SHUFFLE_NONE] = 1, [GW_SHUFFLE_UNIFORM] = 2, [GW_SHUFFLE_COMMUNITY] = 3};
    return lists[seeds->shuffle] * seeds->count * sizeof(uint32_t);
}

/* Fisher and Yates's shuffle of 0 to count - 1. */
static void permute(gw_random *random, uint32_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t j = gw_random_below(random, i + 1);
        order[i] = j == i ? 0 : order[j];
        order[j] = (uint32_t)i;
    }
}

static size_t part_of(const gw_array *bounds, uint32_t slot) {
    size_t part = 0;
    for (size_t left = (size_t)bounds->shape[0] - 1; left > 1; left -= left / 2)
        part += ((const uint32_t *)bounds->data)[part + left / 2] <= slot ? left / 2 : 0;
    return part;
}

/* Regroups the shuffled order by part, with the parts in random order. */
static gw_status group_by_part(gw_seeds *seeds, const gw_array *bounds, gw_random *random,
                               gw_error *err) {
    size_t parts = (size_t)bounds->shape[0] - 1;
    GW_SCOPED(gw_buffer) space = {0};
    GW_TRY(gw_buffer_zeros(&space, 2 * parts + 1 + seeds->count, sizeof(uint32_t), err));
    uint32_t *turns = space.data, *starts = turns + parts, *shuffled = starts + parts + 1;
    uint32_t *order = seeds->order.data;
    const uint32_t *slots = seeds->slots.data;
    permute(random, turns, parts);
    memcpy(shuffled, order, seeds->count * sizeof *order);
    for (size_t i = 0; i < seeds->count; i++)
        starts[turns[part_of(bounds, slots[i])] + 1]++;
    for (size_t turn = 0; turn < parts; turn++)
        starts[turn + 1] += starts[turn];
    for (size_t i = 0; i < seeds->count; i++)
        order[starts[turns[part_of(bounds, slots[shuffled[i]])]]++] = shuffled[i];
    return GW_OK;
}

gw_status gw_seeds_shuffle(gw_seeds *seeds, const gw_recipe *recipe, int64_t epoch, gw_error *err) {
    if (seeds->shuffle != GW_SHUFFLE_NONE && seeds->epoch != epoch) {
        gw_random random =
            gw_random_branch(gw_random_branch(recipe->random, (uint64_t)epoch), SHUFFLE_BRANCH);
        seeds->epoch = -1;
        GW_TRY(gw_buffer_reserve(&seeds->order, seeds->count, sizeof(uint32_t), err));
        permute(&random, seeds->order.data, seeds->count);
        if (seeds->shuffle == GW_SHUFFLE_COMMUNITY)
            GW_TRY(group_by_part(seeds, &recipe->store->manifest.node_types->bounds.array, &random,
                                 err));
    }
    seeds->epoch = epoch;
    return GW_OK;
}

static size_t position_of(const gw_seeds *seeds, int64_t number, size_t i) {
    size_t turn = (size_t)number * seeds->batch_size + i;
    return seeds->order.data ? ((const uint32_t *)seeds->order.data)[turn] : turn;
}

gw_status gw_seeds_start_job(const gw_seeds *seeds, const gw_recipe *recipe, int64_t number,
                             gw_job *job, gw_error *err) {
    size_t count = gw_min(seeds->batch_size, seeds->count - (size_t)number * seeds->batch_size);
    GW_TRY(gw_job_start(job, recipe, seeds->epoch, number, count, err));
    for (size_t i = 0; i < count; i++)
        ((uint32_t *)job->subgraph.slots.data)[i] =
            ((const uint32_t *)seeds->slots.data)[position_of(seeds, number, i)];
    return GW_OK;
}

void gw_seeds_fill_input_id(const gw_seeds *seeds, gw_batch *batch) {
    for (int64_t i = 0; i < batch->batch_size; i++)
        batch->input_id[i] = (int64_t)position_of(seeds, batch->number, (size_t)i);
}

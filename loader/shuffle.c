/* The order of a loader's seeds in an epoch. */
#include "base/sort.h"
#include "loader/seeds.h"

/* A branch of an epoch's stream that no batch number reaches. */
#define SHUFFLE_BRANCH ((uint64_t)1 << 62)

enum { FEISTEL_ROUNDS = 12 };

/* Fisher and Yates's shuffle of 0 to count - 1. */
static void permute(gw_random *random, uint32_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t j = gw_random_below(random, i + 1);
        order[i] = j == i ? 0 : order[j];
        order[j] = (uint32_t)i;
    }
}

/* A permutation that takes no memory: a Feistel network over the next power of four, applied until
 * it lands below count (Black and Rogaway, 2002). */
static uint64_t permuted(gw_random key, uint64_t count, uint64_t turn) {
    unsigned half = gw_bit_width(count) / 2 + 1;
    uint64_t mask = ((uint64_t)1 << half) - 1;
    do
        for (uint64_t round = 0; round < FEISTEL_ROUNDS; round++) {
            uint64_t low = turn & mask, mixed = gw_random_branch(key, low << 4 | round).state;
            turn = low << half | ((turn >> half ^ mixed) & mask);
        }
    while (turn >= count);
    return turn;
}

/* The part of a seed node, or of a link's destination. */
static size_t part_of(const gw_seeds *seeds, const gw_array *bounds, size_t seed) {
    const void *column = seeds->columns[GW_SEED_NODE].data;
    uint64_t slot = seeds->table.columns[GW_SEED_NODE].width == sizeof(uint32_t)
                        ? ((const uint32_t *)column)[seed]
                        : ((const uint64_t *)column)[seed] >> 32;
    return gw_range_of(bounds->data, (size_t)bounds->shape[0] - 1, slot);
}

/* Regroups the shuffled order by part, with the parts in random order. */
static gw_status group_by_part(gw_seeds *seeds, const gw_array *bounds, gw_random *random,
                               gw_error *err) {
    size_t parts = (size_t)bounds->shape[0] - 1;
    GW_SCOPED(gw_buffer) space = {0};
    GW_TRY(gw_buffer_zeros(&space, 2 * parts + 1 + seeds->count, sizeof(uint32_t), err));
    uint32_t *turns = space.data, *starts = turns + parts, *shuffled = starts + parts + 1;
    uint32_t *order = seeds->order.data;
    permute(random, turns, parts);
    memcpy(shuffled, order, seeds->count * sizeof *order);
    for (size_t i = 0; i < seeds->count; i++)
        starts[turns[part_of(seeds, bounds, i)] + 1]++;
    for (size_t turn = 0; turn < parts; turn++)
        starts[turn + 1] += starts[turn];
    for (size_t i = 0; i < seeds->count; i++)
        order[starts[turns[part_of(seeds, bounds, shuffled[i])]]++] = shuffled[i];
    return GW_OK;
}

gw_status gw_seeds_shuffle(gw_seeds *seeds, const gw_recipe *recipe, int64_t epoch, gw_error *err) {
    gw_random random = seeds->shuffling =
        gw_random_branch(gw_random_branch(recipe->random, (uint64_t)epoch), SHUFFLE_BRANCH);
    if (seeds->shuffle != GW_SHUFFLE_NONE && !seeds->computes_order && seeds->epoch != epoch) {
        const gw_node_type *type = &recipe->store->manifest.node_types[recipe->scheme.seed_type];
        seeds->epoch = -1;
        GW_TRY(gw_buffer_reserve(&seeds->order, seeds->count, sizeof(uint32_t), err));
        permute(&random, seeds->order.data, seeds->count);
        if (seeds->shuffle == GW_SHUFFLE_COMMUNITY)
            GW_TRY(group_by_part(seeds, &type->bounds.array, &random, err));
    }
    seeds->epoch = epoch;
    return GW_OK;
}

typedef struct {
    size_t first, count;
} span;

/* The ranks take whole batches in turn, and divide evenly what is left for their last. */
static span span_of(const gw_seeds *seeds, int64_t number) {
    size_t world = seeds->world_size, rank = seeds->rank;
    size_t first = (size_t)number * world * seeds->batch_size, left = seeds->count - first;
    size_t each = gw_min(left / world, seeds->batch_size);
    size_t longer = each < seeds->batch_size ? left % world : 0;
    return (span){first + rank * each + gw_min(rank, longer), each + (rank < longer)};
}

bool gw_seeds_pad(const gw_seeds *seeds, int64_t number) {
    return span_of(seeds, number).count == 0;
}

gw_status gw_seeds_start_job(const gw_seeds *seeds, const gw_recipe *recipe, int64_t number,
                             gw_job *job, gw_error *err) {
    span own = gw_seeds_pad(seeds, number) ? (span){seeds->rank % seeds->count, 1}
                                           : span_of(seeds, number);
    size_t first = own.first, count = own.count;
    /* A whole batch is the one that a single process would draw for the same seeds. */
    int64_t among_all = number * (int64_t)seeds->world_size + (int64_t)seeds->rank;
    GW_TRY(gw_job_start(job, recipe, seeds->epoch, among_all, count, err));
    job->number = number;
    uint64_t *input = job->sample.input.data;
    for (size_t i = 0; i < count; i++)
        input[i] = seeds->shuffle == GW_SHUFFLE_NONE ? first + i
                   : seeds->computes_order ? permuted(seeds->shuffling, seeds->count, first + i)
                                           : ((const uint32_t *)seeds->order.data)[first + i];
    return GW_OK;
}

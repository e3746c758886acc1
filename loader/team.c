#include "loader/team.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>
#include <xxhash.h>

#include "loader/ledger.h"
#include "store/shard.h"

/* Containers on one machine have budgets and names of their own. Machines with one name at least
 * booted apart. */
static int64_t machine_identity(void) {
    char names[HOST_NAME_MAX + 64] = "";
    gethostname(names, HOST_NAME_MAX);
    GW_SCOPED(gw_file) boot = {0};
    if (gw_file_open(&boot, NULL, "/proc/sys/kernel/random/boot_id", O_RDONLY, NULL) == GW_OK)
        gw_file_read(&boot, 0, names + HOST_NAME_MAX, 36, NULL);
    return (int64_t)XXH3_64bits(names, sizeof names);
}

static gw_status check_ranks(gw_rank_options ranks, gw_error *err) {
    if (ranks.world_size < 0 || ranks.world_size > GW_MAX_RANKS)
        return gw_fail(err, GW_EINVAL, "the world size must be from 1 to %d, not %d", GW_MAX_RANKS,
                       ranks.world_size);
    int world = ranks.world_size ?: 1;
    if (ranks.rank < 0 || ranks.rank >= world || ranks.on_machine < 0 || ranks.on_machine > world)
        return gw_fail(err, GW_EINVAL, "rank %d, with %d on its machine, is not among %d ranks",
                       ranks.rank, ranks.on_machine, world);
    return GW_OK;
}

gw_status gw_ranks_gather(const gw_rank_options *ranks, int64_t own, int64_t *all, gw_error *err) {
    GW_TRY(check_ranks(*ranks, err));
    if (ranks->world_size <= 1) {
        *all = own;
        return GW_OK;
    }
    if (!ranks->all_to_all)
        return gw_fail(err, GW_EINVAL, "%d ranks need an all_to_all to gather", ranks->world_size);
    GW_SCOPED(gw_post) post = {*ranks, {.task = GW_GATHERING}};
    GW_TRY(gw_post_open(&post, err));
    GW_TRY(gw_post_announce(&post, &own, 1, GW_OK, err ?: &(gw_error){0}));
    for (int r = 0; r < ranks->world_size; r++)
        all[r] = post.notes[r].facts[0];
    return GW_OK;
}

gw_status gw_team_meet(gw_post *post, gw_store *store, gw_error *err) {
    enum { MACHINE, BUDGET, SHARD, RANK, FACTS };
    gw_rank_options *ranks = &post->ranks;
    GW_TRY(check_ranks(*ranks, err));
    if (ranks->world_size <= 1) {
        *ranks = (gw_rank_options){.world_size = 1};
        return GW_OK;
    }
    gw_sharing sharing = {store->budget, ranks->world_size, ranks->world_size};
    if (ranks->all_to_all) {
        int64_t own[FACTS] = {machine_identity(), (int64_t)store->budget, store->info.shard,
                              ranks->rank};
        post->topic = (gw_post_topic){.task = GW_MEETING};
        GW_TRY(gw_post_open(post, err));
        GW_TRY(gw_post_announce(post, own, FACTS, GW_OK, err));
        sharing.ranks = sharing.with_same_shard = 0;
        for (int r = 0; r < ranks->world_size; r++) {
            const int64_t *facts = post->notes[r].facts;
            if (facts[RANK] != r)
                return gw_fail(err, GW_EINVAL, "rank %d was given the rank %" PRId64, r,
                               facts[RANK]);
            if (facts[MACHINE] != own[MACHINE])
                continue;
            sharing.budget = gw_min(sharing.budget, (size_t)facts[BUDGET]);
            sharing.ranks++;
            sharing.with_same_shard += facts[SHARD] == own[SHARD];
        }
    }
    sharing.ranks = ranks->on_machine ?: sharing.ranks;
    sharing.with_same_shard = (int)gw_min((size_t)sharing.with_same_shard, (size_t)sharing.ranks);
    return gw_ledger_share(store, sharing, err);
}

static uint64_t hash_seeds(const gw_recipe *recipe, const gw_seeds *seeds) {
    uint64_t settings[] = {recipe->scheme.kind,
                           recipe->scheme.seed_type,
                           seeds->count,
                           seeds->batch_size,
                           (uint64_t)seeds->batches,
                           seeds->shuffle,
                           recipe->random.state,
                           (uint64_t)recipe->store->info.num_edges};
    uint64_t hash = XXH3_64bits(settings, sizeof settings);
    for (size_t c = 0; c < GW_SEED_COLUMNS; c++)
        hash = XXH3_64bits_withSeed(seeds->columns[c].data,
                                    seeds->table.rows * seeds->table.columns[c].width, hash);
    return hash;
}

static uint64_t hash_columns(const gw_recipe *recipe) {
    uint64_t hash = 0;
    for (size_t t = 0; t < recipe->num_node_types; t++) {
        const gw_node_recipe *type = &recipe->node_types[t];
        for (size_t i = 0; i < type->tensors.count - type->borrowed.count; i++)
            hash = XXH3_64bits_withSeed(type->tensors.items[i].name,
                                        strlen(type->tensors.items[i].name), hash + t);
    }
    return hash;
}

enum { STORE, SEEDS, COLUMNS, SHARD, SHARES, MEMORY, FACTS };

/* The ranks that hold a shard divide its slots. Shards ascend, and so then do the owners. */
static gw_status divide_rows(const gw_post *post, gw_recipe *recipe, gw_error *err) {
    const gw_manifest *manifest = &recipe->store->manifest;
    size_t world = (size_t)post->ranks.world_size, shards = (size_t)manifest->shard.count ?: 1;
    size_t next = 0, own = 0, memory = SIZE_MAX;
    uint32_t *ranks = gw_arena_new(&recipe->arena, world, sizeof *ranks, err);
    uint32_t *firsts =
        gw_arena_new(&recipe->arena, (world + 1) * manifest->num_node_types, sizeof *firsts, err);
    if (!ranks || !firsts)
        return GW_ENOMEM;
    for (size_t shard = 0; shard < shards; shard++) {
        size_t first = next;
        for (size_t r = 0; r < world; r++)
            if ((size_t)post->notes[r].facts[SHARD] == shard) {
                own = r == (size_t)post->ranks.rank ? next : own;
                memory = gw_min(memory, (size_t)post->notes[r].facts[MEMORY]);
                ranks[next++] = (uint32_t)r;
            }
        if (next == first)
            return gw_fail(err, GW_EINVAL, "%s: is one of %zu shards, and no rank has shard %zu",
                           manifest->path, shards, shard);
        for (size_t t = 0; t < manifest->num_node_types; t++) {
            const gw_node_type *type = &manifest->node_types[t];
            gw_slots held = gw_slots_piece(type, (gw_slots){0, type->count}, shard, shards);
            if (shards > 1 && shard == (size_t)manifest->shard.index &&
                (held.first != type->held.first || held.end != type->held.end))
                return gw_fail(err, GW_EFORMAT, "%s: is damaged: its parts do not match its share",
                               manifest->path);
            for (size_t i = first; i < next; i++)
                firsts[t * (world + 1) + i] =
                    (uint32_t)gw_slots_piece(type, held, i - first, next - first).first;
            firsts[t * (world + 1) + world] = (uint32_t)type->count;
        }
    }
    size_t section = gw_clamp(memory / 256, gw_min(memory / 32, GW_MIB), 8 * GW_MIB) / world;
    return gw_recipe_divide(recipe, (gw_owners){world, own, ranks, firsts, section}, err);
}

gw_status gw_team_agree(gw_post *post, gw_recipe *recipe, const gw_seeds *seeds, bool wants_sharing,
                        gw_status status, gw_error *err) {
    static const char *const subjects[] = {
        [STORE] = "store, or a shard of another, or of another number of shards",
        [SEEDS] = "list of seeds, batch size, order or random seed; give every rank all the seeds",
        [COLUMNS] = "list of tensors"};
    if (!post->ranks.all_to_all)
        return status;
    int64_t own[FACTS] = {0};
    if (status == GW_OK) {
        const gw_store *store = recipe->store;
        own[STORE] = (int64_t)gw_manifest_identity(&store->manifest) ^ store->info.num_shards;
        own[SEEDS] = (int64_t)hash_seeds(recipe, seeds);
        own[COLUMNS] = (int64_t)hash_columns(recipe);
        own[SHARD] = store->info.shard;
        own[SHARES] = wants_sharing;
        own[MEMORY] = (int64_t)store->info.memory;
    }
    post->topic = (gw_post_topic){.task = GW_AGREEING};
    GW_TRY(gw_post_announce(post, own, FACTS, status, err));
    for (int r = 0; r < post->ranks.world_size; r++) {
        wants_sharing |= post->notes[r].facts[SHARES] != 0;
        for (size_t fact = 0; fact < GW_COUNT(subjects); fact++)
            if ((post->told = post->notes[r].facts[fact] != post->notes->facts[fact]))
                return gw_fail(err, GW_EINVAL, "%s: unlike rank 0, rank %d has another %s",
                               recipe->store->info.path, r, subjects[fact]);
    }
    post->topic.loader = (uint64_t)(own[STORE] ^ own[SEEDS] ^ own[COLUMNS]);
    return wants_sharing ? divide_rows(post, recipe, err) : GW_OK;
}

#include "tests/support/variants.h"

SUITE(single);

static uint64_t hash_lone_batch(gw_store *store, gw_loader_options options) {
    gw_batch *batch;
    OK(gw_store_batch(store, &options, &batch, &err));
    uint64_t hash = hash_typed_batch(batch);
    gw_batch_release(batch);
    return hash;
}

Test(single, a_batch_is_the_same_after_any_other_kind) {
    for (int typed = 0; typed < 2; typed++) {
        world w = random_world(typed, 2000, 20000, 8, 1);
        const char *path = import_world(&w);
        int count = VARIANTS - 2 * typed;
        uint64_t expected[VARIANTS];
        for (int number = 0; number < count; number++) {
            gw_store *fresh = open_store(path, (gw_store_options){0});
            expected[number] = hash_lone_batch(fresh, variant(&w, number));
            gw_store_close(fresh);
        }
        gw_store *store = open_store(path, (gw_store_options){0});
        for (int turn = 0; turn < 2 * count * count; turn++) {
            int number = turn % 2 ? turn / 2 % count : turn / 2 / count;
            cr_assert_eq(hash_lone_batch(store, variant(&w, number)), expected[number],
                         "variant %d in turn %d", number, turn);
        }
        gw_store_close(store);
    }
}

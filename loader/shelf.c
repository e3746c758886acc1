#include "loader/shelf.h"

#include <stdlib.h>

#include "loader/ledger.h"

typedef struct {
    gw_derivation from;
    gw_shelved *item;
} building;

static gw_status run_build(gw_task *task, void *argument, gw_error *err) {
    const building *job = argument;
    return job->item->build(&job->from, task, &job->item->arrays, err);
}

static gw_shelved *find(gw_shelved *item, const gw_shelved *wanted) {
    while (item && !(item->build == wanted->build && item->csr == wanted->csr &&
                     item->weights == wanted->weights &&
                     memcmp(&item->mark, &wanted->mark, sizeof item->mark) == 0))
        item = item->next;
    return wanted->mark.tensor && wanted->mark.tensor->written ? NULL : item;
}

static gw_status add_size(gw_array_file *file, void *total, gw_error *err) {
    (void)err;
    *(size_t *)total += gw_array_file_bytes(file);
    return GW_OK;
}

static gw_status build_new(gw_ledger *ledger, gw_derivation from, const gw_shelved *wanted,
                           gw_resources resources, gw_error *err) {
    const gw_store_info *info = &ledger->store->info;
    gw_shelved *item = gw_new(1, sizeof *item, err);
    if (!item)
        return GW_ENOMEM;
    *item = *wanted;
    resources.memory = info->memory / 2;
    resources.threads = (int)gw_clamp(resources.memory / GW_MIB, 1, (uint64_t)info->threads);
    gw_ledger_make_room(ledger, resources.memory);
    size_t taken = gw_ledger_take_scratch(ledger, 0, SIZE_MAX), kept = 0;
    from.scratch_room = ledger->store->scratch ? taken : SIZE_MAX;
    gw_status status = gw_task_run(&resources, run_build, &(building){from, item}, err);
    if (status == GW_OK)
        gw_derived_visit(&item->arrays, add_size, &kept, NULL);
    ledger->scratch_used -= gw_minus(taken, kept);
    if (status != GW_OK) {
        gw_shelf_free(item);
        return status;
    }
    item->next = ledger->shelf;
    ledger->shelf = item;
    return GW_OK;
}

gw_status gw_shelf_get(const gw_recipe *recipe, gw_derive_fn build, const gw_derivation *from,
                       gw_shelf_mark mark, const gw_derived **out, gw_error *err) {
    gw_ledger *ledger;
    GW_TRY(gw_ledger_of(recipe->store, &ledger, err));
    gw_shelved wanted = {.build = build, from->csr, from->values.weights, mark};
    pthread_mutex_lock(&ledger->lock);
    gw_shelved *item = find(ledger->shelf, &wanted);
    gw_status status = item ? GW_OK : build_new(ledger, *from, &wanted, recipe->watcher, err);
    if (status == GW_OK)
        *out = &(item ?: ledger->shelf)->arrays;
    pthread_mutex_unlock(&ledger->lock);
    return status;
}

void gw_shelf_free(gw_shelved *shelf) {
    for (gw_shelved *next; shelf; shelf = next) {
        next = shelf->next;
        gw_derived_free(&shelf->arrays);
        free(shelf);
    }
}

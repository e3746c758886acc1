#include "loader/ledger.h"

#include <stdlib.h>
#include <unistd.h>

#include "loader/single.h"

static void destroy_ledger(gw_ledger *ledger) {
    if (ledger->process == getpid()) {
        gw_hot_set_destroy(ledger->hot);
        gw_shelf_free(ledger->shelf);
        gw_workbench_destroy(ledger->workbench);
    }
    free(ledger);
}

gw_status gw_ledger_of(gw_store *store, gw_ledger **out, gw_error *err) {
    gw_ledger *known = store->ledger;
    if (!known || known->process != getpid()) {
        /* A parent's ledger is abandoned: its lock and its loaders' threads did not come along. */
        gw_ledger *fresh = gw_new(1, sizeof *fresh, err);
        if (!fresh)
            return GW_ENOMEM;
        pthread_mutex_init(&fresh->lock, NULL);
        fresh->process = getpid();
        fresh->store = store;
        if (atomic_compare_exchange_strong(&store->ledger, &known, fresh))
            store->destroy_ledger = destroy_ledger;
        else
            free(fresh);
    }
    *out = store->ledger;
    return GW_OK;
}

void gw_ledger_join(gw_ledger *ledger, gw_lease *lease) {
    lease->bytes = lease->least_bytes;
    lease->next = ledger->leases;
    ledger->leases = lease;
}

static void drop_hot_rows(gw_ledger *ledger) {
    gw_hot_set_destroy(ledger->hot);
    ledger->hot = NULL;
}

void gw_ledger_leave(gw_ledger *ledger, gw_lease *lease) {
    gw_lease **link = &ledger->leases;
    while (*link != lease)
        link = &(*link)->next;
    *link = lease->next;
    if (!ledger->leases)
        drop_hot_rows(ledger);
}

size_t gw_ledger_take_scratch(gw_ledger *ledger, size_t least, size_t most) {
    size_t used = ledger->scratch_used, taken;
    do
        taken = gw_min(most, gw_minus(ledger->store->scratch_size, used));
    while (taken >= least &&
           !atomic_compare_exchange_weak(&ledger->scratch_used, &used, used + taken));
    return taken >= least ? taken : 0;
}

static bool is_held(const gw_ledger *ledger, const gw_array_file *file) {
    for (const gw_lease *lease = ledger->leases; lease; lease = lease->next) {
        gw_column *const *columns = lease->recipe->columns;
        for (size_t c = 0; lease->running && c < lease->recipe->num_columns; c++)
            if (columns[c]->file == file && columns[c]->resident)
                return true;
    }
    return false;
}

/* The store's files, and those derived from them. */
static void visit_files(const gw_ledger *ledger, gw_array_visitor visit, void *context) {
    gw_manifest_visit(&ledger->store->manifest, visit, context, NULL);
    for (gw_shelved *item = ledger->shelf; item; item = item->next)
        gw_derived_visit(&item->arrays, visit, context, NULL);
}

/* What the other loaders hold. */
typedef struct {
    const gw_ledger *ledger;
    size_t bytes, least_bytes, in_hand, running;
    size_t stored; /* in all files, held or not */
    bool use_hot_rows;
    gw_lease *largest; /* of those that have something to give up */
} others;

static gw_status add_if_held(gw_array_file *file, void *context, gw_error *err) {
    (void)err;
    others *rest = context;
    rest->stored += gw_array_file_charge(file);
    rest->bytes += is_held(rest->ledger, file) ? gw_array_file_charge(file) : 0;
    return GW_OK;
}

static others survey(const gw_ledger *ledger, const gw_lease *self) {
    others rest = {.ledger = ledger};
    for (gw_lease *lease = ledger->leases; lease; lease = lease->next) {
        if (lease == self)
            continue;
        rest.bytes += lease->bytes;
        rest.least_bytes += lease->least_bytes;
        rest.in_hand += lease->interrupted && !lease->running ? lease->in_hand : 0;
        rest.running += lease->running;
        rest.use_hot_rows |= lease->running && ledger->hot && lease->shares_hot_rows;
        /* An idle loader loses nothing by going first. */
        if ((lease->running || lease->bytes > lease->least_bytes) &&
            (!rest.largest ||
             (rest.largest->running && (!lease->running || lease->bytes > rest.largest->bytes))))
            rest.largest = lease;
    }
    rest.bytes += rest.use_hot_rows ? gw_hot_set_bytes(ledger->hot) : 0;
    visit_files(ledger, add_if_held, &rest);
    return rest;
}

static void mark_paid_columns(const gw_ledger *ledger, const gw_recipe *recipe) {
    gw_column *const *columns = recipe->columns;
    gw_recipe_set_resident(recipe, false);
    for (size_t c = 0; c < recipe->num_columns; c++)
        columns[c]->resident |= is_held(ledger, columns[c]->file);
}

static gw_status release_unless_held(gw_array_file *file, void *ledger, gw_error *err) {
    (void)err;
    if (!is_held(ledger, file))
        gw_array_file_release_pages(file);
    return GW_OK;
}

/* Gives the run the hot rows of earlier epochs, if they suit it, or else frees their memory. */
static void settle_hot_rows(gw_ledger *ledger, gw_lease *lease, const others *rest,
                            gw_loader_plan *plan) {
    size_t bytes = rest->use_hot_rows ? 0 : gw_hot_set_bytes(ledger->hot);
    if (ledger->hot && gw_hot_set_serves(ledger->hot, lease->recipe) && bytes <= plan->row_memory &&
        (rest->use_hot_rows || 2 * ledger->hot->evidence > (int64_t)plan->group)) {
        lease->hot = ledger->hot;
        lease->shares_hot_rows = true;
        plan->row_memory -= bytes;
        plan->own_bytes -= bytes;
    } else if (!rest->use_hot_rows) {
        drop_hot_rows(ledger);
    }
}

static gw_status plan_swept(gw_ledger *ledger, gw_lease *lease, const others *rest, size_t sharers,
                            size_t room, gw_loader_plan *plan, gw_error *err) {
    const gw_store *store = ledger->store;
    size_t scratch = lease->wants_scratch ? store->scratch_size / sharers : 0;
    scratch = gw_min(scratch, gw_minus(store->scratch_size, ledger->scratch_used));
    /* Batches in other callers' hands count too, unless the loader could then not run at all. */
    if (gw_plan_swept(lease->recipe, lease->demand, gw_minus(room, rest->in_hand), scratch, plan) ||
        gw_plan_swept(lease->recipe, lease->demand, room, scratch, plan)) {
        lease->scratch = plan->shown.scratch =
            gw_ledger_take_scratch(ledger, 0, plan->shown.scratch);
        return GW_OK;
    }
    size_t needed = sharers * gw_plan_minimum(lease->recipe, lease->demand) + rest->least_bytes;
    return gw_fail(
        err, GW_ENOMEM, "%s: %zu loaders at once need %s of memory, and the budget is %s",
        store->info.path, gw_max(sharers, 2), gw_format_size(needed * (size_t)store->ranks).text,
        gw_format_size(store->info.memory * (size_t)store->ranks).text);
}

static void evict(gw_lease *lease) {
    lease->interrupted |= lease->running;
    lease->evict(lease);
}

void gw_ledger_make_room(gw_ledger *ledger, size_t bytes) {
    size_t budget = ledger->store->info.memory;
    for (gw_lease *lease = ledger->leases; lease; lease = lease->next)
        if (lease->scratch > 0)
            evict(lease);
    others rest = survey(ledger, NULL);
    for (; rest.bytes + bytes > budget && rest.largest; rest = survey(ledger, NULL))
        evict(rest.largest);
    if (!rest.use_hot_rows && rest.bytes + gw_hot_set_bytes(ledger->hot) + bytes > budget)
        drop_hot_rows(ledger);
    if (rest.stored + rest.bytes + bytes > budget)
        visit_files(ledger, release_unless_held, ledger);
}

gw_status gw_ledger_share(gw_store *store, gw_sharing sharing, gw_error *err) {
    gw_ledger *ledger;
    GW_TRY(gw_ledger_of(store, &ledger, err));
    pthread_mutex_lock(&ledger->lock);
    if (sharing.ranks > store->ranks) {
        gw_ledger_make_room(ledger, store->info.memory);
        gw_store_share(store, sharing);
    }
    pthread_mutex_unlock(&ledger->lock);
    return GW_OK;
}

gw_status gw_ledger_acquire(gw_ledger *ledger, gw_lease *lease, gw_loader_plan *plan,
                            gw_error *err) {
    const gw_store *store = ledger->store;
    others rest = survey(ledger, lease);
    size_t budget = store->info.memory, sharers = 1 + (lease->interrupted ? rest.running : 0);
    size_t share = gw_minus(budget, rest.least_bytes) / sharers,
           room = gw_minus(budget, rest.bytes);
    for (;;) {
        mark_paid_columns(ledger, lease->recipe);
        if (gw_plan_in_memory(lease->recipe, lease->demand, room, plan))
            break;
        if (room < share && rest.largest) {
            evict(rest.largest);
            rest = survey(ledger, lease);
            room = gw_min(share, gw_minus(budget, rest.bytes));
            continue;
        }
        GW_TRY(plan_swept(ledger, lease, &rest, sharers, gw_min(room, share), plan, err));
        break;
    }
    settle_hot_rows(ledger, lease, &rest, plan);
    lease->bytes = plan->own_bytes;
    lease->running = true;
    if (rest.stored + rest.bytes + plan->own_bytes > budget)
        visit_files(ledger, release_unless_held, ledger);
    return GW_OK;
}

void gw_ledger_release(gw_ledger *ledger, gw_lease *lease, size_t kept_bytes) {
    if (!lease->shares_hot_rows && lease->hot) {
        if (!ledger->hot && gw_hot_set_filled(lease->hot))
            ledger->hot = lease->hot;
        else
            gw_hot_set_destroy(lease->hot);
    }
    ledger->scratch_used -= lease->scratch;
    lease->hot = NULL;
    lease->scratch = 0;
    lease->running = lease->shares_hot_rows = false;
    lease->bytes = lease->least_bytes + kept_bytes;
}

/* The account of one store's budget, which its loaders share.
 *
 * A loader that starts an epoch may have the whole budget: others give up what they had read ahead
 * and keep their positions. One that comes back after that splits the budget evenly with those
 * still running, so that loaders used in turn do not keep evicting each other. */
#pragma once

#include "loader/hot_set.h"
#include "loader/shelf.h"

typedef struct gw_lease gw_lease;
struct gw_lease {
    const gw_recipe *recipe;
    const gw_demand *demand;
    bool wants_scratch;
    size_t least_bytes;             /* held even when evicted */
    void (*evict)(gw_lease *lease); /* ends the run, and calls gw_ledger_release */

    size_t bytes, scratch;
    size_t in_hand; /* of the batches that its caller held when it was evicted */
    bool running, interrupted;
    bool shares_hot_rows;
    gw_hot_set *hot; /* the ledger's if it shares them, or else new ones that the run made */
    gw_lease *next;
};

typedef struct gw_ledger {
    pthread_mutex_t lock; /* held around every call below but gw_ledger_of */
    pid_t process;
    gw_store *store;
    gw_lease *leases;
    gw_hot_set *hot; /* kept from epoch to epoch */
    gw_shelved *shelf;
    _Atomic(struct gw_workbench *) workbench; /* while no call is using it */
    atomic_size_t walked; /* the steps in an epoch of each loader of unweighted walks so far */
    atomic_size_t scratch_used;
} gw_ledger;

/* The store's ledger in this process. */
gw_status gw_ledger_of(gw_store *store, gw_ledger **out, gw_error *err);

void gw_ledger_join(gw_ledger *ledger, gw_lease *lease);
void gw_ledger_leave(gw_ledger *ledger, gw_lease *lease);

/* Plans a run, and makes room for it. */
gw_status gw_ledger_acquire(gw_ledger *ledger, gw_lease *lease, gw_loader_plan *plan,
                            gw_error *err);

/* Evicts loaders until so many bytes are free, and no window holds scratch space, for work that
 * ends before the lock is let go. */
void gw_ledger_make_room(gw_ledger *ledger, size_t bytes);

/* Has the store's loaders make do with a rank's part, if more ranks share it than before. This
 * takes the lock itself. */
gw_status gw_ledger_share(gw_store *store, gw_sharing sharing, gw_error *err);

/* Ends a run, of whose memory the loader keeps so many bytes. */
void gw_ledger_release(gw_ledger *ledger, gw_lease *lease, size_t kept_bytes);

/* Takes up to most bytes of scratch space, or none if least are not free. Needs no lock. */
size_t gw_ledger_take_scratch(gw_ledger *ledger, size_t least, size_t most);

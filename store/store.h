/* An open store. */
#pragma once

#include "base/arena.h"
#include "features/sweep.h"
#include "store/names.h"

struct gw_store {
    atomic_int users; /* the handle and each loader */
    gw_file directory;
    gw_manifest manifest;
    gw_store_info info;
    gw_arena description; /* what info points to */
    _Atomic gw_io io;     /* GW_IO_AUTO until it is first needed */
    char *scratch;
    size_t scratch_size;
    /* Of the budget, info has this process's part, as scratch_size is its part of that. */
    size_t budget;
    int ranks; /* that share them */
    bool default_threads;
    /* What the loaders share. Its type belongs to them. */
    _Atomic(struct gw_ledger *) ledger;
    void (*destroy_ledger)(struct gw_ledger *ledger);
};

gw_store *gw_store_retain(gw_store *store);

typedef struct {
    size_t budget;
    int ranks, with_same_shard; /* on this machine */
} gw_sharing;

/* Divides the handle's resources among more ranks than before. No loader may be running. */
void gw_store_share(gw_store *store, gw_sharing sharing);

/* Whether a lookup may go through the mappings, and leave their pages in memory. */
static inline bool gw_store_fits(const gw_store *store) {
    return store->info.total_bytes <= store->budget / 4 * 3;
}

/* Whether sweeps use the direct reader. */
bool gw_store_reads_directly(const gw_store *store);

/* Fills in info from the manifest. */
gw_status gw_store_fill_info(gw_store *store, gw_error *err);

/* One column: row s is where the in-edges of slot s begin and end. */
gw_table gw_csr_ranges(const gw_csr *csr);

/* Checks that the nodes exist, and finds their slots. */
gw_status gw_store_slots(const gw_store *store, const gw_node_type *type, const int64_t *nodes,
                         size_t count, uint32_t *slots, gw_error *err);

/* Starts a sweep for one call's use, over tables whose least need is this. */
gw_status gw_store_sweep(const gw_store *store, size_t minimum, gw_sweep **out, gw_error *err);

/* An open store. */
#pragma once

#include "features/sweep.h"
#include "store/manifest.h"

struct gw_store {
    atomic_int users; /* the handle and each loader */
    gw_file directory;
    gw_manifest manifest;
    const gw_node_type *nodes; /* the one type of each that this release works with */
    const gw_csr *csr;
    gw_store_info info;
    _Atomic gw_io io; /* GW_IO_AUTO until it is first needed */
    char *scratch;
    size_t scratch_size;
    /* What the loaders share. Its type belongs to them. */
    _Atomic(struct gw_ledger *) ledger;
    void (*destroy_ledger)(struct gw_ledger *ledger);
};

gw_store *gw_store_retain(gw_store *store);

/* Whether a lookup may go through the mappings, and leave their pages in memory. */
static inline bool gw_store_fits(const gw_store *store) {
    return store->info.total_bytes <= store->info.memory / 4 * 3;
}

/* Whether sweeps use the direct reader. */
bool gw_store_reads_directly(const gw_store *store);

gw_status gw_store_find_tensor(const gw_store *store, const char *name, const gw_array_file **file,
                               gw_error *err);

/* One column: row s is where the in-edges of slot s begin and end. */
gw_table gw_store_ranges(const gw_store *store);

/* Checks that the nodes exist, and finds their slots. */
gw_status gw_store_slots(const gw_store *store, const int64_t *nodes, size_t count, uint32_t *slots,
                         gw_error *err);

/* Starts a sweep for one call's use, over tables whose least need is this. */
gw_status gw_store_sweep(const gw_store *store, size_t minimum, gw_sweep **out, gw_error *err);

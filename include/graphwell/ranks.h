/* One loader in each of several processes. docs/ranks.md explains how they work together. */
#ifndef GRAPHWELL_RANKS_H
#define GRAPHWELL_RANKS_H

#include "base.h"

GW_BEGIN_API

/* The caller's transport: MPI_Alltoallv, say. Sends send_bytes[r] bytes to each rank r and receives
 * receive_bytes[r] from it, with the pieces back to back in the order of the ranks. It is only
 * called on the thread that called the loader, and should fail if a rank has died. */
typedef gw_status (*gw_all_to_all_fn)(void *context, const void *send, const int64_t *send_bytes,
                                      void *receive, const int64_t *receive_bytes, gw_error *err);

/* Give every rank the same store, seeds and options. Each then gets its share of an epoch's seeds,
 * in the same number of batches.
 *
 * The ranks of a machine share the memory and scratch space of their store's options, and its
 * default threads, from the first such loader until the store is closed.
 *
 * With all_to_all, gw_loader_create is collective and checks that the ranks agree. If the store is
 * a shard or does not fit in memory, each rank then reads only its own range of the node tensors,
 * for all ranks. That makes gw_loader_next collective too: all ranks take the same position in the
 * same order, and if one fails, all do. */
typedef struct {
    int rank, world_size;
    int on_machine; /* default: found through all_to_all, or without that, world_size */
    gw_all_to_all_fn all_to_all;
    void *context; /* borrowed for as long as the loader lives */
} gw_rank_options;

/* Collective: fills all[world_size] with each rank's own number, such as a seed or an epoch to
 * agree on. If a rank is in a call of a loader instead, both calls fail, where a collective of the
 * caller's would hang. */
GW_API gw_status gw_ranks_gather(const gw_rank_options *ranks, int64_t own, int64_t *all,
                                 gw_error *err);

GW_END_API
#endif

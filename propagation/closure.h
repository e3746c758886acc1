/* The part of the graph that some nodes depend on, as a graph of its own in the same order. Its
 * outermost nodes have no in-edges, which spoils no row that is needed. */
#pragma once

#include "propagation/strips.h"

/* Starts as {0}. */
typedef struct {
    gw_rank_set asked;   /* slots */
    gw_rank_set members; /* a member's rank is its row. Absent if the whole graph serves. */
} gw_closure;

static inline size_t gw_closure_bytes(uint64_t nodes) {
    return 3 * gw_rank_set_bytes(nodes);
}

/* Fills in part, unless the nodes within so many hops are most of the graph. */
gw_status gw_closure_find(gw_closure *closure, const gw_strips *whole, const uint32_t *slots,
                          size_t count, size_t hops, gw_strips *part, gw_error *err);
void gw_closure_free(gw_closure *closure);

static inline bool gw_closure_is_part(const gw_closure *closure) {
    return closure->members.words.data;
}

static inline uint32_t gw_closure_row(const gw_closure *closure, uint32_t slot) {
    return gw_closure_is_part(closure) ? gw_rank_set_rank(&closure->members, slot) : slot;
}

/* Makes a table of the members' rows. */
gw_status gw_closure_extract(const gw_closure *closure, const gw_rows *whole, gw_rows *part,
                             gw_error *err);

/* Fills a table of the whole graph with the rows of the nodes asked for, and NaN between them. */
gw_status gw_closure_expand(const gw_closure *closure, const gw_rows *part, gw_rows *whole,
                            gw_error *err);

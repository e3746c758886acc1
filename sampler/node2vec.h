/* node2vec's steps (Grover and Leskovec, 2016), by rejection (Yang and others, 2019).
 *
 * A walker that came from t weighs an edge to x by 1/p if x is t, by 1 if t has an edge to x, and
 * otherwise by 1/q. It draws an edge as any walker does, and a lot below the greatest of those.
 * Only a lot between 1 and 1/q makes it look x up in t's row. A walker that keeps failing weighs
 * its whole row, so no p or q can stall it. */
#pragma once

#include "sampler/search.h"
#include "sampler/times.h"
#include "sampler/walk.h"

enum { GW_NODE2VEC_TRIES = 24 };

/* Moves every walker on. It needs their ranges, and a step behind them. */
gw_status gw_node2vec_step(const gw_group *group, gw_error *err);

typedef struct {
    double back, far, most;
} gw_biases;

static inline gw_biases gw_biases_of(const gw_walk_scheme *walks) {
    return (gw_biases){1 / walks->p, 1 / walks->q, fmax(fmax(1 / walks->p, 1 / walks->q), 1)};
}

/* Whether an edge is taken if t has an edge to its end, and if not. */
enum { GW_IF_NEAR = 1, GW_IF_FAR = 2, GW_TAKEN = GW_IF_NEAR | GW_IF_FAR };

static inline unsigned gw_node2vec_judge(gw_biases biases, bool goes_back, gw_random *random) {
    double lot = gw_random_unit(random) * biases.most;
    if (GW_UNLIKELY(goes_back))
        return lot < biases.back ? GW_TAKEN : 0;
    return (unsigned)(lot < 1) * GW_IF_NEAR | (unsigned)(lot < biases.far) * GW_IF_FAR;
}

static inline bool gw_node2vec_must_ask(unsigned verdict) {
    return (verdict ^ verdict >> 1) & 1;
}

/* Looks for x in a row that is not empty. It ends after the last item up to x, or the first. */
GW_SPECIALISED gw_probe gw_node2vec_probe(const void *row, size_t degree, size_t item_bytes,
                                          int64_t x) {
    return (gw_probe){(const char *)row + item_bytes, degree - 1, x};
}

GW_SPECIALISED unsigned gw_node2vec_settle(unsigned verdict, const gw_probe *probe,
                                           size_t item_bytes) {
    bool near = gw_item_at((const char *)probe->at - item_bytes, 0, item_bytes) == probe->bound;
    return (unsigned)(near == (verdict == GW_IF_NEAR)) * GW_TAKEN;
}

typedef struct {
    const void *items; /* ascending, unless there are sums */
    size_t count;
    const int64_t *sums; /* of their weights; optional */
} gw_node_list;

/* Each edge replaces the choice so far with its share of the weight so far. */
GW_SPECIALISED int64_t gw_node2vec_weigh(gw_biases biases, gw_node_list row, gw_node_list near,
                                         int64_t back, size_t item_bytes, gw_random *random) {
    double total = 0, before = 0;
    int64_t choice = 0;
    for (size_t e = 0; e < row.count; e++) {
        int64_t x = gw_item_at(row.items, e, item_bytes);
        size_t rank = gw_count_up_to(near.items, near.count, item_bytes, x);
        bool is_near = rank > 0 && gw_item_at(near.items, rank - 1, item_bytes) == x;
        double sum = row.sums ? gw_double_of_key(row.sums[e]) : (double)(e + 1);
        double weight = (sum - before) * (x == back ? biases.back : is_near ? 1 : biases.far);
        before = sum;
        total += weight;
        choice = e == 0 || gw_random_unit(random) * total < weight ? x : choice;
    }
    return choice;
}

/* Unweighted walks in memory, at one cache miss a step in place of three.
 *
 * A leap is an out-edge as one word, with all that a walker needs of the node that it leads to:
 * where that node's own edges begin, their number, and its index. The walks are the same as those
 * that are taken without leaps.
 *
 * Where no edge leads to a dead end, leaps ascend as slots do, so node2vec can search them. */
#pragma once

#include "sampler/derived.h"
#include "sampler/group.h"

/* Whether a word has room for them. */
bool gw_leaps_fit(const gw_csr *csr);

/* To more[0], from the out-edges of a type that joins a node type to itself. */
gw_status gw_derive_leaps(const gw_derivation *from, gw_task *task, gw_derived *out, gw_error *err);

bool gw_leaps_are_at_hand(const gw_scheme *scheme);

/* As gw_walk, for one sample, but it leaves the nodes' indices in place of their slots. */
gw_status gw_leap(const gw_scheme *scheme, gw_sample *sample, gw_error *err);

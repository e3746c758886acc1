/* Ranks any number of strings within a budget: string ids, sparse integer ids, categories.
 *
 * Strings get tokens from a set in memory. Whenever that is full it is written out as a sorted
 * run and emptied, so a string may get several tokens. Merging the runs gives each token's rank. */
#pragma once

#include "base/interner.h"
#include "io/rows.h"
#include "io/spool.h"

#define GW_MAX_WORD ((size_t)4096) /* bytes in a string */
#define GW_NO_RANK UINT32_MAX

/* Starts with space set. */
typedef struct {
    gw_workspace space;
    gw_interner current;
    uint64_t earlier; /* tokens in the runs */
    gw_spool *spool;
    gw_buffer runs;
    size_t num_runs, max_runs;
    gw_source ranks; /* once finished: uint32 by token */
} gw_dictionary;

/* Only a string that is added as a member, at least once, gets a rank. */
gw_status gw_dictionary_add(gw_dictionary *dictionary, const gw_key *keys, size_t count,
                            bool member, uint64_t *tokens, gw_error *err);

typedef gw_status (*gw_word_fn)(void *context, const char *text, size_t length, gw_error *err);

/* Visits the members in bytewise order, which is that of their ranks, and fills in ranks. */
gw_status gw_dictionary_finish(gw_dictionary *dictionary, gw_word_fn visit, void *context,
                               gw_error *err);

void gw_dictionary_free(gw_dictionary *dictionary);

/* A set of numbers below a limit that tells each member's rank, at two bits a number. */
#pragma once

#include "base/buffer.h"

typedef struct {
    uint32_t members; /* one bit for each of 32 numbers */
    uint32_t before;  /* members in earlier words */
} gw_rank_word;

typedef struct {
    gw_buffer words;
    uint64_t limit, count;
} gw_rank_set;

static inline size_t gw_rank_set_bytes(uint64_t limit) {
    return (limit / 32 + 1) * sizeof(gw_rank_word);
}

gw_status gw_rank_set_create(gw_rank_set *set, uint64_t limit, gw_error *err);
void gw_rank_set_free(gw_rank_set *set);

/* Counts the members. Ranks are right after this, if there are fewer than 2^32. */
void gw_rank_set_seal(gw_rank_set *set);

static inline gw_rank_word *gw_rank_set_word(const gw_rank_set *set, uint64_t number) {
    return (gw_rank_word *)set->words.data + number / 32;
}

static inline bool gw_rank_set_has(const gw_rank_set *set, uint64_t number) {
    return __atomic_load_n(&gw_rank_set_word(set, number)->members, __ATOMIC_RELAXED) >>
               number % 32 &
           1;
}

/* Thread-safe. */
static inline void gw_rank_set_add(gw_rank_set *set, uint64_t number) {
    if (!gw_rank_set_has(set, number))
        __atomic_or_fetch(&gw_rank_set_word(set, number)->members, 1U << number % 32,
                          __ATOMIC_RELAXED);
}

static inline uint32_t gw_rank_set_rank(const gw_rank_set *set, uint64_t number) {
    const gw_rank_word *word = gw_rank_set_word(set, number);
    return word->before + (uint32_t)__builtin_popcount(word->members & ((1U << number % 32) - 1));
}

/* Writes the members in ascending order. */
void gw_rank_set_list(const gw_rank_set *set, uint64_t *members);

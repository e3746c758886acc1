#include "base/rank_set.h"

gw_status gw_rank_set_create(gw_rank_set *set, uint64_t limit, gw_error *err) {
    *set = (gw_rank_set){.limit = limit};
    return gw_buffer_zeros(&set->words, gw_rank_set_bytes(limit), 1, err);
}

void gw_rank_set_free(gw_rank_set *set) {
    gw_buffer_free(&set->words);
}

void gw_rank_set_seal(gw_rank_set *set) {
    set->count = 0;
    for (uint64_t first = 0; first < set->limit; first += 32) {
        gw_rank_word *word = gw_rank_set_word(set, first);
        word->before = (uint32_t)set->count;
        set->count += (uint64_t)__builtin_popcount(word->members);
    }
}

void gw_rank_set_list(const gw_rank_set *set, uint64_t *members) {
    for (uint64_t first = 0; first < set->limit; first += 32)
        for (uint32_t bits = gw_rank_set_word(set, first)->members; bits; bits &= bits - 1)
            *members++ = first + (uint64_t)__builtin_ctz(bits);
}

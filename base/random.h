/* Counter-based random numbers (SplitMix64: Steele, Lea and Flood, 2014). A stream is named by
 * what it is for, not by who draws from it, so results do not depend on threads or timing. */
#pragma once

#include <stdint.h>

#define GW_GOLDEN 0x9e3779b97f4a7c15ULL

typedef struct {
    uint64_t state;
} gw_random;

static inline uint64_t gw_hash(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
    return x ^ (x >> 31);
}

static inline gw_random gw_random_seed(uint64_t seed) {
    return (gw_random){gw_hash(seed)};
}

/* The independent stream with this number under parent. */
static inline gw_random gw_random_branch(gw_random parent, uint64_t number) {
    return (gw_random){gw_hash(parent.state + (number + 1) * 0xd1342543de82ef95ULL)};
}

static inline uint64_t gw_random_next(gw_random *random) {
    return gw_hash(random->state += GW_GOLDEN);
}

/* Exactly uniform in [0, bound) (Lemire, 2019). */
static inline uint64_t gw_random_below(gw_random *random, uint64_t bound) {
    unsigned __int128 product = (unsigned __int128)gw_random_next(random) * bound;
    if (__builtin_expect((uint64_t)product < bound, 0))
        while ((uint64_t)product < -bound % bound)
            product = (unsigned __int128)gw_random_next(random) * bound;
    return (uint64_t)(product >> 64);
}

/* Several such draws for the price of one, below first, first + 1 and so on (Brackett-Rozinsky and
 * Lemire, 2024). The product of the bounds must fit in 64 bits. */
static inline __attribute__((always_inline)) void
gw_random_below_each(gw_random *random, uint64_t first, uint32_t count, uint32_t *draws) {
    for (;;) {
        uint64_t rest = gw_random_next(random), bound = 1;
        for (uint32_t i = 0; i < count; i++) {
            unsigned __int128 product = (unsigned __int128)rest * (first + i);
            draws[i] = (uint32_t)(product >> 64);
            rest = (uint64_t)product;
            bound *= first + i;
        }
        if (__builtin_expect(rest >= bound, 1) || rest >= -bound % bound)
            return;
    }
}

/* Uniform in [0, 1). */
static inline double gw_random_unit(gw_random *random) {
    return (double)(int64_t)(gw_random_next(random) >> 11) * 0x1p-53;
}

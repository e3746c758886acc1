/* Times as keys: int64s in the same order. An integer is its own key, and a double's is made from
 * its bits, so neither loses precision. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline int64_t gw_key_of_double(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits < 0 ? INT64_MIN - bits : bits;
}

static inline double gw_double_of_key(int64_t key) {
    double value;
    key = key < 0 ? INT64_MIN - key : key;
    memcpy(&value, &key, sizeof value);
    return value;
}

/* A long double holds either kind exactly. */
static inline long double gw_time_of_key(int64_t key, bool real) {
    return real ? (long double)gw_double_of_key(key) : (long double)key;
}

/* The greatest key whose time is at most this one, or if strictly, below it. */
static inline int64_t gw_key_up_to(long double time, bool strictly, bool real) {
    long double nearest = real ? (double)time : fminl(fmaxl(floorl(time), INT64_MIN), INT64_MAX);
    int64_t key = real ? gw_key_of_double((double)nearest) : (int64_t)nearest;
    return key - (key > INT64_MIN && (nearest > time || (strictly && nearest == time)));
}

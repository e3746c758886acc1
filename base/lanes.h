/* Rows of floats, in runs of vectors short enough to stay in registers. */
#pragma once

#include "base/common.h"

enum { GW_LANES = 8, GW_MAX_RUN = 13 /* of the 16 registers that AVX has */ };

typedef float gw_lanes
    __attribute__((vector_size(GW_LANES * sizeof(float)), aligned(sizeof(float)), may_alias));

/* The next run's length, when so many vectors are to be cut into even runs. */
static inline size_t gw_next_run(size_t left) {
    return gw_ceil_div(left, gw_ceil_div(left, GW_MAX_RUN));
}

#define GW_RUN_CASE(length, function, ...)                                                         \
    case length:                                                                                   \
        function(length, __VA_ARGS__);                                                             \
        break;

/* Calls function(length, ...) with the length as a constant, so that its loops unroll. */
#define GW_WITH_RUN(length, ...)                                                                   \
    switch (length) {                                                                              \
        GW_RUN_CASE(1, __VA_ARGS__)                                                                \
        GW_RUN_CASE(2, __VA_ARGS__)                                                                \
        GW_RUN_CASE(3, __VA_ARGS__)                                                                \
        GW_RUN_CASE(4, __VA_ARGS__)                                                                \
        GW_RUN_CASE(5, __VA_ARGS__)                                                                \
        GW_RUN_CASE(6, __VA_ARGS__)                                                                \
        GW_RUN_CASE(7, __VA_ARGS__)                                                                \
        GW_RUN_CASE(8, __VA_ARGS__)                                                                \
        GW_RUN_CASE(9, __VA_ARGS__)                                                                \
        GW_RUN_CASE(10, __VA_ARGS__)                                                               \
        GW_RUN_CASE(11, __VA_ARGS__)                                                               \
        GW_RUN_CASE(12, __VA_ARGS__)                                                               \
        GW_RUN_CASE(GW_MAX_RUN, __VA_ARGS__)                                                       \
    default:                                                                                       \
        __builtin_unreachable();                                                                   \
    }

#define GW_EACH_IN_RUN(v, length) _Pragma("GCC unroll 13") for (size_t v = 0; (v) < (length); (v)++)

/* Small arithmetic and language helpers. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define GW_KIB ((size_t)1 << 10)
#define GW_MIB ((size_t)1 << 20)
#define GW_GIB ((size_t)1 << 30)
#define GW_HUGE_PAGE (2 * GW_MIB)

#define GW_COUNT(array) (sizeof(array) / sizeof *(array))

/* GW_SCOPED(gw_buffer) rows = {0}; calls gw_buffer_free(&rows) when rows goes out of scope. */
#define GW_SCOPED(type) __attribute__((cleanup(type##_free))) type

/* For a loop that is compiled once for each constant that its callers pass. */
#define GW_SPECIALISED static inline __attribute__((always_inline))

#define GW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Compiles a static function for the vector units too; the loader picks one at start-up. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define GW_DISPATCHED __attribute__((target_clones("default", "avx2")))
#else
#define GW_DISPATCHED
#endif

static inline uint64_t gw_min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t gw_max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t gw_clamp(uint64_t value, uint64_t low, uint64_t high) {
    return gw_max(low, gw_min(value, high));
}

static inline uint64_t gw_minus(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

static inline uint64_t gw_ceil_div(uint64_t value, uint64_t unit) {
    return value / unit + (value % unit != 0);
}

static inline uint64_t gw_round_up(uint64_t value, uint64_t unit) {
    return gw_ceil_div(value, unit) * unit;
}

/* The bits needed to write value: 0 for 0, 3 for 4 to 7. */
static inline unsigned gw_bit_width(uint64_t value) {
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static inline double gw_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

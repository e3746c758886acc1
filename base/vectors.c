#include "base/vectors.h"

#include <string.h>

#include "base/common.h"

GW_DISPATCHED static uint32_t largest(const uint32_t *values, size_t count) {
    uint32_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = values[i] > most ? values[i] : most;
    return most;
}

uint32_t gw_largest(const uint32_t *values, size_t count) {
    return largest(values, count);
}

GW_DISPATCHED static void widen(const uint32_t *narrow, size_t count, int64_t *wide) {
    enum { LANES = 8 };
    size_t i = 0;
    /* Reading by memcpy tells the compiler that the arrays may overlap. */
    for (uint32_t values[LANES]; i + LANES <= count; i += LANES) {
        memcpy(values, narrow + i, sizeof values);
        for (size_t lane = 0; lane < LANES; lane++)
            wide[i + lane] = values[lane];
    }
    for (uint32_t value; i < count; i++) {
        memcpy(&value, narrow + i, sizeof value);
        wide[i] = value;
    }
}

void gw_widen(const uint32_t *narrow, size_t count, int64_t *wide) {
    widen(narrow, count, wide);
}

#include "base/vectors.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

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

void gw_widen(const uint32_t *narrow, size_t count, int64_t *wide) {
    size_t i = 0;
#ifdef __SSE2__
    /* Output that would not stay in the cache is streamed past it, and evicts nothing. */
    if (count * sizeof *wide >= GW_MIB && (uintptr_t)wide % sizeof(__m128i) == 0) {
        for (__m128i zero = _mm_setzero_si128(); i + 4 <= count; i += 4) {
            __m128i values = _mm_loadu_si128((const __m128i *)(narrow + i));
            _mm_stream_si128((__m128i *)(wide + i), _mm_unpacklo_epi32(values, zero));
            _mm_stream_si128((__m128i *)(wide + i + 2), _mm_unpackhi_epi32(values, zero));
        }
        _mm_sfence();
    }
#endif
    for (uint32_t value; i < count; i++) {
        memcpy(&value, narrow + i, sizeof value); /* which, unlike a uint32_t, may alias wide */
        wide[i] = value;
    }
}

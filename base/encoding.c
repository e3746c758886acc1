#include "base/encoding.h"

#include <math.h>
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "base/common.h"

static const gw_dtype stored_dtypes[] = {[GW_AS_FLOAT16] = GW_F16, GW_BF16, GW_I8};

gw_encoding gw_encoding_of(gw_dtype stored) {
    gw_encoding encoding = GW_AS_INT8;
    while (encoding > GW_AS_IT_IS && stored_dtypes[encoding] != stored)
        encoding--;
    return encoding;
}

gw_array gw_encoded_array(gw_encoding encoding, gw_array floats) {
    floats.dtype = encoding == GW_AS_IT_IS ? floats.dtype : stored_dtypes[encoding];
    floats.shape[1] += encoding == GW_AS_INT8 ? (int64_t)sizeof(float) : 0;
    return floats;
}

gw_array gw_decoded_array(gw_encoding encoding, gw_array stored) {
    stored.dtype = encoding == GW_AS_IT_IS ? stored.dtype : GW_F32;
    stored.shape[1] -= encoding == GW_AS_INT8 ? (int64_t)sizeof(float) : 0;
    return stored;
}

/* Neither a safetensors file nor a stream aligns its rows. */
typedef uint16_t loose_half __attribute__((aligned(1)));

#ifdef __x86_64__
__attribute__((target("avx,f16c"))) static size_t widen_eights(const loose_half *halves,
                                                               size_t count, float *out) {
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        _mm256_storeu_ps(out + i, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(halves + i))));
    return i;
}
#endif

static void widen_halves(const loose_half *halves, size_t count, float *out) {
    size_t done = 0;
#ifdef __x86_64__
    done = __builtin_cpu_supports("avx2") ? widen_eights(halves, count, out)
                                          : 0; /* which implies F16C */
#endif
    for (; done < count; done++)
        gw_convert_to_float(&(uint16_t){halves[done]}, GW_F16, 1, out + done);
}

GW_DISPATCHED static void widen_brains(const loose_half *restrict brains, size_t count,
                                       uint32_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        out[i] = (uint32_t)brains[i] << 16;
}

GW_DISPATCHED static void widen_bytes(const int8_t *restrict row, size_t count,
                                      float *restrict out) {
    float scale;
    memcpy(&scale, row, sizeof scale);
    for (size_t i = 0; i < count; i++)
        out[i] = scale * (float)row[sizeof scale + i];
}

void gw_decode_row(gw_encoding encoding, const void *row, size_t stored_bytes, void *out) {
    if (encoding == GW_AS_IT_IS)
        memcpy(out, row, stored_bytes);
    else if (encoding == GW_AS_FLOAT16)
        widen_halves(row, stored_bytes / 2, out);
    else if (encoding == GW_AS_BFLOAT16)
        widen_brains(row, stored_bytes / 2, out);
    else
        widen_bytes(row, stored_bytes - sizeof(float), out);
}

static inline uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Drops the low bits, with a tie going to the even neighbour. */
static inline uint32_t round_off(uint32_t bits, unsigned dropped) {
    return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

/* Adding a half lines a small value's bits up with those of a subnormal float16. */
static inline uint32_t narrow_half(float size) {
    return size < 0x1p-14F  ? bits_of(size + 0.5F) - bits_of(0.5F)
           : size < 0x1p16F ? round_off(bits_of(size) - ((127U - 15) << 23), 13)
                            : 0x7c00;
}

GW_DISPATCHED static bool narrow_to_halves(const float *restrict values, size_t count, bool brain,
                                           loose_half *restrict row) {
    uint32_t infinity = brain ? 0x7f80 : 0x7c00, overflows = 0;
    for (size_t i = 0; i < count; i++) {
        float size = fabsf(values[i]);
        uint32_t narrow = brain ? round_off(bits_of(size), 16) : narrow_half(size);
        overflows |= (uint32_t)(narrow == infinity) & (uint32_t)(size < INFINITY);
        row[i] = (uint16_t)((isnan(size) ? 0x7fff : narrow) | (bits_of(values[i]) >> 16 & 0x8000));
    }
    return !overflows;
}

GW_DISPATCHED static bool narrow_to_bytes(const float *restrict values, size_t count,
                                          int8_t *restrict row) {
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = bits_of(fabsf(values[i])) > largest ? bits_of(fabsf(values[i])) : largest;
    float scale;
    memcpy(&scale, &largest, sizeof scale);
    if (!isfinite(scale))
        return false;
    scale = scale < 0x1p-100F ? 0 : scale / INT8_MAX;
    memcpy(row, &scale, sizeof scale);
    for (size_t i = 0; i < count; i++)
        row[sizeof scale + i] = (int8_t)(scale > 0 ? nearbyintf(values[i] / scale) : 0);
    return true;
}

static bool encode(gw_encoding encoding, const float *values, size_t count, void *row) {
    return encoding == GW_AS_INT8
               ? narrow_to_bytes(values, count, row)
               : narrow_to_halves(values, count, encoding == GW_AS_BFLOAT16, row);
}

size_t gw_encode_row(gw_encoding encoding, const float *values, size_t count, void *row) {
    if (encode(encoding, values, count, row))
        return count;
    size_t good = 0;
    for (uint64_t trial; encode(encoding, values + good, 1, &trial);)
        good++;
    return good;
}

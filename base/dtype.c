#include "base/dtype.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/common.h"

static const struct {
    const char *name;
    char kind;
    size_t size;
} dtypes[GW_DTYPE_COUNT] = {
    [GW_BOOL] = {"bool", 'b', 1},     [GW_I8] = {"int8", 'i', 1},
    [GW_U8] = {"uint8", 'u', 1},      [GW_I16] = {"int16", 'i', 2},
    [GW_U16] = {"uint16", 'u', 2},    [GW_I32] = {"int32", 'i', 4},
    [GW_U32] = {"uint32", 'u', 4},    [GW_I64] = {"int64", 'i', 8},
    [GW_U64] = {"uint64", 'u', 8},    [GW_F16] = {"float16", 'f', 2},
    [GW_F32] = {"float32", 'f', 4},   [GW_F64] = {"float64", 'f', 8},
    [GW_BF16] = {"bfloat16", 'V', 2},
};

size_t gw_dtype_size(gw_dtype dtype) {
    return dtypes[dtype].size;
}

const char *gw_dtype_name(gw_dtype dtype) {
    return dtypes[dtype].name;
}

char gw_dtype_kind(gw_dtype dtype) {
    return dtypes[dtype].kind;
}

bool gw_dtype_named(const char *name, size_t length, gw_dtype *dtype) {
    for (*dtype = 0; (int)*dtype < GW_DTYPE_COUNT; ++*dtype)
        if (strlen(dtypes[*dtype].name) == length && !memcmp(dtypes[*dtype].name, name, length))
            return true;
    return false;
}

size_t gw_array_row_bytes(const gw_array *array) {
    size_t bytes = gw_dtype_size(array->dtype);
    for (int d = 1; d < array->ndim; d++)
        bytes *= (size_t)array->shape[d];
    return bytes;
}

#define MAX_EMPTY_ROW_BYTES (32 * GW_MIB)

gw_status gw_array_check(const gw_array *array, const char *name, size_t *bytes, gw_error *err) {
    if ((unsigned)array->dtype >= GW_DTYPE_COUNT)
        return gw_fail(err, GW_EINVAL, "%s: %d is not a dtype", name, (int)array->dtype);
    if (array->ndim < 1 || array->ndim > GW_MAX_DIMS)
        return gw_fail(err, GW_EINVAL, "%s: has %d dimensions, expected 1 to %d", name, array->ndim,
                       GW_MAX_DIMS);
    int64_t total = (int64_t)gw_dtype_size(array->dtype);
    for (int d = array->ndim - 1; d >= 0; d--)
        if (array->shape[d] < 0 || __builtin_mul_overflow(total, array->shape[d], &total))
            return gw_fail(err, GW_ERANGE, "%s: the shape %s is impossible", name,
                           gw_array_shape_text(array).text);
    /* Buffers are sized by rows, and here no bytes in a file vouch for theirs. */
    if (array->shape[0] == 0 && gw_array_row_bytes(array) > MAX_EMPTY_ROW_BYTES)
        return gw_fail(
            err, GW_ERANGE, "%s: the shape %s has no rows, but claims each is past the limit of %s",
            name, gw_array_shape_text(array).text, gw_format_size(MAX_EMPTY_ROW_BYTES).text);
    *bytes = (size_t)total;
    return GW_OK;
}

gw_shape_text gw_array_shape_text(const gw_array *array) {
    gw_shape_text shape;
    char *end = stpcpy(shape.text, "(");
    for (int d = 0; d < array->ndim; d++)
        end += sprintf(end, "%s%" PRId64, d ? ", " : "", array->shape[d]);
    stpcpy(end, array->ndim == 1 ? ",)" : ")");
    return shape;
}

static inline float widen_half(uint16_t half) {
    union {
        uint32_t bits;
        float value;
    } wide = {(uint32_t)(half & 0x7fff) << 13};
    if ((half & 0x7c00) == 0x7c00)
        wide.bits |= 0x7f800000; /* infinity or NaN */
    else
        wide.value *= 0x1p112F; /* moves the exponent's bias, for subnormals too */
    wide.bits |= (uint32_t)(half & 0x8000) << 16;
    return wide.value;
}

static inline float widen_brain(uint16_t brain) {
    union {
        uint32_t bits;
        float value;
    } wide = {(uint32_t)brain << 16};
    return wide.value;
}

#define INTEGER_CASES(CASE)                                                                        \
    case GW_BOOL:                                                                                  \
        CASE(GW_U8, uint8_t);                                                                      \
        CASE(GW_I8, int8_t);                                                                       \
        CASE(GW_I16, int16_t);                                                                     \
        CASE(GW_U16, uint16_t);                                                                    \
        CASE(GW_I32, int32_t);                                                                     \
        CASE(GW_U32, uint32_t);                                                                    \
        CASE(GW_I64, int64_t)

#define CAST(dtype, type)                                                                          \
    case dtype:                                                                                    \
        for (size_t i = 0; i < count; i++)                                                         \
            out[i] = (typeof(*out))((const type *)values)[i];                                      \
        break

void gw_convert_to_float(const void *values, gw_dtype dtype, size_t count, float *out) {
    switch (dtype) {
        INTEGER_CASES(CAST);
        CAST(GW_U64, uint64_t);
        CAST(GW_F32, float);
        CAST(GW_F64, double);
    case GW_BF16:
        for (size_t i = 0; i < count; i++)
            out[i] = widen_brain(((const uint16_t *)values)[i]);
        break;
    case GW_F16:
        for (size_t i = 0; i < count; i++)
            out[i] = widen_half(((const uint16_t *)values)[i]);
    }
}

void gw_convert_to_double(const void *values, gw_dtype dtype, size_t count, double *out) {
    switch (dtype) {
        INTEGER_CASES(CAST);
        CAST(GW_U64, uint64_t);
        CAST(GW_F32, float);
        CAST(GW_F64, double);
    default:
        for (size_t i = 0; i < count; i++)
            out[i] = (dtype == GW_F16 ? widen_half : widen_brain)(((const uint16_t *)values)[i]);
    }
}

static size_t convert_whole_floats(const void *values, gw_dtype dtype, size_t count, int64_t *out) {
    /* Past these, the float may be a rounded copy of another integer. */
    double exact = dtype == GW_F64   ? 0x1p53
                   : dtype == GW_F32 ? 0x1p24
                   : dtype == GW_F16 ? 0x1p11
                                     : 0x1p8;
    for (size_t i = 0; i < count; i++) {
        double value;
        gw_convert_to_double((const char *)values + i * dtypes[dtype].size, dtype, 1, &value);
        if (value != floor(value) || fabs(value) >= exact)
            return i;
        out[i] = (int64_t)value;
    }
    return count;
}

size_t gw_convert_to_int64(const void *values, gw_dtype dtype, size_t count, int64_t *out) {
    switch (dtype) {
        INTEGER_CASES(CAST);
    case GW_U64:
        for (size_t i = 0; i < count; i++)
            if ((out[i] = ((const int64_t *)values)[i]) < 0)
                return i;
        break;
    default:
        return convert_whole_floats(values, dtype, count, out);
    }
    return count;
}

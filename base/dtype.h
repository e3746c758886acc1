/* Element types. The public header has their sizes and names. */
#pragma once

#include "base/error.h"

enum { GW_DTYPE_COUNT = GW_BF16 + 1 };

/* NumPy's letter for the kind: b, i, u, f, or V for bfloat16, which it lacks. */
char gw_dtype_kind(gw_dtype dtype);

static inline bool gw_dtype_is_integer(gw_dtype dtype) {
    return gw_dtype_kind(dtype) == 'i' || gw_dtype_kind(dtype) == 'u';
}

/* Returns how many values it converted: it stops at one that int64 cannot hold exactly. */
size_t gw_convert_to_int64(const void *values, gw_dtype dtype, size_t count, int64_t *out);

void gw_convert_to_double(const void *values, gw_dtype dtype, size_t count, double *out);

/* Checks the type and shape of an array that came from outside, and gives its size. */
gw_status gw_array_check(const gw_array *array, const char *name, size_t *bytes, gw_error *err);

typedef struct {
    char text[GW_MAX_DIMS * 22 + 4];
} gw_shape_text;

gw_shape_text gw_array_shape_text(const gw_array *array); /* as Python writes it: "(3,)" */

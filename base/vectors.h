/* Loops over 32-bit indices, on the widest vector unit at hand. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint32_t gw_largest(const uint32_t *values, size_t count);

/* narrow may be the second half of wide. */
void gw_widen(const uint32_t *narrow, size_t count, int64_t *wide);

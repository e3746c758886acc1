/* Tensors of times or weights, read as keys (times.h). */
#pragma once

#include "store/store.h"

typedef struct {
    const char *name;
    gw_column column;
    uint64_t rows;
    gw_dtype dtype;
    bool weights;
} gw_values;

/* Refuses a tensor that has more than one value in a row. */
gw_status gw_values_of(const gw_store *store, const gw_named_array *tensor, bool weights,
                       gw_values *values, gw_error *err);

bool gw_dtype_is_real(gw_dtype dtype);

/* Whether the keys are of doubles. */
static inline bool gw_values_are_real(const gw_values *values) {
    return values->weights || gw_dtype_is_real(values->dtype);
}

/* Returns how many it converted. It stops at NaN, at a time past int64, and at a weight that is
 * negative or infinite, and gives that as *fault. */
size_t gw_values_convert(const void *raw, gw_dtype dtype, bool weights, size_t count, int64_t *keys,
                         double *fault);

/* "a weight must be ...", for the message. */
const char *gw_values_rule(bool weights);

/* Reads count rows from first on, leaving none of the file in the process. room is for its work. */
gw_status gw_values_read(const gw_values *values, uint64_t first, size_t count, gw_buffer *room,
                         void *raw, gw_error *err);

/* The id of the node in a slot, for a message. */
gw_long_name gw_slot_name(const gw_store *store, size_t type, uint32_t slot);

/* The sizes that times have, to tell their unit by. Starts as {0}. */
typedef struct {
    double least, most; /* magnitudes; 0 and the ends of the range, which mean "none", left out */
} gw_time_scale;

void gw_time_scale_add(gw_time_scale *scale, const int64_t *keys, size_t count, bool real);
void gw_time_scale_merge(gw_time_scale *scale, gw_time_scale other);

/* Checking what was read from a store before it is used to read more. */
#pragma once

#include "base/vectors.h"
#include "io/array_file.h"

/* Fails unless the file's values are below limit. what they are, "slot" say, is for the message. */
static inline gw_status gw_check_below(const gw_array_file *from, const char *what,
                                       const uint32_t *values, size_t count, uint64_t limit,
                                       gw_error *err) {
    uint32_t most = gw_largest(values, count);
    if (count == 0 || most < limit)
        return GW_OK;
    return gw_fail(err, GW_EFORMAT, "%s: is damaged: it names %s %u of %" PRIu64, from->file.path,
                   what, most, limit);
}

/* Fills a new temporary source a few bytes at a time. */
#pragma once

#include <string.h>

#include "io/source.h"

/* Starts as {0}. */
typedef struct {
    gw_source *source;
    gw_buffer pending;
    size_t pending_bytes;
    uint64_t written_bytes;
} gw_appender;

gw_status gw_appender_open(gw_appender *appender, gw_source *source, gw_array row,
                           const char *label, const char *directory, gw_error *err);
gw_status gw_appender_flush(gw_appender *appender, gw_error *err);

/* At most 64 KiB at once. */
static inline gw_status gw_appender_add(gw_appender *appender, const void *data, size_t bytes,
                                        gw_error *err) {
    if (GW_UNLIKELY(appender->pending_bytes + bytes > appender->pending.bytes))
        GW_TRY(gw_appender_flush(appender, err));
    memcpy((char *)appender->pending.data + appender->pending_bytes, data, bytes);
    appender->pending_bytes += bytes;
    return GW_OK;
}

gw_status gw_appender_add_zeros(gw_appender *appender, size_t bytes, gw_error *err);

/* Gives the source its rows. Does nothing to an appender that was never opened. */
gw_status gw_appender_close(gw_appender *appender, gw_error *err);
void gw_appender_free(gw_appender *appender);

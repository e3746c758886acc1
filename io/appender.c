#include "io/appender.h"

gw_status gw_appender_open(gw_appender *appender, gw_source *source, gw_array row,
                           const char *label, const char *directory, gw_error *err) {
    *appender = (gw_appender){source};
    GW_TRY(gw_buffer_reserve(&appender->pending, 128, GW_KIB, err));
    return gw_source_create(source, row, label, directory, err);
}

gw_status gw_appender_flush(gw_appender *appender, gw_error *err) {
    GW_TRY(gw_file_write(&appender->source->file, appender->written_bytes, appender->pending.data,
                         appender->pending_bytes, err));
    appender->written_bytes += appender->pending_bytes;
    appender->pending_bytes = 0;
    return GW_OK;
}

gw_status gw_appender_add_zeros(gw_appender *appender, size_t bytes, gw_error *err) {
    static const char zeros[4096];
    for (size_t length; bytes > 0; bytes -= length)
        GW_TRY(gw_appender_add(appender, zeros, length = gw_min(bytes, sizeof zeros), err));
    return GW_OK;
}

gw_status gw_appender_close(gw_appender *appender, gw_error *err) {
    if (!appender->source)
        return GW_OK;
    GW_TRY(gw_appender_flush(appender, err));
    appender->source->layout.array.shape[0] =
        (int64_t)(appender->written_bytes / gw_max(gw_source_row_bytes(appender->source), 1));
    return GW_OK;
}

void gw_appender_free(gw_appender *appender) {
    gw_buffer_free(&appender->pending);
}

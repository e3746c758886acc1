#include "features/packed.h"

gw_status gw_rider_pack(gw_rider *rider, const gw_delivery *delivery, gw_error *err) {
    gw_stream *stream = rider->context;
    const gw_table *table = delivery->table;
    for (size_t i = 0; i < delivery->count; i++) {
        uint32_t place = (uint32_t)gw_rider_place(rider, delivery->keys[i]);
        GW_TRY(gw_stream_write(stream, &place, sizeof place, err));
        for (size_t c = 0; c < table->count; c++) {
            size_t width = table->columns[c].width;
            if (table->columns[c].resident)
                continue;
            gw_prefetch_row(delivery->rows[c][gw_min(i + 4, delivery->count - 1)], width);
            GW_TRY(gw_stream_write(stream, delivery->rows[c][i], width, err));
        }
    }
    return GW_OK;
}

gw_status gw_rows_unpack(gw_stream *stream, gw_intake *intake, const gw_table *table, size_t count,
                         char *const *arrays, gw_error *err) {
    for (size_t i = 0; i < count; i++) {
        uint32_t place;
        GW_TRY(gw_stream_read(stream, &place, sizeof place, intake, err));
        for (size_t c = 0; c < table->count; c++) {
            size_t width = table->columns[c].width;
            if (!table->columns[c].resident)
                GW_TRY(gw_stream_read(stream, arrays[c] + place * width, width, intake, err));
        }
    }
    return GW_OK;
}

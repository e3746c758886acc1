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

static gw_status unpack_narrow(gw_stream *stream, gw_intake *intake, const gw_column *column,
                               gw_buffer *spare, char *out, gw_error *err) {
    const void *row = stream->cursor;
    if (column->width < (size_t)(stream->end - stream->cursor)) {
        stream->cursor += column->width;
    } else {
        GW_TRY(gw_buffer_reserve(spare, column->width, 1, err));
        GW_TRY(gw_stream_read(stream, spare->data, column->width, intake, err));
        row = spare->data;
    }
    gw_decode_row(column->encoding, row, column->width, out);
    return GW_OK;
}

gw_status gw_rows_unpack(gw_stream *stream, gw_intake *intake, const gw_table *table, size_t count,
                         char *const *arrays, gw_error *err) {
    GW_SCOPED(gw_buffer) spare = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t place;
        GW_TRY(gw_stream_read(stream, &place, sizeof place, intake, err));
        for (size_t c = 0; c < table->count; c++) {
            const gw_column *column = &table->columns[c];
            if (column->resident)
                continue;
            char *out = arrays[c] + place * gw_column_out_width(column);
            GW_TRY(column->encoding == GW_AS_IT_IS
                       ? gw_stream_read(stream, out, column->width, intake, err)
                       : unpack_narrow(stream, intake, column, &spare, out, err));
        }
    }
    return GW_OK;
}

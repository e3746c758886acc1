#include "features/rider.h"

#include <string.h>

#include "base/sort.h"

gw_status gw_rider_reserve(gw_rider *rider, size_t capacity, uint64_t rows, gw_error *err) {
    rider->count = rider->next = rider->requested = rider->delivered = 0;
    rider->shift = gw_bit_width(capacity);
    if (rider->shift + gw_bit_width(rows) > 64)
        return gw_fail(err, GW_ERANGE, "%zu rows out of %" PRIu64 " are too many for one batch",
                       capacity, rows);
    return gw_buffer_reserve(&rider->keys, capacity, sizeof(uint64_t), err);
}

gw_status gw_rider_sort(gw_rider *rider, uint64_t rows, gw_error *err) {
    gw_buffer_trim(&rider->keys, rider->count * sizeof(uint64_t));
    GW_SCOPED(gw_buffer) spare = {0};
    GW_TRY(gw_buffer_reserve(&spare, rider->count, sizeof(uint64_t), err));
    gw_sort_keys(rider->keys.data, spare.data, rider->count, rider->shift,
                 rider->shift + gw_bit_width(rows));
    return GW_OK;
}

gw_status gw_rider_want_rows(gw_rider *rider, const uint32_t *wanted, size_t count, uint64_t rows,
                             gw_error *err) {
    GW_TRY(gw_rider_reserve(rider, count, rows, err));
    for (size_t i = 0; i < count; i++)
        gw_rider_want(rider, wanted[i], i);
    return gw_rider_sort(rider, rows, err);
}

size_t gw_rider_count_before(const gw_rider *rider, uint64_t row) {
    return gw_lower_bound(rider->keys.data, rider->count, row << rider->shift);
}

GW_SPECIALISED void scatter_column(const gw_rider *rider, const gw_delivery *delivery,
                                   const char *const *rows, size_t width, char *out) {
    for (size_t i = 0; i < delivery->count; i++)
        memcpy(out + gw_rider_place(rider, delivery->keys[i]) * width, rows[i], width);
}

gw_status gw_rider_scatter(gw_rider *rider, const gw_delivery *delivery, gw_error *err) {
    (void)err;
    char *const *arrays = rider->context;
    for (size_t c = 0; c < delivery->table->count; c++) {
        const gw_column *column = &delivery->table->columns[c];
        if (column->resident)
            continue;
        if (column->encoding != GW_AS_IT_IS && !rider->keeps_narrow)
            for (size_t i = 0, bytes = gw_column_out_width(column); i < delivery->count; i++)
                gw_decode_row(column->encoding, delivery->rows[c][i], column->width,
                              arrays[c] + gw_rider_place(rider, delivery->keys[i]) * bytes);
        else if (column->width == 4)
            scatter_column(rider, delivery, delivery->rows[c], 4, arrays[c]);
        else
            scatter_column(rider, delivery, delivery->rows[c], column->width, arrays[c]);
    }
    return GW_OK;
}

void gw_rider_free(gw_rider *rider) {
    gw_buffer_free(&rider->keys);
}

#include "sampler/values.h"

#include <float.h>
#include <stdio.h>

#include "base/dtype.h"
#include "features/gather.h"
#include "sampler/times.h"

enum { PIECE = 1024 };

gw_status gw_values_of(const gw_store *store, const gw_named_array *tensor, bool weights,
                       gw_values *values, gw_error *err) {
    gw_array rows = gw_tensor_rows(tensor);
    *values = (gw_values){tensor->name, gw_tensor_column(tensor), (uint64_t)rows.shape[0],
                          rows.dtype, weights};
    if (gw_array_row_bytes(&rows) == gw_dtype_size(rows.dtype))
        return GW_OK;
    return gw_fail(err, GW_EINVAL, "%s: '%s' has the shape %s, but a %s is one number",
                   store->info.path, tensor->name, gw_array_shape_text(&rows).text,
                   weights ? "weight" : "time");
}

bool gw_dtype_is_real(gw_dtype dtype) {
    return dtype != GW_BOOL && !gw_dtype_is_integer(dtype);
}

static void convert_to_double(const char *raw, gw_dtype dtype, size_t count, double *out) {
    if (dtype == GW_F64) {
        memcpy(out, raw, count * sizeof *out);
    } else if (gw_dtype_is_real(dtype)) {
        float floats[PIECE];
        gw_convert_to_float(raw, dtype, count, floats);
        for (size_t i = 0; i < count; i++)
            out[i] = floats[i];
    } else if (dtype == GW_U64) {
        for (size_t i = 0; i < count; i++)
            out[i] = (double)((const uint64_t *)raw)[i];
    } else {
        int64_t integers[PIECE];
        gw_convert_to_int64(raw, dtype, count, integers);
        for (size_t i = 0; i < count; i++)
            out[i] = (double)integers[i];
    }
}

size_t gw_values_convert(const void *raw, gw_dtype dtype, bool weights, size_t count, int64_t *keys,
                         double *fault) {
    size_t size = gw_dtype_size(dtype);
    if (!weights && !gw_dtype_is_real(dtype)) {
        size_t converted = gw_convert_to_int64(raw, dtype, count, keys);
        if (converted < count)
            convert_to_double((const char *)raw + converted * size, dtype, 1, fault);
        return converted;
    }
    for (size_t first = 0; first < count; first += PIECE) {
        double values[PIECE];
        size_t length = gw_min(PIECE, count - first);
        convert_to_double((const char *)raw + first * size, dtype, length, values);
        for (size_t i = 0; i < length; i++) {
            /* The sum of a row's weights must be finite too. */
            if (weights ? !(values[i] >= 0 && values[i] <= DBL_MAX / 0x1p33) : isnan(values[i])) {
                *fault = values[i];
                return first + i;
            }
            keys[first + i] = gw_key_of_double(values[i]);
        }
    }
    return count;
}

const char *gw_values_rule(bool weights) {
    return weights ? "a weight must be from 0 to 1e298" : "a time must be a number below 2^63";
}

gw_status gw_values_read(const gw_values *values, uint64_t first, size_t count, gw_buffer *room,
                         void *raw, gw_error *err) {
    gw_column column = values->column;
    size_t bytes = gw_round_up(count * column.stride, sizeof(uint32_t));
    GW_TRY(gw_buffer_grow(room, bytes + count * sizeof(uint32_t), 1, err));
    GW_TRY(gw_file_read(&column.file->file, GW_PAGE + first * column.stride, room->data,
                        count * column.stride, err));
    /* A gather hands rows out in their public type, whatever the file's. */
    uint32_t *rows = (uint32_t *)((char *)room->data + bytes);
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)i;
    column.data = room->data;
    gw_gather(&column, rows, count, raw);
    return GW_OK;
}

gw_long_name gw_slot_name(const gw_store *store, size_t type, uint32_t slot) {
    const gw_array_file *indices = &store->manifest.node_types[type].indices;
    uint32_t node = gw_present(indices) ? ((const uint32_t *)indices->array.data)[slot] : slot;
    gw_long_name name;
    snprintf(name.text, sizeof name.text, "%s",
             gw_store_id(store, type, node, (char[24]){0}) ?: "");
    return name;
}

void gw_time_scale_merge(gw_time_scale *scale, gw_time_scale other) {
    if (other.most > 0)
        *scale = (gw_time_scale){scale->most > 0 ? fmin(scale->least, other.least) : other.least,
                                 fmax(scale->most, other.most)};
}

void gw_time_scale_add(gw_time_scale *scale, const int64_t *keys, size_t count, bool real) {
    gw_time_scale seen = {INFINITY, 0};
    for (size_t i = 0; i < count; i++) {
        double size = fabs(real ? gw_double_of_key(keys[i]) : (double)keys[i]);
        if (size > 0 && size < 0x1p63) {
            seen.least = size < seen.least ? size : seen.least;
            seen.most = size > seen.most ? size : seen.most;
        }
    }
    gw_time_scale_merge(scale, seen);
}

#include "io/source.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/dtype.h"

enum { PIECE_BYTES = 64 << 10 };

gw_status gw_source_open(gw_source *source, const gw_input *input, gw_error *err) {
    if (input->path) {
        snprintf(source->label, sizeof source->label, "%s", input->path);
        GW_TRY(gw_file_open(&source->file, NULL, input->path, O_RDONLY, err));
        return gw_npy_read_header(&source->file, &source->layout, err);
    }
    snprintf(source->label, sizeof source->label, "array '%s'", input->name);
    source->layout = (gw_npy){.array = input->array};
    size_t bytes;
    GW_TRY(gw_array_check(&input->array, source->label, &bytes, err));
    if (bytes > 0 && !input->array.data)
        return gw_fail(err, GW_EINVAL, "%s: has neither a path nor data", source->label);
    return GW_OK;
}

void gw_source_free(gw_source *source) {
    gw_file_free(&source->file);
}

void gw_source_transpose(gw_source *source) {
    int64_t *shape = source->layout.array.shape, rows = shape[0];
    shape[0] = shape[1];
    shape[1] = rows;
    source->layout.column_major = !source->layout.column_major;
}

static gw_status read_bytes(const gw_source *source, uint64_t offset, void *data, size_t bytes,
                            gw_error *err) {
    if (source->file.path)
        return gw_file_read(&source->file, source->layout.data_offset + offset, data, bytes, err);
    if (bytes > 0)
        memcpy(data, (const char *)source->layout.array.data + offset, bytes);
    return GW_OK;
}

/* Where a row's element, counted in row-major order, comes in column-major order. */
static size_t column_of(const gw_array *array, size_t element) {
    size_t column = 0;
    for (int d = array->ndim - 1; d >= 1; d--) {
        column = column * (size_t)array->shape[d] + element % (size_t)array->shape[d];
        element /= (size_t)array->shape[d];
    }
    return column;
}

GW_SPECIALISED void spread(const char *values, size_t count, size_t size, char *out,
                           size_t stride) {
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * stride, values + i * size, size);
}

static gw_status read_column_major(const gw_source *source, size_t first, size_t count, char *rows,
                                   gw_error *err) {
    const gw_array *array = &source->layout.array;
    size_t size = gw_dtype_size(array->dtype), row_bytes = gw_array_row_bytes(array);
    char piece[PIECE_BYTES];
    for (size_t done = 0, length; done < count; done += length) {
        length = gw_min(count - done, sizeof piece / size);
        for (size_t element = 0; element < row_bytes / size; element++) {
            size_t start = column_of(array, element) * gw_source_rows(source) + first + done;
            GW_TRY(read_bytes(source, start * size, piece, length * size, err));
            char *out = rows + done * row_bytes + element * size;
            if (size == 8)
                spread(piece, length, 8, out, row_bytes);
            else if (size == 4)
                spread(piece, length, 4, out, row_bytes);
            else
                spread(piece, length, size, out, row_bytes);
        }
    }
    return GW_OK;
}

static void swap_bytes(char *values, size_t bytes, size_t size) {
    for (char *value = values; value < values + bytes; value += size)
        for (size_t i = 0; i < size / 2; i++) {
            char byte = value[i];
            value[i] = value[size - 1 - i];
            value[size - 1 - i] = byte;
        }
}

gw_status gw_source_read(const gw_source *source, size_t first, size_t count, void *rows,
                         gw_error *err) {
    const gw_npy *layout = &source->layout;
    size_t row_bytes = gw_array_row_bytes(&layout->array);
    GW_TRY(layout->column_major
               ? read_column_major(source, first, count, rows, err)
               : read_bytes(source, first * row_bytes, rows, count * row_bytes, err));
    if (layout->byte_swapped)
        swap_bytes(rows, count * row_bytes, gw_dtype_size(layout->array.dtype));
    return GW_OK;
}

gw_status gw_source_read_integers(const gw_source *source, size_t first, size_t count,
                                  int64_t *values, gw_error *err) {
    gw_dtype dtype = source->layout.array.dtype;
    if (dtype == GW_I64)
        return gw_source_read(source, first, count, values, err);
    size_t row_bytes = gw_array_row_bytes(&source->layout.array);
    size_t width = row_bytes / gw_dtype_size(dtype);
    _Alignas(8) char piece[PIECE_BYTES];
    for (size_t done = 0, length; done < count; done += length) {
        length = gw_min(count - done, sizeof piece / row_bytes);
        GW_TRY(gw_source_read(source, first + done, length, piece, err));
        size_t good = gw_convert_to_int64(piece, dtype, length * width, values + done * width);
        if (good < length * width) {
            float value;
            gw_convert_to_float(piece + good * gw_dtype_size(dtype), dtype, 1, &value);
            return gw_fail(err, GW_EFORMAT, "%s: row %zu: the %s value %g is not an exact node id",
                           source->label, first + done + good / width, gw_dtype_name(dtype), value);
        }
    }
    return GW_OK;
}

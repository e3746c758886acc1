#include "io/source.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/dtype.h"

enum { PIECE_BYTES = 64 << 10 };

gw_status gw_source_borrow(gw_source *source, const char *name, gw_array array, gw_error *err) {
    snprintf(source->label, sizeof source->label, "array '%s'", name);
    size_t bytes;
    GW_TRY(gw_array_check(&array, source->label, &bytes, err));
    if (bytes > 0 && !array.data)
        return gw_fail(err, GW_EINVAL, "%s: has neither a path nor data", source->label);
    source->layout = (gw_npy){.array = array};
    return GW_OK;
}

gw_status gw_source_of_file(gw_source *source, const gw_file *file, gw_npy layout,
                            const char *label, gw_error *err) {
    snprintf(source->label, sizeof source->label, "%s", label);
    source->layout = layout;
    source->layout.array.data = NULL;
    return gw_file_copy(&source->file, file, err);
}

gw_status gw_source_of_npy(gw_source *source, const gw_file *file, const char *label,
                           gw_error *err) {
    gw_npy layout;
    GW_TRY(gw_npy_read_header(file, &layout, err));
    return gw_source_of_file(source, file, layout, label, err);
}

gw_status gw_source_of_stored(gw_source *source, const gw_file *directory,
                              const gw_array_file *stored, gw_error *err) {
    GW_SCOPED(gw_file) opened = {0};
    if (!stored->file.path)
        GW_TRY(gw_file_open(&opened, directory, stored->name, O_RDONLY, err));
    const gw_file *file = opened.path ? &opened : &stored->file;
    return gw_source_of_file(source, file, (gw_npy){stored->array, .data_offset = GW_PAGE},
                             file->path, err);
}

gw_status gw_source_copy(gw_source *copy, const gw_source *source, gw_error *err) {
    *copy = *source;
    copy->file = (gw_file){0};
    return source->file.path ? gw_file_copy(&copy->file, &source->file, err) : GW_OK;
}

gw_status gw_source_column(gw_source *column, const gw_source *source, size_t position,
                           gw_error *err) {
    GW_TRY(gw_source_copy(column, source, err));
    gw_npy *layout = &column->layout;
    size_t size = gw_dtype_size(layout->array.dtype);
    size_t skipped = position * size * (layout->column_major ? gw_source_rows(source) : 1);
    column->stride = layout->column_major ? 0 : gw_source_row_bytes(source);
    layout->column_major = false;
    layout->array.ndim = 1;
    layout->data_offset += skipped;
    if (layout->array.data)
        layout->array.data = (char *)layout->array.data + skipped;
    return GW_OK;
}

void gw_source_free(gw_source *source) {
    gw_file_free(&source->file);
    source->layout = (gw_npy){0};
    source->stride = 0;
}

void gw_source_move(gw_source *source, gw_source *other) {
    gw_source_free(source);
    *source = *other;
    *other = (gw_source){0};
}

gw_status gw_source_create(gw_source *source, gw_array row, const char *label,
                           const char *directory, gw_error *err) {
    gw_source_free(source);
    snprintf(source->label, sizeof source->label, "%s", label);
    source->layout.array = row;
    source->layout.array.data = NULL;
    source->layout.array.shape[0] = 0;
    return gw_file_temporary(&source->file, directory, err);
}

gw_status gw_source_append(gw_source *source, const void *rows, size_t count, gw_error *err) {
    size_t bytes = gw_source_row_bytes(source);
    GW_TRY(gw_file_write(&source->file, gw_source_rows(source) * bytes, rows, count * bytes, err));
    source->layout.array.shape[0] += (int64_t)count;
    return GW_OK;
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

GW_SPECIALISED void move_sized(const char *from, size_t from_stride, size_t count, size_t size,
                               char *to, size_t to_stride) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, size);
}

static void move_values(const char *from, size_t from_stride, size_t count, size_t size, char *to,
                        size_t to_stride) {
    if (size == 8)
        move_sized(from, from_stride, count, 8, to, to_stride);
    else if (size == 4)
        move_sized(from, from_stride, count, 4, to, to_stride);
    else
        move_sized(from, from_stride, count, size, to, to_stride);
}

static gw_status read_strided(const gw_source *source, size_t first, size_t count, char *values,
                              gw_error *err) {
    size_t size = gw_source_row_bytes(source), stride = source->stride;
    char piece[PIECE_BYTES];
    for (size_t done = 0, length; done < count; done += length) {
        length = gw_clamp(sizeof piece / stride, 1, count - done);
        GW_TRY(
            read_bytes(source, (first + done) * stride, piece, (length - 1) * stride + size, err));
        move_values(piece, stride, length, size, values + done * size, size);
    }
    return GW_OK;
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
            move_values(piece, size, length, size, rows + done * row_bytes + element * size,
                        row_bytes);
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
    GW_TRY(source->stride ? read_strided(source, first, count, rows, err)
           : layout->column_major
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

gw_status gw_source_read_doubles(const gw_source *source, size_t first, size_t count,
                                 double *values, gw_error *err) {
    size_t width = gw_source_width(source);
    _Alignas(8) char piece[PIECE_BYTES];
    for (size_t done = 0, length; done < count; done += length) {
        length = gw_min(count - done, sizeof piece / gw_source_row_bytes(source));
        GW_TRY(gw_source_read(source, first + done, length, piece, err));
        gw_convert_to_double(piece, source->layout.array.dtype, length * width,
                             values + done * width);
    }
    return GW_OK;
}

#include "io/npy.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/dtype.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stores are little-endian");

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = 6, MAX_HEADER_BYTES = 1 << 16 };

static gw_status check_magic(const gw_file *file, gw_error *err) {
    char start[MAGIC_BYTES];
    gw_status status = gw_file_read(file, 0, start, sizeof start, err);
    if (status == GW_EFORMAT || (status == GW_OK && memcmp(start, MAGIC, MAGIC_BYTES) != 0))
        return gw_fail(err, GW_EFORMAT, "%s: is not a .npy file; save it with numpy.save",
                       file->path);
    return status;
}

bool gw_npy_is(const gw_file *file) {
    return check_magic(file, NULL) != GW_EFORMAT;
}

/* Where the value of key starts in the header's dict, or "" if it is absent. */
static const char *find_value(const char *header, const char *key) {
    const char *found = strstr(header, key);
    if (!found)
        return "";
    found += strlen(key);
    found += strspn(found, "'\"");
    return found + strspn(found, ": ");
}

static bool parse_dtype(const char *text, gw_npy *npy) {
    if (strlen(text) < 5 || !strchr("'\"", text[0]) || !strchr("<>|=", text[1]) ||
        text[4] != text[0])
        return false;
    npy->byte_swapped = text[1] == '>';
    for (gw_dtype dtype = 0; dtype < (gw_dtype)GW_DTYPE_COUNT; dtype++)
        if (gw_dtype_kind(dtype) == text[2] && (int)gw_dtype_size(dtype) == text[3] - '0') {
            npy->array.dtype = dtype;
            return true;
        }
    return false;
}

static bool parse_shape(const char *text, gw_array *array) {
    if (*text++ != '(')
        return false;
    for (text += strspn(text, " "); isdigit((unsigned char)*text); array->ndim++) {
        char *end;
        int64_t length = strtoll(text, &end, 10);
        if (array->ndim < GW_MAX_DIMS)
            array->shape[array->ndim] = length;
        text = end + strspn(end, "L, "); /* Python 2 wrote 3L. */
    }
    return *text == ')';
}

static gw_status parse_header(const char *path, const char *header, gw_npy *npy, gw_error *err) {
    const char *dtype = find_value(header, "descr"), *order = find_value(header, "fortran_order");
    npy->column_major = strncmp(order, "True", 4) == 0;
    if (!*dtype || (!npy->column_major && strncmp(order, "False", 5) != 0) ||
        !parse_shape(find_value(header, "shape"), &npy->array))
        return gw_fail(err, GW_EFORMAT, "%s: the .npy header is malformed", path);
    if (!parse_dtype(dtype, npy))
        return gw_fail(err, GW_EFORMAT,
                       "%s: dtype %.*s is not supported; save plain booleans, integers or floats",
                       path, (int)gw_min(strcspn(dtype, ","), 40), dtype);
    return GW_OK;
}

static gw_status read_npy(const gw_file *file, bool exact, gw_npy *npy, gw_error *err) {
    GW_TRY(check_magic(file, err));
    uint8_t version;
    GW_TRY(gw_file_read(file, MAGIC_BYTES, &version, 1, err));
    if (version < 1 || version > 3)
        return gw_fail(err, GW_EFORMAT, "%s: .npy version %d is unknown", file->path, version);
    uint32_t length = 0;
    size_t length_bytes = version == 1 ? 2 : 4, start = MAGIC_BYTES + 2 + length_bytes;
    GW_TRY(gw_file_read(file, start - length_bytes, &length, length_bytes, err));
    if (length > MAX_HEADER_BYTES)
        return gw_fail(err, GW_EFORMAT, "%s: a .npy header of %u bytes is past the limit of %d",
                       file->path, length, MAX_HEADER_BYTES);
    GW_SCOPED(gw_buffer) header = {0};
    GW_TRY(gw_buffer_zeros(&header, length + 1, 1, err));
    GW_TRY(gw_file_read(file, start, header.data, length, err));
    *npy = (gw_npy){.data_offset = start + length};
    GW_TRY(parse_header(file->path, header.data, npy, err));
    size_t bytes;
    GW_TRY(gw_array_check(&npy->array, file->path, &bytes, err));
    if (exact ? file->size != npy->data_offset + bytes : file->size < npy->data_offset + bytes)
        return gw_fail(err, GW_EFORMAT, "%s: holds %" PRIu64 " bytes of data, but %s %s needs %zu",
                       file->path, file->size - npy->data_offset, gw_dtype_name(npy->array.dtype),
                       gw_array_shape_text(&npy->array).text, bytes);
    return GW_OK;
}

gw_status gw_npy_read_layout(const gw_file *file, gw_npy *npy, gw_error *err) {
    return read_npy(file, false, npy, err);
}

gw_status gw_npy_read_header(const gw_file *file, gw_npy *npy, gw_error *err) {
    return read_npy(file, true, npy, err);
}

bool gw_npy_format_header(const gw_array *array, char *header, size_t bytes) {
    size_t size = gw_dtype_size(array->dtype), length = bytes - MAGIC_BYTES - 4;
    size_t used = (size_t)snprintf(
        header, bytes, MAGIC "%c%c%c%c{'descr': '%c%c%zu', 'fortran_order': False, 'shape': %s, }",
        1, 0, (int)(length & 0xff), (int)(length >> 8), size == 1 ? '|' : '<',
        gw_dtype_kind(array->dtype), size, gw_array_shape_text(array).text);
    if (used >= bytes)
        return false;
    memset(header + used, ' ', bytes - used);
    header[bytes - 1] = '\n';
    return true;
}

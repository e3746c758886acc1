#include "formats/arrays.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/dtype.h"
#include "formats/entries.h"
#include "formats/graphzero.h"
#include "formats/npz.h"

bool gw_raw_layout(const char *selection, gw_array *array) {
    *array = (gw_array){0};
    bool typed = false;
    for (const char *c = selection; c && array->ndim < GW_MAX_DIMS; c = strchr(c, 'x'), c += !!c) {
        char *end;
        int64_t length = strtoll(c, &end, 10);
        size_t word = strcspn(c, "x");
        if (!typed && gw_dtype_named(c, word, &array->dtype))
            typed = (length = -1) < 0;
        else if (length < 1 || end != c + word)
            return false;
        array->shape[array->ndim++] = length;
    }
    return typed;
}

static gw_status read_raw(const gw_file *file, const char *selection, gw_source *out,
                          gw_error *err) {
    gw_npy layout = {0};
    gw_raw_layout(selection, &layout.array);
    int64_t *open = layout.array.shape;
    while (*open > 0)
        open++;
    *open = 1;
    size_t bytes;
    GW_TRY(gw_array_check(&layout.array, file->path, &bytes, err));
    if (file->size % bytes != 0)
        return gw_fail(err, GW_EFORMAT,
                       "%s: its %" PRIu64 " bytes are no whole number of %s, at %zu bytes",
                       file->path, file->size, selection, bytes);
    *open = (int64_t)(file->size / bytes);
    return gw_source_of_file(out, file, layout, file->path, err);
}

static gw_status read_safetensor(const char *path, const char *name, gw_source *out,
                                 gw_error *err) {
    GW_SCOPED(gw_file) file = {0};
    gw_safetensors *set;
    const gw_safetensor *tensor;
    GW_TRY(gw_safetensors_open(path, &set, err));
    gw_status status = gw_safetensors_find(set, name, &tensor, err);
    if (status == GW_OK &&
        (status = gw_array_check(&tensor->array, path, &(size_t){0}, err)) == GW_OK &&
        (status = gw_file_open(&file, NULL, tensor->path, O_RDONLY, err)) == GW_OK)
        status = gw_source_of_file(
            out, &file, (gw_npy){tensor->array, .data_offset = tensor->offset}, path, err);
    gw_safetensors_close(set);
    return status;
}

static gw_status read_part(gw_workspace space, const gw_opened *input, const gw_part *part,
                           gw_source *out, gw_error *err) {
    if (!part)
        return gw_source_borrow(out, input->name, input->array, err);
    if (input->format == GW_FORMAT_SAFETENSORS)
        return read_safetensor(part->path, input->selection ? input->selection : input->name, out,
                               err);
    if (input->format == GW_FORMAT_NPZ)
        return gw_npz_choose(space, part, input->selection, input->name, out, err);
    GW_SCOPED(gw_file) file = {0};
    GW_TRY(gw_part_unpack(space, part, &file, err));
    return input->format == GW_FORMAT_RAW   ? read_raw(&file, input->selection, out, err)
           : input->format == GW_FORMAT_NPY ? gw_source_of_npy(out, &file, file.path, err)
                                            : gw_graphzero_read_dense(&file, out, err);
}

/* A sole part is used where it lies. */
static gw_status join(gw_workspace space, const gw_opened *input, gw_source *part, gw_source *all,
                      gw_error *err) {
    if (!input->parts || !input->parts->next) {
        gw_source_move(all, part);
        return GW_OK;
    }
    const gw_array *rows = &part->layout.array;
    if (!gw_source_is_open(all))
        GW_TRY(gw_source_create(all, *rows, part->label, space.directory, err));
    if (rows->dtype != all->layout.array.dtype || gw_source_width(part) != gw_source_width(all))
        return gw_fail(err, GW_EINVAL, "%s: is %s %s, unlike %s", part->label,
                       gw_dtype_name(rows->dtype), gw_array_shape_text(rows).text, all->label);
    return gw_copy_rows(space, "joining rows", part, gw_sink_to_source(all), err);
}

gw_status gw_read_array(gw_workspace space, gw_opened *input, gw_source *out, gw_error *err) {
    if (gw_opened_is_matrix(input)) {
        GW_SCOPED(gw_entries) entries = {0};
        GW_TRY(gw_entries_read(space, input, &entries, err));
        return gw_entries_fill(space, &entries, out, err);
    }
    const gw_part *part = input->parts;
    do {
        GW_SCOPED(gw_source) rows = {0};
        GW_TRY(read_part(space, input, part, &rows, err));
        GW_TRY(join(space, input, &rows, out, err));
    } while (part && (part = part->next));
    return GW_OK;
}

gw_status gw_read_list(gw_workspace space, gw_opened *input, gw_source *list, gw_error *err) {
    GW_TRY(gw_read_array(space, input, list, err));
    if (gw_source_width(list) != 1)
        return gw_fail(err, GW_EINVAL,
                       "%s: has the shape %s, but should be one list of ids or a mask", list->label,
                       gw_array_shape_text(&list->layout.array).text);
    return GW_OK;
}

static gw_status turn_to_rows(gw_source *pairs, bool lenient, gw_error *err) {
    const gw_array *array = &pairs->layout.array;
    if (array->ndim != 2 || (array->shape[0] != 2 && array->shape[1] != 2) ||
        array->dtype == GW_BOOL)
        return gw_fail(err, GW_EINVAL,
                       "%s: is %s %s, but edges are integers shaped (2, M) or (M, 2)", pairs->label,
                       gw_dtype_name(array->dtype), gw_array_shape_text(array).text);
    if (!lenient && pairs->file.path && array->shape[0] == array->shape[1]) {
        int64_t ids[4];
        GW_TRY(gw_source_read_integers(pairs, 0, 2, ids, err));
        if (ids[1] != ids[2])
            return gw_fail(err, GW_EINVAL,
                           "%s: with the shape (2, 2), an edge could be a row or a column; give "
                           "the two edges as text",
                           pairs->label);
    }
    if (array->shape[0] == 2)
        gw_source_transpose(pairs);
    return GW_OK;
}

gw_status gw_read_pairs(gw_workspace space, const gw_opened *input, bool lenient,
                        gw_source *ends[2], gw_error *err) {
    const gw_part *part = input->parts;
    do {
        GW_SCOPED(gw_source) pairs = {0};
        GW_TRY(read_part(space, input, part, &pairs, err));
        GW_TRY(turn_to_rows(&pairs, lenient, err));
        for (size_t end = 0; end < 2; end++) {
            GW_SCOPED(gw_source) column = {0};
            GW_TRY(gw_source_column(&column, &pairs, end, err));
            GW_TRY(join(space, input, &column, ends[end], err));
        }
    } while (part && (part = part->next));
    return GW_OK;
}

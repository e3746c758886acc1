/* The files of scipy.sparse.save_npz. Entries come in the order of tocoo(). */
#include "formats/entries.h"
#include "formats/npz.h"
#include "io/appender.h"

typedef struct {
    gw_workspace space;
    const gw_part *archive;
    gw_entries *entries;
} loading;

static gw_status load(loading job, const char *key, gw_source *out, gw_error *err) {
    return gw_npz_read(job.space, job.archive, key, out, err);
}

static gw_status malformed(loading job, const char *what, gw_error *err) {
    return gw_fail(err, GW_EFORMAT, "%s: the sparse matrix's %s malformed", job.archive->path,
                   what);
}

/* The format is a byte string, which follows the .npy header's newline. */
static gw_status read_format(loading job, char format[static 4], gw_error *err) {
    gw_part part = *job.archive;
    char text[1024], *end = format;
    size_t got;
    bool whole;
    part.member = "format.npy";
    GW_TRY(gw_part_peek(&part, text, sizeof text, &got, &whole, err));
    for (const char *c = memrchr(text, '\n', got); c && ++c < text + got && end < format + 3;)
        if (*c)
            *end++ = *c;
    *end = '\0';
    return GW_OK;
}

static gw_status read_coordinates(loading job, gw_error *err) {
    GW_SCOPED(gw_arena) arena = {0};
    GW_SCOPED(gw_source) both = {0};
    gw_texts members = {0};
    GW_TRY(gw_zip_list(job.archive, &arena, &members, err));
    if (gw_texts_have(members, "row.npy")) {
        GW_TRY(load(job, "row", &job.entries->at[0], err));
        return load(job, "col", &job.entries->at[1], err);
    }
    GW_TRY(load(job, "coords", &both, err));
    if (both.layout.array.ndim != 2 || gw_source_rows(&both) != 2)
        return malformed(job, "coordinates are", err);
    gw_source_transpose(&both);
    GW_TRY(gw_source_column(&job.entries->at[0], &both, 0, err));
    return gw_source_column(&job.entries->at[1], &both, 1, err);
}

static gw_status read_compressed(loading job, size_t major, gw_error *err) {
    GW_SCOPED(gw_source) offsets = {0};
    gw_source *at = job.entries->at;
    GW_TRY(load(job, "indptr", &offsets, err));
    GW_TRY(load(job, "indices", &at[1 - major], err));
    return gw_expand_offsets(job.space, &offsets, gw_source_rows(&at[1 - major]), &at[major], err);
}

typedef struct {
    const gw_source *blocks;
    size_t cells, side, step; /* of a block; along this axis; from one line of it to the next */
} spreading;

static gw_status spread_blocks(void *context, const gw_block *block, gw_error *err) {
    const spreading *job = context;
    size_t first = block->first / job->cells, last = (block->first + block->count - 1) / job->cells;
    const uint64_t *places = block->spare;
    GW_TRY(gw_source_read_integers(job->blocks, first, last - first + 1, block->spare, err));
    for (size_t i = 0, cell = block->first; i < block->count; i++, cell++)
        ((uint64_t *)block->out)[i] =
            places[cell / job->cells - first] * job->side + cell / job->step % job->side;
    return GW_OK;
}

static gw_status read_blocks(loading job, gw_error *err) {
    gw_array *values = &job.entries->values.layout.array;
    GW_TRY(read_compressed(job, 0, err));
    if (values->ndim != 3 || job.entries->values.layout.column_major ||
        gw_source_width(&job.entries->at[1]) != 1 ||
        gw_source_rows(&job.entries->at[0]) != (size_t)values->shape[0])
        return malformed(job, "blocks are", err);
    size_t cells = (size_t)(values->shape[1] * values->shape[2]),
           count = cells * (size_t)values->shape[0];
    for (size_t axis = 0; axis < 2; axis++) {
        gw_source *at = &job.entries->at[axis];
        spreading plan = {at, cells, (size_t)values->shape[1 + axis],
                          axis ? 1 : (size_t)values->shape[2]};
        gw_production production = {"reading entries", count,         0,
                                    sizeof(int64_t),   spread_blocks, &plan};
        GW_TRY(gw_produce_source(job.space, production, gw_vector(GW_I64, NULL, 0), at->label, at,
                                 err));
    }
    *values = gw_vector(values->dtype, NULL, count);
    return GW_OK;
}

static gw_status read_diagonals(loading job, gw_error *err) {
    gw_entries *entries = job.entries;
    GW_SCOPED(gw_source) offsets = {0}, data = {0};
    GW_SCOPED(gw_appender) rows = {0}, columns = {0}, values = {0};
    GW_SCOPED(gw_buffer) diagonal = {0};
    gw_source_move(&data, &entries->values);
    GW_TRY(load(job, "offsets", &offsets, err));
    if (gw_source_width(&offsets) != 1 || gw_source_rows(&offsets) != gw_source_rows(&data))
        return malformed(job, "diagonals are", err);
    gw_array index = gw_vector(GW_I64, NULL, 0),
             value = gw_vector(data.layout.array.dtype, NULL, 0);
    GW_TRY(gw_appender_open(&rows, &entries->at[0], index, data.label, job.space.directory, err));
    GW_TRY(
        gw_appender_open(&columns, &entries->at[1], index, data.label, job.space.directory, err));
    GW_TRY(
        gw_appender_open(&values, &entries->values, value, data.label, job.space.directory, err));
    GW_TRY(gw_buffer_reserve(&diagonal, gw_source_row_bytes(&data), 1, err));
    size_t size = gw_dtype_size(value.dtype);
    for (size_t d = 0; d < gw_source_rows(&data); d++) {
        int64_t offset;
        GW_TRY(gw_source_read_integers(&offsets, d, 1, &offset, err));
        GW_TRY(gw_source_read(&data, d, 1, diagonal.data, err));
        for (uint64_t column = 0; column < gw_min(gw_source_width(&data), entries->shape[1]);
             column++) {
            uint64_t row = column - (uint64_t)offset, bits = 0;
            memcpy(&bits, (char *)diagonal.data + column * size, size);
            if (row >= entries->shape[0] || bits == 0)
                continue;
            GW_TRY(gw_appender_add(&rows, &row, sizeof row, err));
            GW_TRY(gw_appender_add(&columns, &column, sizeof column, err));
            GW_TRY(gw_appender_add(&values, &bits, size, err));
        }
    }
    GW_TRY(gw_appender_close(&rows, err));
    GW_TRY(gw_appender_close(&columns, err));
    return gw_appender_close(&values, err);
}

gw_status gw_scipy_read(gw_workspace space, const gw_part *archive, gw_entries *entries,
                        gw_error *err) {
    loading job = {space, archive, entries};
    GW_SCOPED(gw_source) shape = {0};
    char format[4];
    GW_TRY(read_format(job, format, err));
    GW_TRY(load(job, "shape", &shape, err));
    if (gw_source_rows(&shape) != 2 || gw_source_width(&shape) != 1)
        return malformed(job, "shape is", err);
    GW_TRY(gw_source_read_integers(&shape, 0, 2, (int64_t *)entries->shape, err));
    GW_TRY(load(job, "data", &entries->values, err));
    GW_TRY(strcmp(format, "csr") == 0   ? read_compressed(job, 0, err)
           : strcmp(format, "csc") == 0 ? read_compressed(job, 1, err)
           : strcmp(format, "coo") == 0 ? read_coordinates(job, err)
           : strcmp(format, "bsr") == 0 ? read_blocks(job, err)
           : strcmp(format, "dia") == 0 ? read_diagonals(job, err)
                                        : malformed(job, "format is", err));
    const gw_source *arrays[] = {&entries->at[0], &entries->at[1], &entries->values};
    for (size_t i = 0; i < GW_COUNT(arrays); i++)
        if (arrays[i]->layout.array.ndim != 1 ||
            gw_source_rows(arrays[i]) != gw_source_rows(arrays[0]))
            return malformed(job, "arrays are", err);
    return GW_OK;
}

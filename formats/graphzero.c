#include "formats/graphzero.h"

#include "base/dtype.h"

static gw_status read_array(const gw_file *file, uint64_t offset, gw_array array, gw_source *out,
                            gw_error *err) {
    size_t bytes;
    GW_TRY(gw_array_check(&array, file->path, &bytes, err));
    if (offset > file->size || bytes > file->size - offset)
        return gw_fail(err, GW_EFORMAT,
                       "%s: is truncated: its %" PRIu64 " bytes lack %s %s at byte %" PRIu64,
                       file->path, file->size, gw_dtype_name(array.dtype),
                       gw_array_shape_text(&array).text, offset);
    return gw_source_of_file(out, file, (gw_npy){array, .data_offset = offset}, file->path, err);
}

gw_status gw_graphzero_read_graph(gw_workspace space, const gw_part *part, gw_entries *entries,
                                  gw_error *err) {
    struct {
        uint64_t magic, offset_bytes, neighbor_bytes, offsets_at, neighbors_at, nodes, edges, flags;
    } header;
    GW_SCOPED(gw_file) file = {0};
    GW_SCOPED(gw_source) offsets = {0};
    GW_TRY(gw_part_unpack(space, part, &file, err));
    GW_TRY(gw_file_read(&file, 0, &header, sizeof header, err));
    entries->shape[0] = entries->shape[1] = header.nodes;
    GW_TRY(read_array(&file, header.offsets_at, gw_vector(GW_I64, NULL, header.nodes + 1), &offsets,
                      err));
    GW_TRY(read_array(&file, header.neighbors_at, gw_vector(GW_I64, NULL, header.edges),
                      &entries->at[1], err));
    /* The converter leaves the flags uninitialised, so only the file's length shows weights. */
    uint64_t end = header.neighbors_at + header.edges * sizeof(int64_t);
    if (header.flags & 1 && file.size > end)
        GW_TRY(read_array(&file, gw_round_up(end, 64), gw_vector(GW_F32, NULL, header.edges),
                          &entries->values, err));
    return gw_expand_offsets(space, &offsets, header.edges, &entries->at[0], err);
}

gw_status gw_graphzero_read_dense(const gw_file *file, gw_source *out, gw_error *err) {
    static const gw_dtype dtypes[] = {GW_I32, GW_I64, GW_F32, GW_F64};
    struct {
        uint64_t magic;
        uint32_t flags, dtype;
        int64_t rows, columns;
    } header;
    GW_TRY(gw_file_read(file, 0, &header, sizeof header, err));
    if (header.dtype >= GW_COUNT(dtypes))
        return gw_fail(err, GW_EFORMAT, "%s: %u is not one of GraphZero's dtypes", file->path,
                       header.dtype);
    gw_array matrix = {NULL, dtypes[header.dtype], 2, {header.rows, header.columns}};
    return read_array(file, sizeof header, matrix, out, err);
}

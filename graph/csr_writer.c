#include "graph/csr_writer.h"

#include <stdio.h>

enum { PIECE = 2048 };

gw_status gw_csr_writer_open(gw_csr_writer *writer, gw_csr_target target, gw_csr *csr,
                             gw_error *err) {
    *csr = (gw_csr){.input_rows = target.input_rows};
    *writer = (gw_csr_writer){target, csr, gw_bit_width(target.nodes[0]), .last_key = UINT64_MAX};
    const struct {
        const char *name;
        gw_dtype dtype;
        gw_array_writer *writer;
        gw_array_file *result;
    } files[] = {
        {"offsets", GW_U64, &writer->offsets, &csr->offsets},
        {"neighbors", GW_U32, &writer->neighbors, &csr->neighbors},
        {"ids", target.input_rows > UINT32_MAX ? GW_U64 : GW_U32, &writer->edge_ids,
         &csr->edge_ids},
    };
    for (size_t i = 0; i < GW_COUNT(files); i++) {
        char stem[32];
        snprintf(stem, sizeof stem, "edges%zu.%s", target.type, files[i].name);
        GW_TRY(gw_array_writer_open(files[i].writer, target.directory,
                                    gw_array_file_fresh_name(target.directory, stem, false).text,
                                    gw_vector(files[i].dtype, NULL, 0), target.space.memory,
                                    files[i].result, err));
    }
    return gw_array_writer_append(&writer->offsets, &writer->written, sizeof writer->written, err);
}

/* Ends the rows before this one. */
static gw_status advance_to_row(gw_csr_writer *writer, uint64_t row, gw_error *err) {
    gw_csr *csr = writer->csr;
    for (; writer->row < row; writer->row++) {
        uint64_t degree = writer->written - writer->row_start;
        csr->degree_bins[gw_min(gw_bit_width(degree), GW_DEGREE_BINS - 1)]++;
        csr->max_degree = (int64_t)gw_max((uint64_t)csr->max_degree, degree);
        writer->row_start = writer->written;
        GW_TRY(gw_array_writer_append(&writer->offsets, &writer->written, sizeof writer->written,
                                      err));
    }
    const gw_array *bounds = writer->target.bounds[1];
    while (writer->part + 2 < (uint64_t)bounds->shape[0] &&
           row >= ((const uint32_t *)bounds->data)[writer->part + 1])
        writer->part++;
    return GW_OK;
}

static gw_status write_piece(gw_csr_writer *writer, const gw_record *record, size_t count,
                             gw_error *err) {
    uint32_t neighbors[PIECE + 1], narrow_ids[PIECE + 1];
    uint64_t wide_ids[PIECE + 1], last_key = writer->last_key, before = writer->written;
    size_t kept = 0, cut = 0, repeats = 0, loops = 0;
    bool merges = writer->merges;
    for (const gw_record *end = record + count; record < end;) {
        uint64_t row = record->key >> writer->bits, base = row << writer->bits,
                 span = 1ULL << writer->bits;
        writer->written = before + kept;
        GW_TRY(advance_to_row(writer, row, err));
        const uint32_t *bounds = (const uint32_t *)writer->target.bounds[0]->data + writer->part;
        for (uint32_t low = bounds[0], size = bounds[1] - low;
             record < end && record->key - base < span; record++) {
            uint32_t source = (uint32_t)(record->key - base);
            bool repeated = record->key == last_key, keeps = !(merges & repeated);
            last_key = record->key;
            neighbors[kept] = source;
            narrow_ids[kept] = (uint32_t)record->value;
            wide_ids[kept] = record->value & ~GW_GENERATED;
            cut += keeps & (source - low >= size);
            loops += keeps & (source == row);
            repeats += keeps & repeated;
            kept += keeps;
        }
    }
    gw_csr *csr = writer->csr;
    writer->last_key = last_key;
    writer->written = before + kept;
    csr->cut_edges += (int64_t)cut;
    csr->repeats += (int64_t)repeats;
    csr->self_loops += writer->target.bounds[0] == writer->target.bounds[1] ? (int64_t)loops : 0;
    GW_TRY(gw_array_writer_append(&writer->neighbors, neighbors, kept * sizeof *neighbors, err));
    return csr->edge_ids.array.dtype == GW_U64
               ? gw_array_writer_append(&writer->edge_ids, wide_ids, kept * sizeof *wide_ids, err)
               : gw_array_writer_append(&writer->edge_ids, narrow_ids, kept * sizeof *narrow_ids,
                                        err);
}

gw_status gw_csr_writer_append(void *writer, const gw_record *records, size_t count,
                               gw_error *err) {
    for (size_t first = 0; first < count; first += PIECE)
        GW_TRY(write_piece(writer, records + first, gw_min(PIECE, count - first), err));
    return GW_OK;
}

gw_status gw_csr_writer_close(gw_csr_writer *writer, gw_error *err) {
    uint64_t rows = writer->target.nodes[1];
    GW_TRY(advance_to_row(writer, rows, err));
    GW_TRY(gw_array_writer_close(&writer->offsets, rows + 1, err));
    GW_TRY(gw_array_writer_close(&writer->neighbors, writer->written, err));
    return gw_array_writer_close(&writer->edge_ids, writer->written, err);
}

void gw_csr_writer_free(gw_csr_writer *writer) {
    gw_array_writer_free(&writer->offsets);
    gw_array_writer_free(&writer->neighbors);
    gw_array_writer_free(&writer->edge_ids);
}

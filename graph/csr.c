#include "graph/csr.h"

#include <stdio.h>

#include "io/sorter.h"

/* Marks a generated reverse, so that it sorts after the same edge as listed. */
#define GENERATED ((uint64_t)1 << 63)

enum { PIECE = 1024 };

typedef struct {
    gw_csr_options options;
    unsigned bits; /* a key is destination << bits | source */
    gw_sorter sorter;
    _Atomic uint64_t asymmetry;
    gw_csr *csr;
    gw_array_writer offsets, neighbors, edge_ids;
    uint64_t written, last_key;
    uint64_t row, row_start, part; /* of the row being written */
} building;

static gw_status deal_edges(void *context, const gw_edge_block *block, gw_error *err) {
    building *job = context;
    const uint32_t *slots = job->options.layout->slots.data;
    gw_edge *edges = block->edges;
    job->asymmetry += job->options.undirected ? 0 : gw_edges_asymmetry(edges, block->count);
    for (size_t i = 0; slots && i < block->count; i++)
        edges[i] = (gw_edge){slots[edges[i].source], slots[edges[i].destination]};
    for (size_t first = 0; first < block->count; first += PIECE) {
        gw_record records[2 * PIECE];
        size_t count = 0;
        for (size_t i = first; i < gw_min(first + PIECE, block->count); i++) {
            uint64_t from = edges[i].source, to = edges[i].destination, row = block->first + i;
            records[count++] = (gw_record){to << job->bits | from, row};
            if (job->options.undirected)
                records[count++] = (gw_record){from << job->bits | to, row | GENERATED};
        }
        GW_TRY(gw_sorter_add(&job->sorter, block->thread, records, count, err));
    }
    return GW_OK;
}

/* Ends the rows before this one. */
static gw_status advance_to_row(building *job, uint64_t row, gw_error *err) {
    for (; job->row < row; job->row++) {
        uint64_t degree = job->written - job->row_start;
        job->csr->degree_bins[gw_min(gw_bit_width(degree), GW_DEGREE_BINS - 1)]++;
        job->csr->max_degree = (int64_t)gw_max((uint64_t)job->csr->max_degree, degree);
        job->row_start = job->written;
        gw_rank_set_word(job->options.reached, job->row)->members |= (uint32_t)(degree > 0)
                                                                     << job->row % 32;
        GW_TRY(gw_array_writer_append(&job->offsets, &job->written, sizeof job->written, err));
    }
    const uint32_t *bounds = job->options.layout->bounds.data;
    while (job->part + 1 < job->options.layout->parts && row >= bounds[job->part + 1])
        job->part++;
    return GW_OK;
}

static gw_status write_piece(building *job, const gw_record *records, size_t count, gw_error *err) {
    uint32_t neighbors[PIECE];
    union {
        uint32_t narrow[PIECE];
        uint64_t wide[PIECE];
    } ids;
    size_t id_bytes = gw_array_row_bytes(&job->csr->edge_ids.array), kept = 0, cut = 0;
    for (const gw_record *record = records; record < records + count; record++) {
        if (job->options.undirected && record->key == job->last_key)
            continue;
        job->last_key = record->key;
        if (record->key >> job->bits != job->row)
            GW_TRY(advance_to_row(job, record->key >> job->bits, err));
        const uint32_t *bounds = (const uint32_t *)job->options.layout->bounds.data + job->part;
        neighbors[kept] = (uint32_t)(record->key ^ job->row << job->bits);
        cut += neighbors[kept] - bounds[0] >= bounds[1] - bounds[0];
        if (id_bytes == sizeof *ids.wide)
            ids.wide[kept] = record->value & ~GENERATED;
        else
            ids.narrow[kept] = (uint32_t)record->value;
        kept++;
        job->written++;
    }
    job->csr->cut_edges += (int64_t)cut;
    GW_TRY(gw_array_writer_append(&job->neighbors, neighbors, kept * sizeof *neighbors, err));
    return gw_array_writer_append(&job->edge_ids, &ids, kept * id_bytes, err);
}

static gw_status write_edges(void *context, const gw_record *records, size_t count, gw_error *err) {
    for (size_t first = 0; first < count; first += PIECE)
        GW_TRY(write_piece(context, records + first, gw_min(PIECE, count - first), err));
    return GW_OK;
}

static gw_status open_writers(building *job, size_t input_rows, gw_error *err) {
    const struct {
        const char *name;
        gw_dtype dtype;
        gw_array_writer *writer;
        gw_array_file *result;
    } files[] = {
        {"offsets", GW_U64, &job->offsets, &job->csr->offsets},
        {"neighbors", GW_U32, &job->neighbors, &job->csr->neighbors},
        {"ids", input_rows > UINT32_MAX ? GW_U64 : GW_U32, &job->edge_ids, &job->csr->edge_ids},
    };
    for (size_t i = 0; i < GW_COUNT(files); i++) {
        char name[64];
        snprintf(name, sizeof name, "%s.%s.npy", job->options.prefix, files[i].name);
        GW_TRY(gw_array_writer_open(files[i].writer, job->options.directory, name,
                                    gw_vector(files[i].dtype, NULL, 0), job->options.memory,
                                    files[i].result, err));
    }
    return gw_array_writer_append(&job->offsets, &job->written, sizeof job->written, err);
}

static gw_status build(building *job, gw_task *task, gw_error *err) {
    const gw_edges *edges = job->options.edges;
    size_t rows = gw_source_rows(&edges->pairs), memory = job->options.memory;
    gw_sorter_options sorting = {.most = edges->num_nodes << job->bits,
                                 .expected = rows << job->options.undirected,
                                 .memory = gw_minus(memory, 3 * gw_array_writer_bytes(memory)),
                                 .threads = task->threads,
                                 .directory = job->options.directory->path};
    GW_TRY(gw_sorter_create(&job->sorter, sorting, err));
    GW_TRY(gw_edges_scan(edges, task, "sorting edges", deal_edges, job, err));
    job->csr->directed = job->asymmetry != 0;
    GW_TRY(open_writers(job, rows, err));
    GW_TRY(gw_sorter_drain(&job->sorter, task, "writing edges", write_edges, job, err));
    GW_TRY(advance_to_row(job, edges->num_nodes, err));
    GW_TRY(gw_array_writer_close(&job->offsets, edges->num_nodes + 1, err));
    GW_TRY(gw_array_writer_close(&job->neighbors, job->written, err));
    return gw_array_writer_close(&job->edge_ids, job->written, err);
}

gw_status gw_csr_build(gw_csr_options options, gw_task *task, gw_csr *csr, gw_error *err) {
    *csr = (gw_csr){0};
    building job = {options, gw_bit_width(options.edges->num_nodes), .csr = csr,
                    .last_key = UINT64_MAX};
    gw_status status = build(&job, task, err);
    gw_sorter_free(&job.sorter);
    gw_array_writer_free(&job.offsets);
    gw_array_writer_free(&job.neighbors);
    gw_array_writer_free(&job.edge_ids);
    return status;
}

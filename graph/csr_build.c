#include "graph/csr_build.h"

#include "io/sorter.h"

enum { PIECE = 1024 };

typedef struct {
    gw_csr_options options;
    gw_csr_writer writer;
    gw_sorter sorter;
    _Atomic uint64_t asymmetry;
} building;

static void building_free(building *job) {
    gw_sorter_free(&job->sorter);
    gw_csr_writer_free(&job->writer);
}

static gw_status deal_edges(void *context, const gw_edge_block *block, gw_error *err) {
    building *job = context;
    const uint32_t *const *slots = job->options.slots;
    unsigned bits = job->writer.bits;
    gw_edge *edges = block->edges;
    job->asymmetry += job->options.mirror ? 0 : gw_edges_asymmetry(edges, block->count);
    for (size_t i = 0; slots[0] && slots[1] && i < block->count; i++)
        edges[i] = (gw_edge){slots[0][edges[i].source], slots[1][edges[i].destination]};
    for (size_t first = 0; first < block->count; first += PIECE) {
        gw_record records[2 * PIECE];
        size_t count = 0;
        for (size_t i = first; i < gw_min(first + PIECE, block->count); i++) {
            uint64_t from = edges[i].source, to = edges[i].destination, row = block->first + i;
            records[count++] = (gw_record){to << bits | from, row};
            if (job->options.mirror)
                records[count++] = (gw_record){from << bits | to, row | GW_GENERATED};
        }
        GW_TRY(gw_sorter_add(&job->sorter, block->thread, records, count, err));
    }
    return GW_OK;
}

gw_status gw_csr_build(gw_csr_options options, gw_csr_target target, gw_csr *csr, gw_error *err) {
    GW_SCOPED(building) job = {options};
    gw_workspace space = target.space;
    GW_TRY(gw_csr_writer_open(&job.writer, target, csr, err));
    job.writer.merges = options.merge;
    gw_sorter_options sorting = {
        .most = target.nodes[1] << job.writer.bits,
        .expected = gw_edges_count(options.edges) << options.mirror,
        .memory = gw_minus(space.memory, 3 * gw_array_writer_bytes(space.memory)),
        .threads = space.task->threads,
        .directory = space.directory};
    GW_TRY(gw_sorter_create(&job.sorter, sorting, err));
    GW_TRY(gw_edges_scan(options.edges, space.task, "sorting edges", deal_edges, &job, err));
    csr->directed = job.asymmetry != 0 || target.bounds[0] != target.bounds[1];
    GW_TRY(gw_sorter_drain(&job.sorter, space.task, "writing edges", gw_csr_writer_append,
                           &job.writer, err));
    return gw_csr_writer_close(&job.writer, err);
}

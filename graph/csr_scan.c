#include "graph/csr_scan.h"

#include "graph/edges.h"
#include "io/appender.h"

typedef struct {
    gw_source offsets, neighbors, edge_ids;
    gw_buffer block;
    int64_t ends[GW_CSR_BLOCK]; /* of the rows from the last multiple of GW_CSR_BLOCK on */
    size_t row, loaded;
} scanning;

static void scanning_free(scanning *scan) {
    gw_source_free(&scan->offsets);
    gw_source_free(&scan->neighbors);
    gw_source_free(&scan->edge_ids);
    gw_buffer_free(&scan->block);
}

static gw_status find_row(scanning *scan, size_t position, gw_error *err) {
    for (size_t rows = gw_source_rows(&scan->offsets) - 1;; scan->row++) {
        if (scan->row == rows)
            return gw_fail(err, GW_EFORMAT, "%s: is damaged: no row has edge %zu",
                           scan->offsets.label, position);
        if (scan->row == scan->loaded) {
            scan->loaded = gw_min(scan->row + GW_CSR_BLOCK, rows);
            GW_TRY(gw_source_read_integers(&scan->offsets, scan->row + 1, scan->loaded - scan->row,
                                           scan->ends, err));
        }
        if ((size_t)scan->ends[scan->row % GW_CSR_BLOCK] > position)
            return GW_OK;
    }
}

gw_status gw_csr_scan(gw_csr_target target, const gw_csr *csr, const char *stage,
                      gw_csr_block_fn visit, void *context, gw_error *err) {
    GW_SCOPED(scanning) scan = {0};
    GW_TRY(gw_source_of_stored(&scan.offsets, target.directory, &csr->offsets, err));
    GW_TRY(gw_source_of_stored(&scan.neighbors, target.directory, &csr->neighbors, err));
    GW_TRY(gw_source_of_stored(&scan.edge_ids, target.directory, &csr->edge_ids, err));
    GW_TRY(gw_buffer_zeros(&scan.block, 1, sizeof(gw_csr_block), err));
    gw_csr_block *block = scan.block.data;
    uint64_t edges = gw_csr_edges(csr), sources = target.nodes[0];
    for (; block->first < edges; block->first += block->count) {
        block->count = gw_min(GW_CSR_BLOCK, edges - block->first);
        GW_TRY(
            gw_task_report(target.space.task, stage, (int64_t)block->first, (int64_t)edges, err));
        GW_TRY(gw_source_read_integers(&scan.neighbors, block->first, block->count, block->sources,
                                       err));
        GW_TRY(gw_source_read_integers(&scan.edge_ids, block->first, block->count, block->edge_ids,
                                       err));
        for (size_t i = 0; i < block->count; i++) {
            GW_TRY(find_row(&scan, block->first + i, err));
            block->destinations[i] = (int64_t)scan.row;
            if ((uint64_t)block->sources[i] >= sources)
                return gw_fail(err, GW_EFORMAT,
                               "%s: is damaged: it names slot %" PRId64 " of %" PRIu64,
                               scan.neighbors.label, block->sources[i], sources);
        }
        GW_TRY(visit(context, block, err));
    }
    return GW_OK;
}

typedef struct {
    gw_csr_block_fn choose;
    void *context;
    gw_csr_writer writer;
    gw_appender kept;
    uint64_t asymmetry;
} filtering;

static void filtering_free(filtering *job) {
    gw_csr_writer_free(&job->writer);
    gw_appender_free(&job->kept);
}

static gw_status copy_chosen(void *context, gw_csr_block *block, gw_error *err) {
    filtering *job = context;
    gw_record records[GW_CSR_BLOCK];
    gw_edge edges[GW_CSR_BLOCK];
    size_t count = 0;
    GW_TRY(job->choose(job->context, block, err));
    for (size_t i = 0; i < block->count; i++) {
        if (!block->chosen[i])
            continue;
        gw_edge edge = edges[count] =
            (gw_edge){(uint32_t)block->sources[i], (uint32_t)block->destinations[i]};
        records[count++] = (gw_record){(uint64_t)edge.destination << job->writer.bits | edge.source,
                                       (uint64_t)block->edge_ids[i]};
        GW_TRY(gw_appender_add(&job->kept, &(uint64_t){block->first + i}, sizeof(uint64_t), err));
    }
    job->asymmetry += count ? gw_edges_asymmetry(edges, count) : 0;
    return gw_csr_writer_append(&job->writer, records, count, err);
}

gw_status gw_csr_filter(gw_csr_target target, const gw_csr *csr, gw_csr_block_fn choose,
                        void *context, gw_csr *out, gw_source *kept, gw_error *err) {
    GW_SCOPED(filtering) job = {choose, context};
    GW_TRY(gw_csr_writer_open(&job.writer, target, out, err));
    GW_TRY(gw_appender_open(&job.kept, kept, gw_vector(GW_I64, NULL, 0), "the edges kept",
                            target.space.directory, err));
    GW_TRY(gw_csr_scan(target, csr, "filtering edges", copy_chosen, &job, err));
    out->directed = job.asymmetry != 0 || target.bounds[0] != target.bounds[1];
    GW_TRY(gw_appender_close(&job.kept, err));
    return gw_csr_writer_close(&job.writer, err);
}

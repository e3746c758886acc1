#include "graph/edges.h"

#include "base/random.h"
#include "io/rows.h"

enum { BLOCK_EDGES = 16384 };

size_t gw_edges_count(const gw_edges *edges) {
    size_t count = 0;
    for (; edges; edges = edges->next)
        count += gw_source_rows(edges->ends->nodes);
    return count;
}

typedef struct {
    const gw_edges *edges;
    size_t earlier; /* rows in the lists before it */
    gw_edge_block_fn visit;
    void *context;
} scanning;

/* Returns the largest node, as unsigned. */
GW_DISPATCHED static uint64_t narrow_ends(const uint64_t *nodes, size_t count, uint32_t base,
                                          uint32_t *out) {
    uint64_t most = 0;
    for (size_t i = 0; i < count; i++) {
        most = nodes[i] > most ? nodes[i] : most;
        out[2 * i] = (uint32_t)nodes[i] + base;
    }
    return most;
}

static gw_status read_ends(const gw_edge_ends *ends, const gw_block *block, uint32_t *out,
                           gw_error *err) {
    const uint64_t *nodes = block->spare;
    GW_TRY(gw_source_read_integers(ends->nodes, block->first, block->count, block->spare, err));
    if (narrow_ends(nodes, block->count, ends->base, out) < ends->count)
        return GW_OK;
    size_t i = 0;
    while (nodes[i] < ends->count)
        i++;
    return gw_fail(err, GW_ERANGE, "%s: edge %zu: node %" PRId64 " is outside [0, %" PRIu64 "), %s",
                   ends->nodes->label, block->first + i, (int64_t)nodes[i], ends->count, ends->why);
}

static gw_status scan_block(void *context, const gw_block *block, gw_error *err) {
    const scanning *scan = context;
    for (size_t end = 0; end < 2; end++)
        GW_TRY(read_ends(&scan->edges->ends[end], block, (uint32_t *)block->out + end, err));
    gw_edge_block edges = {scan->earlier + block->first, block->count, block->out, block->thread};
    return scan->visit(scan->context, &edges, err);
}

gw_status gw_edges_scan(const gw_edges *edges, gw_task *task, const char *stage,
                        gw_edge_block_fn visit, void *context, gw_error *err) {
    for (scanning scan = {edges, 0, visit, context}; scan.edges; scan.edges = scan.edges->next) {
        gw_production blocks = {stage,           gw_source_rows(scan.edges->ends->nodes),
                                sizeof(gw_edge), sizeof(int64_t),
                                scan_block,      &scan,
                                BLOCK_EDGES};
        GW_TRY(gw_produce((gw_workspace){task}, blocks, (gw_sink){0}, err));
        scan.earlier += blocks.rows;
    }
    return GW_OK;
}

uint64_t gw_edges_asymmetry(const gw_edge *edges, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t from = edges[i].source, to = edges[i].destination;
        sum += gw_hash(from << 32 | to) - gw_hash(to << 32 | from);
    }
    return sum;
}

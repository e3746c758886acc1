/* METIS partitions a small graph node by node. A large one is first shrunk to clusters, and METIS
 * partitions those. Within a part, or within a cluster, the best-linked nodes come first: they are
 * sampled most, so they share pages and cache lines. */
#include "graph/order.h"

#include "graph/clusters.h"
#include "graph/metis.h"
#include "io/sorter.h"

#define MAX_METIS_EDGES ((size_t)1 << 19) /* about a second's work */
#define BYTES_PER_NODE 16

enum { ROWS = 4096, MAX_LINKS = 32, MIN_LINKS = 4, SAMPLES_PER_LINK = 64, RANKS = 256 };

/* What METIS sees: nodes, or clusters of them. */
typedef struct {
    gw_buffer vertex_of; /* uint32 by node */
    gw_buffer weights;   /* uint32 by vertex: its nodes */
    size_t count;
    gw_buffer edges; /* as gw_metis_partition takes them */
    size_t num_edges;
} coarse_graph;

static void coarse_graph_free(coarse_graph *graph) {
    gw_buffer_free(&graph->vertex_of);
    gw_buffer_free(&graph->weights);
    gw_buffer_free(&graph->edges);
}

static gw_status copy_edges(void *context, const gw_edge_block *block, gw_error *err) {
    (void)err;
    gw_record *records = (gw_record *)((coarse_graph *)context)->edges.data + block->first;
    for (size_t i = 0; i < block->count; i++)
        records[i] =
            (gw_record){(uint64_t)block->edges[i].source << 32 | block->edges[i].destination, 1};
    return GW_OK;
}

static gw_status keep_whole(const gw_edges *edges, gw_task *task, coarse_graph *graph,
                            gw_error *err) {
    graph->count = edges->num_nodes;
    graph->num_edges = gw_edges_count(edges);
    for (size_t v = 0; v < graph->count; v++)
        ((uint32_t *)graph->vertex_of.data)[v] = (uint32_t)v;
    GW_TRY(gw_buffer_reserve(&graph->edges, 4 * graph->num_edges, sizeof(gw_record), err));
    return gw_edges_scan(edges, task, NULL, copy_edges, graph, err);
}

/* Keeps the heaviest links of each cluster, as they arrive sorted. */
typedef struct {
    coarse_graph *graph;
    size_t links, first; /* the most for one cluster; where the current cluster's start */
    gw_record open;
} linking;

static void close_link(linking *job) {
    gw_record *edges = job->graph->edges.data;
    size_t *count = &job->graph->num_edges;
    if (job->open.value == 0)
        return;
    if (*count > job->first && edges[job->first].key >> 32 != job->open.key >> 32)
        job->first = *count;
    size_t at = *count - job->first < job->links ? (*count)++ : *count;
    for (; at > job->first && edges[at - 1].value < job->open.value; at--)
        edges[at] = edges[at - 1];
    edges[at] = job->open;
}

static gw_status count_links(void *context, const gw_record *records, size_t count, gw_error *err) {
    (void)err;
    linking *job = context;
    unsigned bits = gw_bit_width(job->graph->count);
    for (size_t i = 0; i < count; i++) {
        uint64_t from = records[i].key >> bits, key = from << 32 | (records[i].key ^ from << bits);
        if (key != job->open.key) {
            close_link(job);
            job->open = (gw_record){.key = key};
        }
        job->open.value++;
    }
    return GW_OK;
}

static gw_status link_clusters(const gw_sketch *sketch, gw_sorter_options sorting, size_t max_edges,
                               gw_task *task, coarse_graph *graph, gw_error *err) {
    linking job = {graph, .links = gw_min(max_edges / graph->count, MAX_LINKS)};
    size_t room = job.links * graph->count;
    GW_TRY(gw_buffer_reserve(&graph->edges, 4 * room + 1, sizeof(gw_record), err));
    /* A sample of the nodes is enough to tell the heavy links. */
    size_t every = sketch->entries / (max_edges * SAMPLES_PER_LINK / 4) + 1;
    unsigned bits = gw_bit_width(graph->count);
    sorting.most = graph->count << bits;
    sorting.expected = sketch->entries / every / 2;
    sorting.threads = 1;
    GW_SCOPED(gw_sorter) sorter = {0};
    GW_SCOPED(gw_sketch_rows) rows = {0};
    GW_TRY(gw_sorter_create(&sorter, sorting, err));
    const uint32_t *cluster_of = graph->vertex_of.data;
    do {
        GW_TRY(gw_task_report(task, "linking clusters", (int64_t)rows.first,
                              (int64_t)sketch->num_nodes, err));
        GW_TRY(gw_sketch_next(sketch, ROWS, &rows, err));
        for (size_t i = 0; i < rows.count; i += every) {
            gw_record links[GW_SKETCH_MAX_DEGREE + 1];
            uint64_t own = cluster_of[rows.first + i], count = 0;
            for (size_t e = rows.offsets[i]; e < rows.offsets[i + 1]; e++) {
                links[count] = (gw_record){.key = own << bits | cluster_of[rows.neighbors[e]]};
                count += cluster_of[rows.neighbors[e]] != own;
            }
            GW_TRY(gw_sorter_add(&sorter, 0, links, count, err));
        }
    } while (rows.count > 0);
    GW_TRY(gw_sorter_drain(&sorter, task, "linking clusters", count_links, &job, err));
    close_link(&job);
    return GW_OK;
}

static gw_status coarsen(const gw_edges *edges, const gw_sketch *sketch, uint64_t parts,
                         size_t memory, const char *directory, gw_task *task, coarse_graph *graph,
                         gw_error *err) {
    size_t nodes = edges->num_nodes;
    size_t max_edges = gw_min(MAX_METIS_EDGES, memory / 2 / GW_METIS_BYTES_PER_ENTRY);
    GW_TRY(gw_buffer_reserve(&graph->vertex_of, nodes, sizeof(uint32_t), err));
    if (gw_edges_count(edges) + nodes <= max_edges) {
        GW_TRY(keep_whole(edges, task, graph, err));
    } else {
        uint32_t max_size = (uint32_t)gw_min(gw_ceil_div(nodes, parts) * 9 / 8, UINT32_MAX);
        GW_TRY(gw_clusters_find(sketch, max_size, max_edges / MIN_LINKS, task,
                                graph->vertex_of.data, &graph->count, err));
        gw_sorter_options sorting = {.memory = memory / 2, .directory = directory};
        GW_TRY(link_clusters(sketch, sorting, max_edges, task, graph, err));
    }
    GW_TRY(gw_buffer_zeros(&graph->weights, graph->count, sizeof(uint32_t), err));
    for (size_t v = 0; v < nodes; v++)
        ((uint32_t *)graph->weights.data)[((uint32_t *)graph->vertex_of.data)[v]]++;
    return GW_OK;
}

/* Turns counts into the positions where their runs start. */
static void accumulate(uint32_t *counts, size_t length) {
    uint32_t total = 0;
    for (size_t i = 0; i < length; i++) {
        total += counts[i];
        counts[i] = total - counts[i];
    }
}

static gw_status list_by_rank(const gw_sketch *sketch, gw_buffer *nodes, gw_error *err) {
    GW_TRY(gw_buffer_reserve(nodes, sketch->num_nodes, sizeof(uint32_t), err));
    const uint8_t *ranks = sketch->ranks.data;
    uint32_t starts[RANKS] = {0};
    for (size_t v = 0; v < sketch->num_nodes; v++)
        starts[RANKS - 1 - ranks[v]]++;
    accumulate(starts, RANKS);
    for (size_t v = 0; v < sketch->num_nodes; v++)
        ((uint32_t *)nodes->data)[starts[RANKS - 1 - ranks[v]]++] = (uint32_t)v;
    return GW_OK;
}

/* Places the vertices part by part, each where its best-linked node falls due. */
static gw_status assign_slots(const gw_sketch *sketch, coarse_graph *graph, const uint32_t *part_of,
                              gw_layout *layout, gw_error *err) {
    GW_SCOPED(gw_buffer) space = {0};
    GW_TRY(gw_buffer_zeros(&layout->bounds, layout->parts + 1, sizeof(uint32_t), err));
    GW_TRY(gw_buffer_reserve(&space, graph->count, sizeof(uint32_t), err));
    GW_TRY(list_by_rank(sketch, &layout->indices, err));
    uint32_t *next_in_part = (uint32_t *)layout->bounds.data + 1, *next_in_vertex = space.data;
    const uint32_t *weights = graph->weights.data;
    for (size_t vertex = 0; vertex < graph->count; vertex++) {
        next_in_part[part_of[vertex]] += weights[vertex];
        next_in_vertex[vertex] = UINT32_MAX;
    }
    accumulate(next_in_part, layout->parts); /* Filling a part moves this to its end. */
    layout->slots = graph->vertex_of;
    graph->vertex_of = (gw_buffer){0};
    uint32_t *slots = layout->slots.data, *indices = layout->indices.data;
    for (size_t i = 0; i < sketch->num_nodes; i++) {
        uint32_t vertex = slots[indices[i]];
        if (next_in_vertex[vertex] == UINT32_MAX) {
            next_in_vertex[vertex] = next_in_part[part_of[vertex]];
            next_in_part[part_of[vertex]] += weights[vertex];
        }
        slots[indices[i]] = next_in_vertex[vertex]++;
    }
    for (size_t v = 0; v < sketch->num_nodes; v++)
        indices[slots[v]] = (uint32_t)v;
    return GW_OK;
}

size_t gw_layout_minimum(uint64_t num_nodes) {
    return num_nodes * BYTES_PER_NODE + GW_MIB;
}

gw_status gw_layout_by_metis(const gw_edges *edges, uint64_t parts, size_t memory,
                             const char *directory, gw_task *task, gw_layout *layout,
                             gw_error *err) {
    GW_SCOPED(gw_sketch) sketch = {0};
    GW_SCOPED(coarse_graph) graph = {0};
    GW_SCOPED(gw_buffer) part_of = {0};
    GW_TRY(gw_sketch_build(edges, memory, directory, task, &sketch, err));
    size_t spare = (memory - edges->num_nodes * BYTES_PER_NODE) / 2;
    GW_TRY(coarsen(edges, &sketch, parts, spare, directory, task, &graph, err));
    gw_buffer_free(&sketch.neighbors);
    layout->parts = gw_min(parts, graph.count);
    GW_TRY(gw_buffer_reserve(&part_of, graph.count, sizeof(uint32_t), err));
    GW_TRY(gw_metis_partition(graph.count, graph.weights.data, graph.edges.data, graph.num_edges,
                              layout->parts, task, part_of.data, err));
    gw_buffer_free(&graph.edges);
    return assign_slots(&sketch, &graph, part_of.data, layout, err);
}

void gw_layout_free(gw_layout *layout) {
    gw_buffer_free(&layout->slots);
    gw_buffer_free(&layout->indices);
    gw_buffer_free(&layout->bounds);
}

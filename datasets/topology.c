/* Laying the nodes out, and sorting each type's edges into its CSR. */
#include <stdio.h>

#include "datasets/distinct.h"
#include "graph/csr_build.h"
#include "graph/order.h"

typedef struct {
    gw_staging *staging;
    gw_manifest *manifest;
    uint64_t bases[GW_MAX_TYPES + 1]; /* where each type starts, if all are numbered as one graph */
    gw_layout layout;                 /* of that graph; later, slots count within their types */
} building;

static void building_free(building *job) {
    gw_layout_free(&job->layout);
}

static gw_edges edges_of(const building *job, gw_id_list *const *ends, bool as_one) {
    gw_edges edges = {.num_nodes = job->bases[job->manifest->num_node_types]};
    for (size_t end = 0; end < 2; end++) {
        size_t type = ends[end]->type;
        edges.ends[end] =
            (gw_edge_ends){&ends[end]->nodes, job->manifest->node_types[type].count,
                           job->staging->nodes[type].why, as_one ? (uint32_t)job->bases[type] : 0};
    }
    return edges;
}

static gw_status order_by_metis(building *job, uint64_t parts, gw_error *err) {
    gw_workspace space = job->staging->space;
    size_t types = job->manifest->num_edge_types;
    uint64_t nodes = job->bases[job->manifest->num_node_types];
    if (nodes > GW_MAX_NODES)
        return gw_fail(err, GW_ERANGE,
                       "%s: %" PRIu64 " nodes in all are past the METIS order's limit of %" PRId64
                       "; the input order has none",
                       job->manifest->path, nodes, GW_MAX_NODES);
    if (gw_layout_minimum(nodes) > space.memory)
        return gw_fail(
            err, GW_ENOMEM,
            "%s: importing %" PRIu64
            " nodes needs %s of memory, and the budget is %s; the input order needs less",
            job->manifest->path, nodes,
            gw_format_size((gw_layout_minimum(nodes) + space.task->memory - space.memory) / 15 * 17)
                .text,
            gw_format_size(space.task->memory).text);
    gw_edges *lists = gw_arena_new(&job->staging->request.arena, types, sizeof *lists, err);
    if (!lists)
        return GW_ENOMEM;
    for (size_t t = 0; t < types; t++) {
        lists[t] = edges_of(job, job->staging->edges[t].ends, true);
        lists[t].next = t + 1 < types ? &lists[t + 1] : NULL;
    }
    return gw_layout_by_metis(lists, parts, space.memory, space.directory, space.task, &job->layout,
                              err);
}

static gw_status write_vector(building *job, const char *what, size_t type, const void *values,
                              size_t count, gw_array_file *file, gw_error *err) {
    gw_source vector = {"the nodes' order", .layout.array = gw_vector(GW_U32, values, count)};
    return gw_staging_write(job->staging, what, type, &vector, NULL, file, err);
}

/* A type's nodes keep their order and their parts. */
static gw_status write_layout(building *job, size_t position, uint64_t parts, gw_error *err) {
    gw_node_type *type = &job->manifest->node_types[position];
    GW_SCOPED(gw_buffer) space = {0}, own = {0};
    GW_TRY(gw_buffer_zeros(&space, parts + 1, sizeof(uint32_t), err));
    uint32_t *bounds = space.data, *slots = job->layout.slots.data;
    for (uint64_t part = 0; !slots && part <= parts; part++)
        bounds[part] = (uint32_t)(part * type->count / parts);
    if (slots) {
        const uint32_t *order = job->layout.indices.data,
                       *ends = (uint32_t *)job->layout.bounds.data + 1;
        uint32_t base = (uint32_t)job->bases[position], next = 0;
        GW_TRY(gw_buffer_reserve(&own, type->count, sizeof(uint32_t), err));
        for (size_t part = 0, slot = 0; part < parts; bounds[++part] = next)
            for (; slot < ends[part]; slot++)
                if (order[slot] - base < type->count) {
                    ((uint32_t *)own.data)[next] = order[slot] - base;
                    slots[order[slot]] = next++;
                }
        GW_TRY(write_vector(job, "nodes.slots", position, slots + base, type->count, &type->slots,
                            err));
        GW_TRY(write_vector(job, "nodes.indices", position, own.data, type->count, &type->indices,
                            err));
    }
    GW_TRY(write_vector(job, "nodes.bounds", position, bounds, parts + 1, &type->bounds, err));
    return gw_staging_map(job->staging, &type->bounds, err);
}

static gw_status lay_out_nodes(building *job, gw_error *err) {
    const gw_import_options *options = job->staging->options;
    size_t types = job->manifest->num_node_types;
    for (size_t t = 0; t < types; t++)
        job->bases[t + 1] = job->bases[t] + job->manifest->node_types[t].count;
    uint64_t nodes = job->bases[types], parts = (uint64_t)options->parts;
    if (parts > gw_max(nodes, 1))
        return gw_fail(err, GW_EINVAL, "%" PRIu64 " parts are more than the %" PRIu64 " nodes",
                       parts, nodes);
    parts = parts ? parts : gw_max(gw_ceil_div(nodes, GW_PART_NODES), 1);
    if (options->order == GW_ORDER_METIS && nodes > 0) {
        GW_TRY(order_by_metis(job, parts, err));
        parts = job->layout.parts;
    }
    for (size_t t = 0; t < types; t++)
        GW_TRY(write_layout(job, t, parts, err));
    gw_buffer_free(&job->layout.indices);
    return GW_OK;
}

/* Builds the CSR of type from the edges that were read for listed: the same type, or its reverse.
 */
static gw_status write_csr(building *job, size_t type, size_t listed, gw_error *err) {
    gw_staging *staging = job->staging;
    const gw_staged_edges *staged = &staging->edges[listed];
    gw_id_list *const ends[] = {staged->ends[type != listed], staged->ends[type == listed]};
    gw_edges edges = edges_of(job, ends, false);
    gw_csr *csr = &job->manifest->edge_types[type].csr;
    const uint32_t *slots = job->layout.slots.data;
    bool has_attributes = false;
    for (const gw_staged *each = staging->staged; each; each = each->next)
        has_attributes |= each->kind == GW_EDGE_TENSOR && each->type == listed;
    gw_csr_options options = {&edges,
                              {slots ? slots + job->bases[ends[0]->type] : NULL,
                               slots ? slots + job->bases[ends[1]->type] : NULL},
                              staged->undirected && ends[0]->type == ends[1]->type,
                              staged->undirected && !has_attributes};
    gw_workspace space = staging->space;
    space.memory = gw_minus(space.memory, job->layout.slots.bytes);
    csr->input_rows = (int64_t)gw_edges_count(&edges);
    gw_csr_target target = gw_csr_target_of(space, staging->directory, job->manifest, type);
    GW_TRY(gw_csr_build(options, target, csr, err));
    if (staged->undirected && has_attributes && csr->repeats > 0)
        GW_TRY(gw_keep_distinct_edges(staging, target, listed, csr, err));
    return GW_OK;
}

static gw_status add_reverse(building *job, size_t listed, gw_error *err) {
    gw_edge_type forward = job->manifest->edge_types[listed];
    char name[sizeof(gw_name) + 8];
    size_t type;
    snprintf(name, sizeof name, GW_REVERSE_PREFIX "%s", forward.name);
    GW_TRY(gw_manifest_add_edge_type(job->manifest, forward.destination, name, forward.source,
                                     &type, err));
    job->manifest->edge_types[type].generated = true;
    return write_csr(job, type, listed, err);
}

gw_status gw_staging_write_topology(gw_staging *staging, gw_error *err) {
    GW_SCOPED(building) job = {staging, staging->manifest};
    GW_TRY(lay_out_nodes(&job, err));
    size_t listed = job.manifest->num_edge_types;
    for (size_t t = 0; t < listed; t++)
        GW_TRY(write_csr(&job, t, t, err));
    for (size_t t = 0; t < listed; t++) {
        if ((staging->options->reverse || staging->edges[t].undirected) &&
            gw_manifest_reverse_type(job.manifest, t) < 0)
            GW_TRY(add_reverse(&job, t, err));
        for (size_t end = 0; end < 2; end++) {
            gw_source_free(&staging->edges[t].ends[end]->ids);
            gw_source_free(&staging->edges[t].ends[end]->nodes);
        }
    }
    return GW_OK;
}

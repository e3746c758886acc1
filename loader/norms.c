/* GraphSAINT's norms (Zeng and others, 2020), as PyG defines them, from counts over subgraphs that
 * are drawn ahead. If the edges' counts do not fit in memory, the same subgraphs are drawn again
 * for each share of them. */
#include <math.h>

#include "loader/shelf.h"
#include "loader/single.h"

#define NORMS_EPOCH (-1)
#define UNSEEN_COUNT 0.1f
#define MAX_EDGE_NORM 1e4f

enum { PIECE = 1024 };

typedef struct {
    gw_single *single;
    size_t roots;
    double coverage;
} presampling;

typedef struct {
    const presampling *settings;
    gw_buffer node_counts, edge_counts; /* uint32 */
    uint64_t first, end;                /* the edges being counted */
    int64_t subgraphs;
    gw_derived_writer nodes, edges;
} counting;

static void counting_free(counting *job) {
    gw_buffer_free(&job->node_counts);
    gw_buffer_free(&job->edge_counts);
    gw_derived_writer_free(&job->nodes);
    gw_derived_writer_free(&job->edges);
}

static gw_status count(counting *job, gw_task *task, gw_error *err) {
    gw_single *single = job->settings->single;
    const gw_subgraph *subgraph = &single->job.sample.subgraph;
    size_t nodes = single->recipe->nodes->rows, roots = job->settings->roots;
    GW_TRY(gw_buffer_zeros(&job->node_counts, nodes, sizeof(uint32_t), err));
    GW_TRY(gw_buffer_zeros(&job->edge_counts, job->end - job->first, sizeof(uint32_t), err));
    uint32_t *node_counts = job->node_counts.data, *edge_counts = job->edge_counts.data;
    job->subgraphs = 0;
    for (uint64_t seen = 0; (double)seen < job->settings->coverage * (double)nodes;) {
        GW_TRY(gw_task_report(task, "counting for the norms", (int64_t)seen,
                              (int64_t)(job->settings->coverage * (double)nodes), err));
        GW_TRY(
            gw_job_start(&single->job, single->recipe, NORMS_EPOCH, job->subgraphs++, roots, err));
        GW_TRY(gw_single_sample(single, err));
        seen += subgraph->nodes->count;
        for (size_t i = 0; i < subgraph->nodes->count; i++)
            node_counts[((const uint32_t *)subgraph->nodes->slots.data)[i]]++;
        for (size_t e = 0; e < subgraph->edges->count; e++) {
            uint64_t place = ((const uint64_t *)subgraph->edges->places.data)[e];
            if (place >= job->first && place < job->end)
                edge_counts[place - job->first]++;
        }
    }
    return GW_OK;
}

static gw_status write_edge_norms(void *context, gw_stretch *stretch, gw_error *err) {
    counting *job = context;
    uint64_t first = gw_max(stretch->first_edge, job->first);
    size_t length = gw_minus(gw_min(stretch->first_edge + stretch->count, job->end), first);
    GW_TRY(gw_buffer_grow(stretch->work, length, sizeof(float), err));
    float *norms = stretch->work->data;
    for (size_t i = 0; i < length; i++) {
        uint32_t source = stretch->sources[first - stretch->first_edge + i];
        float ratio = (float)((const uint32_t *)job->node_counts.data)[source] /
                      (float)((const uint32_t *)job->edge_counts.data)[first - job->first + i];
        norms[i] = isnan(ratio) ? UNSEEN_COUNT : fminf(ratio, MAX_EDGE_NORM);
    }
    return gw_array_writer_append(&job->edges.writer, norms, length * sizeof *norms, err);
}

static gw_status write_node_norms(counting *job, size_t nodes, gw_error *err) {
    for (size_t first = 0; first < nodes; first += PIECE) {
        float norms[PIECE];
        size_t length = gw_min(PIECE, nodes - first);
        for (size_t i = 0; i < length; i++) {
            double seen = fmax(((const uint32_t *)job->node_counts.data)[first + i], UNSEEN_COUNT);
            norms[i] = (float)((double)job->subgraphs / seen / (double)nodes);
        }
        GW_TRY(gw_array_writer_append(&job->nodes.writer, norms, length * sizeof *norms, err));
    }
    return GW_OK;
}

static gw_status derive_norms(const gw_derivation *from, gw_task *task, gw_derived *out,
                              gw_error *err) {
    GW_SCOPED(counting) job = {from->more};
    size_t node_bytes = from->num_sources * sizeof(uint32_t), edges = gw_csr_edges(from->csr);
    if (node_bytes > task->memory / 2)
        return gw_fail(err, GW_ENOMEM,
                       "%s: GraphSAINT's norms need %s of memory, and the budget is %s",
                       from->store->info.path, gw_format_size(4 * node_bytes + GW_PAGE).text,
                       gw_format_size(from->store->info.memory).text);
    size_t share = gw_max((task->memory / 4 * 3 - node_bytes) / sizeof(uint32_t), PIECE);
    GW_TRY(gw_derivation_check_room(from, (from->num_sources + edges) * sizeof(float), err));
    GW_TRY(gw_derived_writer_open(&job.nodes, from->store, task, GW_F32, &out->more[0], err));
    GW_TRY(gw_derived_writer_open(&job.edges, from->store, task, GW_F32, &out->more[1], err));
    do {
        job.end = gw_min(job.first + share, edges);
        GW_TRY(count(&job, task, err));
        GW_TRY(gw_derivation_pass(from, task, task->memory / 8, NULL, write_edge_norms, &job, err));
    } while ((job.first = job.end) < edges);
    GW_TRY(write_node_norms(&job, from->num_sources, err));
    GW_TRY(gw_derived_writer_close(&job.nodes, err));
    return gw_derived_writer_close(&job.edges, err);
}

static gw_status add_norm(gw_recipe *recipe, gw_named_kind kind, const char *name,
                          const gw_array_file *file, gw_error *err) {
    return gw_recipe_add_tensor(recipe, kind, 0, (gw_tensor_kind){name, file->array},
                                gw_column_of(file), err);
}

gw_status gw_recipe_add_norms(gw_recipe *recipe, const gw_loader_options *options, gw_error *err) {
    const gw_walk_options *walks = &options->walks;
    if (!(walks->coverage > 0 && walks->coverage <= 1e6) || recipe->num_edge_types > 1)
        return gw_fail(err, GW_EINVAL,
                       "norms need one edge type, and a coverage (%g) above 0 and at most 1e6",
                       walks->coverage);
    gw_loader_options plain = {{.seed = options->sample.seed, .weights = options->sample.weights},
                               .kind = GW_SAINT,
                               .walks = *walks,
                               .progress = options->progress,
                               .progress_context = options->progress_context};
    plain.walks.coverage = 0;
    GW_SCOPED(gw_recipe) drawing = {0};
    GW_TRY(gw_recipe_init(&drawing, recipe->store, &plain, err));
    GW_TRY(gw_recipe_seal(&drawing, err));
    drawing.scheme.relations->values = &(gw_table){0}; /* which keeps the places */
    GW_SCOPED(gw_single) single = {&drawing};
    GW_TRY(gw_single_open(&single, err));
    presampling settings = {&single, gw_batch_size(recipe->store, options), walks->coverage};
    const gw_edge_type *type = recipe->store->manifest.edge_types;
    gw_derivation from = {recipe->store, 0, &type->csr, recipe->nodes->rows, .more = &settings};
    gw_shelf_mark mark = {
        plain.sample.weights ? gw_named_find(type->tensors, plain.sample.weights) : NULL,
        {(double)settings.roots, walks->coverage, (double)walks->length, walks->p, walks->q},
        plain.sample.seed};
    const gw_derived *norms;
    GW_TRY(gw_shelf_get(recipe, derive_norms, &from, mark, &norms, err));
    GW_TRY(add_norm(recipe, GW_NODE_TENSOR, "node_norm", &norms->more[0], err));
    return add_norm(recipe, GW_EDGE_TENSOR, "edge_norm", &norms->more[1], err);
}

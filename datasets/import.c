/* Import, in order: check the inputs, settle the nodes, write the splits, lay the nodes out, sort
 * the edges, reorder the tensors, publish. What can be refused quickly is refused first. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/rank_set.h"
#include "datasets/node_list.h"
#include "features/permute.h"
#include "io/draft.h"
#include "store/manifest.h"

/* For each thread's blocks of text and edges, and its stack. */
#define THREAD_BYTES (2 * GW_MIB)

typedef struct {
    const char *path;
    const gw_import_options *options;
    gw_task *task;
    size_t memory; /* that is not yet spoken for */
    gw_draft draft;
    gw_source *tensors;
    gw_edges edges;
    bool counted; /* the nodes were given by position, not found in the edges */
    char why[600];
    gw_id_map ids;
    gw_layout layout;
    gw_manifest manifest;
    gw_node_type *nodes;
} importing;

static gw_status check_names(const gw_input *inputs, size_t count, const char *kind,
                             gw_error *err) {
    for (size_t i = 0; i < count; i++) {
        if (!gw_name_is_valid(inputs[i].name))
            return gw_fail(err, GW_EINVAL,
                           "'%.140s' cannot name a %s: use up to %d letters, digits, "
                           "'_', '-' and '.'",
                           inputs[i].name ? inputs[i].name : "", kind, GW_MAX_NAME);
        for (size_t j = 0; j < i; j++)
            if (strcmp(inputs[i].name, inputs[j].name) == 0)
                return gw_fail(err, GW_EINVAL, "the %s '%s' is given twice", kind, inputs[i].name);
    }
    return GW_OK;
}

static gw_status check_options(const gw_import_options *options, gw_error *err) {
    static const char *const batch_fields[] = {
        "n_id",     "ids",        "edge_index",        "e_id",
        "input_id", "batch_size", "num_sampled_nodes", "num_sampled_edges"};
    GW_TRY(check_names(options->tensors, options->num_tensors, "tensor", err));
    GW_TRY(check_names(options->splits, options->num_splits, "split", err));
    for (size_t t = 0; t < options->num_tensors; t++)
        for (size_t f = 0; f < GW_COUNT(batch_fields); f++)
            if (strcmp(options->tensors[t].name, batch_fields[f]) == 0)
                return gw_fail(err, GW_EINVAL,
                               "'%s' cannot name a tensor: batches have a field of "
                               "that name",
                               batch_fields[f]);
    if (options->num_nodes < 0 || options->parts < 0)
        return gw_fail(err, GW_EINVAL,
                       "the numbers of nodes (%" PRId64 ") and parts (%" PRId64
                       ") cannot be negative",
                       options->num_nodes, options->parts);
    if ((unsigned)options->order > GW_ORDER_INPUT)
        return gw_fail(err, GW_EINVAL, "%d is not a gw_order", (int)options->order);
    return GW_OK;
}

static gw_status open_tensors(importing *job, gw_error *err) {
    const gw_import_options *options = job->options;
    job->counted = options->num_nodes > 0;
    job->edges.num_nodes = (uint64_t)options->num_nodes;
    job->edges.why = strcpy(job->why, "the number of nodes given");
    if (!(job->tensors = gw_new(options->num_tensors, sizeof *job->tensors, err)))
        return GW_ENOMEM;
    for (size_t t = 0; t < options->num_tensors; t++) {
        gw_source *tensor = &job->tensors[t];
        GW_TRY(gw_source_open(tensor, &options->tensors[t], err));
        if (!job->counted) {
            job->counted = true;
            job->edges.num_nodes = gw_source_rows(tensor);
            snprintf(job->why, sizeof job->why, "the rows of %s", tensor->label);
        }
        if (gw_source_rows(tensor) != job->edges.num_nodes)
            return gw_fail(err, GW_EINVAL, "%s: has %zu rows, expected %" PRIu64 ", %s",
                           tensor->label, gw_source_rows(tensor), job->edges.num_nodes, job->why);
    }
    if (job->edges.num_nodes > GW_MAX_NODES)
        return gw_fail(err, GW_ERANGE, "%" PRIu64 " nodes, %s, are past the limit of %" PRId64,
                       job->edges.num_nodes, job->why, GW_MAX_NODES);
    return GW_OK;
}

static gw_status append_pairs(void *context, const int64_t *ids, size_t count, gw_error *err) {
    gw_source *pairs = context;
    GW_TRY(gw_file_write(&pairs->file, gw_source_rows(pairs) * 2 * sizeof *ids, ids,
                         count * sizeof *ids, err));
    pairs->layout.array.shape[0] += (int64_t)count / 2;
    return GW_OK;
}

/* Text is parsed once, into a temporary file of pairs. */
static gw_status open_edges(importing *job, gw_error *err) {
    gw_input input = job->options->edges;
    input.name = "edges";
    GW_SCOPED(gw_file) text = {0};
    GW_TRY(gw_input_open_text(&input, &text, err));
    if (!text.path && job->options->columns)
        return gw_fail(err, GW_EINVAL, "%s: columns can be chosen only in a text file",
                       input.path ? input.path : input.name);
    if (!text.path)
        return gw_edges_open_array(&job->edges, &input, err);
    gw_source *pairs = &job->edges.pairs;
    snprintf(pairs->label, sizeof pairs->label, "%s", text.path);
    pairs->layout.array = (gw_array){.dtype = GW_I64, .ndim = 2, .shape = {0, 2}};
    GW_TRY(gw_file_temporary(&pairs->file, job->draft.directory.path, err));
    gw_universe universe = {.count = job->edges.num_nodes, .why = job->why};
    gw_id_text_options reading = {2, job->options->columns, job->counted ? &universe : NULL,
                                  append_pairs, pairs};
    return gw_id_text_read(&text, reading, job->task, err);
}

static gw_status find_ids(importing *job, gw_error *err) {
    gw_id_map *map = &job->ids;
    GW_TRY(gw_edges_collect_ids(&job->edges, job->memory, job->draft.directory.path, job->task, map,
                                err));
    job->edges.num_nodes = map->count;
    strcpy(job->why, "the ids in the edges");
    const int64_t *ids = map->ids.data;
    if (map->count == 0 || (ids[0] == 0 && ids[map->count - 1] == (int64_t)map->count - 1))
        gw_id_map_free(map);
    else
        job->edges.ids = map;
    return GW_OK;
}

/* Takes the memory that lasts to the end, and checks that each stage will have enough. */
static gw_status check_memory(importing *job, gw_error *err) {
    uint64_t nodes = job->edges.num_nodes;
    bool reorders = job->options->order == GW_ORDER_METIS;
    size_t lasting = job->ids.count * GW_ID_MAP_BYTES_PER_ID + gw_rank_set_bytes(nodes);
    size_t needed = reorders ? gw_layout_minimum(nodes) : GW_MIB;
    for (size_t t = 0; t < job->options->num_tensors && reorders; t++)
        needed = gw_max(needed, nodes * sizeof(uint32_t) + 2 * GW_MIB +
                                    gw_permute_minimum(&job->tensors[t], job->task->threads));
    if (lasting + needed <= job->memory) {
        job->memory -= lasting;
        return GW_OK;
    }
    needed = (lasting + needed + (size_t)job->task->threads * THREAD_BYTES) / 15 * 17;
    return gw_fail(err, GW_ENOMEM,
                   "%s: importing %" PRIu64 " nodes needs %s of memory, and the budget is %s%s",
                   job->path, nodes, gw_format_size(needed).text,
                   gw_format_size(job->task->memory).text,
                   reorders ? "; the input order needs less" : "");
}

static gw_status start_manifest(importing *job, gw_error *err) {
    gw_manifest *manifest = &job->manifest;
    manifest->node_types = job->nodes = gw_new(1, sizeof(gw_node_type), err);
    manifest->edge_types = gw_new(1, sizeof(gw_edge_type), err);
    if (!manifest->node_types || !manifest->edge_types)
        return GW_ENOMEM;
    manifest->num_node_types = manifest->num_edge_types = 1;
    *job->nodes = (gw_node_type){.name = "node", .count = job->edges.num_nodes};
    *manifest->edge_types = (gw_edge_type){.name = "to"};
    job->nodes->tensors.items = gw_new(job->options->num_tensors, sizeof(gw_named_array), err);
    job->nodes->splits.items = gw_new(job->options->num_splits, sizeof(gw_named_array), err);
    if (!job->nodes->tensors.items || !job->nodes->splits.items)
        return GW_ENOMEM;
    return GW_OK;
}

/* Files are numbered, since names that differ only in case would collide on some file systems. */
static gw_named_array *add_named(gw_named_arrays *arrays, const char *kind, const char *name,
                                 char file_name[static 64]) {
    snprintf(file_name, 64, "nodes0.%s%zu.npy", kind, arrays->count);
    gw_named_array *item = &arrays->items[arrays->count++];
    snprintf(item->name, sizeof item->name, "%s", name);
    return item;
}

static gw_status append_nodes(void *writer, const int64_t *nodes, size_t count, gw_error *err) {
    return gw_array_writer_append(writer, nodes, count * sizeof *nodes, err);
}

static gw_status write_split(importing *job, const gw_input *input, gw_error *err) {
    char name[64];
    gw_named_array *split = add_named(&job->nodes->splits, "split", input->name, name);
    gw_universe universe = {job->ids.ids.data, job->edges.num_nodes, job->why};
    GW_SCOPED(gw_array_writer) writer = {0};
    GW_TRY(gw_array_writer_open(&writer, &job->draft.directory, name, gw_vector(GW_I64, NULL, 0), 0,
                                &split->file, err));
    GW_TRY(gw_node_list_read(input, &universe, job->task, append_nodes, &writer, err));
    return gw_array_writer_close(&writer, gw_array_writer_written(&writer) / sizeof(int64_t), err);
}

static gw_status write_vector(importing *job, const char *name, gw_dtype dtype,
                              const gw_buffer *values, size_t count, gw_array_file *file,
                              gw_error *err) {
    if (!values->data)
        return GW_OK;
    return gw_array_file_write(&job->draft.directory, name, gw_vector(dtype, values->data, count),
                               job->memory, file, err);
}

static gw_status lay_out_nodes(importing *job, gw_error *err) {
    gw_layout *layout = &job->layout;
    gw_node_type *type = job->nodes;
    uint64_t count = type->count, asked = (uint64_t)job->options->parts;
    if (asked > gw_max(count, 1))
        return gw_fail(err, GW_EINVAL, "%" PRIu64 " parts are more than the %" PRIu64 " nodes",
                       asked, count);
    uint64_t parts = asked ? asked : gw_max(gw_ceil_div(count, GW_PART_NODES), 1);
    GW_TRY(job->options->order == GW_ORDER_INPUT || count == 0
               ? gw_layout_as_input(count, parts, layout, err)
               : gw_layout_by_metis(&job->edges, parts, job->memory, job->draft.directory.path,
                                    job->task, layout, err));
    GW_TRY(write_vector(job, "nodes0.slots.npy", GW_U32, &layout->slots, count, &type->slots, err));
    GW_TRY(write_vector(job, "nodes0.indices.npy", GW_U32, &layout->indices, count, &type->indices,
                        err));
    GW_TRY(write_vector(job, "nodes0.bounds.npy", GW_U32, &layout->bounds, layout->parts + 1,
                        &type->bounds, err));
    GW_TRY(write_vector(job, "nodes0.ids.npy", GW_I64, &job->ids.ids, count, &type->ids, err));
    gw_buffer_free(&layout->indices);
    job->memory -= layout->slots.bytes;
    return GW_OK;
}

typedef struct {
    const gw_rank_set *reached;
    const uint32_t *slots;
    gw_named_array *split;
} counting;

static gw_status count_unreached(void *context, const int64_t *nodes, size_t count, gw_error *err) {
    (void)err;
    counting *tally = context;
    for (size_t i = 0; i < count; i++)
        tally->split->without_in_edges += !gw_rank_set_has(
            tally->reached, tally->slots ? tally->slots[nodes[i]] : (uint64_t)nodes[i]);
    return GW_OK;
}

static gw_status write_edges(importing *job, gw_error *err) {
    GW_SCOPED(gw_rank_set) reached = {0};
    GW_TRY(gw_rank_set_create(&reached, job->nodes->count, err));
    gw_csr_options options = {
        &job->edges, &job->layout, job->options->undirected, &job->draft.directory, "edges0",
        job->memory, &reached};
    GW_TRY(gw_csr_build(options, job->task, &job->manifest.edge_types->csr, err));
    gw_universe universe = {job->ids.ids.data, job->edges.num_nodes, job->why};
    for (size_t s = 0; s < job->options->num_splits; s++) {
        counting tally = {&reached, job->layout.slots.data, &job->nodes->splits.items[s]};
        GW_TRY(gw_node_list_read(&job->options->splits[s], &universe, job->task, count_unreached,
                                 &tally, err));
    }
    gw_edges_free(&job->edges);
    return GW_OK;
}

static gw_status write_by_slot(importing *job, const gw_source *source, const char *name,
                               gw_array_file *file, gw_error *err) {
    GW_SCOPED(gw_array_writer) writer = {0};
    const gw_file *directory = &job->draft.directory;
    GW_TRY(gw_array_writer_open(&writer, directory, name, source->layout.array, job->memory, file,
                                err));
    GW_TRY(gw_permute_rows(source, job->layout.slots.data, &writer,
                           job->memory - gw_array_writer_bytes(job->memory), directory->path,
                           job->task, err));
    return gw_array_writer_close(&writer, gw_source_rows(source), err);
}

static gw_status write_tensors(importing *job, gw_error *err) {
    if (job->ids.count > 0 && job->layout.slots.data) {
        gw_source ids = {.layout.array = gw_vector(GW_I64, job->ids.ids.data, job->ids.count)};
        GW_TRY(write_by_slot(job, &ids, "nodes0.slot_ids.npy", &job->nodes->slot_ids, err));
    }
    for (size_t t = 0; t < job->options->num_tensors; t++) {
        char name[64];
        gw_named_array *tensor =
            add_named(&job->nodes->tensors, "tensor", job->options->tensors[t].name, name);
        gw_texts classes = job->options->class_names;
        for (size_t c = 0; c < classes.count && strcmp(tensor->name, "y") == 0; c++)
            GW_TRY(gw_text_list_add(&tensor->categories, classes.items[c], strlen(classes.items[c]),
                                    err));
        GW_TRY(write_by_slot(job, &job->tensors[t], name, &tensor->file, err));
    }
    return GW_OK;
}

static gw_status import(gw_task *task, void *argument, gw_error *err) {
    importing *job = argument;
    job->task = task;
    task->threads = (int)gw_clamp(task->memory / 4 / THREAD_BYTES, 1, (size_t)task->threads);
    job->memory = gw_minus(task->memory / 16 * 15, (size_t)task->threads * THREAD_BYTES);
    GW_TRY(open_tensors(job, err));
    GW_TRY(gw_draft_begin(&job->draft, job->path, err));
    GW_TRY(open_edges(job, err));
    if (!job->counted)
        GW_TRY(find_ids(job, err));
    GW_TRY(check_memory(job, err));
    GW_TRY(start_manifest(job, err));
    for (size_t s = 0; s < job->options->num_splits; s++)
        GW_TRY(write_split(job, &job->options->splits[s], err));
    GW_TRY(lay_out_nodes(job, err));
    GW_TRY(write_edges(job, err));
    GW_TRY(write_tensors(job, err));
    GW_TRY(gw_manifest_write(&job->manifest, &job->draft.directory, err));
    GW_TRY(gw_task_report(task, "flushing", 0, 0, err));
    return gw_draft_publish(&job->draft, err);
}

gw_status gw_import(const char *path, const gw_import_options *options, gw_error *err) {
    GW_TRY(check_options(options, err));
    importing job = {.path = path, .options = options};
    gw_status status = gw_task_run(&options->resources, import, &job, err);
    for (size_t t = 0; job.tensors && t < options->num_tensors; t++)
        gw_source_free(&job.tensors[t]);
    free(job.tensors);
    gw_edges_free(&job.edges);
    gw_id_map_free(&job.ids);
    gw_layout_free(&job.layout);
    gw_manifest_free(&job.manifest);
    gw_draft_free(&job.draft);
    return status;
}

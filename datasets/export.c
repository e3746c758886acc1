/* A store as files that import, NumPy and a spreadsheet all read. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "datasets/edge_listing.h"
#include "datasets/staging.h"
#include "io/draft.h"
#include "io/take.h"
#include "store/node_ids.h"
#include "store/shard.h"
#include "store/store.h"
#include "text/writer.h"

enum { MAX_COLUMNS = 258 };

typedef struct {
    const gw_store *store;
    const char *path;
    gw_draft draft;
    gw_workspace space;
    char prefix[NAME_MAX]; /* of the current type's files */
} exporting;

typedef struct {
    char text[2 * NAME_MAX];
} file_name;

static file_name name_of(const exporting *job, const char *name, const char *ending) {
    file_name file;
    snprintf(file.text, sizeof file.text, "%s%s%s", job->prefix, name, ending);
    return file;
}

static gw_status write_npy(exporting *job, const char *name, const gw_source *rows,
                           const gw_source *picks, gw_error *err) {
    GW_SCOPED(gw_array_writer) writer = {0};
    gw_array_file written;
    GW_TRY(gw_array_writer_open(&writer, &job->draft.directory, name_of(job, name, ".npy").text,
                                rows->layout.array, job->space.memory, &written, err));
    return gw_take_to_writer(job->space, rows, picks, &writer, err);
}

static gw_status write_csv(exporting *job, const char *name, const gw_csv_column *columns,
                           size_t count, gw_error *err) {
    GW_SCOPED(gw_file) file = {0};
    GW_TRY(gw_file_open(&file, &job->draft.directory, name_of(job, name, ".csv").text,
                        O_WRONLY | O_CREAT | O_EXCL, err));
    return gw_csv_write(job->space, &file, columns, count, err);
}

static const char *id_of(const void *nodes, int64_t node, char digits[static 24]) {
    const gw_node_type *type = nodes;
    return (uint64_t)node < type->count ? gw_node_id(type, (uint64_t)node, digits) : "";
}

static const char *text_of(const void *texts, int64_t position, char digits[static 24]) {
    const gw_text_list *list = texts;
    *digits = '\0';
    return (uint64_t)position < list->count ? list->items[position] : digits;
}

static gw_csv_column id_column(const char *name, const gw_source *nodes, const gw_node_type *type) {
    return (gw_csv_column){
        name, nodes, gw_present(&type->ids) || gw_present(&type->id_text) ? id_of : NULL, type};
}

static gw_status count_up(void *context, const gw_block *block, gw_error *err) {
    (void)context, (void)err;
    for (size_t i = 0; i < block->count; i++)
        ((uint32_t *)block->out)[i] = (uint32_t)(block->first + i);
    return GW_OK;
}

/* One column with what each of 0 to count - 1 stands for. */
static gw_status write_legend(exporting *job, const char *name, gw_csv_column column, size_t count,
                              gw_error *err) {
    GW_SCOPED(gw_source) numbers = {0};
    if (!column.text || count == 0)
        return GW_OK;
    GW_TRY(gw_produce_source(job->space, (gw_production){NULL, count, .fill = count_up},
                             gw_vector(GW_U32, NULL, 0), name, &numbers, err));
    column.values = &numbers;
    return write_csv(job, name, &column, 1, err);
}

static gw_status widen_block(void *tensor, const gw_block *block, gw_error *err) {
    gw_column column = gw_tensor_column(tensor);
    GW_TRY(gw_file_read(&column.file->file, GW_PAGE + block->first * column.width, block->spare,
                        block->count * column.width, err));
    for (size_t i = 0; i < block->count; i++)
        gw_decode_row(column.encoding, (char *)block->spare + i * column.width, column.width,
                      (char *)block->out + i * gw_column_out_width(&column));
    return GW_OK;
}

static gw_status write_tensor(exporting *job, const char *name, const gw_named_array *tensor,
                              const gw_source *picks, gw_error *err) {
    GW_SCOPED(gw_source) rows = {0};
    char legend[sizeof(file_name)];
    GW_TRY(gw_source_of_stored(&rows, NULL, &tensor->file, err));
    gw_production widening = {
        "widening rows", gw_source_rows(&rows), 0, gw_round_up(gw_source_row_bytes(&rows), 8),
        widen_block,     (void *)tensor};
    if (tensor->encoding != GW_AS_IT_IS)
        GW_TRY(gw_produce_source(job->space, widening, gw_tensor_rows(tensor), rows.label, &rows,
                                 err));
    GW_TRY(write_npy(job, name, &rows, picks, err));
    snprintf(legend, sizeof legend, "%s.columns", name);
    GW_TRY(write_legend(job, legend, (gw_csv_column){"column", NULL, text_of, &tensor->columns},
                        tensor->columns.count, err));
    snprintf(legend, sizeof legend, "%s.categories", name);
    return write_legend(job, legend,
                        (gw_csv_column){"category", NULL, text_of, &tensor->categories},
                        tensor->categories.count, err);
}

static gw_status write_split(exporting *job, const gw_node_type *type, const gw_named_array *split,
                             gw_error *err) {
    GW_SCOPED(gw_source) nodes = {0}, ids = {0};
    GW_TRY(gw_source_of_stored(&nodes, NULL, &split->file, err));
    if (gw_present(&type->id_text))
        return write_csv(job, split->name, (gw_csv_column[]){id_column("id", &nodes, type)}, 1,
                         err);
    if (!gw_present(&type->ids))
        return write_npy(job, split->name, &nodes, NULL, err);
    GW_TRY(gw_source_of_stored(&ids, NULL, &type->ids, err));
    return write_npy(job, split->name, &ids, &nodes, err);
}

static gw_status write_nodes(exporting *job, const gw_node_type *type, gw_error *err) {
    GW_SCOPED(gw_source) slots = {0};
    if (gw_present(&type->slots))
        GW_TRY(gw_source_of_stored(&slots, NULL, &type->slots, err));
    GW_TRY(write_legend(job, "ids", id_column("id", NULL, type), type->count, err));
    for (const gw_named_array *tensor = type->tensors.items;
         tensor < type->tensors.items + type->tensors.count; tensor++)
        GW_TRY(write_tensor(job, tensor->name, tensor, slots.file.path ? &slots : NULL, err));
    for (size_t s = 0; s < type->splits.count; s++)
        GW_TRY(write_split(job, type, &type->splits.items[s], err));
    return GW_OK;
}

typedef struct {
    gw_buffer sources;
    gw_csv_column columns[MAX_COLUMNS];
    size_t count;
} edge_table;

static void edge_table_free(edge_table *table) {
    for (size_t c = 0; table->sources.data && c < MAX_COLUMNS; c++)
        gw_source_free((gw_source *)table->sources.data + c);
    gw_buffer_free(&table->sources);
}

/* A tensor with one value for each edge is a column of the list, and any other a file beside it. */
static gw_status write_list(exporting *job, const char *name, const gw_edge_type *type,
                            const gw_source *pairs, gw_named_arrays tensors, const gw_source *picks,
                            gw_error *err) {
    const gw_node_type *nodes = job->store->manifest.node_types;
    GW_SCOPED(edge_table) table = {.count = 2};
    GW_TRY(gw_buffer_zeros(&table.sources, MAX_COLUMNS, sizeof(gw_source), err));
    gw_source *values = table.sources.data;
    for (size_t end = 0; end < 2; end++) {
        GW_TRY(gw_source_column(&values[end], pairs, end, err));
        table.columns[end] = id_column(end ? "dst" : "src", &values[end],
                                       &nodes[end ? type->destination : type->source]);
    }
    for (const gw_named_array *tensor = tensors.items; tensor < tensors.items + tensors.count;
         tensor++) {
        if (tensor->file.array.ndim > 1 || tensor->file.array.dtype == GW_U64 ||
            table.count == MAX_COLUMNS) {
            char own[sizeof(file_name)];
            snprintf(own, sizeof own, "%s.%s", name, tensor->name);
            GW_TRY(write_tensor(job, own, tensor, picks, err));
            continue;
        }
        gw_source *column = &values[table.count];
        GW_TRY(gw_source_of_stored(column, NULL, &tensor->file, err));
        if (picks)
            GW_TRY(gw_take_source(job->space, "ordering edges", column, picks, column, err));
        table.columns[table.count++] = (gw_csv_column){
            tensor->name, column, tensor->categories.count ? text_of : NULL, &tensor->categories};
    }
    return write_csv(job, name, table.columns, table.count, err);
}

static gw_status write_edges(exporting *job, size_t position, gw_error *err) {
    const gw_manifest *manifest = &job->store->manifest;
    const gw_edge_type *type = &manifest->edge_types[position];
    bool hides = gw_csr_edges(&type->whole_csr) > gw_csr_edges(&type->csr);
    GW_SCOPED(gw_edge_listing) listing = {0};
    gw_named_arrays tensors = hides ? type->whole_tensors : type->tensors;
    gw_listing_options options = {{manifest->node_types[type->source].indices.array.data,
                                   manifest->node_types[type->destination].indices.array.data},
                                  .positions = tensors.count > 0};
    GW_TRY(gw_list_edges(gw_csr_target_of(job->space, NULL, manifest, position),
                         hides ? &type->whole_csr : &type->csr, options, &listing, err));
    GW_TRY(write_list(job, "edges", type, &listing.pairs, tensors, &listing.positions, err));
    for (const gw_named_array *split = type->splits.items;
         split < type->splits.items + type->splits.count; split++) {
        GW_SCOPED(gw_source) pairs = {0};
        char name[sizeof(gw_name) + 8];
        snprintf(name, sizeof name, "edges.%s", split->name);
        GW_TRY(gw_source_of_stored(&pairs, NULL, &split->file, err));
        GW_TRY(write_list(job, name, type, &pairs, split->tensors, NULL, err));
    }
    return GW_OK;
}

static gw_status export(gw_task *task, void *argument, gw_error *err) {
    exporting *job = argument;
    const gw_manifest *manifest = &job->store->manifest;
    GW_TRY(gw_draft_begin(&job->draft, job->path, err));
    job->space = (gw_workspace){task, task->memory / 4 * 3, job->draft.directory.path};
    for (size_t t = 0; t < manifest->num_node_types; t++) {
        snprintf(job->prefix, sizeof job->prefix, manifest->num_node_types > 1 ? "%s." : "%.0s",
                 manifest->node_types[t].name);
        GW_TRY(write_nodes(job, &manifest->node_types[t], err));
    }
    for (size_t t = 0; t < manifest->num_edge_types; t++) {
        bool typed = manifest->num_node_types > 1 || manifest->num_edge_types > 1;
        snprintf(job->prefix, sizeof job->prefix, typed ? "%.200s." : "%.0s",
                 gw_edge_type_name(manifest, t).text);
        for (char *colon; (colon = strchr(job->prefix, ':'));)
            *colon = '.';
        GW_TRY(write_edges(job, t, err));
    }
    return gw_draft_publish(&job->draft, err);
}

gw_status gw_export(const gw_store *store, const char *path, const gw_resources *resources,
                    gw_error *err) {
    GW_TRY(gw_manifest_check_whole(&store->manifest, "exported", err));
    exporting job = {store, path};
    gw_status status = gw_task_run(resources, export, &job, err);
    gw_draft_free(&job.draft);
    return status;
}

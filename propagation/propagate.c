/* A job: its checks, its plan, and one layer after another. */
#include <string.h>

#include "base/arena.h"
#include "loader/ledger.h"
#include "propagation/layer.h"
#include "propagation/outputs.h"

/* A strip's rows should stay in the second-level cache. */
#define STRIP_BYTES (256 * GW_KIB)
#define MAX_SWEEP_BYTES (32 * GW_MIB)
#define NO_ROW UINT64_MAX
enum { MIN_STRIP_ROWS = 32 };

typedef struct {
    gw_propagate_options options;
    gw_outputs *outputs;
    const gw_named_array *features;
    size_t widest;
    gw_change change;
    gw_strips whole, part;
    gw_arena stages;
} propagation;

static gw_status check_layers(propagation *job, size_t width, gw_error *err) {
    const gw_propagate_options *options = &job->options;
    if ((unsigned)options->aggregation > GW_AGGREGATE_CUSTOM)
        return gw_fail(err, GW_EINVAL, "%d is not a gw_aggregation", (int)options->aggregation);
    if (options->num_layers == 0)
        return gw_fail(err, GW_EINVAL, "there must be at least one layer");
    for (size_t l = 0; l < options->num_layers; l++) {
        const gw_layer *layer = &options->layers[l];
        size_t widths[] = {width, gw_layer_message_width(layer, width),
                           gw_layer_width(layer, width)};
        if ((options->aggregation == GW_AGGREGATE_CUSTOM) != (layer->convolve != NULL))
            return gw_fail(err, GW_EINVAL,
                           "layer %zu: convolve and GW_AGGREGATE_CUSTOM go together", l + 1);
        for (size_t w = 0; w < GW_COUNT(widths); w++) {
            if (widths[w] < 1 || widths[w] > GW_MAX_ROW_WIDTH)
                return gw_fail(err, GW_ERANGE, "layer %zu has rows of %zu values, expected 1 to %d",
                               l + 1, widths[w], GW_MAX_ROW_WIDTH);
            job->widest = gw_max(job->widest, width = widths[w]);
        }
    }
    return GW_OK;
}

static gw_status check_names(propagation *job, gw_error *err) {
    const gw_store *store = job->outputs->space.store;
    const gw_layer *layers = job->options.layers;
    for (size_t l = 0; l < job->options.num_layers; l++) {
        const char *name = layers[l].save_as;
        if (!name)
            continue;
        GW_TRY(gw_claim_name(store, name, job->options.replace, &job->change, err));
        for (size_t earlier = 0; earlier < l; earlier++)
            if (layers[earlier].save_as && strcmp(layers[earlier].save_as, name) == 0)
                return gw_fail(err, GW_EINVAL, "two layers are to be saved as '%s'", name);
    }
    return GW_OK;
}

static void borrow_features(const propagation *job, gw_rows *rows) {
    gw_rows_borrow(rows, &job->outputs->space, gw_tensor_column(job->features),
                   gw_tensor_rows(job->features));
}

/* Under a tight budget, fewer threads leave more for the blocks. */
static gw_status set_reserve(propagation *job, const gw_strips *graph, size_t other_bytes,
                             gw_error *err) {
    gw_allowance *space = &job->outputs->space;
    GW_SCOPED(gw_rows) features = {0};
    borrow_features(job, &features);
    size_t sweep = gw_max(gw_sweep_minimum(&(gw_table){{features.column}, 1, features.count}),
                          gw_min(space->task->memory / 128, MAX_SWEEP_BYTES));
    for (;; space->task->threads--) {
        space->reserve =
            gw_max(gw_layer_aggregate_minimum(graph, &features, job->widest), 2 * sweep);
        if (space->task->threads == 1 || space->reserve <= gw_minus(space->room, other_bytes) / 2)
            break;
    }
    GW_TRY(gw_allowance_take(space, other_bytes, err));
    space->room += other_bytes;
    return GW_OK;
}

static gw_status select_nodes(propagation *job, gw_error *err) {
    gw_outputs *outputs = job->outputs;
    const gw_store *store = outputs->space.store;
    size_t count = outputs->count = job->options.num_nodes;
    GW_SCOPED(gw_buffer) slots = {0};
    GW_TRY(gw_buffer_reserve(&outputs->nodes, count, sizeof(int64_t), err));
    GW_TRY(gw_buffer_reserve(&slots, count, sizeof(uint32_t), err));
    memcpy(outputs->nodes.data, job->options.nodes, count * sizeof(int64_t));
    GW_TRY(gw_store_slots(store, store->manifest.node_types, job->options.nodes, count, slots.data,
                          err));
    return gw_closure_find(&outputs->closure, &job->whole, slots.data, count,
                           job->options.num_layers, &job->part, err);
}

/* Leaves the first layer's input in outputs->last. */
static gw_status prepare(propagation *job, gw_error *err) {
    gw_outputs *outputs = job->outputs;
    gw_allowance *space = &outputs->space;
    const gw_propagate_options *options = &job->options;
    size_t fitting = STRIP_BYTES / sizeof(float) / job->widest;
    size_t strip_rows =
        1UL << (gw_bit_width(gw_clamp(fitting, MIN_STRIP_ROWS, GW_MAX_STRIP_ROWS)) - 1);
    GW_TRY(gw_strips_open(&job->whole, space, strip_rows, err));
    size_t selection = options->nodes
                           ? gw_closure_bytes(job->whole.nodes) +
                                 options->num_nodes * (sizeof(int64_t) + sizeof(uint32_t))
                           : 0;
    GW_TRY(set_reserve(job, &job->whole,
                       selection + gw_strips_weights_bytes(&job->whole, options->aggregation),
                       err));
    GW_TRY(gw_allowance_take(space, selection, err));
    GW_TRY(gw_strips_weigh(&job->whole, options->aggregation, err));
    outputs->count = job->whole.nodes;
    if (options->nodes)
        GW_TRY(select_nodes(job, err));
    borrow_features(job, outputs->last);
    gw_rows_hold(outputs->last);
    if (!gw_closure_is_part(&outputs->closure))
        return GW_OK;
    GW_TRY(gw_closure_extract(&outputs->closure, outputs->last, &outputs->tables[1], err));
    gw_rows_free(outputs->last);
    outputs->last = &outputs->tables[1];
    return set_reserve(job, &job->part, 0, err);
}

/* A layer's output is not finite. Most often the features are not. */
static gw_status explain_invalid(propagation *job, const char *stage, gw_error *err) {
    const gw_store *store = job->outputs->space.store;
    GW_SCOPED(gw_rows) features = {0};
    uint64_t slot = NO_ROW;
    gw_rows_free(&job->outputs->tables[0]);
    gw_rows_free(&job->outputs->tables[1]);
    borrow_features(job, &features);
    gw_status status = gw_check_table(&job->whole, &features, &slot, err);
    if (slot == NO_ROW)
        return status
                   ?: gw_fail(err, GW_ERANGE,
                              "%s: %s gives NaN or infinite values from finite features",
                              store->info.path, stage);
    char digits[24];
    uint32_t node;
    GW_TRY(gw_read_indices(store, slot, 1, &node, err));
    return gw_fail(err, GW_ERANGE, "%s: '%s' holds NaN or an infinite value for node %s",
                   store->info.path, job->options.features,
                   gw_store_id(store, 0, node, digits) ?: "?");
}

static gw_status save_selection(propagation *job, const char *name, gw_error *err) {
    gw_outputs *outputs = job->outputs;
    GW_SCOPED(gw_rows) saved = {0};
    GW_TRY(gw_rows_create_saved(&saved, &outputs->space, &job->change, name, job->whole.nodes,
                                outputs->last->width, err));
    GW_TRY(gw_closure_expand(&outputs->closure, outputs->last, &saved, err));
    return gw_rows_seal(&saved, &job->change, err);
}

static gw_status run_layer(propagation *job, size_t number, gw_error *err) {
    gw_outputs *outputs = job->outputs;
    const gw_propagate_options *options = &job->options;
    const gw_layer *layer = &options->layers[number];
    uint64_t invalid = NO_ROW;
    gw_layer_job step = {.graph = gw_closure_is_part(&outputs->closure) ? &job->part : &job->whole,
                         .aggregation = options->aggregation,
                         .layer = layer,
                         .stage = gw_arena_format(&job->stages, err, "layer %zu of %zu", number + 1,
                                                  options->num_layers),
                         .input = outputs->last,
                         .output = &outputs->tables[outputs->last == outputs->tables],
                         .change = layer->save_as && !options->nodes ? &job->change : NULL,
                         .invalid = &invalid};
    if (number + 1 == options->num_layers && !options->nodes && !layer->save_as && !layer->convolve)
        step.by_index = options->rows;
    if (!step.stage)
        return GW_ENOMEM;
    gw_status status =
        layer->convolve ? gw_layer_convolve(&step, err) : gw_layer_aggregate(&step, err);
    GW_TRY(invalid == NO_ROW ? status : explain_invalid(job, step.stage, err));
    gw_rows_free(step.input);
    outputs->last = step.output;
    GW_TRY(gw_rows_seal(step.output, &job->change, err));
    return layer->save_as && options->nodes ? save_selection(job, layer->save_as, err) : GW_OK;
}

/* The store's loaders give up what they have read ahead, and keep their positions. */
static gw_status evict_loaders(const gw_allowance *space, gw_error *err) {
    if (!space->store->ledger)
        return GW_OK;
    gw_ledger *ledger;
    GW_TRY(gw_ledger_of(space->store, &ledger, err));
    pthread_mutex_lock(&ledger->lock);
    gw_ledger_make_room(ledger, space->task->memory);
    pthread_mutex_unlock(&ledger->lock);
    return GW_OK;
}

static gw_status run(gw_task *task, void *argument, gw_error *err) {
    propagation *job = argument;
    gw_allowance *space = &job->outputs->space;
    *space = gw_allowance_start(space->store, task);
    if (job->options.nodes ? job->options.num_nodes == 0 : space->store->info.num_nodes == 0)
        return gw_fail(err, GW_EINVAL, "%s: there are no nodes to compute",
                       space->store->info.path);
    gw_found found;
    GW_TRY(gw_manifest_find(&space->store->manifest, GW_NODE_TENSOR, job->options.features, &found,
                            err));
    job->features = found.item;
    gw_array shape = gw_tensor_rows(found.item);
    GW_TRY(check_layers(job, gw_array_row_bytes(&shape) / gw_dtype_size(shape.dtype), err));
    GW_TRY(check_names(job, err));
    GW_TRY(evict_loaders(space, err));
    GW_TRY(prepare(job, err));
    for (size_t l = 0; l < job->options.num_layers; l++)
        GW_TRY(run_layer(job, l, err));
    if (job->options.rows && !job->outputs->last->by_index)
        GW_TRY(gw_outputs_copy(job->outputs, job->options.rows, err));
    return job->change.locked ? gw_change_commit(&job->change, err) : GW_OK;
}

gw_status gw_propagate(gw_store *store, const gw_propagate_options *options,
                       const gw_resources *resources, gw_outputs **out, gw_error *err) {
    gw_outputs *outputs = *out = gw_new(1, sizeof *outputs, err);
    if (!outputs)
        return GW_ENOMEM;
    outputs->space.store = gw_store_retain(store);
    outputs->last = outputs->tables;
    propagation job = {*options, outputs};
    job.options.features = options->features ?: "x";
    gw_status status = gw_allowance_run(store, resources, run, &job, err);
    gw_strips_free(&job.whole);
    gw_strips_free(&job.part);
    gw_arena_free(&job.stages);
    if (status != GW_OK || options->rows) {
        gw_outputs_free(outputs);
        *out = NULL;
    }
    gw_change_free(&job.change);
    return status;
}

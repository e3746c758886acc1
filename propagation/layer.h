/* One layer over the whole graph, from one table to the next. */
#pragma once

#include "propagation/strips.h"

typedef struct {
    const gw_strips *graph;
    gw_aggregation aggregation;
    const gw_layer *layer;
    const char *stage;
    gw_rows *input; /* freed as soon as it has served */
    gw_rows *output;
    gw_change *change; /* if the output is to be saved through it */
    float *by_index;   /* or if it goes straight to this array */
    uint64_t *invalid; /* gets a row of the output that is not finite, with GW_ERANGE */
} gw_layer_job;

static inline size_t gw_layer_message_width(const gw_layer *layer, size_t input_width) {
    return layer->message ? layer->message_width : input_width;
}

static inline size_t gw_layer_width(const gw_layer *layer, size_t input_width) {
    return layer->update ? layer->width : gw_layer_message_width(layer, input_width);
}

static inline gw_status gw_layer_start_output(const gw_layer_job *job, size_t width,
                                              gw_error *err) {
    const gw_strips *graph = job->graph;
    if (job->by_index) {
        gw_rows_create_by_index(job->output, graph->space, job->by_index, graph->nodes, width);
        return GW_OK;
    }
    return job->change
               ? gw_rows_create_saved(job->output, graph->space, job->change, job->layer->save_as,
                                      graph->nodes, width, err)
               : gw_rows_create(job->output, graph->space, GW_F32, graph->nodes, width, err);
}

/* Fails, setting *invalid, if any of the rows from first on holds a NaN or an infinity. */
gw_status gw_check_finite(const float *rows, uint64_t first, size_t count, size_t width,
                          uint64_t *invalid, gw_error *err);

/* The same for a whole table. */
gw_status gw_check_table(const gw_strips *graph, const gw_rows *rows, uint64_t *invalid,
                         gw_error *err);

/* Message, aggregate and update; and the least memory for that, if no row is wider than widest. */
gw_status gw_layer_aggregate(const gw_layer_job *job, gw_error *err);
size_t gw_layer_aggregate_minimum(const gw_strips *graph, const gw_rows *features, size_t widest);

/* The same for a layer that convolves. */
gw_status gw_layer_convolve(const gw_layer_job *job, gw_error *err);

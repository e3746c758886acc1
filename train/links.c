#include "train/links.h"

#include <string.h>

GW_DISPATCHED static float dot(const float *a, const float *b, size_t width) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t c = 0; c < width; c++)
        sum += a[c] * b[c];
    return sum;
}

static void add_rivals(gw_rivals *rivals, const gw_batch *batch, const float *rows, size_t width) {
    size_t ends = gw_min(2 * (size_t)(batch->num_pairs - batch->batch_size), GW_RIVALS);
    for (size_t end = 0; end < ends; end++) {
        size_t pair = (size_t)batch->batch_size + end / 2, place = rivals->seen++ % GW_RIVALS;
        size_t row = (size_t)batch->edge_label_index[end % 2 * (size_t)batch->num_pairs + pair];
        rivals->nodes[place] = batch->n_id[row];
        memcpy((float *)rivals->rows.data + place * width, rows + row * width,
               width * sizeof *rows);
    }
}

/* A tie counts half. The link's own ends are no rivals. */
static void rank_links(const gw_rivals *rivals, const gw_batch *batch, const float *rows,
                       size_t width, gw_counts *counts) {
    const int64_t *sources = batch->edge_label_index, *destinations = sources + batch->num_pairs;
    for (int64_t link = 0; link < batch->batch_size; link++) {
        const float *source = rows + (size_t)sources[link] * width;
        float score = dot(source, rows + (size_t)destinations[link] * width, width);
        double rank = 1;
        for (size_t i = 0; i < gw_min(rivals->seen, GW_RIVALS); i++) {
            float rival = dot(source, (const float *)rivals->rows.data + i * width, width);
            if (rivals->nodes[i] != batch->n_id[sources[link]] &&
                rivals->nodes[i] != batch->n_id[destinations[link]])
                rank += rival > score ? 1 : rival == score ? 0.5 : 0;
        }
        counts->reciprocal_ranks += 1 / rank;
        counts->ranked++;
    }
}

gw_status gw_judge_links(gw_network *network, gw_rivals *rivals, gw_tally *tally, gw_error *err) {
    const gw_batch *batch = network->batch;
    size_t width = gw_model_outputs(network->model), pairs = (size_t)batch->num_pairs;
    const float *rows = gw_network_last(network)->outputs.data;
    float *gradient = network->output_gradient.data;
    memset(gradient, 0, gw_network_last(network)->rows * width * sizeof *gradient);
    GW_TRY(gw_tally_reserve(tally, pairs, err));
    for (size_t pair = 0; pair < pairs; pair++) {
        size_t u = (size_t)batch->edge_label_index[pair] * width;
        size_t v = (size_t)batch->edge_label_index[pairs + pair] * width;
        float score = dot(rows + u, rows + v, width);
        float slope =
            gw_tally_decide(tally, 0, score, pair < (size_t)batch->batch_size) / (float)pairs;
        for (size_t c = 0; c < width; c++)
            gradient[u + c] += slope * rows[v + c];
        for (size_t c = 0; c < width; c++)
            gradient[v + c] += slope * rows[u + c];
    }
    if (tally->ranks) {
        GW_TRY(gw_buffer_reserve(&rivals->rows, GW_RIVALS, width * sizeof *rows, err));
        add_rivals(rivals, batch, rows, width);
        rank_links(rivals, batch, rows, width, &tally->counts);
    }
    return GW_OK;
}

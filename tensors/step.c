/* Sparse Adagrad (Duchi, Hazan and Singer, 2011) and Adam (Kingma and Ba, 2015), in place. The ids
 * are sorted by row, which brings repeats together and visits the files in order. */
#include <math.h>

#include "tensors/mapped.h"

enum { AHEAD = 4, PIECE_IDS = 512, COLUMNS = 256 };

typedef struct {
    const gw_sparse_step *step;
    const float *gradients;
    size_t width;
    const gw_rider *sorted;
    float rate;
} stepping;

static float *row_of(const gw_mapped *tensor, uint64_t row) {
    return (float *)((char *)tensor->info.stored.data + row * tensor->column.width);
}

GW_DISPATCHED static void update_columns(const stepping *job, uint64_t row, size_t first,
                                         size_t count, const float *restrict gradient) {
    const gw_sparse_step *step = job->step;
    float *restrict weights = row_of(step->weights, row) + first;
    float *restrict squares = row_of(step->squares, row) + first;
    float epsilon = (float)step->epsilon, rate = job->rate;
    if (!step->moments) {
        for (size_t i = 0; i < count; i++) {
            squares[i] += gradient[i] * gradient[i];
            weights[i] -= rate * (gradient[i] / (sqrtf(squares[i]) + epsilon));
        }
        return;
    }
    float *restrict moments = row_of(step->moments, row) + first;
    float new1 = (float)(1 - step->beta1), new2 = (float)(1 - step->beta2);
    for (size_t i = 0; i < count; i++) {
        moments[i] += (gradient[i] - moments[i]) * new1;
        squares[i] += (gradient[i] * gradient[i] - squares[i]) * new2;
        weights[i] -= rate * (moments[i] / (sqrtf(squares[i]) + epsilon));
    }
}

static const float *gradient_of(const stepping *job, uint64_t key) {
    return job->gradients + gw_rider_place(job->sorted, key) * job->width;
}

/* The keys are all for one row. */
static void update_row(const stepping *job, const uint64_t *keys, size_t repeats) {
    for (size_t first = 0; first < job->width; first += COLUMNS) {
        size_t count = gw_min(job->width - first, COLUMNS);
        float sum[COLUMNS] = {0};
        for (size_t i = 0; i < repeats; i++) {
            const float *gradient = gradient_of(job, keys[i]) + first;
            for (size_t c = 0; c < count; c++)
                sum[c] += gradient[c];
        }
        update_columns(job, keys[0] >> job->sorted->shift, first, count, sum);
    }
}

/* A piece takes the rows whose first id lies in it. */
static void update_piece(void *context, size_t i, size_t end) {
    const stepping *job = context;
    const uint64_t *keys = job->sorted->keys.data;
    size_t count = job->sorted->count, shift = job->sorted->shift,
           bytes = job->width * sizeof(float);
    while (i > 0 && i < end && keys[i] >> shift == keys[i - 1] >> shift)
        i++;
    for (size_t next; i < end; i = next) {
        uint64_t coming = keys[gw_min(i + AHEAD, count - 1)];
        gw_prefetch_row((const char *)gradient_of(job, coming), bytes);
        gw_prefetch_row((const char *)row_of(job->step->weights, coming >> shift), bytes);
        gw_prefetch_row((const char *)row_of(job->step->squares, coming >> shift), bytes);
        if (job->step->moments)
            gw_prefetch_row((const char *)row_of(job->step->moments, coming >> shift), bytes);
        for (next = i + 1; next < count && keys[next] >> shift == keys[i] >> shift;)
            next++;
        update_row(job, keys + i, next - i);
    }
}

static uint64_t order_of(const gw_mapped *tensor) {
    return tensor->store ? tensor->store->manifest.node_types[tensor->type].slots.checksum : 0;
}

static gw_status check_tensor(const gw_mapped *tensor, const gw_mapped *weights, gw_error *err) {
    GW_TRY(gw_mapped_check_writable(tensor, err));
    if (tensor->info.stored.dtype != GW_F32 ||
        (uintptr_t)tensor->info.stored.data % sizeof(float) != 0 ||
        tensor->info.array.shape[0] != weights->info.array.shape[0] ||
        tensor->column.width != weights->column.width || order_of(tensor) != order_of(weights))
        return gw_fail(
            err, GW_EINVAL,
            "%s: an embedding table and its optimiser's state are stored as float32, in one "
            "shape, and either all in one store or all alone",
            tensor->info.path);
    return GW_OK;
}

gw_status gw_mapped_step(const gw_sparse_step *step, const int64_t *ids, size_t count,
                         const float *gradients, gw_error *err) {
    gw_mapped *tensors[] = {step->weights, step->squares, step->moments};
    if (!step->weights || !step->squares || (step->moments && step->step < 1))
        return gw_fail(err, GW_EINVAL,
                       "a step needs weights and squares, and with moments a number from 1");
    GW_SCOPED(gw_buffer) rows = {0};
    GW_SCOPED(gw_rider) sorted = {0};
    stepping job = {step, gradients, step->weights->column.width / sizeof(float), &sorted};
    GW_TRY(gw_mapped_find_rows(step->weights, ids, count, &rows, err));
    GW_TRY(gw_rider_want_rows(&sorted, rows.data, count,
                              (uint64_t)step->weights->info.array.shape[0], err));
    for (size_t t = 0; t < GW_COUNT(tensors) && tensors[t]; t++) {
        GW_TRY(check_tensor(tensors[t], step->weights, err));
        if (gw_mapped_cold_share(tensors[t], rows.data, count) > 0)
            gw_mapped_request(tensors[t], &sorted);
    }
    double correction = step->moments ? sqrt(1 - pow(step->beta2, (double)step->step)) /
                                            (1 - pow(step->beta1, (double)step->step))
                                      : 1;
    job.rate = (float)(step->learning_rate * correction);
    gw_crew_share(gw_mapped_crew(step->weights, count > PIECE_IDS), count, PIECE_IDS, update_piece,
                  &job);
    return GW_OK;
}

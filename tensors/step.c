/* Sparse Adagrad (Duchi, Hazan and Singer, 2011) and Adam (Kingma and Ba, 2015), in place. The ids
 * are sorted by row, which brings repeats together and visits the files in order. */
#include <math.h>
#include <string.h>

#include "tensors/mapped.h"

enum { AHEAD = 4, PIECE_IDS = 2048, PARALLEL_VALUES = 1 << 19 };

typedef struct {
    const gw_sparse_step *step;
    const float *gradients;
    size_t width;
    gw_rider sorted;
    gw_per_thread sums;
    float rate;
} stepping;

static void stepping_free(stepping *job) {
    gw_rider_free(&job->sorted);
    gw_per_thread_free(&job->sums);
}

static float *row_of(const gw_mapped *tensor, uint64_t row) {
    return (float *)((char *)tensor->info.stored.data + row * tensor->column.width);
}

GW_DISPATCHED static void update_row(const stepping *job, uint64_t row,
                                     const float *restrict gradient) {
    const gw_sparse_step *step = job->step;
    float *restrict weights = row_of(step->weights, row), *restrict squares =
                                                              row_of(step->squares, row);
    float epsilon = (float)step->epsilon, rate = job->rate;
    if (!step->moments) {
        for (size_t i = 0; i < job->width; i++) {
            squares[i] += gradient[i] * gradient[i];
            weights[i] -= rate * (gradient[i] / (sqrtf(squares[i]) + epsilon));
        }
        return;
    }
    float *restrict moments = row_of(step->moments, row), new1 = (float)(1 - step->beta1),
                    new2 = (float)(1 - step->beta2);
    for (size_t i = 0; i < job->width; i++) {
        moments[i] += (gradient[i] - moments[i]) * new1;
        squares[i] += (gradient[i] * gradient[i] - squares[i]) * new2;
        weights[i] -= rate * (moments[i] / (sqrtf(squares[i]) + epsilon));
    }
}

/* A piece takes the rows whose first id lies in it. */
static gw_status update_piece(void *context, size_t piece, int thread, gw_error *err) {
    (void)err;
    const stepping *job = context;
    const gw_rider *sorted = &job->sorted;
    const uint64_t *keys = sorted->keys.data;
    const gw_mapped *tensors[] = {job->step->weights, job->step->squares, job->step->moments};
    float *sum = gw_per_thread_at(&job->sums, thread);
    size_t i = piece * PIECE_IDS, end = gw_min(i + PIECE_IDS, sorted->count),
           bytes = job->width * sizeof *sum;
    while (i > 0 && i < end && keys[i] >> sorted->shift == keys[i - 1] >> sorted->shift)
        i++;
    while (i < end) {
        uint64_t row = keys[i] >> sorted->shift,
                 coming = keys[gw_min(i + AHEAD, sorted->count - 1)];
        gw_prefetch_row(
            (const char *)(job->gradients + gw_rider_place(sorted, coming) * job->width), bytes);
        for (size_t t = 0; t < GW_COUNT(tensors) && tensors[t]; t++)
            gw_prefetch_row((const char *)row_of(tensors[t], coming >> sorted->shift), bytes);
        memset(sum, 0, bytes);
        for (; i < sorted->count && keys[i] >> sorted->shift == row; i++)
            for (size_t c = 0, first = gw_rider_place(sorted, keys[i]) * job->width; c < job->width;
                 c++)
                sum[c] += job->gradients[first + c];
        update_row(job, row, sum);
    }
    return GW_OK;
}

static gw_status update_rows(gw_task *task, void *argument, gw_error *err) {
    stepping *job = argument;
    GW_TRY(gw_per_thread_create(&job->sums, task->threads, job->width * sizeof(float), err));
    return gw_task_loop(
        task, (gw_loop){NULL, gw_ceil_div(job->sorted.count, PIECE_IDS), update_piece, NULL, job},
        err);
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
    GW_SCOPED(stepping) job = {step, gradients, step->weights->column.width / sizeof(float)};
    GW_TRY(gw_mapped_find_rows(step->weights, ids, count, &rows, err));
    for (size_t t = 0; t < GW_COUNT(tensors) && tensors[t]; t++) {
        GW_TRY(check_tensor(tensors[t], step->weights, err));
        GW_TRY(gw_mapped_warm(tensors[t], rows.data, count, err));
    }
    double correction = step->moments ? sqrt(1 - pow(step->beta2, (double)step->step)) /
                                            (1 - pow(step->beta1, (double)step->step))
                                      : 1;
    job.rate = (float)(step->learning_rate * correction);
    GW_TRY(gw_rider_want_rows(&job.sorted, rows.data, count,
                              (uint64_t)step->weights->info.array.shape[0], err));
    gw_resources resources = gw_mapped_resources(step->weights);
    return count * job.width < PARALLEL_VALUES ? update_rows(&(gw_task){.threads = 1}, &job, err)
                                               : gw_task_run(&resources, update_rows, &job, err);
}

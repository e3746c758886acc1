#include "datasets/labels.h"

#include <math.h>

enum { MAX_CLASSES = 1 << 20 };

typedef struct {
    const gw_source *rows;
    atomic_bool other; /* some value is no class */
} converting;

static gw_status convert_block(void *context, const gw_block *block, gw_error *err) {
    converting *job = context;
    const double *values = block->spare;
    GW_TRY(gw_source_read_doubles(job->rows, block->first, block->count, block->spare, err));
    for (size_t i = 0; i < block->count; i++) {
        double value = isnan(values[i]) ? -1 : values[i];
        if (value != floor(value) || value < -1 || value >= MAX_CLASSES) {
            job->other = true;
            return gw_fail(err, GW_ERANGE, "%g is no class", value);
        }
        ((int64_t *)block->out)[i] = (int64_t)value;
    }
    return GW_OK;
}

gw_status gw_labels_settle(gw_staging *staging, gw_staged *labels, gw_error *err) {
    if (labels->categories.count == 0 && strcmp(labels->name, "y") == 0)
        GW_TRY(gw_text_list_extend(&labels->categories, staging->options->class_names, err));
    gw_array row = labels->rows.layout.array;
    if (row.dtype == GW_I64 || gw_source_width(&labels->rows) != 1)
        return GW_OK;
    converting job = {&labels->rows};
    gw_production converted = {
        "reading labels", gw_source_rows(job.rows), 0, sizeof(double), convert_block, &job};
    row.dtype = GW_I64;
    gw_status status =
        gw_produce_source(staging->space, converted, row, job.rows->label, &labels->rows, err);
    return job.other ? GW_OK : status;
}

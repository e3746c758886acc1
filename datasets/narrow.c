/* Storing tensors in the dtypes that the options choose. */
#include <math.h>

#include "base/dtype.h"
#include "datasets/staging.h"

typedef struct {
    const gw_source *rows;
    gw_encoding encoding;
    gw_array stored;
} narrowing;

static gw_status narrow_block(void *context, const gw_block *block, gw_error *err) {
    const narrowing *job = context;
    size_t width = gw_source_width(job->rows), bytes = gw_array_row_bytes(&job->stored),
           given_bytes = gw_source_row_bytes(job->rows);
    gw_dtype dtype = job->rows->layout.array.dtype;
    char *given = block->spare;
    float *spare = (float *)(given + gw_round_up(block->count * given_bytes, 8));
    GW_TRY(gw_source_read(job->rows, block->first, block->count, given, err));
    for (size_t row = 0; row < block->count; row++, given += given_bytes) {
        char *out = (char *)block->out + row * bytes;
        float *values = job->encoding == GW_AS_IT_IS ? (float *)out : spare;
        gw_convert_to_float(given, dtype, width, values);
        size_t good =
            job->encoding == GW_AS_IT_IS ? width : gw_encode_row(job->encoding, values, width, out);
        for (size_t i = 0; dtype == GW_F64 && i < good; i++)
            good = isinf(values[i]) && !isinf(((const double *)given)[i]) ? i : good;
        double value;
        if (good == width)
            continue;
        gw_convert_to_double(given + good * gw_dtype_size(dtype), dtype, 1, &value);
        return gw_fail(err, GW_ERANGE, "%s: row %zu: %g cannot be stored as %s", job->rows->label,
                       block->first + row, value, gw_dtype_name(job->stored.dtype));
    }
    return GW_OK;
}

static gw_status narrow(gw_staging *staging, gw_staged *tensor, gw_dtype dtype, gw_error *err) {
    gw_array given = tensor->rows.layout.array;
    narrowing job = {&tensor->rows, gw_encoding_of(dtype)};
    if (dtype != GW_F32 && (job.encoding == GW_AS_IT_IS || tensor->kind != GW_NODE_TENSOR ||
                            (dtype == GW_I8 && given.ndim != 2)))
        return gw_fail(
            err, GW_EINVAL,
            "'%s' cannot be stored as %s: choose float32 or, for a node tensor, float16, "
            "bfloat16 or, with two dimensions, int8",
            tensor->name, (int)dtype < GW_DTYPE_COUNT ? gw_dtype_name(dtype) : "that");
    tensor->encoding = job.encoding;
    if (dtype == given.dtype && dtype != GW_I8)
        return GW_OK;
    given.dtype = GW_F32;
    job.stored = gw_encoded_array(job.encoding, given);
    gw_production plan = {
        "narrowing rows",
        gw_source_rows(job.rows),
        0,
        gw_round_up(gw_source_row_bytes(job.rows) + gw_array_row_bytes(&given), 8) + 8,
        narrow_block,
        &job};
    GW_TRY(gw_workspace_check_room(staging->space, plan.rows * gw_array_row_bytes(&job.stored),
                                   job.rows->label, err));
    return gw_produce_source(staging->space, plan, job.stored, job.rows->label, &tensor->rows, err);
}

static bool is_called(const gw_staging *staging, const gw_staged *tensor, const char *name) {
    gw_long_name owner;
    size_t type = tensor->type;
    const char *own_name = gw_name_split(name, &owner);
    if (*owner.text &&
        (tensor->kind == GW_NODE_TENSOR ? gw_manifest_node_type : gw_manifest_edge_type)(
            staging->manifest, owner.text, &type, NULL) != GW_OK)
        return false;
    return (tensor->kind == GW_NODE_TENSOR || tensor->kind == GW_EDGE_TENSOR) &&
           type == tensor->type && strcmp(own_name, tensor->name) == 0;
}

gw_status gw_staging_narrow(gw_staging *staging, gw_error *err) {
    const gw_import_options *options = staging->options;
    for (const gw_stored_dtype *choice = options->dtypes;
         choice < options->dtypes + options->num_dtypes; choice++) {
        size_t found = 0;
        for (gw_staged *each = staging->staged; each; each = each->next)
            if (choice->tensor && is_called(staging, each, choice->tensor) &&
                each->encoding == GW_AS_IT_IS && ++found)
                GW_TRY(narrow(staging, each, choice->dtype, err));
        if (found == 0)
            return gw_fail(err, GW_ENAME,
                           "a dtype is chosen for '%.200s', but no such tensor is being imported",
                           choice->tensor ? choice->tensor : "");
    }
    /* NumPy has no bfloat16 to hand out. */
    for (gw_staged *each = staging->staged; each; each = each->next)
        if (gw_source_is_open(&each->rows) && each->rows.layout.array.dtype == GW_BF16 &&
            each->encoding == GW_AS_IT_IS)
            GW_TRY(narrow(staging, each, each->kind == GW_NODE_TENSOR ? GW_BF16 : GW_F32, err));
    return GW_OK;
}

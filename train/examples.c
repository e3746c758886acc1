#include "train/examples.h"

#include <math.h>

gw_status gw_examples_read(const gw_store *store, const char *split, const char *labels,
                           gw_examples *examples, gw_error *err) {
    const gw_store_info *info = gw_store_describe(store);
    const gw_split *nodes;
    const gw_tensor_info *tensor;
    GW_TRY(gw_store_split(store, split, &nodes, err));
    GW_TRY(gw_store_tensor(store, labels, &tensor, err));
    size_t count = (size_t)nodes->count, size = gw_dtype_size(tensor->array.dtype);
    if (gw_array_row_bytes(&tensor->array) != size)
        return gw_fail(err, GW_EINVAL,
                       "%s: '%s' has %zu values for each node, but a label is one "
                       "class number",
                       info->path, labels, gw_array_row_bytes(&tensor->array) / size);
    GW_SCOPED(gw_buffer) stored = {0};
    GW_TRY(gw_buffer_reserve(&stored, count, size, err));
    GW_TRY(gw_buffer_reserve(&examples->nodes, count, sizeof(int64_t), err));
    GW_TRY(gw_buffer_reserve(&examples->labels, count, sizeof(int32_t), err));
    GW_TRY(gw_store_gather(store, labels, nodes->nodes, count, stored.data, err));
    for (size_t i = 0; i < count; i++) {
        int64_t node = nodes->nodes[i];
        float label;
        gw_convert_to_float((char *)stored.data + i * size, tensor->array.dtype, 1, &label);
        if (isnan(label) || (label < 0 && label == floorf(label)))
            continue;
        if (label != floorf(label) || label >= GW_MAX_CLASSES)
            return gw_fail(err, GW_ERANGE,
                           "%s: node %" PRId64 " has the label %g in '%s', which is "
                           "not a class number below %d",
                           info->path, info->node_types->ids ? info->node_types->ids[node] : node,
                           label, labels, GW_MAX_CLASSES);
        ((int64_t *)examples->nodes.data)[examples->count] = node;
        ((int32_t *)examples->labels.data)[examples->count++] = (int32_t)label;
        examples->classes = gw_max(examples->classes, (size_t)label + 1);
    }
    if (examples->count == 0)
        return gw_fail(err, GW_EINVAL, "%s: the split '%s' has no node with a label", info->path,
                       split);
    return GW_OK;
}

void gw_examples_free(gw_examples *examples) {
    gw_buffer_free(&examples->nodes);
    gw_buffer_free(&examples->labels);
}

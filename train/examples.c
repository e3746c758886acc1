#include "train/examples.h"

#include <math.h>

gw_status gw_examples_read(const gw_store *store, const char *split, const char *labels,
                           gw_examples *examples, gw_error *err) {
    const gw_store_info *info = gw_store_describe(store);
    const gw_split *nodes = &(gw_split){"of all nodes", .count = info->num_nodes};
    GW_SCOPED(gw_buffer) every = {0};
    const gw_tensor_info *tensor;
    if (split) {
        GW_TRY(gw_store_split(store, split, &nodes, err));
    } else {
        GW_TRY(gw_buffer_reserve(&every, (size_t)nodes->count, sizeof(int64_t), err));
        for (int64_t node = 0; node < nodes->count; node++)
            ((int64_t *)every.data)[node] = node;
        ((gw_split *)nodes)->nodes = every.data;
    }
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
                       nodes->name);
    return GW_OK;
}

gw_status gw_examples_take(gw_examples *from, size_t count, gw_random random, gw_examples *to,
                           gw_error *err) {
    GW_TRY(gw_buffer_reserve(&to->nodes, count, sizeof(int64_t), err));
    GW_TRY(gw_buffer_reserve(&to->labels, count, sizeof(int32_t), err));
    int64_t *nodes = from->nodes.data;
    int32_t *labels = from->labels.data;
    for (; to->count < count; to->count++) {
        size_t drawn = gw_random_below(&random, from->count--);
        ((int64_t *)to->nodes.data)[to->count] = nodes[drawn];
        ((int32_t *)to->labels.data)[to->count] = labels[drawn];
        nodes[drawn] = nodes[from->count];
        labels[drawn] = labels[from->count];
    }
    return GW_OK;
}

void gw_examples_free(gw_examples *examples) {
    gw_buffer_free(&examples->nodes);
    gw_buffer_free(&examples->labels);
}

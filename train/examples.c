#include "train/examples.h"

#include <math.h>
#include <string.h>

#define PIECE_BYTES (4 * GW_MIB)
enum { PYTORCH_NO_LABEL = -100, MAX_UNUSED_RATIO = 10 };

static gw_status add_example(const gw_store *store, const gw_labels *labels, int64_t node,
                             const float *values, gw_examples *examples, gw_error *err) {
    char *row = (char *)examples->labels.data + examples->count * examples->label_bytes;
    size_t limit = labels->multiple ? 2 : labels->classes;
    bool labelled = false;
    for (size_t c = 0; c < labels->width; c++) {
        float value = values[c];
        bool absent = isnan(value) || value == GW_NO_LABEL || value == PYTORCH_NO_LABEL;
        char digits[24];
        if (!absent && (value != floorf(value) || value < 0 || value >= (float)limit))
            return gw_fail(err, GW_ERANGE,
                           "%s: node %s has the label %g in '%s', which is out of range: expected "
                           "a whole number from 0 to %zu, or -1 for none",
                           gw_store_describe(store)->path, gw_store_id(store, 0, node, digits),
                           value, labels->name, limit - 1);
        int32_t label = absent ? GW_NO_LABEL : (int32_t)value;
        if (labels->multiple)
            ((int8_t *)row)[c] = (int8_t)label;
        else
            *(int32_t *)row = label;
        labelled |= !absent;
    }
    ((int64_t *)examples->nodes.data)[examples->count] = node;
    examples->count += labelled;
    return GW_OK;
}

/* Reads the labels of the count nodes that follow the examples so far, and keeps the labelled. */
static gw_status add_piece(const gw_store *store, const gw_labels *labels, size_t count,
                           gw_examples *examples, gw_error *err) {
    const gw_array *array = &labels->tensor->array;
    const int64_t *nodes = (const int64_t *)examples->nodes.data + examples->count;
    GW_SCOPED(gw_buffer) stored = {0};
    GW_SCOPED(gw_buffer) values = {0};
    GW_TRY(gw_buffer_reserve(&stored, count, gw_array_row_bytes(array), err));
    GW_TRY(gw_buffer_reserve(&values, labels->width, sizeof(float), err));
    GW_TRY(
        gw_buffer_reserve(&examples->labels, examples->count + count, examples->label_bytes, err));
    GW_TRY(gw_store_gather(store, labels->name, nodes, count, stored.data, err));
    for (size_t i = 0; i < count; i++) {
        gw_convert_to_float((char *)stored.data + i * gw_array_row_bytes(array), array->dtype,
                            labels->width, values.data);
        GW_TRY(add_example(store, labels, nodes[i], values.data, examples, err));
    }
    return GW_OK;
}

gw_status gw_examples_read(const gw_store *store, const char *split, const gw_labels *labels,
                           gw_examples *examples, gw_error *err) {
    const gw_store_info *info = gw_store_describe(store);
    const gw_split *given = &(gw_split){.count = info->num_nodes};
    if (split)
        GW_TRY(gw_store_split(store, split, &given, err));
    examples->label_bytes = labels->multiple ? labels->width : sizeof(int32_t);
    size_t total = (size_t)given->count;
    size_t piece = gw_ceil_div(PIECE_BYTES, gw_array_row_bytes(&labels->tensor->array));
    for (size_t first = 0, count; first < total; first += count) {
        count = gw_min(piece, total - first);
        GW_TRY(gw_buffer_reserve(&examples->nodes, examples->count + count, sizeof(int64_t), err));
        int64_t *nodes = (int64_t *)examples->nodes.data + examples->count;
        for (size_t i = 0; i < count; i++)
            nodes[i] = split ? given->nodes[first + i] : (int64_t)(first + i);
        GW_TRY(add_piece(store, labels, count, examples, err));
    }
    if (examples->count > 0)
        return GW_OK;
    if (!split)
        return gw_fail(err, GW_EINVAL, "%s: no node has a label in '%s'", info->path, labels->name);
    return gw_fail(err, GW_EINVAL, "%s: the split '%s' %s", info->path, split,
                   total ? "has no node with a label" : "is empty");
}

gw_status gw_examples_take(gw_examples *from, size_t count, gw_random random, gw_examples *to,
                           gw_error *err) {
    size_t bytes = to->label_bytes = from->label_bytes;
    GW_TRY(gw_buffer_reserve(&to->nodes, count, sizeof(int64_t), err));
    GW_TRY(gw_buffer_reserve(&to->labels, count, bytes, err));
    int64_t *nodes = from->nodes.data;
    char *labels = from->labels.data;
    for (; to->count < count; to->count++) {
        size_t drawn = gw_random_below(&random, from->count--);
        ((int64_t *)to->nodes.data)[to->count] = nodes[drawn];
        memcpy((char *)to->labels.data + to->count * bytes, labels + drawn * bytes, bytes);
        nodes[drawn] = nodes[from->count];
        memmove(labels + drawn * bytes, labels + from->count * bytes, bytes);
    }
    return GW_OK;
}

gw_status gw_examples_classes(const gw_store *store, const gw_labels *labels,
                              const gw_examples *splits, size_t num_splits, size_t *classes,
                              gw_error *err) {
    GW_SCOPED(gw_buffer) flags = {0};
    GW_TRY(gw_buffer_zeros(&flags, labels->classes, sizeof(bool), err));
    bool *seen = flags.data;
    size_t distinct = 0;
    int64_t highest_node = 0;
    *classes = 0;
    for (const gw_examples *split = splits; split < splits + num_splits; split++)
        for (size_t i = 0; i < split->count; i++) {
            size_t label = (size_t)((const int32_t *)split->labels.data)[i];
            distinct += !seen[label];
            seen[label] = true;
            if (label >= *classes) {
                *classes = label + 1;
                highest_node = ((const int64_t *)split->nodes.data)[i];
            }
        }
    const char *path = gw_store_describe(store)->path;
    char digits[24];
    if (*classes > MAX_UNUSED_RATIO * distinct)
        return gw_fail(
            err, GW_ERANGE,
            "%s: node %s has the label %zu in '%s', which looks out of range, since only "
            "%zu classes occur. If it is right, give the number of outputs",
            path, gw_store_id(store, 0, highest_node, digits), *classes - 1, labels->name,
            distinct);
    if (distinct < 2)
        return gw_fail(err, GW_EINVAL, "%s: every label in '%s' is %zu (-1 means none)", path,
                       labels->name, *classes - 1);
    return GW_OK;
}

void gw_examples_free(gw_examples *examples) {
    gw_buffer_free(&examples->nodes);
    gw_buffer_free(&examples->labels);
}

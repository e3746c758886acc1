#include "train/weights.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAME_KEY "name."

static const char *const objectives[] = {[GW_OBJECTIVE_AUTO] = "",
                                         [GW_SINGLE_LABEL] = "single-label",
                                         [GW_MULTI_LABEL] = "multi-label",
                                         [GW_LINK_PREDICTION] = "link"};

typedef struct {
    char text[512];
} name_text;

/* What the names of a layer's parameters begin with. */
static name_text usual_stem(const char *prefix, int layer) {
    name_text stem;
    snprintf(stem.text, sizeof stem.text, "%sconvs.%d.", prefix, layer);
    return stem;
}

static name_text name_of(name_text stem, const gw_model_part *part) {
    size_t length = strlen(stem.text);
    snprintf(stem.text + length, sizeof stem.text - length, "%s", part->name);
    return stem;
}

static gw_array shape_of(const gw_model_part *part) {
    int64_t rows = (int64_t)part->rows, columns = (int64_t)part->columns;
    return part->is_bias ? (gw_array){NULL, GW_F32, 1, {columns}}
                         : (gw_array){NULL, GW_F32, 2, {rows, columns}};
}

/* ---- Reading ---- */

static name_text shape_text(const gw_array *array) {
    name_text shape = {""};
    for (int d = 0, length = 0; d < array->ndim; d++)
        length += sprintf(shape.text + length, "%s%" PRId64, d ? ", " : "", array->shape[d]);
    return shape;
}

static gw_status read_part(const gw_safetensors *file, const char *name, const gw_model_part *part,
                           float *parameters, gw_error *err) {
    const gw_safetensor *tensor;
    GW_TRY(gw_safetensors_find(file, name, &tensor, err));
    gw_array expected = shape_of(part);
    if (tensor->array.ndim != expected.ndim ||
        memcmp(tensor->array.shape, expected.shape, sizeof expected.shape) != 0)
        return gw_fail(err, GW_EINVAL, "%s: '%s' has the shape [%s], but the model needs [%s]",
                       file->path, name, shape_text(&tensor->array).text,
                       shape_text(&expected).text);
    GW_SCOPED(gw_buffer) stored = {0};
    GW_TRY(gw_buffer_reserve(&stored, tensor->bytes, 1, err));
    GW_TRY(gw_safetensors_read(file, tensor, stored.data, err));
    for (size_t row = 0; row < part->rows; row++) {
        float *values = parameters + part->offset + row * part->stride;
        gw_convert_to_float((char *)stored.data + row * (tensor->bytes / part->rows),
                            tensor->array.dtype, part->columns, values);
        for (size_t c = 0; c < part->columns; c++)
            if (!isfinite(values[c]))
                return gw_fail(err, GW_ERANGE, "%s: '%s' holds NaN or an infinite value",
                               file->path, name);
    }
    return GW_OK;
}

gw_status gw_weights_read(const gw_safetensors *file, const gw_model *model, const char *prefix,
                          float *parameters, gw_error *err) {
    for (int l = 0; l < model->num_layers; l++) {
        gw_model_part parts[GW_MAX_PARTS];
        for (size_t p = 0, count = gw_model_parts(model, l, parts); p < count; p++)
            GW_TRY(read_part(file, name_of(usual_stem(prefix, l), &parts[p]).text, &parts[p],
                             parameters, err));
    }
    return GW_OK;
}

static bool is_for_training(const char *name) {
    return strncmp(name, GW_TRAINING_PREFIX, strlen(GW_TRAINING_PREFIX)) == 0;
}

typedef struct {
    name_text stem;
    const gw_array *weight;
} found_layer;

static int by_natural_order(const void *left, const void *right) {
    return strverscmp(((const found_layer *)left)->stem.text,
                      ((const found_layer *)right)->stem.text);
}

/* Finds the layers of the model's architecture, by their first part. */
static gw_status find_layers(const gw_safetensors *file, gw_model *model, found_layer *layers,
                             gw_error *err) {
    gw_model_part parts[GW_MAX_PARTS];
    size_t count = gw_model_parts(model, 0, parts);
    for (const gw_safetensor *each = file->tensors; each < file->tensors + file->num_tensors;
         each++) {
        int length = (int)gw_minus(strlen(each->name), strlen(parts->name));
        if (strcmp(each->name + length, parts->name) != 0 || is_for_training(each->name))
            continue;
        /* Beside other layers, a bare "lin.weight" is a plain linear one. */
        if (length > 0 ? each->name[length - 1] != '.' : file->num_tensors > count)
            continue;
        if (model->num_layers == GW_MAX_HOPS)
            return gw_fail(err, GW_ERANGE, "%s: has more than %d layers", file->path, GW_MAX_HOPS);
        if (each->array.ndim != 2 || each->bytes == 0 || each->array.shape[0] > GW_MAX_WIDTH)
            return gw_fail(err, GW_EINVAL,
                           "%s: '%s' has the shape [%s], and is no matrix of 1 to %d rows",
                           file->path, each->name, shape_text(&each->array).text, GW_MAX_WIDTH);
        found_layer *layer = &layers[model->num_layers++];
        snprintf(layer->stem.text, sizeof layer->stem.text, "%.*s", length, each->name);
        layer->weight = &each->array;
    }
    qsort(layers, (size_t)model->num_layers, sizeof *layers, by_natural_order);
    return GW_OK;
}

/* A bias may be absent. Leaving out any other tensor would give wrong results in silence. */
static gw_status read_layers(const gw_safetensors *file, gw_model *model, const found_layer *layers,
                             gw_error *err) {
    GW_SCOPED(gw_buffer) flags = {0};
    GW_TRY(gw_buffer_zeros(&flags, file->num_tensors, sizeof(bool), err));
    bool *used = flags.data;
    for (int l = 0; l < model->num_layers; l++) {
        gw_model_part parts[GW_MAX_PARTS];
        for (size_t p = 0, count = gw_model_parts(model, l, parts); p < count; p++) {
            name_text name = name_of(layers[l].stem, &parts[p]);
            const gw_safetensor *tensor;
            if (gw_safetensors_find(file, name.text, &tensor, NULL) == GW_ENAME && parts[p].is_bias)
                continue;
            GW_TRY(read_part(file, name.text, &parts[p], model->parameters.data, err));
            used[tensor - file->tensors] = true;
        }
    }
    for (size_t t = 0; t < file->num_tensors; t++)
        if (!used[t] && !is_for_training(file->tensors[t].name))
            return gw_fail(err, GW_EINVAL,
                           "%s: '%s' is no part of a plain GraphSAGE or GCN: graphwell.infer in "
                           "Python takes other models",
                           file->path, file->tensors[t].name);
    return GW_OK;
}

gw_status gw_weights_load(const gw_safetensors *file, const char *features, size_t width,
                          gw_model *model, gw_error *err) {
    found_layer layers[GW_MAX_HOPS] = {0};
    for (int kind = GW_SAGE; kind <= GW_GCN && model->num_layers == 0; kind++) {
        model->architecture = (gw_architecture)kind;
        GW_TRY(find_layers(file, model, layers, err));
    }
    if (!layers->weight)
        return gw_fail(err, GW_EINVAL,
                       "%s: has no tensor named like convs.0.lin_l.weight (GraphSAGE) or "
                       "convs.0.lin.weight (GCN)",
                       file->path);
    if ((size_t)layers->weight->shape[1] != width)
        return gw_fail(err, GW_EINVAL,
                       "%s: its first layer has the shape [%s] and takes %" PRId64
                       " features, but '%s' has %zu",
                       file->path, shape_text(layers->weight).text, layers->weight->shape[1],
                       features, width);
    size_t widths[GW_MAX_HOPS + 1] = {width};
    /* Layers that do not fit together could ask for far more memory than the file has bytes. */
    for (int l = 0; l < model->num_layers; l++) {
        if ((size_t)layers[l].weight->shape[1] != widths[l])
            return gw_fail(err, GW_EINVAL,
                           "%s: the layer '%s' has the shape [%s], but the one before it gives "
                           "%zu values",
                           file->path, layers[l].stem.text, shape_text(layers[l].weight).text,
                           widths[l]);
        widths[l + 1] = (size_t)layers[l].weight->shape[0];
    }
    GW_TRY(gw_model_allocate(model, widths, err));
    const char *objective = gw_safetensors_metadata(file, "objective") ?: "";
    for (size_t o = 0; o < GW_COUNT(objectives) && !model->objective; o++)
        model->objective = strcmp(objective, objectives[o]) == 0 ? (gw_objective)o : 0;
    model->normalize |= strcmp(gw_safetensors_metadata(file, "normalize") ?: "", "true") == 0;
    return read_layers(file, model, layers, err);
}

gw_status gw_weights_names(const gw_safetensors *file, size_t outputs, gw_buffer *memory,
                           gw_texts *names, gw_error *err) {
    GW_TRY(gw_buffer_zeros(memory, outputs, sizeof(char *), err));
    const char **items = memory->data;
    size_t found = 0;
    for (const gw_metadata *each = file->metadata; each < file->metadata + file->num_metadata;
         each++) {
        if (strncmp(each->key, NAME_KEY, strlen(NAME_KEY)) != 0)
            continue;
        size_t output = strtoul(each->key + strlen(NAME_KEY), NULL, 10);
        if (output < outputs && !items[output]) {
            items[output] = each->value;
            found++;
        }
    }
    *names = (gw_texts){items, found == outputs ? outputs : 0};
    return GW_OK;
}

/* ---- Writing ---- */

gw_status gw_check_destination(const char *path, gw_error *err) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s/", path ?: "");
    if (path && access(copy, F_OK) == 0)
        return gw_fail(err, GW_EINVAL, "%s: is a directory, and no name for a file", path);
    if (path && access(dirname(copy), W_OK) != 0)
        return gw_fail(err, errno == ENOENT ? GW_ENOENT : GW_EIO, "%s: cannot be written: %s", path,
                       strerror_r(errno, copy, sizeof copy));
    return GW_OK;
}

static gw_status keep(gw_bundle *bundle, size_t bytes, void **copy, gw_error *err) {
    GW_TRY(gw_buffer_grow(&bundle->copies, bundle->num_copies + 1, sizeof *copy, err));
    *copy = ((void **)bundle->copies.data)[bundle->num_copies++] = gw_new(bytes, 1, err);
    return *copy ? GW_OK : GW_ENOMEM;
}

static gw_status keep_text(gw_bundle *bundle, const char *text, const char **out, gw_error *err) {
    void *copy;
    GW_TRY(keep(bundle, strlen(text) + 1, &copy, err));
    *out = memcpy(copy, text, strlen(text) + 1);
    return GW_OK;
}

gw_status gw_bundle_add_text(gw_bundle *bundle, const char *key, const char *value, gw_error *err) {
    GW_TRY(gw_buffer_grow(&bundle->metadata, bundle->num_metadata + 1, sizeof(gw_metadata), err));
    gw_metadata *item = (gw_metadata *)bundle->metadata.data + bundle->num_metadata++;
    GW_TRY(keep_text(bundle, key, &item->key, err));
    return keep_text(bundle, value, &item->value, err);
}

gw_status gw_bundle_add_tensor(gw_bundle *bundle, const char *name, gw_array array, size_t stride,
                               gw_error *err) {
    GW_TRY(gw_buffer_grow(&bundle->tensors, bundle->num_tensors + 1, sizeof(gw_tensor), err));
    gw_tensor *item = (gw_tensor *)bundle->tensors.data + bundle->num_tensors++;
    size_t rows = (size_t)array.shape[0], bytes = gw_array_row_bytes(&array);
    item->array = array;
    GW_TRY(keep(bundle, rows * bytes, &item->array.data, err));
    for (size_t row = 0; row < rows; row++)
        memcpy((char *)item->array.data + row * bytes,
               (const char *)array.data + row * stride * gw_dtype_size(array.dtype), bytes);
    return keep_text(bundle, name, &item->name, err);
}

gw_status gw_bundle_add_weights(gw_bundle *bundle, const gw_model *model, const char *prefix,
                                const float *parameters, gw_error *err) {
    for (int l = 0; l < model->num_layers; l++) {
        gw_model_part parts[GW_MAX_PARTS];
        for (size_t p = 0, count = gw_model_parts(model, l, parts); p < count; p++) {
            gw_array array = shape_of(&parts[p]);
            array.data = (float *)parameters + parts[p].offset;
            GW_TRY(gw_bundle_add_tensor(bundle, name_of(usual_stem(prefix, l), &parts[p]).text,
                                        array, parts[p].is_bias ? 1 : parts[p].stride, err));
        }
    }
    return GW_OK;
}

gw_status gw_bundle_describe(gw_bundle *bundle, const gw_model *model, const char *features,
                             gw_texts names, gw_error *err) {
    const gw_metadata items[] = {{"format", "pt"},
                                 {"model", model->architecture == GW_SAGE ? "sage" : "gcn"},
                                 {"objective", objectives[model->objective]},
                                 {"normalize", model->normalize ? "true" : "false"},
                                 {"features", features}};
    for (size_t i = 0; i < GW_COUNT(items); i++)
        GW_TRY(gw_bundle_add_text(bundle, items[i].key, items[i].value, err));
    for (size_t output = 0; output < names.count; output++) {
        char key[32];
        snprintf(key, sizeof key, NAME_KEY "%zu", output);
        GW_TRY(gw_bundle_add_text(bundle, key, names.items[output], err));
    }
    return GW_OK;
}

gw_status gw_bundle_write(const gw_bundle *bundle, const char *path, gw_error *err) {
    gw_safetensors_contents contents = {bundle->tensors.data, bundle->num_tensors,
                                        bundle->metadata.data, bundle->num_metadata};
    return gw_safetensors_write(path, &contents, err);
}

void gw_bundle_free(gw_bundle *bundle) {
    for (size_t i = 0; i < bundle->num_copies; i++)
        free(((void **)bundle->copies.data)[i]);
    gw_buffer_free(&bundle->tensors);
    gw_buffer_free(&bundle->metadata);
    gw_buffer_free(&bundle->copies);
}

/* Parameters in safetensors files, under PyG's names. */
#pragma once

#include "train/model.h"

/* A checkpoint's other tensors begin with this. */
#define GW_TRAINING_PREFIX "training."

#define GW_SCOPED_SAFETENSORS __attribute__((cleanup(gw_safetensors_drop))) gw_safetensors *

static inline void gw_safetensors_drop(gw_safetensors **file) {
    gw_safetensors_close(*file);
}

/* Builds the model that a file holds, and checks that it takes these features. Its layers may have
 * any names, which count in their natural order. */
gw_status gw_weights_load(const gw_safetensors *file, const char *features, size_t width,
                          gw_model *model, gw_error *err);

/* Reads what gw_bundle_add_weights wrote with this prefix. */
gw_status gw_weights_read(const gw_safetensors *file, const gw_model *model, const char *prefix,
                          float *parameters, gw_error *err);

/* Fills a name for each output from the file, or none if it lacks any. */
gw_status gw_weights_names(const gw_safetensors *file, size_t outputs, gw_buffer *memory,
                           gw_texts *names, gw_error *err);

/* Refuses a file that could not be written, before work is done in vain. Accepts NULL. */
gw_status gw_check_destination(const char *path, gw_error *err);

/* A file in the making, which keeps copies of all that it is given. Starts as {0}. */
typedef struct {
    gw_buffer tensors, metadata, copies;
    size_t num_tensors, num_metadata, num_copies;
} gw_bundle;

gw_status gw_bundle_add_text(gw_bundle *bundle, const char *key, const char *value, gw_error *err);
gw_status gw_bundle_add_tensor(gw_bundle *bundle, const char *name, gw_array array, size_t stride,
                               gw_error *err);

/* Anything laid out as the model's parameters are. */
gw_status gw_bundle_add_weights(gw_bundle *bundle, const gw_model *model, const char *prefix,
                                const float *parameters, gw_error *err);

/* What inference needs beside the weights. names may be empty. */
gw_status gw_bundle_describe(gw_bundle *bundle, const gw_model *model, const char *features,
                             gw_texts names, gw_error *err);

gw_status gw_bundle_write(const gw_bundle *bundle, const char *path, gw_error *err);
void gw_bundle_free(gw_bundle *bundle);

/* Named tensors in safetensors files, single or sharded. */
#ifndef GRAPHWELL_SAFETENSORS_H
#define GRAPHWELL_SAFETENSORS_H

#include "base.h"

GW_BEGIN_API

typedef struct {
    const char *name;
    const char *dtype; /* as the file spells it: "F32", "F8_E4M3" */
    bool supported;    /* gw_dtype has that type. If not, array.dtype means nothing. */
    gw_array array;    /* without data; ndim is 0 for a scalar */
    const char *path;  /* of the file that holds it */
    uint64_t offset;   /* from the start of that file; it need not be aligned */
    uint64_t bytes;
} gw_safetensor;

typedef struct {
    const char *key, *value;
} gw_metadata;

typedef struct {
    const char *path;
    const gw_safetensor *tensors; /* sorted by name */
    size_t num_tensors;
    const gw_metadata *metadata; /* of the shards, and then the index's strings */
    size_t num_metadata;
} gw_safetensors;

/* Lists a file, an index such as model.safetensors.index.json, or a folder that holds that index or
 * model.safetensors. Reads the headers only, and checks them against the files' sizes. */
GW_API gw_status gw_safetensors_open(const char *path, gw_safetensors **out, gw_error *err);
GW_API void gw_safetensors_close(gw_safetensors *set); /* accepts NULL */

/* Fails if there is no such tensor, or if its dtype is not supported. */
GW_API gw_status gw_safetensors_find(const gw_safetensors *set, const char *name,
                                     const gw_safetensor **out, gw_error *err);

/* NULL if there is no such key. */
GW_API const char *gw_safetensors_metadata(const gw_safetensors *set, const char *key);

/* Copies tensor->bytes from the file as it was opened. Thread-safe. */
GW_API gw_status gw_safetensors_read(const gw_safetensors *set, const gw_safetensor *tensor,
                                     void *data, gw_error *err);

typedef struct {
    const gw_tensor *tensors;
    size_t num_tensors;
    const gw_metadata *metadata;
    size_t num_metadata;
    size_t shard_bytes; /* for an index; default: 4 GiB. A larger tensor gets a shard to itself. */
} gw_safetensors_contents;

/* Writes one file or, if path ends in ".safetensors.index.json", shards beside that index. What was
 * at path is replaced in one step. */
GW_API gw_status gw_safetensors_write(const char *path, const gw_safetensors_contents *contents,
                                      gw_error *err);

GW_END_API
#endif

/* What the reader and the writer share. A file is the length of a JSON header in 8 bytes, that
 * header, and the tensors' bytes with no gap. An index maps each tensor's name to its file. */
#pragma once

#include "base/dtype.h"

#define GW_SAFETENSORS_INDEX ".safetensors.index.json"
#define GW_SAFETENSORS_METADATA "__metadata__"
#define GW_SAFETENSORS_MAX_HEADER 100000000

const char *gw_safetensors_dtype(gw_dtype dtype); /* "F32" */

bool gw_safetensors_is_index(const char *path);

/* YAML from files. */
#pragma once

#include <yaml.h>

#include "base/error.h"

/* Loads a file's first document, which is small even with its aliases spelled out. After a success,
 * release it with yaml_document_delete. */
gw_status gw_yaml_load(const char *path, yaml_document_t *document, gw_error *err);

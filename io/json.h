/* JSON from files. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* Parses an object that has no key twice. The caller releases *out, even after a failure. */
gw_status gw_json_parse(const char *path, const char *text, size_t length, json_t **out,
                        gw_error *err);

/* Between the ids that users know and node indices. An index is the rank of its id. */
#pragma once

#include "store/manifest.h"

/* The node's id: a string in the store, or a number written to digits. */
const char *gw_node_id(const gw_node_type *type, uint64_t node, char digits[static 24]);

/* The index of the node with this id, or -1. A number and its plain decimal are the same id. */
int64_t gw_node_index(const gw_node_type *type, int64_t id);
int64_t gw_node_index_text(const gw_node_type *type, const char *id, size_t length);

/* Dividing a store's rows among shards, and a shard's among ranks. */
#pragma once

#include "store/manifest.h"

/* Piece i of so many, of about equal length. It ends where a part does, if one ends nearby. */
gw_slots gw_slots_piece(const gw_node_type *type, gw_slots slots, size_t i, size_t pieces);

/* Whether shards divide it. A single number for each node is kept whole: samplers draw by those. */
bool gw_tensor_is_divisible(const gw_named_array *tensor);

/* Equal for copies of a store and for its shards, and for no others. */
uint64_t gw_manifest_identity(const gw_manifest *manifest);

/* Fails for a shard. action is what cannot be done to one: "changed". */
gw_status gw_manifest_check_whole(const gw_manifest *manifest, const char *action, gw_error *err);

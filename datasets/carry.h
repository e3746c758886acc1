/* What a store keeps and what it loses when it is changed. */
#pragma once

#include "datasets/staging.h"

/* Removes the tensors and splits that the options name. Says whether one hid edges. */
gw_status gw_drop_named(gw_manifest *manifest, gw_texts names, bool *hid_edges, gw_error *err);

/* With new edges, a node type keeps its nodes if it keeps a tensor or a split. */
gw_status gw_carry_fix_nodes(gw_staging *staging, gw_error *err);

/* Once the inputs are read: takes over those nodes' ids and splits, and stages their tensors. */
gw_status gw_carry_over(gw_staging *staging, gw_error *err);

/* For a change that makes new arrays from a store's edges, and removes the old ones. */
gw_status gw_carry_verify_edges(gw_staging *staging, gw_error *err);

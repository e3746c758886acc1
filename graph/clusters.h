/* Shrinks a graph for METIS by label propagation with a cap on the clusters' size (Meyerhenke,
 * Sanders and Schulz, 2014). It only ever streams through the sketch. */
#pragma once

#include "graph/sketch.h"

/* Numbers the clusters from 0: at most max_clusters, and mostly of at most max_size nodes. */
gw_status gw_clusters_find(const gw_sketch *sketch, uint32_t max_size, size_t max_clusters,
                           gw_task *task, uint32_t *cluster_of, size_t *count, gw_error *err);

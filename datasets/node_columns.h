/* What each column of a node table is for. An id, a label or a mask is never a feature. */
#pragma once

#include "datasets/selection.h"
#include "formats/items.h"

#define GW_NO_COLUMN SIZE_MAX

typedef enum {
    GW_USE_NONE,
    GW_USE_ID,
    GW_USE_LABEL,
    GW_USE_MASK,
    GW_USE_NUMBER,
    GW_USE_CATEGORY
} gw_use;

typedef struct {
    size_t id, label;
    bool makes_labels;
    const char *tensor; /* that the features make */
    size_t num_features;
    struct {
        gw_use use;
        const char *split; /* of a mask; NULL if its values name the splits */
    } columns[];
} gw_node_columns;

/* For a table, or for a tensor or a split that is text. Sets item->columns. */
gw_status gw_node_columns_find(gw_items *request, gw_item *item, gw_error *err);

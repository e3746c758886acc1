/* Which columns of an edge list are its ends, and what the others are called. */
#pragma once

#include "datasets/selection.h"
#include "store/names.h"

enum { GW_MAX_ATTRIBUTES = 256 };

typedef struct {
    size_t ends[2];
    size_t num_attributes;
    struct {
        size_t column;
        gw_name name;
    } attributes[GW_MAX_ATTRIBUTES];
    bool undirected;   /* the file says so */
    gw_long_name type; /* "a:r:b" if the file names the types of its ends; else empty */
} gw_edge_columns;

/* selection is the user's, or NULL. */
gw_status gw_edge_columns_find(const gw_preview *table, const char *selection,
                               gw_edge_columns *columns, gw_error *err);

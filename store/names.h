/* Finding types, tensors and splits by the names that users write. */
#pragma once

#include "store/manifest.h"

/* "paper:cites:paper", and room for a tensor's name after it. */
typedef struct {
    char text[4 * sizeof(gw_name)];
} gw_long_name;

gw_long_name gw_edge_type_name(const gw_manifest *manifest, size_t type);

/* A name of NULL finds the only type. */
gw_status gw_manifest_node_type(const gw_manifest *manifest, const char *name, size_t *type,
                                gw_error *err);
gw_status gw_manifest_edge_type(const gw_manifest *manifest, const char *name, size_t *type,
                                gw_error *err);

/* For a manifest that started as {0}. A node type of that name may be there already. */
gw_status gw_manifest_add_node_type(gw_manifest *manifest, const char *name, size_t *type,
                                    gw_error *err);
gw_status gw_manifest_add_edge_type(gw_manifest *manifest, size_t source, const char *relation,
                                    size_t destination, size_t *type, gw_error *err);

#define GW_REVERSE_PREFIX "rev_"

/* As gw_edge_type_info has it. */
int gw_manifest_reverse_type(const gw_manifest *manifest, size_t type);

typedef enum { GW_NODE_TENSOR, GW_NODE_SPLIT, GW_EDGE_TENSOR, GW_EDGE_SPLIT } gw_named_kind;

const char *gw_named_kind_text(gw_named_kind kind); /* "edge tensor" */
gw_named_arrays *gw_manifest_list(const gw_manifest *manifest, gw_named_kind kind, size_t type);

typedef struct {
    size_t type; /* of nodes or of edges, as the kind says */
    gw_named_array *item;
} gw_found;

/* name is "TYPE:NAME", or "NAME" if only one type has it. The first refuses a divided tensor. */
gw_status gw_manifest_find(const gw_manifest *manifest, gw_named_kind kind, const char *name,
                           gw_found *found, gw_error *err);
gw_status gw_manifest_find_any(const gw_manifest *manifest, gw_named_kind kind, const char *name,
                               gw_found *found, gw_error *err);

/* Cuts "TYPE:NAME" at its last colon. Returns NAME, and leaves type empty if there is no colon. */
const char *gw_name_split(const char *name, gw_long_name *type);

/* Refuses a name that is not valid or, for a tensor, is that of a batch's field. */
gw_status gw_name_check(gw_named_kind kind, const char *name, gw_error *err);

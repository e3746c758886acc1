/* manifest.json: what a store holds. docs/format.md is its specification. */
#pragma once

#include "graph/csr.h"

enum { GW_FORMAT_VERSION = 1 };

typedef char gw_name[GW_MAX_NAME + 1];

typedef struct {
    gw_name name;
    gw_array_file file;
    int64_t without_in_edges; /* of a split */
} gw_named_array;

typedef struct {
    gw_named_array *items;
    size_t count;
} gw_named_arrays;

typedef struct {
    gw_name name;
    uint64_t count;
    gw_array_file slots;     /* uint32 by index; absent, like the next, in the input's order */
    gw_array_file indices;   /* uint32 by slot */
    gw_array_file bounds;    /* uint32 [parts + 1] */
    gw_array_file ids;       /* int64 by index; absent if they are the indices */
    gw_array_file slot_ids;  /* the same by slot; absent if ids or slots is */
    gw_named_arrays tensors; /* rows by slot */
    gw_named_arrays splits;  /* int64 indices */
    char **class_names;
    size_t num_class_names;
} gw_node_type;

typedef struct {
    gw_name name;
    size_t source, destination; /* node types */
    gw_csr csr;
    gw_named_arrays tensors; /* rows in the order of the CSR */
} gw_edge_type;

/* Starts as {0}. */
typedef struct {
    int version;
    gw_node_type *node_types;
    gw_edge_type *edge_types;
    size_t num_node_types, num_edge_types;
} gw_manifest;

static inline bool gw_present(const gw_array_file *file) {
    return file->name[0] != '\0';
}

/* Whether a tensor, split or type may be called this. */
bool gw_name_is_valid(const char *name);

/* Appends a copy to class_names, which must have room for it. */
gw_status gw_node_type_add_class(gw_node_type *type, const char *name, gw_error *err);

gw_status gw_manifest_write(const gw_manifest *manifest, const gw_file *directory, gw_error *err);

/* Checks the manifest against itself, and opens none of its arrays. */
gw_status gw_manifest_read(gw_manifest *manifest, const gw_file *directory, gw_error *err);

typedef gw_status (*gw_array_visitor)(gw_array_file *file, void *context, gw_error *err);
gw_status gw_manifest_visit(const gw_manifest *manifest, gw_array_visitor visit, void *context,
                            gw_error *err);

/* Closes the arrays too. */
void gw_manifest_free(gw_manifest *manifest);

/* ---- Shared by the reader and the writer ---- */

#define GW_MANIFEST_FILE "manifest.json"
#define GW_MAX_MANIFEST_BYTES (16 * GW_MIB)

/* The file ends with the XXH3 hash of all that comes before this. */
#define GW_MANIFEST_SEAL ",\n  \"checksum\": \"%016" PRIx64 "\"\n}\n"
enum { GW_MANIFEST_SEAL_BYTES = 37 };

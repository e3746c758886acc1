/* manifest.json: what a store holds. docs/format.md is its specification. */
#pragma once

#include "features/table.h"
#include "graph/csr.h"

enum { GW_FORMAT_VERSION = 1, GW_MAX_NAMED = 4096 /* tensors, or splits, of one type */ };

typedef char gw_name[GW_MAX_NAME + 1];

/* Owned strings. Starts as {0}. */
typedef struct {
    char **items;
    size_t count;
} gw_text_list;

/* What an edge split holds out: all edges between the ends of its pairs, or those with its e_id. */
typedef enum { GW_HIDES_NOTHING, GW_HIDES_PAIRS, GW_HIDES_ROWS } gw_hiding;

typedef struct gw_named_array gw_named_array;

typedef struct {
    gw_named_array *items;
    size_t count;
} gw_named_arrays;

/* A tensor or a split. */
struct gw_named_array {
    gw_name name;
    gw_array_file file;
    gw_encoding encoding;             /* of a node tensor */
    gw_text_list columns, categories; /* of a tensor */
    bool divided;                     /* it has only the rows that its shard holds */
    atomic_bool written;              /* it is, or may be, written in place */
    int64_t without_in_edges;         /* of a node split */
    gw_named_arrays tensors;          /* of an edge split */
    gw_hiding hides;
};

typedef struct {
    uint64_t first, end;
} gw_slots;

typedef struct {
    gw_name name;
    uint64_t count;
    gw_slots held; /* in a shard: the slots that its divided tensors have */
    int64_t isolated;
    gw_array_file slots;     /* uint32 by index; absent, like the next, in the input's order */
    gw_array_file indices;   /* uint32 by slot */
    gw_array_file bounds;    /* uint32 [parts + 1] */
    gw_array_file ids;       /* int64 by index; absent if they are the indices, or strings */
    gw_array_file slot_ids;  /* the same by slot; absent if ids or slots is */
    gw_array_file id_starts; /* uint64 by index: where each string id starts in id_text */
    gw_array_file id_text;   /* uint8: the strings, each ending in a zero */
    gw_named_arrays tensors; /* rows by slot */
    gw_named_arrays splits;  /* int64 indices */
} gw_node_type;

typedef struct {
    gw_name name;               /* the relation */
    size_t source, destination; /* node types */
    bool generated;             /* from its reverse, whose edge ids and tensors it shares */
    gw_csr csr;
    gw_named_arrays tensors; /* rows in the order of the CSR */
    gw_named_arrays splits;  /* int64 [count][2] indices */
    /* The same with the edges that the splits hold out; absent if there are none. A store that is
     * opened to show them swaps these with csr and tensors. */
    gw_csr whole_csr;
    gw_named_arrays whole_tensors;
} gw_edge_type;

typedef struct {
    int index, count; /* count is 0 for a whole store */
    uint64_t origin;  /* the identity of the store that it was cut from */
} gw_shard;

/* Starts as {0}. */
typedef struct {
    int version;
    gw_shard shard;
    gw_file file;     /* that it was read from */
    const char *path; /* of the store, for messages; borrowed */
    gw_node_type *node_types;
    gw_edge_type *edge_types;
    size_t num_node_types, num_edge_types;
} gw_manifest;

static inline bool gw_present(const gw_array_file *file) {
    return file->name[0] != '\0';
}

/* Whether a tensor, split or type may be called this. */
bool gw_name_is_valid(const char *name);

/* Appends a copy of length bytes, which must be UTF-8. */
gw_status gw_text_list_add(gw_text_list *list, const char *text, size_t length, gw_error *err);
gw_status gw_text_list_extend(gw_text_list *list, gw_texts texts, gw_error *err);

static inline gw_texts gw_texts_of(gw_text_list list) {
    return (gw_texts){(const char *const *)list.items, list.count};
}

void gw_text_list_free(gw_text_list *list);

/* NULL if there is none. */
gw_named_array *gw_named_find(gw_named_arrays arrays, const char *name);

/* Gives an empty entry of that name, in place of any other. This may move the list's entries. */
gw_status gw_named_put(gw_named_arrays *arrays, const char *name, gw_named_array **out,
                       gw_error *err);
void gw_named_remove(gw_named_arrays *arrays, gw_named_array *item);
void gw_named_arrays_free(gw_named_arrays *arrays);

/* A tensor's dtype and shape as its rows are handed out, and the column that hands them out. */
gw_array gw_tensor_rows(const gw_named_array *tensor);
gw_column gw_tensor_column(const gw_named_array *tensor);

/* Replaces the directory's manifest in one step, once its files are on disk. */
gw_status gw_manifest_write(const gw_manifest *manifest, const gw_file *directory, gw_error *err);

/* Checks the manifest against itself, and opens none of its arrays. */
gw_status gw_manifest_read(gw_manifest *manifest, const gw_file *directory, gw_error *err);

typedef gw_status (*gw_array_visitor)(gw_array_file *file, void *context, gw_error *err);
gw_status gw_manifest_visit(const gw_manifest *manifest, gw_array_visitor visit, void *context,
                            gw_error *err);

/* Of the arrays' files, with their headers. */
size_t gw_manifest_bytes(const gw_manifest *manifest);

/* Maps the arrays. */
gw_status gw_manifest_open_arrays(gw_manifest *manifest, const gw_file *directory, gw_error *err);

/* Closes the arrays too. */
void gw_manifest_free(gw_manifest *manifest);

/* ---- Shared by the reader and the writer ---- */

#define GW_MANIFEST_FILE "manifest.json"
#define GW_MAX_MANIFEST_BYTES (16 * GW_MIB)

/* The file ends with the XXH3 hash of all that comes before this. */
#define GW_MANIFEST_SEAL ",\n  \"checksum\": \"%016" PRIx64 "\"\n}\n"
enum { GW_MANIFEST_SEAL_BYTES = 37 };

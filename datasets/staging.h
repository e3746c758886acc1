/* An import between its inputs and the store.
 *
 * Every reader leaves the same few things here: lists of ids, and arrays of rows, each in the
 * input's own file or in a temporary one. The stages below take them on, in this order. */
#pragma once

#include "formats/items.h"
#include "graph/csr_writer.h"
#include "io/dictionary.h"
#include "store/names.h"

/* Ids of one node type, as they were read. */
typedef struct gw_id_list {
    size_t type;
    bool defines;  /* its ids make nodes; the others' must be among those */
    bool tokens;   /* ids holds the dictionary's tokens, or a fixed type's indices */
    bool measured; /* least and most are known */
    bool checked_later, may_be_mask, is_mask;
    int64_t least, most;
    gw_source ids;
    gw_source nodes;           /* their indices, once the nodes are numbered */
    const gw_preview *preview; /* with column, where they stand in a text file */
    size_t column;
    struct gw_id_list *next;
} gw_id_list;

/* A tensor or a split. An edge split called "SPLIT/NAME" is a tensor of that split. */
typedef struct gw_staged {
    gw_named_kind kind;
    size_t type;
    const char *name;
    const gw_item *item;
    gw_source rows; /* of a node split: a value for each key, which picks those equal to wanted */
    int64_t wanted;
    gw_id_list *keys[2]; /* the node of each row, or the ends of each edge; NULL by position */
    gw_source row_of;    /* in place of keys: the row of each node */
    gw_text_list columns, categories;
    gw_encoding encoding;
    bool labels, may_lack_rows;
    struct gw_staged *next;
} gw_staged;

typedef struct {
    const gw_node_type *fixed; /* the nodes are these, from a store */
    bool by_position, counted, strings;
    const gw_item *table;  /* that lists all the nodes, if one does */
    gw_id_list *row_order; /* of a table with only ids: arrays have their rows in that order */
    const char *why;       /* where the count came from, for messages */
    gw_dictionary dictionary;
} gw_staged_nodes;

typedef struct {
    gw_id_list *ends[2];
    bool undirected;
} gw_staged_edges;

typedef struct {
    gw_items request;
    gw_workspace space;
    const gw_import_options *options;
    const gw_file *directory;
    gw_manifest *manifest;  /* that is being made or changed */
    const gw_manifest *old; /* of a store whose edges are being replaced */
    bool has_edges;         /* a graph is being made, not added to */
    gw_staged_nodes *nodes; /* by type */
    gw_staged_edges *edges;
    gw_id_list *lists;
    gw_staged *staged;
    bool again; /* the reading met a string among numbers */
} gw_staging;

/* Recognises the inputs, settles the types, and finds what each text column is for. */
gw_status gw_staging_declare(gw_staging *staging, gw_error *err);
gw_status gw_staging_read(gw_staging *staging, gw_error *err);
gw_status gw_staging_narrow(gw_staging *staging, gw_error *err);
gw_status gw_staging_number_nodes(gw_staging *staging, gw_error *err);
gw_status gw_staging_write_topology(gw_staging *staging, gw_error *err);
gw_status gw_staging_write_node_arrays(gw_staging *staging, gw_error *err);
gw_status gw_staging_write_edge_tensors(gw_staging *staging, gw_error *err);
gw_status gw_staging_hold_out(gw_staging *staging, bool afresh, gw_error *err);
gw_status gw_staging_take_census(gw_staging *staging, bool new_edges, gw_error *err);
void gw_staging_free(gw_staging *staging);

/* ---- For the stages ---- */

gw_status gw_read_edges(gw_staging *staging, gw_item *item, gw_error *err);
gw_status gw_read_edge_tensor(gw_staging *staging, gw_item *item, gw_error *err);
gw_status gw_read_edge_split(gw_staging *staging, gw_item *item, gw_error *err);
gw_status gw_read_nodes(gw_staging *staging, gw_item *item, gw_error *err);

gw_status gw_stage_ids(gw_staging *staging, size_t type, bool defines, gw_id_list **out,
                       gw_error *err);

/* Refuses a name that is taken. */
gw_status gw_stage(gw_staging *staging, const gw_item *item, gw_named_kind kind, size_t type,
                   const char *name, gw_staged **out, gw_error *err);
void gw_staged_free(gw_staged *staged);
gw_staged *gw_staged_find(const gw_staging *staging, gw_named_kind kind, size_t type,
                          const char *name);

/* Says how many nodes a type has, or checks that against what was said before. */
gw_status gw_staging_count(gw_staging *staging, size_t type, uint64_t count, const char *label,
                           gw_error *err);

/* Passes a node split's indices to the sink. */
gw_status gw_staged_list_nodes(gw_staging *staging, const gw_staged *split, gw_sink sink,
                               gw_error *err);

/* Writes rows, or those of them that picks names, as a new file of the store. */
gw_status gw_staging_write(gw_staging *staging, const char *what, size_t type,
                           const gw_source *rows, const gw_source *picks, gw_array_file *file,
                           gw_error *err);
gw_status gw_staging_open_writer(gw_staging *staging, const char *what, size_t type, gw_array row,
                                 gw_array_file *file, gw_array_writer *writer, gw_error *err);

/* Maps a file that was just written. Does nothing if it is mapped or absent. */
gw_status gw_staging_map(const gw_staging *staging, gw_array_file *file, gw_error *err);

gw_csr_target gw_csr_target_of(gw_workspace space, const gw_file *directory,
                               const gw_manifest *manifest, size_t type);

/* What an import is asked to read: the caller's inputs, and those of a publisher's folder. */
#pragma once

#include "formats/input.h"

/* In the order in which they are read. */
typedef enum {
    GW_ITEM_COUNT,
    GW_ITEM_TABLE,
    GW_ITEM_TENSOR,
    GW_ITEM_EDGES,
    GW_ITEM_SPLIT,
    GW_ITEM_EDGE_TENSOR,
    GW_ITEM_EDGE_SPLIT,
    GW_ITEM_KINDS
} gw_item_kind;

typedef struct gw_item {
    gw_item_kind kind;
    const char *name; /* with its type, if any; of a count or a table, only the type. May be "". */
    gw_opened input;
    gw_opened second; /* optional: a tensor's nodes, or the destinations of an edge split */
    const char *rule; /* in place of input: an edge split's share or cut-off */
    gw_node_table table;
    int64_t count;
    bool published; /* text has no header and no id column, and nodes go by position */
    bool doubled;   /* each row stands for an edge and then its reverse */
    bool labels, has_header;

    size_t type;          /* once the types are known */
    const char *own_name; /* likewise */
    void *columns;        /* what the columns of a text table are for */
    struct gw_item *next;
} gw_item;

typedef struct {
    gw_workspace space;
    const gw_import_options *options;
    gw_arena arena;
    gw_item *first;
    size_t count;
} gw_items;

static inline bool gw_input_is_given(const gw_input *input) {
    return input->path || input->array.data || input->array.ndim;
}

/* Lists the options' inputs, and finds their files. */
gw_status gw_items_from_options(gw_items *request, gw_error *err);
void gw_items_free(gw_items *request);

/* Adds an item for a file, and copies its texts. A publisher's path is taken literally. */
gw_status gw_items_add(gw_items *request, gw_item item, const char *path, gw_item **out,
                       gw_error *err);

void gw_items_note(const gw_items *request, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

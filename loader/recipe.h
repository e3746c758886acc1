/* A loader's options, checked and resolved against a store. */
#pragma once

#include "base/rank_set.h"
#include "sampler/derived.h"
#include "sampler/scheme.h"

typedef struct {
    const char *name; /* without its type's */
    gw_array row;     /* its dtype and shape */
    const gw_named_array *stored;
    bool reduced; /* narrow, or with rows omitted, and so not as a lookup gives it */
} gw_tensor_kind;

typedef struct {
    gw_tensor_kind items[GW_MAX_TENSORS];
    size_t count;
} gw_tensor_kinds;

typedef struct {
    gw_table borrowed; /* the caller's tensors, by index */
    bool has_indices, has_ids;
    gw_tensor_kinds tensors; /* the store's, then the borrowed */
} gw_node_recipe;

typedef struct {
    gw_table *values;
    size_t id_bytes; /* 0 without e_id */
    gw_tensor_kinds tensors;
} gw_edge_recipe;

/* How much of a table the samplers read for one batch. */
typedef enum { GW_FOR_SEEDS, GW_ONCE, GW_EACH_HOP, GW_EACH_STEP } gw_reach;

typedef struct gw_use {
    gw_table table;
    gw_reach reach;
    struct gw_use *next;
} gw_use;

/* The ranks that divide the node tables among them, in the order of their ranges. */
typedef struct {
    size_t count, own;
    const uint32_t *ranks;
    const uint32_t *firsts; /* [types][count + 1] slots */
    size_t section;         /* the most bytes that one sends another at a time */
} gw_owners;

enum { GW_RECORD_HEAD_BYTES = 12 }; /* at most, beside a row that is sent */

static inline const uint32_t *gw_owners_firsts(const gw_owners *owners, size_t type) {
    return owners->firsts + type * (owners->count + 1);
}

typedef struct {
    gw_rank_set slots; /* empty if nothing is omitted */
    size_t type, tensor, column;
} gw_omission;

/* Starts as {0}, and must not move. */
typedef struct {
    gw_store *store;
    gw_scheme scheme;
    gw_random random;
    gw_allocator allocator;
    gw_resources watcher; /* only its progress, and only until the loader is made */
    size_t num_node_types, num_edge_types;
    gw_table *nodes; /* by type: indices and ids, where the store has them, then its tensors */
    gw_table *own;   /* what this rank reads of those: all, unless they are divided */
    gw_owners owners;
    gw_omission omitted;
    gw_node_recipe *node_types;
    gw_edge_recipe *edge_types;
    gw_use *uses;        /* the tables that the samplers read */
    gw_time_scale times; /* of the graph */
    size_t longest_row;  /* bytes, of the rows that are read whole; 0 if none is */
    gw_arena arena;

    /* Set by gw_recipe_seal. */
    gw_column **columns; /* of nodes and uses */
    size_t num_columns;
    size_t sweep_minimum; /* the least memory for a sweep over any of its tables */
} gw_recipe;

/* All but the seeds, which gw_seeds_init adds. */
gw_status gw_recipe_init(gw_recipe *recipe, gw_store *store, const gw_loader_options *options,
                         gw_error *err);

/* Ends the adding of tables. All columns start resident. */
gw_status gw_recipe_seal(gw_recipe *recipe, gw_error *err);
void gw_recipe_free(gw_recipe *recipe);

/* Has a sealed recipe read only its own range of the node tables. The rest comes from others. */
gw_status gw_recipe_divide(gw_recipe *recipe, gw_owners owners, gw_error *err);

static inline bool gw_recipe_is_divided(const gw_recipe *recipe) {
    return recipe->own != recipe->nodes;
}

/* The omission from this node type, or NULL. */
static inline const gw_omission *gw_recipe_omission(const gw_recipe *recipe, size_t type) {
    return recipe->omitted.slots.count > 0 && recipe->omitted.type == type ? &recipe->omitted
                                                                           : NULL;
}

void gw_recipe_set_resident(const gw_recipe *recipe, bool resident);

/* What its files are charged, and those among them that are not resident. */
size_t gw_recipe_stored_bytes(const gw_recipe *recipe);
size_t gw_recipe_swept_bytes(const gw_recipe *recipe);

/* ---- For the files that make a recipe ---- */

/* The recipe's copy of a table, which it shares among all uses of the same first column. */
gw_status gw_recipe_use(gw_recipe *recipe, const gw_table *table, gw_reach reach, gw_table **out,
                        gw_error *err);

/* Adds a tensor to the batches' nodes or edges of a type. stored may be NULL. */
gw_status gw_recipe_add_tensor(gw_recipe *recipe, gw_named_kind kind, size_t type,
                               gw_tensor_kind tensor, gw_column column, gw_error *err);

/* "type:name" */
gw_long_name gw_qualified_name(const char *type, const char *name);

/* tensors.c */
gw_status gw_recipe_add_tensors(gw_recipe *recipe, const gw_loader_options *options, gw_error *err);

/* Of the node tensors that come from the store. */
size_t gw_recipe_count_stored(const gw_recipe *recipe, bool only_divided);

/* topology.c */
gw_status gw_recipe_add_hops(gw_recipe *recipe, const gw_sample_options *options, gw_error *err);
gw_status gw_recipe_add_walks(gw_recipe *recipe, const gw_loader_options *options, gw_error *err);

/* Speeds up an epoch of so many walks, if that is worth what it takes to build. */
gw_status gw_recipe_add_leaps(gw_recipe *recipe, size_t walks, gw_error *err);

/* The type that holds the reverses of this one's edges, as gw_link_options has it; or -1. */
int gw_opposite_type(const gw_manifest *manifest, size_t type);

/* The in-edges of a type, for looking edges up: in the order of their times, if the edges have
 * those, and otherwise as stored. */
gw_status gw_recipe_known_edges(gw_recipe *recipe, size_t type, const char *time, bool held_out,
                                gw_adjacency *known, gw_error *err);

/* norms.c */
gw_status gw_recipe_add_norms(gw_recipe *recipe, const gw_loader_options *options, gw_error *err);

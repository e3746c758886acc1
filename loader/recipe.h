/* A gw_sample_options, checked and resolved against a store. */
#pragma once

#include "base/random.h"
#include "store/store.h"

typedef struct {
    gw_name name;
    gw_array row; /* its dtype and shape */
} gw_tensor_kind;

typedef struct {
    gw_store *store;
    int64_t fanouts[GW_MAX_HOPS];
    int hops;
    bool replace, resample;
    gw_random random;
    gw_allocator allocator;
    gw_table ranges;   /* of each slot's in-edges */
    gw_table edges;    /* sources, then edge ids if they are wanted */
    gw_table nodes;    /* indices and ids, where the store has them, then its tensors */
    gw_table borrowed; /* the caller's tensors, by index */
    bool has_indices, has_ids;
    gw_tensor_kind tensors[GW_MAX_TENSORS]; /* the store's, then the borrowed */
    size_t num_tensors;
} gw_recipe;

/* All columns start resident. */
gw_status gw_recipe_init(gw_recipe *recipe, gw_store *store, const gw_sample_options *options,
                         gw_error *err);

static inline size_t gw_recipe_edge_id_bytes(const gw_recipe *recipe) {
    return recipe->edges.count > 1 ? recipe->edges.columns[1].width : 0;
}

/* The store's columns that the recipe reads, in all three tables. */
enum { GW_RECIPE_COLUMNS = GW_MAX_COLUMNS + 3 };
size_t gw_recipe_columns(gw_recipe *recipe, gw_column *columns[GW_RECIPE_COLUMNS]);

size_t gw_recipe_stored_bytes(gw_recipe *recipe);
void gw_recipe_set_resident(gw_recipe *recipe, bool resident);

/* The least memory for a sweep over any of its tables; 0 if nothing is swept. */
size_t gw_recipe_sweep_minimum(const gw_recipe *recipe);

/* The bytes of one node's tensors. */
size_t gw_recipe_row_bytes(const gw_recipe *recipe);

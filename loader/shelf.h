/* The derived arrays of one store handle. Each is built once, and kept until the store is closed.
 */
#pragma once

#include "loader/recipe.h"

/* What tells apart those that one function builds from one CSR. */
typedef struct {
    const gw_named_array *tensor; /* If it is being written, they are built anew each time. */
    double numbers[5];
    uint64_t seed;
} gw_shelf_mark;

typedef struct gw_shelved {
    gw_derived arrays;
    gw_derive_fn build;
    const gw_csr *csr;
    bool weights;
    gw_shelf_mark mark;
    struct gw_shelved *next;
} gw_shelved;

/* To build them, it may make other loaders give up what they have read ahead. They count
 * toward the scratch size, if there is one. */
gw_status gw_shelf_get(const gw_recipe *recipe, gw_derive_fn build, const gw_derivation *from,
                       gw_shelf_mark mark, const gw_derived **out, gw_error *err);

void gw_shelf_free(gw_shelved *shelf);

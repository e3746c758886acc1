/* The hot rows of all node types, chosen together. */
#pragma once

#include "features/hot_rows.h"
#include "loader/plan.h"

typedef struct {
    gw_hot_rows *types[GW_MAX_TYPES]; /* NULL for a type that has none */
    size_t bytes;
    int64_t evidence; /* the batches that they were chosen from */
    double miss_rate; /* the expected share of a batch's swept bytes that are not here */
} gw_hot_set;

/* From the rows that these jobs want, given so much for them and the window. *out stays NULL if
 * none are worth their memory. */
gw_status gw_hot_set_choose(const gw_recipe *recipe, const gw_demand *demand, gw_job *const *jobs,
                            size_t count, size_t memory, size_t scratch, gw_hot_set **out,
                            gw_error *err);
void gw_hot_set_destroy(gw_hot_set *hot);

/* These three accept NULL, as an empty set. */
gw_hot_rows *gw_hot_set_rows(const gw_hot_set *hot, size_t type);
size_t gw_hot_set_bytes(const gw_hot_set *hot);
bool gw_hot_set_filled(const gw_hot_set *hot);

/* Whether they were made for the same swept columns. */
bool gw_hot_set_serves(const gw_hot_set *hot, const gw_recipe *recipe);

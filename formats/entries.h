/* A matrix as a list of entries. As a graph, entry (i, j) is the edge from i to j. */
#pragma once

#include "formats/input.h"

/* Starts as {0}. */
typedef struct {
    uint64_t shape[2];
    gw_source at[2];  /* each entry's row and column, from 0; closed if the matrix is dense */
    gw_source values; /* closed if there are none */
    gw_source node_sizes, node_weights; /* of a METIS file that has them */
} gw_entries;

gw_status gw_entries_read(gw_workspace space, gw_opened *input, gw_entries *entries, gw_error *err);
void gw_entries_free(gw_entries *entries);

/* The dense matrix, in which repeated entries add up. */
gw_status gw_entries_fill(gw_workspace space, const gw_entries *entries, gw_source *out,
                          gw_error *err);

/* ---- For the readers ---- */

/* Gives each of count entries the number of its row, from where the rows start. */
gw_status gw_expand_offsets(gw_workspace space, const gw_source *offsets, size_t count,
                            gw_source *rows, gw_error *err);

gw_status gw_scipy_read(gw_workspace space, const gw_part *archive, gw_entries *entries,
                        gw_error *err);
gw_status gw_matrix_market_read(gw_workspace space, gw_preview *preview, gw_entries *entries,
                                gw_error *err);
gw_status gw_metis_read(gw_workspace space, const gw_part *part, gw_entries *entries,
                        gw_error *err);

bool gw_is_metis(const gw_preview *preview);

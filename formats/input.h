/* An input whose files are found and whose format is known. */
#pragma once

#include "text/preview.h"

typedef enum {
    GW_FORMAT_MEMORY,
    GW_FORMAT_TEXT,
    GW_FORMAT_NPY,
    GW_FORMAT_NPZ,
    GW_FORMAT_RAW,
    GW_FORMAT_SAFETENSORS,
    GW_FORMAT_GRAPHZERO_DENSE,
    /* These list the entries of a matrix, and know its size. */
    GW_FORMAT_SCIPY,
    GW_FORMAT_MATRIX_MARKET,
    GW_FORMAT_METIS,
    GW_FORMAT_GRAPHZERO_GRAPH
} gw_format;

/* Starts with name, and array or what gw_parts_find gives. */
typedef struct {
    const char *name;
    gw_array array;
    gw_part *parts;
    const char *selection;
    gw_format format;
    gw_preview preview; /* of the formats that are text */
} gw_opened;

/* A METIS file looks like any table of numbers, so only edges are tried as one. */
gw_status gw_opened_recognise(gw_opened *input, bool edges, gw_arena *arena, gw_error *err);
void gw_opened_free(gw_opened *input);

static inline bool gw_opened_is_matrix(const gw_opened *input) {
    return input->format >= GW_FORMAT_SCIPY;
}

static inline const char *gw_opened_label(const gw_opened *input) {
    return input->parts ? input->parts->path : input->name;
}

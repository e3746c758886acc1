/* Reading a text table's columns into arrays. */
#pragma once

#include "base/interner.h"
#include "text/preview.h"

typedef enum {
    GW_READ_IDS, /* whole numbers; one with leading zeros is a string, and stops the reading */
    GW_READ_POSITIONS, /* whole numbers */
    GW_READ_NAMES,     /* strings that are not empty, as tokens */
    GW_READ_WORDS,     /* any strings, as tokens */
    GW_READ_NUMBERS
} gw_reading;

typedef gw_status (*gw_tokens_fn)(void *context, const gw_key *keys, size_t count, uint64_t *tokens,
                                  gw_error *err);

/* One array, from one column or, for numbers, from several. */
typedef struct {
    gw_reading reading;
    const size_t *columns;
    size_t count;
    bool matrix; /* one column too gives two dimensions */
    /* Numbers are stored as whole while all of them are, and otherwise as real. */
    gw_dtype whole, real;
    gw_tokens_fn tokens; /* called in the order of the rows */
    void *context;

    gw_source *rows;     /* gets the array. Ids that fit are uint32, and tokens uint64. */
    int64_t least, most; /* of the ids */
    bool met_string;     /* the ids should be read again, as names */
} gw_text_output;

/* Columns that no output takes are skipped. */
gw_status gw_text_read(gw_workspace space, const gw_preview *preview, gw_text_output *outputs,
                       size_t count, gw_error *err);

/* Finds a row again, and fails with "path:line: " and its value between before and after. */
gw_status gw_text_fail_at(gw_workspace space, const gw_preview *preview, size_t row, size_t column,
                          gw_status status, const char *before, const char *after, gw_error *err);

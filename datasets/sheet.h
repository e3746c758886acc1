/* One pass over a text table: say which columns are wanted as what, and then read them all. */
#pragma once

#include "datasets/staging.h"
#include "text/reader.h"

/* Starts with the first two set. */
typedef struct {
    gw_staging *staging;
    const gw_preview *table;
    gw_buffer outputs; /* gw_text_output */
    struct gw_wanted *wanted;
    size_t count;
} gw_sheet;

gw_status gw_sheet_want_ids(gw_sheet *sheet, size_t column, gw_id_list *list, gw_error *err);

/* As int64 if all are whole numbers and whole is set; else as real. */
typedef struct {
    const size_t *columns;
    size_t count;
    bool matrix, whole;
    gw_dtype real;
} gw_numbers;

gw_status gw_sheet_want_numbers(gw_sheet *sheet, gw_numbers numbers, gw_source *rows,
                                gw_error *err);

/* As int64 positions among the categories, which are sorted, and -1 for a missing value. */
typedef struct {
    size_t column, limit;
    bool words_for_missing;    /* NA and its kin are missing too, not only an empty field */
    const gw_text_list *known; /* optional: the categories must be these */
} gw_categories;

gw_status gw_sheet_want_categories(gw_sheet *sheet, gw_categories how, gw_source *rows,
                                   gw_text_list *categories, gw_error *err);

/* One column as numbers at their full precision, or as categories if it is text. */
gw_status gw_sheet_want_column(gw_sheet *sheet, size_t column, const gw_text_list *known,
                               gw_staged *tensor, gw_error *err);

gw_status gw_sheet_read(gw_sheet *sheet, gw_error *err);
void gw_sheet_free(gw_sheet *sheet);

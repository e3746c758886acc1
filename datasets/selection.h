/* A user's list of columns, such as "from,to,weight=3,5-9,-comment". */
#pragma once

#include "text/preview.h"

typedef struct {
    gw_text name;       /* before an = sign; may be empty */
    size_t first, last; /* columns, from 0 */
    bool left_out;
} gw_choice;

/* Reads the next entry of *list, which becomes NULL after the last. A name counts before a number.
 */
gw_status gw_choice_next(const gw_preview *table, const char **list, gw_choice *choice,
                         gw_error *err);

/* For a list of one column. */
gw_status gw_choose_column(const gw_preview *table, const char *list, size_t *column,
                           gw_error *err);

/* Its heading, or "column3". */
typedef struct {
    char text[256];
} gw_column_name;

gw_column_name gw_column_name_of(const gw_preview *table, size_t column);

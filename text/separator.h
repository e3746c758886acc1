/* Telling a table's separator and width from its first lines. */
#pragma once

#include "text/fields.h"

enum { GW_SAMPLE_ROWS = 512 };

/* Sets the dialect's separator, and returns how many fields most lines have. */
size_t gw_choose_separator(gw_text head, bool list, gw_dialect *dialect);

bool gw_starts_with_digit(gw_text text);

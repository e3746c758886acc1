/* Text in CSV files. gw_csv_escape itself is public. */
#pragma once

#include <string.h>

#include "graphwell.h"

/* Whether a spreadsheet would run the text as a formula, were any leading apostrophes gone. Such
 * text is written quoted and with one apostrophe more, which the reader takes off again. */
static inline bool gw_csv_needs_guard(const char *text, size_t length) {
    size_t at = 0;
    while (at < length && text[at] == '\'')
        at++;
    return at < length && text[at] && strchr("=+-@\t\r", text[at]);
}

#include "base/csv.h"

size_t gw_csv_escape(const char *text, char *out) {
    size_t length = strlen(text);
    bool guarded = gw_csv_needs_guard(text, length);
    if (!guarded && !strpbrk(text, "\",;|#% \t\r\n"))
        return (size_t)(stpcpy(out, text) - out);
    char *end = stpcpy(out, guarded ? "\"'" : "\"");
    for (; *text; *end++ = *text++)
        if (*text == '"')
            *end++ = '"';
    return (size_t)(stpcpy(end, "\"") - out);
}

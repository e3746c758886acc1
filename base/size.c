/* Byte counts as people write them. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"

static const char prefixes[] = "KMGTP";

gw_status gw_parse_size(const char *text, size_t *bytes, gw_error *err) {
    /* Not strtod, whose decimal mark follows the host program's locale. */
    const char *c = text;
    double value = 0, place = 1;
    for (; isdigit((unsigned char)*c); c++)
        value = value * 10 + (*c - '0');
    if (*c == '.')
        for (c++; isdigit((unsigned char)*c); c++)
            value += (*c - '0') * (place /= 10);
    c += strspn(c, " ");
    const char *prefix = *c ? strchr(prefixes, toupper((unsigned char)*c)) : NULL;
    if (prefix) {
        value *= (double)(1ULL << (10 * (prefix - prefixes + 1)));
        c += 1 + (tolower((unsigned char)c[1]) == 'i');
    }
    if ((*c && strcasecmp(c, "b") != 0) || value < 1 || value >= 0x1p62)
        return gw_fail(err, GW_EINVAL, "'%s' is not a size such as 512M or 4G", text);
    *bytes = (size_t)value;
    return GW_OK;
}

gw_size_text gw_format_size(size_t bytes) {
    gw_size_text size;
    double value = (double)bytes;
    int power = 0;
    for (; value >= 1024 && prefixes[power]; power++)
        value /= 1024;
    if (power == 0)
        snprintf(size.text, sizeof size.text, "%zu B", bytes);
    else
        snprintf(size.text, sizeof size.text, "%.*f %ciB", (value < 10) + (value < 100), value,
                 prefixes[power - 1]);
    return size;
}

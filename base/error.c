#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The bytes of the character at text if it is well-formed UTF-8 that only prints, and else 0. Not
 * mbrtowc and iswprint, which follow the host program's locale. */
static size_t printable_bytes(const unsigned char *text) {
    static const uint32_t least[] = {0, ' ', 0xa0, 0x800, 0x10000};
    size_t bytes = *text < 0x80 ? 1 : *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    uint32_t code = bytes == 1 ? *text : *text & 0xffU >> bytes;
    for (size_t i = 1; i < bytes; code = code << 6 | (text[i++] & 0x3f))
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    bool breaks_or_reorders =
        (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool is_character = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    return code >= least[bytes] && code != 0x7f && is_character && !breaks_or_reorders ? bytes : 0;
}

/* Messages quote users' files, whose bytes must not steer a terminal or start a new line. */
static void make_printable(unsigned char *text) {
    for (size_t bytes; *text; text += bytes ?: 1)
        if (!(bytes = printable_bytes(text)))
            *text = '?';
}

gw_status gw_fail(gw_error *err, gw_status status, const char *format, ...) {
    if (!err)
        return status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    make_printable((unsigned char *)err->message);
    return err->status = status;
}

gw_status gw_fail_errno(gw_error *err, int code, const char *path, const char *action) {
    gw_status status = code == ENOENT   ? GW_ENOENT
                       : code == EEXIST ? GW_EEXIST
                       : code == ENOMEM ? GW_ENOMEM
                                        : GW_EIO;
    char cause[128];
    return gw_fail(err, status, "%s: cannot %s: %s", path, action,
                   strerror_r(code, cause, sizeof cause));
}

gw_status gw_fail_with(gw_error *err, const gw_error *cause) {
    if (err && cause->status != GW_OK)
        *err = *cause;
    return cause->status;
}

gw_status gw_fail_canceled(gw_error *err) {
    return gw_fail(err, GW_ECANCELED, "canceled");
}

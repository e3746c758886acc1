#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

gw_status gw_fail(gw_error *err, gw_status status, const char *format, ...) {
    if (!err)
        return status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    /* Messages quote users' files, whose bytes must not steer a terminal or start a new line. */
    for (char *c = err->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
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

/* Reporting failures. gw_fail itself is public. */
#pragma once

#include <inttypes.h>

#include "graphwell.h"

#define GW_TRY(call)                                                                               \
    do {                                                                                           \
        gw_status tried = (call);                                                                  \
        if (tried != GW_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

/* "path: cannot action: cause", with the status that fits the errno value. */
gw_status gw_fail_errno(gw_error *err, int code, const char *path, const char *action);

/* Passes on an error that was recorded on another thread. */
gw_status gw_fail_with(gw_error *err, const gw_error *cause);

gw_status gw_fail_canceled(gw_error *err);

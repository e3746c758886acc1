/* A directory that appears whole or not at all. It is built beside its destination, under a lock,
 * as .NAME.draft, and renamed when every file is on disk. */
#pragma once

#include <limits.h>

#include "io/file.h"

/* Starts as {0}. */
typedef struct {
    gw_file directory; /* put the files here; no subdirectories */
    gw_file parent;
    char name[NAME_MAX + 1], draft_name[NAME_MAX + 8];
    const char *destination;
    bool locked;
} gw_draft;

/* Fails if the destination exists or another process is writing it. Clears a killed job's files. */
gw_status gw_draft_begin(gw_draft *draft, const char *destination, gw_error *err);
gw_status gw_draft_publish(gw_draft *draft, gw_error *err);

/* Removes the draft, unless it was published. */
void gw_draft_free(gw_draft *draft);

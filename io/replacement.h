/* A file that takes its name in one step, once it is whole. Until then it is .NAME.new beside its
 * destination, under a lock. */
#pragma once

#include <limits.h>

#include "io/file.h"

#define GW_REPLACEMENT_ENDING ".new"

/* Starts as {0}. */
typedef struct {
    gw_file directory, file;
    char name[NAME_MAX + 1], draft_name[NAME_MAX + 8];
    uint64_t bytes;
    bool locked;
} gw_replacement;

/* Fails if another job is writing the same path. Takes over a killed job's draft. */
gw_status gw_replacement_begin(gw_replacement *replacement, const char *path, gw_error *err);

/* The same for a name in an open directory. A link of that name is itself replaced. */
gw_status gw_replacement_begin_in(gw_replacement *replacement, const gw_file *directory,
                                  const char *name, gw_error *err);

gw_status gw_replacement_append(gw_replacement *replacement, const void *data, size_t bytes,
                                gw_error *err);
gw_status gw_replacement_publish(gw_replacement *replacement, gw_error *err);

/* Removes the draft, unless it was published. */
void gw_replacement_free(gw_replacement *replacement);

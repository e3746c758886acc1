/* Reading edge lists and node lists from text. */
#pragma once

#include "base/task.h"
#include "io/file.h"

/* The nodes that ids may name. */
typedef struct {
    const int64_t *ids; /* ascending, or NULL if the ids are the indices */
    uint64_t count;
    const char *why; /* where count came from, for messages */
} gw_universe;

/* Replaces an id by its index, or says in cause why it has none. */
bool gw_universe_index(const gw_universe *universe, int64_t *id, char cause[static 512]);

typedef gw_status (*gw_ids_fn)(void *context, const int64_t *ids, size_t count, gw_error *err);

typedef struct {
    size_t width;                /* ids in a row: 1 or 2 */
    const char *columns;         /* optional, as in gw_import_options */
    const gw_universe *universe; /* if given, indices are passed on in place of ids */
    gw_ids_fn take;              /* gets them in the file's order */
    void *context;
} gw_id_text_options;

gw_status gw_id_text_read(const gw_file *file, gw_id_text_options options, gw_task *task,
                          gw_error *err);

/* The disk under a store: how fast it reads, and emptying its cache. */
#pragma once

#include "cli/console.h"

typedef struct {
    double sequential; /* bytes a second, in requests of 1 MiB */
    double random;     /* reads of 4 KiB a second */
} disk_rates;

/* Reads the store's largest file past the page cache, for about two seconds at most. */
gw_status measure_disk(const char *store, disk_rates *rates, gw_error *err);

/* Drops the store's files from the page cache, except pages that some program has mapped. */
gw_status evict_store(const char *store, gw_error *err);

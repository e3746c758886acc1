#pragma once

#include "cli/loading.h"
#include "graphwell_train.h"

#define OBJECTIVE_CHOICES "auto|single-label|multi-label|link"

#define WHOLE_GRAPH_OPTIONS(settings)                                                              \
    RESOURCE_OPTIONS((settings).store), READER_OPTION(settings),                                   \
        {"scratch", "DIR", TEXT, &(settings).store.scratch,                                        \
         "for temporary files (default: STORE)"},                                                  \
        {"scratch-size", "SIZE", SIZE, &(settings).store.scratch_size, "their limit there"},       \
        CONSOLE_OPTIONS

/* Trains with the loader's settings from the command line. */
gw_status run_training(gw_store *store, const loading *settings, gw_train_options options,
                       gw_train_result *result, gw_error *err);

#pragma once

#include "cli/loading.h"
#include "graphwell_train.h"

#define OBJECTIVE_CHOICES "auto|single-label|multi-label|link"

/* Trains with the loader's settings from the command line. */
gw_status run_training(gw_store *store, const loading *settings, gw_train_options options,
                       gw_train_result *result, gw_error *err);

/* Class labels become int64, with -1 for none. Other targets stay as they are. */
#pragma once

#include "datasets/staging.h"

gw_status gw_labels_settle(gw_staging *staging, gw_staged *labels, gw_error *err);

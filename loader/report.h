#pragma once

#include "loader/run.h"

/* Adds the plan, the counters and the verdict to a report that has the caller's side filled in. */
void gw_report_complete(gw_report *report, const gw_loader_plan *plan, gw_counters *counters);

/* A loader's plan and report, as text and as JSON. */
#pragma once

#include "cli/console.h"

void print_plan(const gw_plan *plan);
void print_report(const gw_report *report);
json_t *plan_json(const gw_plan *plan);
json_t *report_json(const gw_report *report);

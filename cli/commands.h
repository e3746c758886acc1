#pragma once

#include "cli/loading.h"

gw_status import_command(command_line line, gw_error *err);
gw_status generate_command(command_line line, gw_error *err);
gw_status info_command(command_line line, gw_error *err);
gw_status verify_command(command_line line, gw_error *err);
gw_status sample_command(command_line line, gw_error *err);
gw_status train_command(command_line line, gw_error *err);
gw_status bench_command(command_line line, gw_error *err);

/* What a store holds, for import and info. */
void print_contents(const gw_store_info *info);
json_t *contents_json(const gw_store_info *info);

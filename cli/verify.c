#include "cli/commands.h"

static gw_status run(command_line line, gw_error *err) {
    const option options[] = {CONSOLE_OPTIONS};
    SCOPED_STORE store = NULL;
    TRY(gw_store_open(parse_arguments(line, options, COUNT(options)), NULL, &store, err));
    TRY(gw_store_verify(store, &(gw_resources){.progress = show_progress}, err));
    clear_progress();
    const gw_store_info *info = gw_store_describe(store);
    size_t bytes = info->total_bytes;
    for (const gw_node_type_info *type = info->node_types;
         type < info->node_types + info->num_node_types; type++)
        for (const gw_tensor_info *tensor = type->tensors;
             tensor < type->tensors + type->num_tensors; tensor++)
            if (tensor->unsealed) {
                note("note: '%s' has no checksum, since a writer has it open or was killed",
                     tensor->name);
                bytes -= tensor->bytes;
            }
    if (console.json)
        return print_json(json_pack("{sb sI}", "intact", true, "bytes", (json_int_t)bytes), err);
    printf("intact: all %s match their checksums\n", gw_format_size(bytes).text);
    return GW_OK;
}

COMMAND(run, "verify", "STORE", "Check every byte of a store.", "g.gw")

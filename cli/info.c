#include "cli/commands.h"

static gw_status run(command_line line, gw_error *err) {
    loading settings = WORKLOAD_LOADING;
    const option options[] = {BATCH_OPTIONS(settings), LOADING_OPTIONS(settings)};
    SCOPED_STORE store = NULL;
    SCOPED_LOADER loader = NULL;
    TRY(open_store(parse_arguments(line, options, COUNT(options)), &settings, &store, err));
    settings.tensors = default_features(store);
    gw_status status = create_loader(store, &settings, &loader, err);
    if (status != GW_ENOMEM && status != GW_EINVAL) /* Why there is no plan is told below. */
        TRY(status);
    gw_report report = loader ? gw_loader_report(loader) : (gw_report){0};
    if (console.json) {
        json_t *result = contents_json(store);
        json_object_set_new(result, "plan", loader ? plan_json(&report.plan) : json_null());
        return print_json(result, err);
    }
    print_contents(store, true);
    if (loader)
        print_plan(&report.plan);
    else
        printf("plan        none: %s\n", err->message);
    return GW_OK;
}

COMMAND(run, "info", "STORE", "Describe a store, and how a budget would be spent on it.",
        "g.gw --memory 4G")

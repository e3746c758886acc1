#include "cli/loading.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { POLL_MS = 50 };

void close_store(gw_store **store) {
    gw_store_close(*store);
}

void free_loader(gw_loader **loader) {
    gw_loader_free(*loader);
}

gw_status open_store(const char *path, const loading *settings, gw_store **store, gw_error *err) {
    gw_store_options options = settings->store;
    options.io = (gw_io)settings->io;
    return gw_store_open(path, &options, store, err);
}

const char *default_features(const gw_store *store) {
    const gw_tensor_info *tensor;
    return gw_store_tensor(store, "x", &tensor, NULL) == GW_OK ? "x" : "";
}

static gw_status choose_seeds(const gw_store *store, const char *given, gw_loader_options *options,
                              int64_t **nodes, gw_error *err) {
    const gw_split *split;
    const char *name = given ? given : "train";
    if (gw_store_split(store, name, &split, NULL) == GW_OK ||
        (given && access(given, F_OK) != 0 && !strpbrk(given, "./"))) {
        options->split = name;
    } else if (given) {
        int64_t count;
        TRY(gw_store_read_nodes(store, NULL, &(gw_input){.path = given}, nodes, &count, err));
        options->seeds = *nodes;
        options->num_seeds = (size_t)count;
    }
    return GW_OK;
}

gw_status create_loader(gw_store *store, const loading *settings, gw_loader **loader,
                        gw_error *err) {
    const gw_store_info *info = gw_store_describe(store);
    const char *names[GW_MAX_TENSORS + 1];
    char list[COUNT(names) * (GW_MAX_NAME + 1)], *rest;
    size_t count = 0;
    snprintf(list, sizeof list, "%s", settings->tensors ? settings->tensors : "");
    for (char *name = strtok_r(list, ",", &rest); name && count < COUNT(names);
         name = strtok_r(NULL, ",", &rest))
        names[count++] = name;
    for (; !settings->tensors && count < info->node_types->num_tensors && count < COUNT(names);
         count++)
        names[count] = info->node_types->tensors[count].name;
    gw_loader_options options = {.sample = {settings->fanouts.items, settings->fanouts.count,
                                            settings->replace, .edge_ids = settings->edge_ids,
                                            .tensors = names, .num_tensors = count,
                                            .seed = (uint64_t)settings->seed},
                                 .batch_size = settings->batch_size,
                                 .shuffle = (gw_shuffle)settings->shuffle,
                                 .max_batches = settings->batches,
                                 .replay = settings->replay};
    int64_t *nodes = NULL;
    TRY(choose_seeds(store, settings->seeds, &options, &nodes, err));
    gw_status status = gw_loader_create(store, &options, loader, err);
    free(nodes);
    return status;
}

gw_status next_batch(gw_loader *loader, const char *stage, gw_batch **batch, gw_error *err) {
    for (bool ready = false; !ready;) {
        if (!show_progress(NULL, stage, gw_loader_tell(loader).batch, gw_loader_length(loader)))
            gw_loader_cancel(loader);
        TRY(gw_loader_wait(loader, POLL_MS, &ready, err));
    }
    return gw_loader_next(loader, batch, err);
}

void print_plan(const gw_plan *plan) {
    bool in_memory = strcmp(plan->reader, "memory") == 0;
    printf("plan        %s budget, %s%s\n", gw_format_size(plan->budget).text,
           in_memory ? "all in " : "sweeps by ", plan->reader);
    printf("  resident  %-9s topology %s, tensors %s\n", gw_format_size(plan->resident).text,
           plan->topology_resident ? "held" : "swept", plan->tensors_resident ? "held" : "swept");
    printf("  batches   %s\n", gw_format_size(plan->batches).text);
    if (in_memory) {
        printf("  sampling  %s\n", gw_format_size(plan->sampling).text);
        return;
    }
    printf("  sampling  %-9s %s batches together\n", gw_format_size(plan->sampling).text,
           format_count(plan->sampled_together).text);
    printf("  hot rows  %s\n", gw_format_size(plan->hot_rows).text);
    printf("  window    %-9s %s batches share a sweep\n", gw_format_size(plan->window).text,
           format_count(plan->window_batches).text);
    if (plan->scratch)
        printf("  scratch   %s on disk\n", gw_format_size(plan->scratch).text);
}

void print_report(const gw_report *report) {
    printf("time        %.2f s: sampling %.2f, reading %.2f, writing %.2f, gathering %.2f, waiting "
           "for the consumer %.2f\n",
           report->seconds, report->sampling_seconds, report->reading_seconds,
           report->writing_seconds, report->gathering_seconds, report->idle_seconds);
    printf("bytes       %s read and %s written, for %s of rows\n",
           gw_format_size(report->read_bytes).text, gw_format_size(report->written_bytes).text,
           gw_format_size(report->used_bytes).text);
    printf("bottleneck  %s\n", report->bottleneck);
}

json_t *plan_json(const gw_plan *plan) {
    return json_pack("{sI sI sI sI sI sI sI sb sb sI sI ss}", "budget", (json_int_t)plan->budget,
                     "resident", (json_int_t)plan->resident, "batches", (json_int_t)plan->batches,
                     "sampling", (json_int_t)plan->sampling, "hot_rows", (json_int_t)plan->hot_rows,
                     "window", (json_int_t)plan->window, "scratch", (json_int_t)plan->scratch,
                     "topology_resident", plan->topology_resident, "tensors_resident",
                     plan->tensors_resident, "sampled_together", (json_int_t)plan->sampled_together,
                     "window_batches", (json_int_t)plan->window_batches, "reader", plan->reader);
}

json_t *report_json(const gw_report *report) {
    return json_pack(
        "{sI sf sf sf sf sf sf sf sI sI sI ss so}", "batches", (json_int_t)report->batches,
        "seconds", report->seconds, "sampling_seconds", report->sampling_seconds, "reading_seconds",
        report->reading_seconds, "writing_seconds", report->writing_seconds, "gathering_seconds",
        report->gathering_seconds, "idle_seconds", report->idle_seconds, "stalled_seconds",
        report->stalled_seconds, "read_bytes", (json_int_t)report->read_bytes, "written_bytes",
        (json_int_t)report->written_bytes, "used_bytes", (json_int_t)report->used_bytes,
        "bottleneck", report->bottleneck, "plan", plan_json(&report->plan));
}

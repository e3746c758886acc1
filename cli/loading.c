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

static bool has_split(const gw_store *store, const char *type, const char *name) {
    char qualified[4 * GW_MAX_NAME];
    const gw_split *split;
    snprintf(qualified, sizeof qualified, "%s:%s", type ?: "", name);
    return gw_store_split(store, type && !strchr(name, ':') ? qualified : name, &split, NULL) ==
           GW_OK;
}

static gw_status choose_seeds(const gw_store *store, const char *given, gw_loader_options *options,
                              int64_t **nodes, gw_error *err) {
    const gw_store_info *info = gw_store_describe(store);
    size_t first;
    if (options->kind == GW_WALKS && options->walks.metapath.count > 0) {
        TRY(gw_store_edge_type(store, options->walks.metapath.items[0], &first, err));
        options->type = info->node_types[info->edge_types[first].source].name;
    }
    if (given && options->kind != GW_NODES && options->kind != GW_WALKS)
        return gw_fail(err, GW_EINVAL, "--seeds does not go with --links, --clusters or --saint");
    if (!given) {
        if (options->kind == GW_NODES && has_split(store, options->type, "train"))
            options->split = "train";
    } else if (has_split(store, options->type, given) ||
               (access(given, F_OK) != 0 && !strpbrk(given, "./"))) {
        options->split = given;
    } else {
        int64_t count;
        TRY(gw_store_read_nodes(store, options->type, &(gw_input){.path = given}, nodes, &count,
                                err));
        options->seeds = *nodes;
        options->num_seeds = (size_t)count;
    }
    return GW_OK;
}

static gw_status choose_tensors(const gw_store *store, const loading *settings,
                                sampling_memory *memory, gw_sample_options *options,
                                gw_error *err) {
    const char *of_nodes = settings->tensors, *of_edges = settings->sampler.edge_tensors;
    gw_texts nodes = {0}, edges = {0};
    TRY(of_nodes ? split_names(of_nodes, memory, &nodes, err)
                 : list_tensors(store, false, memory, &nodes, err));
    TRY(of_nodes || of_edges ? split_names(of_edges ?: "", memory, &edges, err)
                             : list_tensors(store, true, memory, &edges, err));
    options->tensors = nodes.items;
    options->num_tensors = nodes.count;
    options->edge_tensors = edges.items;
    options->num_edge_tensors = edges.count;
    return GW_OK;
}

gw_status create_loader(gw_store *store, const loading *settings, gw_loader **loader,
                        gw_error *err) {
    __attribute__((cleanup(free_sampling_memory))) sampling_memory memory = {0};
    gw_loader_options options = settings->sampler.direct;
    options.sample.fanouts = settings->fanouts.items;
    options.sample.num_hops = settings->fanouts.count;
    options.sample.replace = settings->replace;
    options.sample.edge_ids = settings->edge_ids;
    options.sample.seed = (uint64_t)settings->seed;
    options.batch_size = settings->batch_size;
    options.shuffle = (gw_shuffle)settings->shuffle;
    options.max_batches = settings->batches;
    options.replay = settings->replay;
    options.progress = show_progress;
    TRY(choose_sampler(&settings->sampler, &memory, &options, err));
    if (options.kind != GW_WALKS)
        TRY(choose_tensors(store, settings, &memory, &options.sample, err));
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

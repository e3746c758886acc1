#include "cli/loading.h"

#include <stdlib.h>
#include <string.h>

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

gw_status read_unless_split(const gw_store *store, const char *type, const char *given,
                            int64_t **nodes, int64_t *count, gw_error *err) {
    *nodes = NULL;
    *count = 0;
    if (has_split(store, type, given))
        return GW_OK;
    gw_status status =
        gw_store_read_nodes(store, type, &(gw_input){.path = given}, nodes, count, err);
    /* A bare word that names no file was meant as a split, whose error lists the choices. */
    return status == GW_ENOENT && !strpbrk(given, "./") ? GW_OK : status;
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
        return GW_OK;
    }
    int64_t count;
    TRY(read_unless_split(store, options->type, given, nodes, &count, err));
    options->split = *nodes ? NULL : given;
    options->seeds = *nodes;
    options->num_seeds = (size_t)count;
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

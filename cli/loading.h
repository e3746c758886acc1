/* The options that every command with a loader shares. */
#pragma once

#include "cli/sampling.h"

typedef struct {
    gw_store_options store;
    int io, shuffle;
    number_list fanouts;
    int64_t batch_size, batches, seed;
    bool replay;
    const char *seeds, *tensors;
    bool replace, edge_ids;
    sampling sampler;
} loading;

enum { WORKLOAD_BATCH_SIZE = 1024 };

#define WORKLOAD_LOADING                                                                           \
    {                                                                                              \
        .shuffle = GW_SHUFFLE_UNIFORM, .fanouts = {{15, 10, 5}, 3},                                \
        .batch_size = WORKLOAD_BATCH_SIZE                                                          \
    }

#define LOADING_OPTIONS(settings)                                                                  \
    {"batch-size", "N", POSITIVE, &(settings).batch_size, "seeds in a batch (default: 1024)"},     \
        {"shuffle", "none|uniform|community", CHOICE, &(settings).shuffle, "order of the seeds"},  \
        {"seed", "N", NATURAL, &(settings).seed, "of the random choices (default: 0)"},            \
        STORE_OPTIONS(settings)

#define READER_OPTION(settings)                                                                    \
    { "io", "auto|mmap|direct", CHOICE, &(settings).io, "reader for what does not fit in memory" }

#define STORE_OPTIONS(settings)                                                                    \
    RESOURCE_OPTIONS((settings).store), READER_OPTION(settings),                                   \
        {"scratch", "DIR", TEXT, &(settings).store.scratch,                                        \
         "save sweeps with temporary files there"},                                                \
        {"scratch-size", "SIZE", SIZE, &(settings).store.scratch_size,                             \
         "default: half the free space"},                                                          \
        CONSOLE_OPTIONS

#define BATCH_OPTIONS(settings)                                                                    \
    {"seeds", "SPLIT|FILE", TEXT, &(settings).seeds, "default: the split train, or every node"},   \
        {"fanouts", "N,N,...", NUMBERS, &(settings).fanouts, "-1 takes all (default: 15,10,5)"}, { \
        "replace", NULL, FLAG, &(settings).replace, "draw with replacement"                        \
    }

#define REPLAY_OPTION(settings)                                                                    \
    { "replay", NULL, FLAG, &(settings).replay, "repeat the first epoch's batches, from scratch" }

#define SCOPED_STORE __attribute__((cleanup(close_store))) gw_store *
#define SCOPED_LOADER __attribute__((cleanup(free_loader))) gw_loader *
void close_store(gw_store **store);
void free_loader(gw_loader **loader);

gw_status open_store(const char *path, const loading *settings, gw_store **store, gw_error *err);

/* "x" if one node type has it, and otherwise "". */
const char *default_features(const gw_store *store);

/* For an option that takes SPLIT|FILE. Leaves *nodes NULL if given stands for a split, and
 * otherwise reads the file as gw_store_read_nodes does. */
gw_status read_unless_split(const gw_store *store, const char *type, const char *given,
                            int64_t **nodes, int64_t *count, gw_error *err);

/* settings->tensors is a list such as "x,y", or NULL for all of nodes and edges. */
gw_status create_loader(gw_store *store, const loading *settings, gw_loader **loader,
                        gw_error *err);

/* Like gw_loader_next, with progress and Ctrl-C. */
gw_status next_batch(gw_loader *loader, const char *stage, gw_batch **batch, gw_error *err);

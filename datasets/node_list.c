/* Reading a list of a store's nodes, through the stages that read a split. */
#include <stdlib.h>

#include "datasets/staging.h"
#include "store/store.h"

typedef struct {
    int64_t **nodes, *count;
} collecting;

static gw_status collect(void *context, const void *nodes, size_t count, gw_error *err) {
    collecting *all = context;
    size_t before = (size_t)*all->count;
    int64_t *grown = reallocarray(*all->nodes, before + count + 1, sizeof *grown);
    if (!grown)
        return gw_fail(err, GW_ENOMEM, "no memory for %zu nodes", before + count);
    memcpy(grown + before, nodes, count * sizeof *grown);
    *all->nodes = grown;
    *all->count += (int64_t)count;
    return GW_OK;
}

static gw_status read_nodes(const gw_store *store, const char *type, gw_input input, collecting all,
                            gw_error *err) {
    gw_task alone = {store->info.memory, 1};
    gw_import_options options = {.splits = &input, .num_splits = 1};
    gw_workspace space = {&alone, store->info.memory};
    /* Without a directory, the stages only read the manifest. */
    GW_SCOPED(gw_staging)
    staging = {{space, &options}, space, &options, .manifest = (gw_manifest *)&store->manifest};
    if (!(input.name = gw_arena_format(&staging.request.arena, err, "%s%snodes", type ? type : "",
                                       type ? ":" : "")))
        return GW_ENOMEM;
    GW_TRY(gw_items_from_options(&staging.request, err));
    GW_TRY(gw_staging_declare(&staging, err));
    GW_TRY(gw_staging_read(&staging, err));
    GW_TRY(gw_staging_number_nodes(&staging, err));
    GW_TRY(collect(&all, "", 0, err));
    return gw_staged_list_nodes(&staging, staging.staged, (gw_sink){collect, &all}, err);
}

gw_status gw_store_read_nodes(const gw_store *store, const char *type, const gw_input *input,
                              int64_t **nodes, int64_t *count, gw_error *err) {
    *nodes = NULL;
    *count = 0;
    gw_status status = read_nodes(store, type, *input, (collecting){nodes, count}, err);
    if (status != GW_OK) {
        free(*nodes);
        *nodes = NULL;
        *count = 0;
    }
    return status;
}

#include "datasets/node_list.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/dtype.h"
#include "io/source.h"
#include "store/store.h"

enum { PIECE = 4096 };

gw_status gw_input_open_text(const gw_input *input, gw_file *file, gw_error *err) {
    if (!input->path)
        return GW_OK;
    GW_TRY(gw_file_open(file, NULL, input->path, O_RDONLY, err));
    const char *ending = strrchr(input->path, '.');
    if (gw_npy_is(file) || (ending && strcmp(ending, ".npy") == 0))
        gw_file_free(file);
    return GW_OK;
}

/* Masks are often saved as numbers. As ids, so many zeros and ones would make no sense. */
static bool could_be_mask(size_t values, const gw_universe *universe) {
    enum { MANY = 16 };
    return values > MANY || (values > 2 && values == universe->count);
}

static gw_status check_for_mask(const gw_source *source, const gw_universe *universe, bool *mask,
                                gw_error *err) {
    size_t rows = gw_source_rows(source);
    bool boolean = source->layout.array.dtype == GW_BOOL;
    *mask = boolean || could_be_mask(rows, universe);
    for (size_t first = 0; *mask && !boolean && first < rows; first += PIECE) {
        int64_t values[PIECE];
        GW_TRY(gw_source_read_integers(source, first, gw_min(PIECE, rows - first), values, err));
        for (size_t i = 0; i < gw_min(PIECE, rows - first); i++)
            *mask &= (uint64_t)values[i] <= 1;
    }
    if (*mask && rows != universe->count)
        return gw_fail(err, GW_EINVAL,
                       "%s: is a mask of %zu values, but there are %" PRIu64 " nodes",
                       source->label, rows, universe->count);
    return GW_OK;
}

static gw_status read_array(const gw_input *input, const gw_universe *universe, gw_ids_fn take,
                            void *context, gw_error *err) {
    GW_SCOPED(gw_source) source = {0};
    GW_TRY(gw_source_open(&source, input, err));
    const gw_array *array = &source.layout.array;
    if (gw_array_row_bytes(array) != gw_dtype_size(array->dtype))
        return gw_fail(err, GW_EINVAL,
                       "%s: has the shape %s, but should be one list of ids or a mask",
                       source.label, gw_array_shape_text(array).text);
    bool mask = false;
    GW_TRY(check_for_mask(&source, universe, &mask, err));
    for (size_t first = 0, rows = gw_source_rows(&source); first < rows; first += PIECE) {
        int64_t values[PIECE];
        size_t length = gw_min(PIECE, rows - first), kept = 0;
        char cause[512];
        GW_TRY(gw_source_read_integers(&source, first, length, values, err));
        for (size_t i = 0; i < length; i++) {
            if (mask && values[i])
                values[kept++] = (int64_t)(first + i);
            else if (!mask && !gw_universe_index(universe, &values[kept++], cause))
                return gw_fail(err, GW_ERANGE, "%s: row %zu: %s", source.label, first + i, cause);
        }
        GW_TRY(take(context, values, kept, err));
    }
    return GW_OK;
}

typedef struct {
    gw_buffer nodes;
    size_t count;
} collection;

static gw_status collect(void *context, const int64_t *nodes, size_t count, gw_error *err) {
    collection *all = context;
    GW_TRY(gw_buffer_grow(&all->nodes, all->count + count, sizeof *nodes, err));
    memcpy((int64_t *)all->nodes.data + all->count, nodes, count * sizeof *nodes);
    all->count += count;
    return GW_OK;
}

typedef struct {
    gw_ids_fn take;
    void *context;
    size_t count, below_two;
} watching;

static gw_status watch(void *context, const int64_t *nodes, size_t count, gw_error *err) {
    watching *seen = context;
    seen->count += count;
    for (size_t i = 0; i < count; i++)
        seen->below_two += nodes[i] < 2;
    return seen->take(seen->context, nodes, count, err);
}

gw_status gw_node_list_read(const gw_input *input, const gw_universe *universe, gw_task *task,
                            gw_ids_fn take, void *context, gw_error *err) {
    GW_SCOPED(gw_file) text = {0};
    GW_TRY(gw_input_open_text(input, &text, err));
    if (!text.path)
        return read_array(input, universe, take, context, err);
    watching seen = {.take = take, .context = context};
    GW_TRY(
        gw_id_text_read(&text, (gw_id_text_options){1, NULL, universe, watch, &seen}, task, err));
    if (could_be_mask(seen.count, universe) && seen.below_two == seen.count)
        return gw_fail(err, GW_EFORMAT,
                       "%s: has only zeros and ones, like a mask; list the ids, "
                       "or save the mask as .npy",
                       text.path);
    return GW_OK;
}

gw_status gw_store_read_nodes(const gw_store *store, const char *type, const gw_input *input,
                              int64_t **nodes, int64_t *count, gw_error *err) {
    size_t t;
    GW_TRY(gw_store_node_type(store, type, &t, err));
    gw_universe universe = {store->info.node_types[t].ids, store->manifest.node_types[t].count,
                            "the store's nodes"};
    gw_task alone = {.threads = 1};
    collection all = {0};
    gw_input named = *input;
    named.name = input->name ? input->name : "nodes";
    *nodes = NULL;
    gw_status status = gw_node_list_read(&named, &universe, &alone, collect, &all, err);
    if (status == GW_OK && !(*nodes = gw_new(all.count, sizeof **nodes, err)))
        status = GW_ENOMEM;
    if (*nodes && all.count > 0)
        memcpy(*nodes, all.nodes.data, all.count * sizeof **nodes);
    *count = *nodes ? (int64_t)all.count : 0;
    gw_buffer_free(&all.nodes);
    return status;
}

#include "loader/replay.h"

#include <fcntl.h>

/* An entry is so many words: where its batch starts in the file, its seeds, and then its nodes and
 * edges of each type. */
static size_t entry_words(size_t node_types, size_t edge_types) {
    return 2 + node_types + edge_types;
}

static gw_status append(gw_replay *replay, const char *directory, const gw_pooled_batch *pooled,
                        gw_error *err) {
    if (!replay->file.path)
        GW_TRY(gw_file_temporary(&replay->file, directory, err));
    const gw_batch *batch = &pooled->batch;
    size_t words = entry_words(batch->num_node_types, batch->num_edge_types);
    GW_TRY(
        gw_buffer_grow(&replay->entries, (size_t)replay->count + 1, words * sizeof(size_t), err));
    GW_TRY(
        gw_file_write(&replay->file, replay->bytes, pooled->block.data, pooled->used_bytes, err));
    size_t *entry = (size_t *)replay->entries.data + (size_t)replay->count++ * words;
    *entry++ = replay->bytes;
    *entry++ = (size_t)batch->batch_size;
    for (size_t t = 0; t < batch->num_node_types; t++)
        *entry++ = (size_t)batch->node_types[t].count;
    for (size_t t = 0; t < batch->num_edge_types; t++)
        *entry++ = (size_t)batch->edge_types[t].count;
    replay->bytes += pooled->used_bytes;
    return GW_OK;
}

gw_status gw_replay_save(gw_replay *replay, gw_ledger *ledger, gw_batch *batch, gw_traffic *written,
                         gw_error *err) {
    size_t bytes = gw_pooled(batch)->used_bytes;
    if (batch->number != replay->count || !gw_ledger_take_scratch(ledger, bytes, bytes))
        return GW_OK;
    double start = gw_now();
    gw_status status = append(replay, ledger->store->scratch, gw_pooled(batch), err);
    if (status == GW_OK)
        gw_traffic_add(written, bytes, start);
    else
        ledger->scratch_used -= bytes;
    return status;
}

gw_status gw_replay_load(const gw_replay *replay, gw_pool *pool, const gw_recipe *recipe,
                         int64_t number, gw_batch **out, gw_error *err) {
    size_t node_types = recipe->num_node_types, edge_types = recipe->num_edge_types;
    const size_t *entry =
        (const size_t *)replay->entries.data + (size_t)number * entry_words(node_types, edge_types);
    gw_sizes sizes = {entry[1]};
    memcpy(sizes.nodes, entry + 2, node_types * sizeof *entry);
    memcpy(sizes.edges, entry + 2 + node_types, edge_types * sizeof *entry);
    gw_batch *batch;
    GW_TRY(gw_pool_take(pool, recipe, &sizes, &batch, err));
    const gw_pooled_batch *pooled = gw_pooled(batch);
    gw_status status =
        gw_file_read(&replay->file, entry[0], pooled->block.data, pooled->used_bytes, err);
    /* Cached, it would only push out the arrays that are meant to stay. */
    posix_fadvise(replay->file.fd, (off_t)entry[0], (off_t)pooled->used_bytes, POSIX_FADV_DONTNEED);
    /* The pointers in the block are to where it was before. */
    gw_batch_lay_out(recipe, &sizes, pooled->block.data, batch);
    gw_batch_abbreviate(batch);
    batch->number = number;
    if (status == GW_OK)
        *out = batch;
    else
        gw_batch_release(batch);
    return status;
}

void gw_replay_free(gw_replay *replay) {
    gw_file_free(&replay->file);
    gw_buffer_free(&replay->entries);
}

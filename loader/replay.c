#include "loader/replay.h"

#include <fcntl.h>

typedef struct {
    gw_batch batch; /* for its numbers */
    uint64_t offset;
} entry;

static gw_status append(gw_replay *replay, const char *directory, const gw_pooled_batch *pooled,
                        gw_error *err) {
    if (!replay->file.path)
        GW_TRY(gw_file_temporary(&replay->file, directory, err));
    GW_TRY(gw_buffer_grow(&replay->entries, (size_t)replay->count + 1, sizeof(entry), err));
    GW_TRY(
        gw_file_write(&replay->file, replay->bytes, pooled->block.data, pooled->used_bytes, err));
    ((entry *)replay->entries.data)[replay->count++] = (entry){pooled->batch, replay->bytes};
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
    const entry *kept = (const entry *)replay->entries.data + number;
    gw_batch *batch;
    GW_TRY(gw_pool_take(pool, recipe, (size_t)kept->batch.batch_size, (size_t)kept->batch.num_nodes,
                        (size_t)kept->batch.num_edges, &batch, err));
    batch->number = number;
    batch->num_hops = kept->batch.num_hops;
    memcpy(batch->node_offsets, kept->batch.node_offsets, sizeof batch->node_offsets);
    memcpy(batch->edge_offsets, kept->batch.edge_offsets, sizeof batch->edge_offsets);
    const gw_pooled_batch *pooled = gw_pooled(batch);
    gw_status status =
        gw_file_read(&replay->file, kept->offset, pooled->block.data, pooled->used_bytes, err);
    /* Cached, it would only push out the arrays that are meant to stay. */
    posix_fadvise(replay->file.fd, (off_t)kept->offset, (off_t)pooled->used_bytes,
                  POSIX_FADV_DONTNEED);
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

/* Reading and writing rows.
 *
 * Rows are copied from the mapping, after any cold ones have been requested in the order of the
 * file. Many cold rows that are only read come by a sweep instead: through the page cache if the
 * tensor fits the budget, so that it warms up, and otherwise past it. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "features/gather.h"
#include "tensors/mapped.h"

#define SHARED_BYTES (512 * GW_KIB) /* Less is copied before a helper has woken. */
#define SWEEP_BYTES (16 * GW_MIB)
enum { AHEAD = 8, FEW_ROWS = 1 << 10, RING_ROWS = 1 << 12, PIECE_ROWS = 1 << 16 };

static size_t row_bytes(const gw_mapped *tensor) {
    return gw_column_out_width(&tensor->column);
}

GW_DISPATCHED static bool narrow_below(const int64_t *ids, size_t count, uint64_t limit,
                                       uint32_t *rows) {
    uint64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        outside |= (uint64_t)ids[i] >= limit;
        rows[i] = (uint32_t)ids[i];
    }
    return !outside;
}

static gw_status find_rows(const gw_mapped *tensor, const int64_t *ids, size_t count,
                           uint32_t *rows, gw_error *err) {
    uint64_t length = (uint64_t)tensor->info.array.shape[0], limit = gw_min(length, GW_MAX_NODES);
    if (tensor->store)
        return gw_store_slots(tensor->store, &tensor->store->manifest.node_types[tensor->type], ids,
                              count, rows, err);
    if (narrow_below(ids, count, limit, rows))
        return GW_OK;
    while ((uint64_t)*ids < limit)
        ids++;
    return gw_fail(err, GW_ERANGE, "%s: row %" PRId64 " is outside [0, %" PRIu64 ")%s",
                   tensor->info.path, *ids, limit, length > limit ? ", the limit of a lookup" : "");
}

gw_status gw_mapped_find_rows(const gw_mapped *tensor, const int64_t *ids, size_t count,
                              gw_buffer *rows, gw_error *err) {
    GW_TRY(gw_buffer_reserve(rows, count, sizeof(uint32_t), err));
    return find_rows(tensor, ids, count, rows->data, err);
}

typedef struct {
    const gw_column *column;
    const uint32_t *rows;
    size_t count;
    void *out;
} gathering;

static void gather(void *context, size_t first, size_t end) {
    const gathering *job = context;
    (void)first, (void)end;
    gw_gather(job->column, job->rows, job->count, job->out);
}

static bool reads_directly(gw_mapped *tensor) {
    if (tensor->store && !gw_store_reads_directly(tensor->store))
        return false;
    pthread_mutex_lock(&tensor->lock);
    gw_array_file *file = &tensor->file;
    if (!tensor->probed_direct &&
        gw_file_reopen(&file->direct, &file->file, O_RDONLY | O_DIRECT, NULL) == GW_OK &&
        gw_reader_probe_direct(file, NULL) != GW_OK)
        gw_file_free(&file->direct);
    tensor->probed_direct = true;
    pthread_mutex_unlock(&tensor->lock);
    return file->direct.path != NULL;
}

static gw_status sweep_rows(gw_mapped *tensor, const gw_array_file *file, bool by_ring,
                            const uint32_t *rows, size_t count, void *out, gw_error *err) {
    gw_table table = {{tensor->column}, 1, (uint64_t)tensor->info.array.shape[0]};
    table.columns[0].file = file;
    size_t memory =
        gw_min(gw_min(gw_mapped_resources(tensor).memory / 16, SWEEP_BYTES), count * 16 * GW_PAGE);
    gw_sweep *sweep;
    GW_TRY(gw_sweep_create((gw_sweep_options){by_ring, gw_max(memory, gw_sweep_minimum(&table))},
                           &sweep, err));
    gw_status status = gw_gather_table(&table, rows, count, (char *[]){out}, sweep, err);
    gw_sweep_destroy(sweep);
    return status;
}

/* The ring submits many reads at once, so this is the direct reader on a file that is not direct.
 */
static gw_status sweep_into_cache(gw_mapped *tensor, const uint32_t *rows, size_t count, void *out,
                                  gw_error *err) {
    GW_SCOPED(gw_file) buffered = {0};
    GW_TRY(gw_file_reopen(&buffered, &tensor->file.file, O_RDONLY, err));
    posix_fadvise(buffered.fd, 0, 0, POSIX_FADV_RANDOM);
    gw_array_file file = tensor->file;
    file.direct = buffered;
    return sweep_rows(tensor, &file, true, rows, count, out, err);
}

static gw_status sweep_past_cache(gw_mapped *tensor, const uint32_t *rows, size_t count, void *out,
                                  gw_error *err) {
    return sweep_rows(tensor, &tensor->file, reads_directly(tensor), rows, count, out, err);
}

static gw_status look_up(gw_mapped *tensor, const int64_t *ids, size_t count, uint32_t *rows,
                         void *out, gw_error *err) {
    GW_TRY(find_rows(tensor, ids, count, rows, err));
    size_t bytes = count * row_bytes(tensor);
    if (bytes == 0)
        return GW_OK;
    bool read_only = tensor->info.mode == GW_MODE_READ;
    bool may_pass_cache = read_only && !tensor->announced.data;
    /* What is mapped counts against a store's budget, even if it was in memory before. */
    if (may_pass_cache && tensor->store && !gw_store_fits(tensor->store))
        return sweep_past_cache(tensor, rows, count, out, err);
    double cold = gw_mapped_cold_share(tensor, rows, count);
    if (may_pass_cache && !tensor->store && cold > 0.5 && count > 1 &&
        gw_array_file_bytes(&tensor->file) > gw_mapped_resources(tensor).memory)
        return sweep_past_cache(tensor, rows, count, out, err);
    if (read_only && cold > 0.5 && count >= RING_ROWS && reads_directly(tensor))
        return sweep_into_cache(tensor, rows, count, out, err);
    if (cold > 0)
        GW_TRY(gw_mapped_warm(tensor, rows, count, err));
    gw_crew_share(gw_mapped_crew(tensor, bytes >= SHARED_BYTES), 1, 1, gather,
                  &(gathering){&tensor->column, rows, count, out});
    return GW_OK;
}

/* The rows are not in a gw_buffer: faulting in a fresh one would add a tenth to a warm lookup. */
gw_status gw_mapped_lookup(gw_mapped *tensor, const int64_t *ids, size_t count, void *out,
                           gw_error *err) {
    uint32_t few[FEW_ROWS], *rows = count <= FEW_ROWS ? few : gw_new(count, sizeof *rows, err);
    gw_status status = rows ? look_up(tensor, ids, count, rows, out, err) : GW_ENOMEM;
    if (rows != few)
        free(rows);
    return status;
}

static gw_status encode_rows(const gw_mapped *tensor, const int64_t *ids, size_t count,
                             const float *values, gw_buffer *encoded, gw_error *err) {
    size_t width = row_bytes(tensor) / sizeof *values;
    GW_TRY(gw_buffer_reserve(encoded, count, tensor->column.width, err));
    for (size_t i = 0; i < count; i++, values += width) {
        size_t good = gw_encode_row(tensor->column.encoding, values, width,
                                    (char *)encoded->data + i * tensor->column.width);
        if (good < width)
            return gw_fail(err, GW_ERANGE, "%s: row %" PRId64 ": %g cannot be stored as %s",
                           tensor->info.path, ids[i], values[good],
                           gw_dtype_name(tensor->info.stored.dtype));
    }
    return GW_OK;
}

gw_status gw_mapped_update(gw_mapped *tensor, const int64_t *ids, size_t count, const void *values,
                           gw_error *err) {
    GW_SCOPED(gw_buffer) found = {0}, encoded = {0};
    GW_TRY(gw_mapped_check_writable(tensor, err));
    GW_TRY(gw_mapped_find_rows(tensor, ids, count, &found, err));
    if (tensor->column.encoding != GW_AS_IT_IS)
        GW_TRY(encode_rows(tensor, ids, count, values, &encoded, err));
    const uint32_t *rows = found.data;
    const char *from = encoded.data ? encoded.data : values;
    char *data = tensor->info.stored.data;
    size_t width = tensor->column.width;
    GW_TRY(gw_mapped_warm(tensor, rows, count, err));
    for (size_t i = 0; i < count && width > 0; i++) {
        gw_prefetch_row(data + rows[gw_min(i + AHEAD, count - 1)] * width, width);
        memmove(data + rows[i] * width, from + i * width, width);
    }
    return GW_OK;
}

static gw_status move_range(gw_mapped *tensor, int64_t first, size_t count, char *rows,
                            bool writing, gw_error *err) {
    uint64_t length = (uint64_t)tensor->info.array.shape[0];
    size_t bytes = row_bytes(tensor);
    if ((uint64_t)first > length || count > length - (uint64_t)first)
        return gw_fail(err, GW_ERANGE, "%s: %zu rows from %" PRId64 " are outside [0, %" PRIu64 ")",
                       tensor->info.path, count, first, length);
    uint64_t offset = gw_mapped_offset(tensor) + (uint64_t)first * bytes;
    if (tensor->info.array.data && tensor->info.mode != GW_MODE_COPY)
        return writing ? gw_file_write(&tensor->file.file, offset, rows, count * bytes, err)
                       : gw_file_read(&tensor->file.file, offset, rows, count * bytes, err);
    GW_SCOPED(gw_buffer) ids = {0};
    GW_TRY(gw_buffer_reserve(&ids, gw_min(count, PIECE_ROWS), sizeof(int64_t), err));
    for (size_t done = 0, piece; done < count; done += piece) {
        piece = gw_min(count - done, PIECE_ROWS);
        for (size_t i = 0; i < piece; i++)
            ((int64_t *)ids.data)[i] = first + (int64_t)(done + i);
        GW_TRY(writing ? gw_mapped_update(tensor, ids.data, piece, rows + done * bytes, err)
                       : gw_mapped_lookup(tensor, ids.data, piece, rows + done * bytes, err));
    }
    return GW_OK;
}

gw_status gw_mapped_read(gw_mapped *tensor, int64_t first, size_t count, void *rows,
                         gw_error *err) {
    return move_range(tensor, first, count, rows, false, err);
}

gw_status gw_mapped_write(gw_mapped *tensor, int64_t first, size_t count, const void *rows,
                          gw_error *err) {
    GW_TRY(gw_mapped_check_writable(tensor, err));
    return move_range(tensor, first, count, (char *)rows, true, err);
}

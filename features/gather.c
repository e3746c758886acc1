/* Gathering is bound by memory latency, so rows are prefetched well ahead. Output that is too
 * large for the cache is streamed past it, which saves reading the destination first. */
#include "features/gather.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/crew.h"

enum { LINES_AHEAD = 128 };
#define PIECE_BYTES (512 * GW_KIB)
#define STREAM_FROM (16 * GW_MIB)

static inline void stream_row(char *out, const char *row, size_t width) {
#ifdef __SSE2__
#pragma GCC unroll 8
    for (size_t i = 0; i < width; i += 16)
        _mm_stream_si128((__m128i *)(out + i), _mm_loadu_si128((const __m128i *)(row + i)));
#else
    memcpy(out, row, width);
#endif
}

GW_SPECIALISED void copy_rows(const gw_column *column, size_t width, bool streaming,
                              const uint32_t *rows, size_t count, char *out) {
    const char *data = column->data;
    size_t stride = column->stride;
    size_t ahead = LINES_AHEAD / gw_ceil_div(gw_min(width, GW_MAX_PREFETCH), GW_CACHE_LINE);
    for (size_t i = 0; i < count; i++, out += width) {
        gw_prefetch_row(data + rows[gw_min(i + ahead, count - 1)] * stride, width);
        if (streaming)
            stream_row(out, data + rows[i] * stride, width);
        else
            memcpy(out, data + rows[i] * stride, width);
    }
#ifdef __SSE2__
    if (streaming)
        _mm_sfence();
#endif
}

typedef struct {
    const gw_column *column;
    const uint32_t *rows;
    char *out;
    bool streaming;
} gathering;

static void copy_piece(void *context, size_t first, size_t end) {
    const gathering *job = context;
    const gw_column *column = job->column;
    const uint32_t *rows = job->rows + first;
    size_t count = end - first;
    char *out = job->out + first * column->width;
    if (column->width == 4)
        copy_rows(column, 4, false, rows, count, out);
    else if (column->width == 8)
        copy_rows(column, 8, false, rows, count, out);
    else if (column->width == 16)
        copy_rows(column, 16, false, rows, count, out);
    else if (job->streaming)
        copy_rows(column, column->width, true, rows, count, out);
    else
        copy_rows(column, column->width, false, rows, count, out);
}

void gw_gather(const gw_column *column, const uint32_t *rows, size_t count, void *out) {
    size_t width = column->width;
    gathering job = {column, rows, out,
                     count * width >= STREAM_FROM && (width | (uintptr_t)out) % 16 == 0};
    if (width > 0)
        gw_share(count, gw_ceil_div(PIECE_BYTES, gw_max(width, GW_CACHE_LINE / 2)), copy_piece,
                 &job);
}

void gw_gather_resident(const gw_table *table, const uint32_t *rows, size_t count,
                        char *const *arrays) {
    for (size_t c = 0; c < table->count; c++)
        if (table->columns[c].resident)
            gw_gather(&table->columns[c], rows, count, arrays[c]);
}

gw_status gw_gather_table(const gw_table *table, const uint32_t *rows, size_t count,
                          char *const *arrays, gw_sweep *sweep, gw_error *err) {
    gw_gather_resident(table, rows, count, arrays);
    if (gw_table_swept_width(table) == 0)
        return GW_OK;
    GW_SCOPED(gw_rider) rider = {.deliver = gw_rider_scatter, .context = (void *)arrays};
    GW_TRY(gw_rider_want_rows(&rider, rows, count, table->rows, err));
    return gw_sweep_all(sweep, table, (gw_rider *[]){&rider}, 1, err);
}

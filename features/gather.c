/* Gathering is bound by memory latency, so rows are prefetched well ahead. Output that is too
 * large for the cache is streamed past it, which saves reading the destination first. */
#include "features/gather.h"

#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "base/crew.h"

enum { LINES_AHEAD = 128 };
#define PIECE_BYTES (256 * GW_KIB)
#define STREAM_FROM (4 * GW_MIB) /* about a core's share of the last cache */

GW_SPECIALISED void copy_rows(const gw_column *column, size_t width, const uint32_t *rows,
                              size_t count, char *out) {
    const char *data = column->data;
    size_t stride = column->stride,
           ahead = LINES_AHEAD / gw_ceil_div(gw_min(width, GW_MAX_PREFETCH), GW_CACHE_LINE);
    for (size_t i = 0; i < count; i++, out += width) {
        gw_prefetch_row(data + rows[gw_min(i + ahead, count - 1)] * stride, width);
        memcpy(out, data + rows[i] * stride, width);
    }
}

/* For the loops that prefetch every line of a row. */
static size_t wide_rows_ahead(size_t width) {
    return gw_ceil_div((size_t)LINES_AHEAD * GW_CACHE_LINE, width);
}

typedef char vector __attribute__((vector_size(32), aligned(1), may_alias));

/* Not memcpy: from 2 KiB on it uses rep movsb, which some processors run slowly unless aligned. */
GW_DISPATCHED static void copy_wide_rows(const gw_column *column, const uint32_t *rows,
                                         size_t count, char *out) {
    const char *data = column->data;
    size_t width = column->width, stride = column->stride, last = width - sizeof(vector);
    size_t ahead = wide_rows_ahead(width);
    for (size_t i = 0; i < count; i++, out += width) {
        const char *row = data + rows[i] * stride;
        const char *coming = data + rows[gw_min(i + ahead, count - 1)] * stride;
        *(vector *)out = *(const vector *)row;
        size_t at = -(uintptr_t)out % sizeof(vector);
        for (; at + GW_CACHE_LINE <= width; at += GW_CACHE_LINE, coming += GW_CACHE_LINE) {
            __builtin_prefetch(coming);
            ((vector *)(out + at))[0] = ((const vector *)(row + at))[0];
            ((vector *)(out + at))[1] = ((const vector *)(row + at))[1];
        }
        __builtin_prefetch(coming);
        *(vector *)(out + gw_min(at, last)) = *(const vector *)(row + gw_min(at, last));
        *(vector *)(out + last) = *(const vector *)(row + last);
    }
}

#ifdef __x86_64__
static bool can_stream(size_t width) {
    return width >= GW_CACHE_LINE && __builtin_cpu_supports("avx");
}

static inline void stream_16(char *out, const char *from) {
    _mm_stream_si128((__m128i *)out, _mm_loadu_si128((const __m128i *)from));
}

/* Waiting stores hold up the prefetches behind them, so the stores are as wide as they can be, and
 * each line's are paired with one prefetch. They must be aligned, so one may span two rows. */
__attribute__((target("avx"))) static void
stream_rows(const gw_column *column, const uint32_t *rows, size_t count, char *out) {
    const char *data = column->data, *row = data + rows[0] * column->stride;
    size_t width = column->width, stride = column->stride, ahead = wide_rows_ahead(width);
    size_t at = -(uintptr_t)out % 16;
    memcpy(out, row, at);
    for (size_t i = 0;; i++, out += width, at -= width) {
        const char *coming = data + rows[gw_min(i + ahead, count - 1)] * stride;
        if ((uintptr_t)(out + at) % 32) {
            stream_16(out + at, row + at);
            at += 16;
        }
        for (; at + GW_CACHE_LINE <= width; at += GW_CACHE_LINE, coming += GW_CACHE_LINE) {
            __builtin_prefetch(coming);
            _mm256_stream_si256((__m256i *)(out + at),
                                _mm256_loadu_si256((const __m256i *)(row + at)));
            _mm256_stream_si256((__m256i *)(out + at + 32),
                                _mm256_loadu_si256((const __m256i *)(row + at + 32)));
        }
        __builtin_prefetch(coming);
        for (; at + 16 <= width; at += 16)
            stream_16(out + at, row + at);
        if (i + 1 == count)
            break;
        const char *next = data + rows[i + 1] * stride;
        if (at < width) {
            char seam[32];
            memcpy(seam, row + width - 16, 16);
            memcpy(seam + 16, next, 16);
            stream_16(out + at, seam + 16 - (width - at));
            at += 16;
        }
        row = next;
    }
    memcpy(out + at, row + at, width - at);
    _mm_sfence();
}
#else
static bool can_stream(size_t width) {
    (void)width;
    return false;
}

static void stream_rows(const gw_column *column, const uint32_t *rows, size_t count, char *out) {
    copy_rows(column, column->width, rows, count, out);
}
#endif

typedef struct {
    const gw_column *column;
    const uint32_t *rows;
    char *out;
    bool streaming;
} gathering;

static void widen_rows(const gw_column *column, const uint32_t *rows, size_t count, char *out) {
    size_t ahead = wide_rows_ahead(gw_max(column->width, GW_CACHE_LINE)),
           bytes = gw_column_out_width(column);
    for (size_t i = 0; i < count; i++, out += bytes) {
        gw_prefetch_row(column->data + rows[gw_min(i + ahead, count - 1)] * column->stride,
                        column->width);
        gw_decode_row(column->encoding, column->data + rows[i] * column->stride, column->width,
                      out);
    }
}

static void copy_piece(void *context, size_t first, size_t end) {
    const gathering *job = context;
    const gw_column *column = job->column;
    const uint32_t *rows = job->rows + first;
    size_t count = end - first;
    char *out = job->out + first * gw_column_out_width(column);
    if (column->encoding != GW_AS_IT_IS)
        widen_rows(column, rows, count, out);
    else if (column->width == 4)
        copy_rows(column, 4, rows, count, out);
    else if (column->width == 8)
        copy_rows(column, 8, rows, count, out);
    else if (column->width == 16)
        copy_rows(column, 16, rows, count, out);
    else if (job->streaming)
        stream_rows(column, rows, count, out);
    else if (column->width >= 4UL * GW_CACHE_LINE)
        copy_wide_rows(column, rows, count, out);
    else
        copy_rows(column, column->width, rows, count, out);
}

void gw_gather(const gw_column *column, const uint32_t *rows, size_t count, void *out) {
    size_t width = column->width;
    gathering job = {column, rows, out, count * width >= STREAM_FROM && can_stream(width)};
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

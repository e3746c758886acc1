#include "features/sweep.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sort.h"
#include "io/reader.h"

/* Gaps of up to this many pages are read through. On a disk that does 4.8 GB/s but only 110,000
 * requests a second, none costs a third more time; two or three save a tenth of the time and read a
 * tenth more, which slower disks would pay for. */
enum { MAX_GAP_PAGES = 1 };

/* A step spans at most this many times the pages that it may read. */
enum { MAX_SPARSENESS = 64 };

typedef struct {
    gw_rider *rider;
    size_t first, count; /* of its keys */
} share;

typedef struct {
    const gw_table *table;
    gw_buffer shares, extents;
    size_t num_shares, num_extents;
    size_t first_extent[GW_MAX_COLUMNS];
} step;

struct gw_sweep {
    gw_sweep_options options;
    gw_reader *reader;
    size_t step_bytes;
    step steps[GW_READER_SLOTS];
    size_t submitted, delivered; /* steps */
    gw_buffer wanted_pages;      /* a flag for each page of a step's span */
    gw_delivery delivery;
};

/* The most that one row can add to a step's reads. */
static size_t worst_row_bytes(const gw_column *column) {
    return column->width + (2 + MAX_GAP_PAGES) * GW_PAGE;
}

static size_t worst_step_bytes(const gw_table *table, uint64_t span, size_t wanted) {
    size_t bytes = 0;
    for (const gw_column *column = table->columns; column < table->columns + table->count; column++)
        if (!column->resident)
            bytes += gw_min(span * column->stride + column->width + 2 * GW_PAGE,
                            wanted * worst_row_bytes(column));
    return bytes;
}

size_t gw_sweep_minimum(const gw_table *table) {
    size_t step_bytes = gw_max(worst_step_bytes(table, 1, SIZE_MAX >> 32), GW_BUFFER_PAGED);
    return (GW_READER_SLOTS + 1) * step_bytes;
}

gw_status gw_sweep_create(gw_sweep_options options, gw_sweep **out, gw_error *err) {
    gw_sweep *sweep = gw_new(1, sizeof *sweep, err);
    if (!sweep)
        return GW_ENOMEM;
    sweep->options = options;
    /* One share more than the slots, for the lists. */
    sweep->step_bytes = options.memory / (GW_READER_SLOTS + 1);
    gw_status status = options.direct
                           ? gw_reader_create_direct(sweep->step_bytes, &sweep->reader, err)
                           : gw_reader_create_mapped(&sweep->reader, err);
    if (status == GW_OK)
        *out = sweep;
    else
        free(sweep);
    return status;
}

void gw_sweep_destroy(gw_sweep *sweep) {
    if (!sweep)
        return;
    sweep->reader->destroy(sweep->reader);
    for (int slot = 0; slot < GW_READER_SLOTS; slot++) {
        gw_buffer_free(&sweep->steps[slot].shares);
        gw_buffer_free(&sweep->steps[slot].extents);
    }
    gw_buffer_free(&sweep->wanted_pages);
    free(sweep);
}

static uint64_t offset_of(const gw_column *column, uint64_t row) {
    return gw_array_file_offset(column->file) + column->skipped + row * column->stride;
}

static const uint64_t *keys_of(const share *part) {
    return (const uint64_t *)part->rider->keys.data + part->first;
}

/* ---- Planning a step ---- */

/* How many of the keys that the rider has still to request lie before end. */
static size_t count_wanted(const gw_rider *rider, uint64_t end) {
    return gw_lower_bound((const uint64_t *)rider->keys.data + rider->next,
                          gw_min(rider->count - rider->next, rider->count - rider->requested),
                          end << rider->shift);
}

static size_t count_all_wanted(gw_rider *const *riders, size_t count, uint64_t end) {
    size_t wanted = 0;
    for (size_t r = 0; r < count; r++)
        wanted += count_wanted(riders[r], end);
    return wanted;
}

/* The rows that the next step can span and still be sure to fit its slot. */
static uint64_t choose_span(const gw_sweep *sweep, const gw_table *table, gw_rider *const *riders,
                            size_t count, uint64_t first, uint64_t end) {
    size_t width = gw_table_swept_width(table), fixed = worst_step_bytes(table, 0, SIZE_MAX >> 32);
    uint64_t dense = gw_max((sweep->step_bytes - fixed) / gw_max(width, 1), 1), span = dense;
    while (span < end - first && span < dense * MAX_SPARSENESS) {
        uint64_t wider = gw_min(span + span / 2 + 1, end - first);
        size_t wanted = count_all_wanted(riders, count, first + wider);
        if (worst_step_bytes(table, wider, wanted) > sweep->step_bytes)
            break;
        span = wider;
    }
    return gw_min(span, end - first);
}

static gw_status take_shares(step *next, gw_rider *const *riders, size_t count, uint64_t end,
                             gw_error *err) {
    GW_TRY(gw_buffer_grow(&next->shares, count, sizeof(share), err));
    next->num_shares = 0;
    for (size_t r = 0; r < count; r++) {
        gw_rider *rider = riders[r];
        size_t wanted = count_wanted(rider, end);
        if (wanted > 0)
            ((share *)next->shares.data)[next->num_shares++] = (share){rider, rider->next, wanted};
        rider->next += wanted;
        rider->requested += wanted;
    }
    return GW_OK;
}

static gw_status add_extents(gw_sweep *sweep, step *next, const gw_column *column, uint64_t first,
                             uint64_t end, gw_error *err) {
    uint64_t base = offset_of(column, first) / GW_PAGE;
    size_t pages = gw_ceil_div(offset_of(column, end - 1) + column->width, GW_PAGE) - base;
    GW_TRY(gw_buffer_grow(&sweep->wanted_pages, pages, 1, err));
    char *wanted = memset(sweep->wanted_pages.data, 0, pages);
    for (size_t s = 0; s < next->num_shares; s++) {
        const share *part = (const share *)next->shares.data + s;
        const uint64_t *keys = keys_of(part);
        for (size_t i = 0; i < part->count; i++) {
            uint64_t at = offset_of(column, keys[i] >> part->rider->shift) - base * GW_PAGE;
            uint64_t last = at + column->width - 1;
            for (wanted[last / GW_PAGE] = 1; at < last; at += GW_PAGE)
                wanted[at / GW_PAGE] = 1;
        }
    }
    gw_extent *open = NULL;
    for (char *page = wanted; (page = memchr(page, 1, pages - (size_t)(page - wanted))); page++) {
        uint64_t offset = (base + (size_t)(page - wanted)) * GW_PAGE;
        if (!open || offset > open->offset + open->length + MAX_GAP_PAGES * GW_PAGE) {
            GW_TRY(gw_buffer_grow(&next->extents, next->num_extents + 1, sizeof *open, err));
            open = (gw_extent *)next->extents.data + next->num_extents++;
            *open = (gw_extent){.file = column->file, .offset = offset};
        }
        open->length = offset + GW_PAGE - open->offset;
    }
    return GW_OK;
}

static gw_status submit_step(gw_sweep *sweep, const gw_table *table, gw_rider *const *riders,
                             size_t count, uint64_t first, uint64_t end, gw_error *err) {
    int slot = (int)(sweep->submitted % GW_READER_SLOTS);
    step *next = &sweep->steps[slot];
    GW_TRY(take_shares(next, riders, count, end, err));
    if (next->num_shares == 0)
        return GW_OK;
    next->table = table;
    next->num_extents = 0;
    for (size_t c = 0; c < table->count; c++) {
        next->first_extent[c] = next->num_extents;
        if (!table->columns[c].resident)
            GW_TRY(add_extents(sweep, next, &table->columns[c], first, end, err));
    }
    gw_request request = {next->extents.data, next->num_extents};
    size_t bytes = 0;
    for (size_t i = 0; i < request.count; i++)
        bytes += request.extents[i].length;
    sweep->submitted++;
    double start = gw_now();
    GW_TRY(sweep->reader->submit(sweep->reader, slot, request, err));
    gw_traffic_add(sweep->options.counters, bytes, start);
    return GW_OK;
}

/* ---- Delivering a step ---- */

/* Finds ascending rows among the extents from first on. Returns how many it passed. */
static size_t locate_rows(const gw_column *column, const gw_extent *first, const uint64_t *keys,
                          unsigned shift, size_t count, const char **rows) {
    const gw_extent *extent = first;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = offset_of(column, keys[i] >> shift);
        while (offset >= extent->offset + extent->length)
            extent++;
        rows[i] = extent->data + (offset - extent->offset);
        __builtin_prefetch(rows[i]);
    }
    return (size_t)(extent - first);
}

static gw_status deliver_share(gw_delivery *delivery, const step *done, const share *part,
                               gw_error *err) {
    const gw_table *table = delivery->table = done->table;
    const gw_extent *extents = done->extents.data;
    size_t cursors[GW_MAX_COLUMNS];
    memcpy(cursors, done->first_extent, sizeof cursors);
    for (size_t first = 0; first < part->count; first += delivery->count) {
        delivery->keys = keys_of(part) + first;
        delivery->count = gw_min(part->count - first, GW_DELIVERY_ROWS);
        for (size_t c = 0; c < table->count; c++)
            if (!table->columns[c].resident)
                cursors[c] += locate_rows(&table->columns[c], extents + cursors[c], delivery->keys,
                                          part->rider->shift, delivery->count, delivery->rows[c]);
        GW_TRY(part->rider->deliver(part->rider, delivery, err));
    }
    part->rider->delivered += part->count;
    return GW_OK;
}

static gw_status deliver_step(gw_sweep *sweep, gw_error *err) {
    int slot = (int)(sweep->delivered++ % GW_READER_SLOTS);
    const step *done = &sweep->steps[slot];
    if (sweep->options.task)
        GW_TRY(gw_task_check(sweep->options.task, err));
    double start = gw_now();
    GW_TRY(sweep->reader->wait(sweep->reader, slot, err));
    gw_traffic_add(sweep->options.counters, 0, start);
    for (size_t s = 0; s < done->num_shares; s++)
        GW_TRY(deliver_share(&sweep->delivery, done, (const share *)done->shares.data + s, err));
    sweep->reader->release(sweep->reader, slot);
    return GW_OK;
}

gw_status gw_sweep_advance(gw_sweep *sweep, const gw_table *table, gw_rider *const *riders,
                           size_t count, uint64_t first, uint64_t end, gw_error *err) {
    for (size_t r = 0; r < count && first == 0; r++)
        riders[r]->next = 0;
    for (uint64_t span; first < end; first += span) {
        if (sweep->submitted - sweep->delivered == GW_READER_SLOTS)
            GW_TRY(deliver_step(sweep, err));
        span = choose_span(sweep, table, riders, count, first, end);
        GW_TRY(submit_step(sweep, table, riders, count, first, first + span, err));
    }
    return GW_OK;
}

gw_status gw_sweep_drain(gw_sweep *sweep, gw_error *err) {
    while (sweep->delivered < sweep->submitted)
        GW_TRY(deliver_step(sweep, err));
    return GW_OK;
}

gw_status gw_sweep_all(gw_sweep *sweep, const gw_table *table, gw_rider *const *riders,
                       size_t count, gw_error *err) {
    GW_TRY(gw_sweep_advance(sweep, table, riders, count, 0, table->rows, err));
    return gw_sweep_drain(sweep, err);
}

double gw_sweep_cost(const gw_table *table, double rows) {
    double cost = 0;
    for (const gw_column *column = table->columns; column < table->columns + table->count;
         column++) {
        double file_bytes = (double)(table->rows * column->stride);
        double alone = (double)(column->width + (1 + MAX_GAP_PAGES) * GW_PAGE);
        if (!column->resident)
            cost -= file_bytes * expm1(-rows * alone / file_bytes);
    }
    return cost;
}

#include "features/hot_rows.h"

#include <stdlib.h>
#include <string.h>

#include "base/crew.h"

enum { PIECE = 2048, AHEAD = 8 };

size_t gw_hot_rows_bytes(const gw_table *table, uint64_t count) {
    return count == 0 ? 0
                      : gw_rank_set_bytes(table->rows) +
                            count * (gw_table_swept_width(table) + sizeof(uint64_t));
}

static gw_status choose(gw_hot_rows *hot, const uint8_t *counts, unsigned threshold, uint64_t ties,
                        gw_error *err) {
    const gw_table *table = &hot->table;
    GW_TRY(gw_rank_set_create(&hot->members, table->rows, err));
    for (uint64_t row = 0; row < table->rows; row++) {
        bool tie = counts[row] == threshold && ties > 0;
        ties -= tie;
        gw_rank_set_word(&hot->members, row)->members |= (uint32_t)(counts[row] > threshold || tie)
                                                         << row % 32;
    }
    gw_rank_set_seal(&hot->members);
    size_t count = hot->members.count;
    GW_TRY(gw_buffer_reserve(&hot->memory, count, gw_table_swept_width(table), err));
    char *next = hot->memory.data;
    for (size_t c = 0; c < table->count; c++) {
        hot->arrays[c] = next;
        next += table->columns[c].resident ? 0 : count * table->columns[c].width;
    }
    hot->rider =
        (gw_rider){.deliver = gw_rider_scatter, .context = hot->arrays, .keeps_narrow = true};
    GW_TRY(gw_rider_reserve(&hot->rider, count, table->rows, err));
    uint64_t *rows = hot->rider.keys.data;
    gw_rank_set_list(&hot->members, rows);
    for (size_t rank = 0; rank < count; rank++)
        gw_rider_want(&hot->rider, rows[rank], rank);
    return GW_OK;
}

gw_status gw_hot_rows_create(const gw_table *table, const uint8_t *counts, unsigned threshold,
                             uint64_t ties, gw_hot_rows **out, gw_error *err) {
    gw_hot_rows *hot = gw_new(1, sizeof *hot, err);
    if (!hot)
        return GW_ENOMEM;
    hot->table = *table;
    gw_status status = choose(hot, counts, threshold, ties, err);
    if (status == GW_OK)
        *out = hot;
    else
        gw_hot_rows_destroy(hot);
    return status;
}

void gw_hot_rows_destroy(gw_hot_rows *hot) {
    if (!hot)
        return;
    gw_rank_set_free(&hot->members);
    gw_buffer_free(&hot->memory);
    gw_rider_free(&hot->rider);
    free(hot);
}

bool gw_hot_rows_serve(const gw_hot_rows *hot, const gw_table *table) {
    bool same = hot->table.count == table->count && hot->table.rows == table->rows;
    for (size_t c = 0; same && c < table->count; c++) {
        const gw_column *own = &hot->table.columns[c], *other = &table->columns[c];
        same = own->data == other->data && own->resident == other->resident &&
               own->encoding == other->encoding;
    }
    return same;
}

gw_status gw_hot_rows_list_misses(const gw_hot_rows *hot, gw_wanted_rows wanted,
                                  uint64_t table_rows, gw_rider *rider, gw_error *err) {
    GW_TRY(gw_rider_reserve(rider, wanted.count, table_rows, err));
    for (size_t i = 0; i < wanted.count; i++) {
        gw_rider_want(rider, wanted.rows[i], i);
        rider->count -=
            (hot && gw_rank_set_has(&hot->members, wanted.rows[i])) || !gw_is_wanted(wanted, i);
    }
    return gw_rider_sort(rider, table_rows, err);
}

typedef struct {
    const gw_hot_rows *hot;
    const uint32_t *rows;
    char *const *arrays;
} copying;

static void copy_piece(void *context, size_t first, size_t end) {
    const copying *job = context;
    const gw_hot_rows *hot = job->hot;
    const uint32_t *rows = job->rows;
    uint32_t places[PIECE] = {0}, ranks[PIECE] = {0};
    size_t hits = 0;
    for (size_t i = first; i < end; i++) {
        places[hits] = (uint32_t)i;
        ranks[hits] = gw_rank_set_rank(&hot->members, rows[i]);
        hits += gw_rank_set_has(&hot->members, rows[i]);
    }
    for (size_t c = 0; c < hot->table.count; c++) {
        const gw_column *column = &hot->table.columns[c];
        size_t width = column->width, bytes = gw_column_out_width(column);
        for (size_t i = 0; i < hits && !column->resident; i++) {
            gw_prefetch_row(hot->arrays[c] + ranks[gw_min(i + AHEAD, hits - 1)] * width, width);
            gw_decode_row(column->encoding, hot->arrays[c] + ranks[i] * width, width,
                          job->arrays[c] + places[i] * bytes);
        }
    }
}

void gw_hot_rows_copy_hits(const gw_hot_rows *hot, const uint32_t *rows, size_t count,
                           char *const *arrays) {
    gw_share(count, PIECE, copy_piece, &(copying){hot, rows, arrays});
}

#include "loader/hot_set.h"

#include <stdlib.h>

static size_t swept_rows(const gw_table *table) {
    return gw_table_swept_width(table) > 0 ? table->rows : 0;
}

static void count_rows(const gw_recipe *recipe, gw_job *const *jobs, size_t count, size_t type,
                       uint8_t *counts) {
    for (size_t j = 0; j < count; j++) {
        gw_wanted_rows wanted = gw_job_swept_rows(jobs[j], recipe, type);
        for (size_t i = 0; i < wanted.count; i++) {
            uint8_t *seen = &counts[wanted.rows[i]];
            *seen = (uint8_t)gw_min((unsigned)*seen + gw_is_wanted(wanted, i), UINT8_MAX);
        }
    }
}

static gw_status create(const gw_recipe *recipe, const uint8_t *counts, gw_hot_plan chosen,
                        gw_hot_set *hot, gw_error *err) {
    for (size_t t = 0; t < recipe->num_node_types; counts += swept_rows(&recipe->own[t++])) {
        const gw_table *table = &recipe->own[t];
        uint64_t above = 0, ties = 0;
        for (size_t row = 0; row < swept_rows(table); row++) {
            above += counts[row] > chosen.threshold;
            ties += counts[row] == chosen.threshold;
        }
        ties = (uint64_t)((double)ties * chosen.ties);
        if (above + ties > 0)
            GW_TRY(gw_hot_rows_create(table, counts, chosen.threshold, ties, &hot->types[t], err));
        hot->bytes += gw_hot_rows_bytes(table, above + ties);
    }
    return GW_OK;
}

gw_status gw_hot_set_choose(const gw_recipe *recipe, const gw_demand *demand, gw_job *const *jobs,
                            size_t count, size_t memory, size_t scratch, gw_hot_set **out,
                            gw_error *err) {
    size_t rows = 0, sets = 0;
    for (size_t t = 0; t < recipe->num_node_types; t++)
        rows += swept_rows(&recipe->own[t]);
    if (count < 2 || rows > memory / 2)
        return GW_OK;
    GW_SCOPED(gw_buffer) space = {0};
    GW_TRY(gw_buffer_zeros(&space, rows, 1, err));
    uint8_t *counts = space.data;
    uint64_t bytes_by_count[256] = {0};
    for (const gw_table *table = recipe->own; table < recipe->own + recipe->num_node_types;
         counts += swept_rows(table++)) {
        if (swept_rows(table) == 0)
            continue;
        size_t each = gw_hot_rows_bytes(table, 2) - gw_hot_rows_bytes(table, 1);
        sets += gw_hot_rows_bytes(table, 1) - each;
        count_rows(recipe, jobs, count, (size_t)(table - recipe->own), counts);
        for (size_t row = 0; row < table->rows; row++)
            bytes_by_count[counts[row]] += each;
    }
    gw_hot_plan chosen = gw_plan_hot_rows(recipe, demand, bytes_by_count, sets, memory, scratch);
    if (chosen.threshold == 0)
        return GW_OK;
    gw_hot_set *hot = gw_new(1, sizeof *hot, err);
    if (!hot)
        return GW_ENOMEM;
    hot->evidence = (int64_t)count;
    hot->miss_rate = chosen.miss_rate;
    gw_status status = create(recipe, space.data, chosen, hot, err);
    if (status == GW_OK)
        *out = hot;
    else
        gw_hot_set_destroy(hot);
    return status;
}

void gw_hot_set_destroy(gw_hot_set *hot) {
    for (size_t t = 0; hot && t < GW_MAX_TYPES; t++)
        gw_hot_rows_destroy(hot->types[t]);
    free(hot);
}

gw_hot_rows *gw_hot_set_rows(const gw_hot_set *hot, size_t type) {
    return hot ? hot->types[type] : NULL;
}

size_t gw_hot_set_bytes(const gw_hot_set *hot) {
    return hot ? hot->bytes : 0;
}

bool gw_hot_set_filled(const gw_hot_set *hot) {
    bool filled = true;
    for (size_t t = 0; hot && t < GW_MAX_TYPES; t++)
        filled &= !hot->types[t] || gw_hot_rows_filled(hot->types[t]);
    return filled;
}

bool gw_hot_set_serves(const gw_hot_set *hot, const gw_recipe *recipe) {
    bool serves = true;
    for (size_t t = 0; t < recipe->num_node_types; t++)
        serves &= !hot->types[t] || gw_hot_rows_serve(hot->types[t], &recipe->own[t]);
    return serves;
}

#include "loader/shipment.h"

#include "base/sort.h"

/* A row is followed by all its columns as they are stored, whichever of them its owner sweeps. */
typedef struct {
    uint32_t type, place; /* among the nodes of the batch that it is for */
} label;

typedef struct {
    label label;
    uint32_t row; /* among its owner's */
} order;

_Static_assert(sizeof(order) <= GW_RECORD_HEAD_BYTES, "a section holds any record");

static gw_status refuse_record(const gw_recipe *recipe, int from, gw_error *err) {
    return gw_fail(err, GW_EFORMAT, "%s: rank %d named a row that does not exist",
                   recipe->store->info.path, from);
}

/* ---- Orders ---- */

typedef struct {
    const gw_recipe *recipe;
    gw_job *job;
} ordering;

static gw_status take_orders(void *context, int from, const char *records, size_t bytes,
                             gw_error *err) {
    const ordering *taker = context;
    const gw_recipe *recipe = taker->recipe;
    for (const char *end = records + bytes; records < end; records += sizeof(order)) {
        order next;
        memcpy(&next, records, sizeof next);
        if (next.label.type >= recipe->num_node_types ||
            next.row >= recipe->own[next.label.type].rows)
            return refuse_record(recipe, from, err);
        gw_orders *orders = &taker->job->orders[next.label.type];
        if (GW_UNLIKELY((orders->count + 1) * sizeof(uint32_t) > orders->tags.bytes)) {
            GW_TRY(gw_buffer_reserve(&orders->tags, 2 * orders->count + 1, sizeof(uint32_t), err));
            GW_TRY(gw_buffer_reserve(&orders->rows, orders->tags.bytes, 1, err));
        }
        ((uint32_t *)orders->rows.data)[orders->count] = next.row;
        ((uint32_t *)orders->tags.data)[orders->count++] =
            next.label.place * (uint32_t)recipe->owners.count + (uint32_t)from;
    }
    return GW_OK;
}

static gw_status send_orders(gw_post *post, const gw_recipe *recipe, const gw_job *job, size_t type,
                             gw_error *err) {
    const gw_sampled_nodes *nodes = &job->sample.subgraph.nodes[type];
    const gw_owners *owners = &recipe->owners;
    const uint32_t *firsts = gw_owners_firsts(owners, type), *slots = nodes->slots.data;
    if (nodes->count > UINT32_MAX / owners->count)
        return gw_fail(err, GW_ERANGE,
                       "%zu nodes in a batch are past the limit of %zu for %zu ranks", nodes->count,
                       UINT32_MAX / owners->count, owners->count);
    for (size_t i = 0; i < nodes->count && recipe->own[type].count > 0; i++) {
        size_t owner = gw_range_of(firsts, owners->count, slots[i]);
        order next = {{(uint32_t)type, (uint32_t)i}, slots[i] - firsts[owner]};
        char *record;
        GW_TRY(gw_post_add(post, owners->ranks[owner], sizeof next, &record, err));
        memcpy(record, &next, sizeof next);
    }
    return GW_OK;
}

gw_status gw_order_rows(gw_post *post, const gw_recipe *recipe, gw_job *job, gw_error *err) {
    ordering taker = {recipe, job};
    gw_post_begin(post, take_orders, &taker);
    job->orders = gw_new(recipe->num_node_types, sizeof(gw_orders), err);
    gw_status status = job->orders ? GW_OK : GW_ENOMEM;
    for (size_t t = 0; status == GW_OK && t < recipe->num_node_types; t++)
        status = send_orders(post, recipe, job, t, err);
    return gw_post_finish(post, status, err);
}

/* ---- Rows ---- */

typedef struct {
    gw_post *post;
    gw_assembler *assembler;
    gw_job *job;
    const gw_batch *batch;
    gw_stream *stream;
} shipping;

static gw_status take_rows(void *context, int from, const char *records, size_t bytes,
                           gw_error *err) {
    const shipping *taker = context;
    const gw_recipe *recipe = taker->assembler->recipe;
    gw_targets to = {0};
    uint32_t type = UINT32_MAX;
    for (const char *end = records + bytes; records < end;) {
        label next;
        memcpy(&next, records, sizeof next);
        records += sizeof next;
        if (next.type >= recipe->num_node_types ||
            next.place >= taker->batch->node_types[next.type].count)
            return refuse_record(recipe, from, err);
        if (next.type != type)
            to = gw_targets_of(recipe, taker->batch, type = next.type);
        const gw_table *table = &recipe->own[type];
        for (size_t c = 0; c < table->count; records += table->columns[c++].width)
            gw_decode_row(table->columns[c].encoding, records, table->columns[c].width,
                          to.arrays[c] + next.place * gw_column_out_width(&table->columns[c]));
    }
    return GW_OK;
}

static void prefetch_resident(const gw_table *table, const gw_orders *orders, size_t number) {
    size_t row = ((const uint32_t *)orders->rows.data)[gw_min(number, orders->count - 1)];
    for (const gw_column *column = table->columns; column < table->columns + table->count; column++)
        if (column->resident)
            gw_prefetch_row(column->data + row * column->stride, column->width);
}

/* The swept columns are the hot rows' if those are given, and otherwise come next in the stream. */
static gw_status send_row(const shipping *sender, size_t type, size_t number,
                          const gw_hot_rows *hot, gw_error *err) {
    const gw_recipe *recipe = sender->assembler->recipe;
    const gw_table *table = &recipe->own[type];
    const gw_orders *orders = &sender->job->orders[type];
    uint32_t row = ((const uint32_t *)orders->rows.data)[number];
    uint32_t tag = ((const uint32_t *)orders->tags.data)[number];
    uint32_t world = (uint32_t)recipe->owners.count;
    char *record;
    GW_TRY(gw_post_add(sender->post, tag % world, sizeof(label) + gw_table_width(table), &record,
                       err));
    memcpy(record, &(label){(uint32_t)type, tag / world}, sizeof(label));
    record += sizeof(label);
    for (size_t c = 0; c < table->count; record += table->columns[c++].width) {
        const gw_column *column = &table->columns[c];
        if (column->resident)
            memcpy(record, column->data + row * column->stride, column->width);
        else if (hot)
            memcpy(record, hot->arrays[c] + gw_rank_set_rank(&hot->members, row) * column->width,
                   column->width);
        else
            GW_TRY(gw_stream_read(sender->stream, record, column->width, &sender->assembler->intake,
                                  err));
    }
    return GW_OK;
}

/* Orders come in runs from one rank. Taking the runs in turn fills all sections evenly. */
static gw_status send_from_memory(const shipping *sender, size_t type, gw_error *err) {
    enum { AHEAD = 8, STRIP = 64, LANES = 256 };
    const gw_table *table = &sender->assembler->recipe->own[type];
    const gw_orders *orders = &sender->job->orders[type];
    const gw_hot_rows *hot = gw_hot_set_rows(sender->assembler->hot, type);
    const uint32_t *rows = orders->rows.data;
    size_t lane = gw_round_up(gw_ceil_div(orders->count, LANES), STRIP);
    if (!hot && gw_table_swept_width(table) > 0)
        return GW_OK;
    for (size_t start = 0; start < lane; start += STRIP)
        for (size_t first = start; first < orders->count; first += lane)
            for (size_t i = first; i < gw_min(first + STRIP, orders->count); i++) {
                if (!hot)
                    prefetch_resident(table, orders, i + AHEAD);
                if (!hot || gw_rank_set_has(&hot->members, rows[i]))
                    GW_TRY(send_row(sender, type, i, hot, err));
            }
    return GW_OK;
}

/* Of the rows that the job collected, the stream has those from first up to end. */
static gw_status send_from_stream(const shipping *sender, size_t first, size_t end, gw_error *err) {
    size_t passed = 0, types = sender->assembler->recipe->num_node_types;
    for (size_t turn = 0; sender->stream->spool && turn <= types; turn++) {
        gw_turn next = gw_job_turn(sender->job, turn);
        for (passed += next.rows; first < gw_min(passed, end); first++) {
            uint32_t number;
            GW_TRY(gw_stream_read(sender->stream, &number, sizeof number,
                                  &sender->assembler->intake, err));
            GW_TRY(send_row(sender, next.type, number, NULL, err));
        }
    }
    return GW_OK;
}

static gw_status send_rest(const shipping *sender, gw_error *err) {
    GW_TRY(send_from_stream(sender, sender->job->early_rows, SIZE_MAX, err));
    for (size_t type = 0; type < sender->assembler->recipe->num_node_types; type++)
        GW_TRY(send_from_memory(sender, type, err));
    return GW_OK;
}

gw_status gw_ship_rows(gw_post *post, gw_assembler *assembler, gw_job *job, const gw_batch *batch,
                       bool early, gw_status status, gw_error *err) {
    shipping both = {post, assembler, job, batch, early ? &job->early : &job->stream};
    gw_post_begin(post, take_rows, &both);
    if (status == GW_OK)
        status = early ? send_from_stream(&both, 0, job->early_rows, err) : send_rest(&both, err);
    gw_stream_free(both.stream);
    return gw_post_finish(post, status, err);
}

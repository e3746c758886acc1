/* A pass through a CSR and its values, a stretch of whole rows at a time. */
#include <stdlib.h>

#include "base/dtype.h"
#include "base/vectors.h"
#include "features/gather.h"
#include "io/damage.h"
#include "sampler/derived.h"

enum { OFFSETS, SOURCES, KEYS, RAW }; /* room */
enum { BYTES_PER_EDGE = 96, MIN_EDGES = 1024, MAX_EDGES = 1 << 16, OFFSETS_AT_ONCE = 4096 };

typedef struct {
    const gw_derivation *from;
    gw_stretch_fn work, finish;
    void *context;
    gw_table by_source;
    gw_buffer cuts; /* uint64: the row that each stretch begins at, and the end */
    size_t count;
    gw_buffer stretches; /* one for each thread */
} passing;

static void passing_free(passing *pass) {
    gw_stretch *stretches = pass->stretches.data;
    for (size_t t = 0; t < pass->stretches.bytes / sizeof *stretches; t++) {
        for (size_t b = 0; b < GW_COUNT(stretches->room); b++)
            gw_buffer_free(&stretches[t].room[b]);
        for (size_t b = 0; b < GW_COUNT(stretches->work); b++)
            gw_buffer_free(&stretches[t].work[b]);
    }
    gw_buffer_free(&pass->stretches);
    gw_buffer_free(&pass->cuts);
}

static gw_status read_offsets(const gw_csr *csr, uint64_t first, size_t count, uint64_t *offsets,
                              gw_error *err) {
    return gw_file_read(&csr->offsets.file, GW_PAGE + first * sizeof *offsets, offsets,
                        count * sizeof *offsets, err);
}

static gw_status cut(passing *pass, size_t size, gw_error *err) {
    const gw_csr *csr = pass->from->csr;
    uint64_t rows = (uint64_t)csr->offsets.array.shape[0] - 1, offsets[OFFSETS_AT_ONCE];
    uint64_t previous = 0, last_cut = 0;
    for (uint64_t row = 0; row <= rows; row++) {
        if (row % OFFSETS_AT_ONCE == 0)
            GW_TRY(read_offsets(csr, row, gw_min(OFFSETS_AT_ONCE, rows + 1 - row), offsets, err));
        uint64_t offset = offsets[row % OFFSETS_AT_ONCE];
        if (offset - previous > UINT32_MAX || offset > gw_csr_edges(csr))
            return gw_fail(err, GW_EFORMAT,
                           "%s: is damaged: a slot has the edges from %" PRIu64 " to %" PRIu64,
                           csr->offsets.file.path, previous, offset);
        previous = offset;
        if (row == 0 || row == rows || row + offset - last_cut >= size) {
            GW_TRY(gw_buffer_grow(&pass->cuts, pass->count + 1, sizeof row, err));
            ((uint64_t *)pass->cuts.data)[pass->count++] = row;
            last_cut = row + offset;
        }
    }
    pass->count--;
    return GW_OK;
}

gw_status gw_stretch_read_ids(const gw_csr *csr, const gw_stretch *stretch, int64_t *ids,
                              gw_error *err) {
    size_t width = gw_array_row_bytes(&csr->edge_ids.array), count = stretch->count;
    uint32_t *place = (uint32_t *)ids + (width == sizeof(uint32_t) ? count : 0);
    GW_TRY(gw_file_read(&csr->edge_ids.file, GW_PAGE + stretch->first_edge * width, place,
                        count * width, err));
    if (width == sizeof(uint32_t))
        gw_widen(place, count, ids);
    return GW_OK;
}

static gw_status refuse_value(const gw_derivation *from, const gw_stretch *stretch, size_t edge,
                              double value, gw_error *err) {
    const gw_store *store = from->store;
    const gw_edge_type *type = &store->manifest.edge_types[from->type];
    gw_long_name source = gw_slot_name(store, type->source, stretch->sources[edge]);
    const char *rule = gw_values_rule(from->values.weights);
    if (from->by_source)
        return gw_fail(err, GW_EINVAL, "%s: node %s has %g in '%s', but %s", store->info.path,
                       source.text, value, from->values.name, rule);
    size_t row = 0;
    while (stretch->offsets[row + 1] <= edge)
        row++;
    GW_TRY(gw_stretch_read_ids(from->csr, stretch, stretch->keys, err));
    return gw_fail(
        err, GW_EINVAL, "%s: edge %" PRId64 ", from %s to %s, has %g in '%s', but %s",
        store->info.path, stretch->keys[edge], source.text,
        gw_slot_name(store, type->destination, (uint32_t)(stretch->first_row + row)).text, value,
        from->values.name, rule);
}

static gw_status read_by_source(const passing *pass, gw_stretch *stretch, gw_error *err) {
    gw_sweep *sweep = NULL;
    if (!pass->by_source.columns->resident)
        GW_TRY(gw_store_sweep(pass->from->store, gw_sweep_minimum(&pass->by_source), &sweep, err));
    gw_status status = gw_gather_table(&pass->by_source, stretch->sources, stretch->count,
                                       (char *[]){stretch->room[RAW].data}, sweep, err);
    gw_sweep_destroy(sweep);
    return status;
}

static gw_status read_keys(const passing *pass, gw_stretch *stretch, gw_error *err) {
    const gw_values *values = &pass->from->values;
    void *raw = stretch->room[RAW].data;
    GW_TRY(pass->from->by_source ? read_by_source(pass, stretch, err)
                                 : gw_values_read(values, stretch->first_edge, stretch->count,
                                                  stretch->work, raw, err));
    double fault;
    size_t converted = gw_values_convert(raw, values->dtype, values->weights, stretch->count,
                                         stretch->keys, &fault);
    return converted < stretch->count ? refuse_value(pass->from, stretch, converted, fault, err)
                                      : GW_OK;
}

static gw_status read_stretch(void *context, size_t item, int thread, gw_error *err) {
    const passing *pass = context;
    const gw_derivation *from = pass->from;
    const uint64_t *cuts = (const uint64_t *)pass->cuts.data + item;
    gw_stretch *stretch = (gw_stretch *)pass->stretches.data + thread;
    gw_buffer *room = stretch->room;
    stretch->thread = thread;
    stretch->first_row = cuts[0];
    stretch->rows = cuts[1] - cuts[0];
    GW_TRY(gw_buffer_grow(&room[OFFSETS], stretch->rows + 1, sizeof(uint64_t), err));
    GW_TRY(read_offsets(from->csr, cuts[0], stretch->rows + 1,
                        stretch->offsets = room[OFFSETS].data, err));
    stretch->first_edge = stretch->offsets[0];
    for (size_t row = 0; row <= stretch->rows; row++)
        stretch->offsets[row] -= stretch->first_edge;
    size_t count = stretch->count = stretch->offsets[stretch->rows];
    GW_TRY(gw_buffer_grow(&room[SOURCES], count, sizeof(uint32_t), err));
    GW_TRY(gw_buffer_grow(&room[KEYS], count, sizeof(int64_t), err));
    GW_TRY(gw_buffer_grow(&room[RAW], count, sizeof(int64_t), err));
    stretch->sources = room[SOURCES].data;
    stretch->keys = room[KEYS].data;
    const gw_file *file = &from->csr->neighbors.file;
    GW_TRY(gw_file_read(file, GW_PAGE + stretch->first_edge * sizeof(uint32_t), stretch->sources,
                        count * sizeof(uint32_t), err));
    GW_TRY(gw_check_below(&from->csr->neighbors, "slot", stretch->sources, count, from->num_sources,
                          err));
    if (from->values.name)
        GW_TRY(read_keys(pass, stretch, err));
    return pass->work ? pass->work(pass->context, stretch, err) : GW_OK;
}

static gw_status finish_stretch(void *context, size_t item, int thread, gw_error *err) {
    (void)item;
    const passing *pass = context;
    return pass->finish(pass->context, (gw_stretch *)pass->stretches.data + thread, err);
}

gw_status gw_derivation_pass(const gw_derivation *from, gw_task *task, size_t memory,
                             gw_stretch_fn work, gw_stretch_fn finish, void *context,
                             gw_error *err) {
    GW_SCOPED(passing) pass = {from, work, finish, context};
    size_t most = MAX_EDGES; /* which sort in the cache */
    if (from->by_source) {
        size_t bytes = from->values.column.file->file.size;
        pass.by_source = (gw_table){{from->values.column}, 1, from->num_sources};
        gw_table_set_resident(&pass.by_source, bytes <= memory / 2);
        memory -= bytes <= memory / 2 ? bytes : 0;
        most = pass.by_source.columns->resident ? most : SIZE_MAX; /* or each takes a sweep */
    }
    GW_TRY(cut(&pass, gw_clamp(memory / (size_t)task->threads / BYTES_PER_EDGE, MIN_EDGES, most),
               err));
    GW_TRY(gw_buffer_zeros(&pass.stretches, (size_t)task->threads, sizeof(gw_stretch), err));
    gw_loop loop = {"deriving from the edges", pass.count, read_stretch,
                    finish ? finish_stretch : NULL, &pass};
    gw_status status = gw_task_loop(task, loop, err);
    if (from->by_source)
        gw_array_file_release_pages(from->values.column.file);
    return status;
}

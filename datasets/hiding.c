#include "datasets/hiding.h"

#include "datasets/tensors.h"
#include "graph/csr_scan.h"
#include "io/appender.h"
#include "io/sorter.h"

enum { PIECE = 2048 };

/* Either rows, or keys that are merged with the CSR as it goes by. */
typedef struct {
    gw_rank_set rows;
    gw_sorter sorter;
    gw_appender appender;
    gw_source keys; /* destination << 32 | source, in slots, ascending */
    uint64_t piece[PIECE];
    size_t next;
} hiding;

static void hiding_free(hiding *job) {
    gw_rank_set_free(&job->rows);
    gw_sorter_free(&job->sorter);
    gw_appender_free(&job->appender);
    gw_source_free(&job->keys);
}

static gw_status mark_rows(const gw_source *edge_ids, hiding *job, uint64_t rows, gw_error *err) {
    GW_TRY(gw_rank_set_create(&job->rows, rows, err));
    for (size_t i = 0, count = gw_source_rows(edge_ids); i < count; i++) {
        if (i % PIECE == 0)
            GW_TRY(gw_source_read_integers(edge_ids, i, gw_min(PIECE, count - i),
                                           (int64_t *)job->piece, err));
        if (job->piece[i % PIECE] < rows)
            gw_rank_set_add(&job->rows, job->piece[i % PIECE]);
    }
    return GW_OK;
}

static gw_status keep_keys(void *appender, const gw_record *records, size_t count, gw_error *err) {
    for (size_t i = 0; i < count; i++)
        GW_TRY(gw_appender_add(appender, &records[i].key, sizeof records->key, err));
    return GW_OK;
}

/* flipped says that the pairs are those of the reverse type. */
static gw_status sort_keys(gw_staging *staging, const gw_edge_type *type, const gw_source *pairs,
                           bool flipped, hiding *job, gw_error *err) {
    gw_node_type *nodes[] = {&staging->manifest->node_types[type->source],
                             &staging->manifest->node_types[type->destination]};
    size_t count = gw_source_rows(pairs);
    gw_workspace space = staging->space;
    GW_TRY(gw_staging_map(staging, &nodes[0]->slots, err));
    GW_TRY(gw_staging_map(staging, &nodes[1]->slots, err));
    GW_TRY(gw_sorter_create(&job->sorter,
                            (gw_sorter_options){0, (nodes[1]->count + 1) << 32, 2 * count,
                                                space.memory / 2, 1, space.directory},
                            err));
    for (size_t i = 0; i < 2 * count; i += 2) {
        if (i % PIECE == 0)
            GW_TRY(gw_source_read(pairs, i / 2, gw_min(PIECE, 2 * count - i) / 2, job->piece, err));
        uint64_t slots[2];
        for (size_t end = 0; end < 2; end++) {
            const uint32_t *slot_of = nodes[end]->slots.array.data;
            uint64_t node = job->piece[i % PIECE + (end ^ flipped)];
            if (node >= nodes[end]->count ||
                (slots[end] = slot_of ? slot_of[node] : node) >= nodes[end]->count)
                return gw_fail(err, GW_EFORMAT, "%s: is damaged: it names node %" PRIu64,
                               pairs->label, node);
        }
        gw_record both[] = {{slots[1] << 32 | slots[0]}, {slots[0] << 32 | slots[1]}};
        GW_TRY(gw_sorter_add(&job->sorter, 0, both, nodes[0] == nodes[1] ? 2 : 1, err));
    }
    GW_TRY(gw_appender_open(&job->appender, &job->keys, gw_vector(GW_U64, NULL, 0), pairs->label,
                            space.directory, err));
    GW_TRY(
        gw_sorter_drain(&job->sorter, space.task, "sorting edges", keep_keys, &job->appender, err));
    GW_TRY(gw_appender_close(&job->appender, err));
    return gw_source_read(&job->keys, 0, gw_min(PIECE, gw_source_rows(&job->keys)), job->piece,
                          err);
}

static gw_status choose_visible(void *context, gw_csr_block *block, gw_error *err) {
    hiding *job = context;
    size_t count = gw_source_rows(&job->keys);
    for (size_t i = 0; i < block->count; i++) {
        uint64_t key = (uint64_t)block->destinations[i] << 32 | (uint64_t)block->sources[i],
                 row = (uint64_t)block->edge_ids[i];
        while (job->next < count && job->piece[job->next % PIECE] < key)
            if (++job->next % PIECE == 0)
                GW_TRY(gw_source_read(&job->keys, job->next, gw_min(PIECE, count - job->next),
                                      job->piece, err));
        block->chosen[i] = !(job->next < count && job->piece[job->next % PIECE] == key) &&
                           !(row < job->rows.limit && gw_rank_set_has(&job->rows, row));
    }
    return GW_OK;
}

static void free_csr(gw_csr *csr) {
    gw_array_file_free(&csr->offsets);
    gw_array_file_free(&csr->neighbors);
    gw_array_file_free(&csr->edge_ids);
}

static gw_status filter(gw_staging *staging, size_t position, hiding *job, gw_error *err) {
    gw_edge_type *type = &staging->manifest->edge_types[position];
    GW_SCOPED(gw_named_arrays) tensors = {0};
    GW_SCOPED(gw_source) kept = {0};
    gw_csr csr;
    GW_TRY(gw_csr_filter(
        gw_csr_target_of(staging->space, staging->directory, staging->manifest, position),
        &type->csr, choose_visible, job, &csr, &kept, err));
    if (gw_csr_edges(&csr) == gw_csr_edges(&type->csr))
        return GW_OK;
    GW_TRY(gw_copy_edge_tensors(staging, position, type->tensors, &kept, &tensors, err));
    if (gw_present(&type->whole_csr.offsets)) {
        free_csr(&type->csr);
        gw_named_arrays_free(&type->tensors);
    } else {
        type->whole_csr = type->csr;
        type->whole_tensors = type->tensors;
    }
    type->csr = csr;
    type->tensors = tensors;
    tensors = (gw_named_arrays){0};
    return GW_OK;
}

static gw_status hide_in(gw_staging *staging, size_t position, const gw_named_array *split,
                         bool flipped, gw_error *err) {
    const gw_edge_type *type = &staging->manifest->edge_types[position];
    const gw_named_array *edge_ids = gw_named_find(split->tensors, "e_id");
    bool by_row = split->hides == GW_HIDES_ROWS && edge_ids && (!flipped || type->generated);
    GW_SCOPED(hiding) job = {0};
    GW_SCOPED(gw_source) hidden = {0};
    GW_TRY(gw_source_of_stored(&hidden, staging->directory, by_row ? &edge_ids->file : &split->file,
                               err));
    GW_TRY(by_row ? mark_rows(&hidden, &job, (uint64_t)type->csr.input_rows, err)
                  : sort_keys(staging, type, &hidden, flipped, &job, err));
    return filter(staging, position, &job, err);
}

gw_status gw_hide_split(gw_staging *staging, size_t type, const gw_named_array *split,
                        gw_error *err) {
    int reverse = gw_manifest_reverse_type(staging->manifest, type);
    if (split->hides == GW_HIDES_NOTHING)
        return GW_OK;
    GW_TRY(hide_in(staging, type, split, false, err));
    return reverse >= 0 && (size_t)reverse != type
               ? hide_in(staging, (size_t)reverse, split, true, err)
               : GW_OK;
}

void gw_hide_nothing(gw_edge_type *type) {
    if (!gw_present(&type->whole_csr.offsets))
        return;
    free_csr(&type->csr);
    gw_named_arrays_free(&type->tensors);
    type->csr = type->whole_csr;
    type->tensors = type->whole_tensors;
    type->whole_csr = (gw_csr){0};
    type->whole_tensors = (gw_named_arrays){0};
}

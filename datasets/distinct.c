#include "datasets/distinct.h"

#include "graph/csr_scan.h"
#include "io/take.h"

enum { FEW = 64 };

typedef struct {
    gw_buffer tensors; /* gw_source: the attributes, in the order of the CSR */
    size_t count, width, step;
    gw_buffer rows, piece;       /* [step][width], and one tensor's share of that */
    int64_t source, destination; /* of the latest edge */
    gw_buffer few;               /* the attributes of the first edges between those, */
    size_t num_few;
    gw_interner many; /* and of the rest */
} comparing;

static void comparing_free(comparing *job) {
    while (job->count > 0)
        gw_source_free((gw_source *)job->tensors.data + --job->count);
    gw_buffer_free(&job->tensors);
    gw_buffer_free(&job->rows);
    gw_buffer_free(&job->piece);
    gw_buffer_free(&job->few);
    gw_interner_free(&job->many);
}

static gw_status read_attributes(comparing *job, size_t first, size_t count, gw_error *err) {
    char *out = job->rows.data;
    for (const gw_source *tensor = job->tensors.data;
         tensor < (gw_source *)job->tensors.data + job->count; tensor++) {
        size_t bytes = gw_source_row_bytes(tensor);
        GW_TRY(gw_source_read(tensor, first, count, job->piece.data, err));
        for (size_t i = 0; i < count; i++)
            memcpy(out + i * job->width, (char *)job->piece.data + i * bytes, bytes);
        out += bytes;
    }
    return GW_OK;
}

static gw_status is_new(comparing *job, const char *row, bool *fresh, gw_error *err) {
    *fresh = true;
    for (size_t i = 0; i < job->num_few && *fresh; i++)
        *fresh = memcmp((char *)job->few.data + i * job->width, row, job->width) != 0;
    if (*fresh && job->num_few < FEW) {
        memcpy((char *)job->few.data + job->num_few++ * job->width, row, job->width);
    } else if (*fresh) {
        size_t before = job->many.count;
        gw_key key = gw_key_of(row, job->width);
        GW_TRY(gw_interner_add(&job->many, &key, 1, false, &(uint64_t){0}, err));
        *fresh = job->many.count > before;
    }
    return GW_OK;
}

static gw_status choose_distinct(void *context, gw_csr_block *block, gw_error *err) {
    comparing *job = context;
    for (size_t i = 0; i < block->count; i++) {
        if (i % job->step == 0)
            GW_TRY(
                read_attributes(job, block->first + i, gw_min(job->step, block->count - i), err));
        if (block->sources[i] != job->source || block->destinations[i] != job->destination) {
            job->source = block->sources[i];
            job->destination = block->destinations[i];
            job->num_few = 0;
            if (job->many.count > 0)
                gw_interner_free(&job->many);
        }
        GW_TRY(is_new(job, (char *)job->rows.data + i % job->step * job->width, &block->chosen[i],
                      err));
    }
    return GW_OK;
}

gw_status gw_keep_distinct_edges(gw_staging *staging, gw_csr_target target, size_t listed,
                                 gw_csr *csr, gw_error *err) {
    GW_SCOPED(comparing) job = {.source = -1};
    GW_SCOPED(gw_source) edge_ids = {0}, kept = {0};
    GW_TRY(gw_source_of_stored(&edge_ids, target.directory, &csr->edge_ids, err));
    for (const gw_staged *each = staging->staged; each; each = each->next) {
        if (each->kind != GW_EDGE_TENSOR || each->type != listed)
            continue;
        GW_TRY(gw_buffer_grow(&job.tensors, job.count + 1, sizeof(gw_source), err));
        gw_source *ordered = (gw_source *)job.tensors.data + job.count++;
        *ordered = (gw_source){0};
        GW_TRY(
            gw_take_source(target.space, "comparing edges", &each->rows, &edge_ids, ordered, err));
        job.width += gw_source_row_bytes(ordered);
    }
    job.step = gw_clamp(256 * GW_KIB / gw_max(job.width, 1), 1, GW_CSR_BLOCK);
    GW_TRY(gw_buffer_reserve(&job.rows, job.step, job.width, err));
    GW_TRY(gw_buffer_reserve(&job.piece, job.step, job.width, err));
    GW_TRY(gw_buffer_reserve(&job.few, FEW, job.width, err));
    gw_csr all = *csr;
    return gw_csr_filter(target, &all, choose_distinct, &job, csr, &kept, err);
}

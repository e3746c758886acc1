#include "sampler/leaps.h"

#include "base/crew.h"
#include "sampler/walk.h"

enum { TOGETHER = 96 }; /* walkers: enough to cover the latency, and few enough to stay cached */

/* What a leap is made from. */
typedef struct {
    const uint64_t *offsets;
    const uint32_t *indices; /* NULL if they are the slots */
    unsigned index_bits, begin_shift;
} packing;

static packing packing_of(const gw_csr *csr, const gw_node_type *type) {
    unsigned index_bits = gw_bit_width((uint64_t)csr->offsets.array.shape[0]);
    return (packing){csr->offsets.array.data,
                     type && gw_present(&type->indices) ? type->indices.array.data : NULL,
                     index_bits, index_bits + gw_bit_width((uint64_t)csr->max_degree)};
}

bool gw_leaps_fit(const gw_csr *csr) {
    return gw_csr_edges(csr) > 0 &&
           packing_of(csr, NULL).begin_shift + gw_bit_width(gw_csr_edges(csr)) <= 64;
}

/* A damaged index or degree is cut to its width, and so cannot lead outside the edges. */
static uint64_t leap_to(packing by, uint32_t slot) {
    uint64_t begin = by.offsets[slot], degree = by.offsets[slot + 1] - begin;
    uint64_t index = (by.indices ? by.indices[slot] : slot) & ((1ULL << by.index_bits) - 1);
    return begin << by.begin_shift | (degree << by.index_bits & ((1ULL << by.begin_shift) - 1)) |
           index;
}

typedef struct {
    packing by;
    gw_derived_writer file;
} deriving;

static void deriving_free(deriving *job) {
    gw_derived_writer_free(&job->file);
}

static gw_status pack(void *context, gw_stretch *stretch, gw_error *err) {
    (void)err;
    packing by = ((const deriving *)context)->by;
    for (size_t e = 0; e < stretch->count; e++)
        stretch->keys[e] = (int64_t)leap_to(by, stretch->sources[e]);
    return GW_OK;
}

static gw_status write_leaps(void *context, gw_stretch *stretch, gw_error *err) {
    return gw_array_writer_append(&((deriving *)context)->file.writer, stretch->keys,
                                  stretch->count * sizeof(uint64_t), err);
}

gw_status gw_derive_leaps(const gw_derivation *from, gw_task *task, gw_derived *out,
                          gw_error *err) {
    const gw_manifest *manifest = &from->store->manifest;
    GW_SCOPED(deriving)
    job = {packing_of(from->csr, &manifest->node_types[manifest->edge_types[from->type].source])};
    GW_TRY(gw_derived_writer_open(&job.file, from->store, task, GW_U64, &out->more[0], err));
    GW_TRY(gw_derivation_pass(from, task, task->memory / 2, pack, write_leaps, &job, err));
    return gw_derived_writer_close(&job.file, err);
}

bool gw_leaps_are_at_hand(const gw_scheme *scheme) {
    const gw_leg *leg = scheme->walks.legs;
    return scheme->walks.leaps && scheme->walks.leaps->columns->resident &&
           leg->drawn.ranges->columns->resident &&
           gw_table_swept_width(&scheme->nodes[leg->to]) == 0;
}

typedef struct {
    const gw_scheme *scheme;
    gw_sample *sample;
} leaping;

static void leap_together(void *context, size_t first, size_t end) {
    const gw_scheme *scheme = ((const leaping *)context)->scheme;
    gw_sample *sample = ((const leaping *)context)->sample;
    const gw_leg *leg = scheme->walks.legs;
    const packing by = packing_of(leg->drawn.csr, &scheme->manifest->node_types[leg->to]);
    const uint64_t *leaps = (const uint64_t *)scheme->walks.leaps->columns->data;
    const uint64_t index_mask = (1ULL << by.index_bits) - 1,
                   own_mask = (1ULL << by.begin_shift) - 1;
    const size_t count = end - first, width = scheme->walks.length + 1;
    uint32_t *walks = (uint32_t *)sample->subgraph.nodes[leg->to].slots.data + first * width;
    uint64_t at[TOGETHER];
    const uint64_t *next[TOGETHER];
    uint32_t lengths[TOGETHER] = {0};
    gw_random random[TOGETHER];
    for (size_t i = 0; i < count; i++) {
        at[i] = leap_to(by, ((const uint32_t *)sample->work[GW_WALK_AT].data)[first + i]);
        random[i] = gw_walk_random(sample, first + i);
    }
    for (size_t step = 0; step + 1 < width; step++) {
        for (size_t i = 0; i < count; i++) {
            uint64_t degree = (at[i] & own_mask) >> by.index_bits;
            const uint64_t *drawn =
                leaps + (at[i] >> by.begin_shift) + gw_random_below(&random[i], degree);
            __builtin_prefetch(drawn);
            next[i] = degree > 0 ? drawn : &at[i];
            lengths[i] += degree > 0;
            walks[i * width + step] = (uint32_t)(at[i] & index_mask);
        }
        for (size_t i = 0; i < count; i++)
            at[i] = *next[i];
    }
    for (size_t i = 0; i < count; i++) {
        walks[i * width + width - 1] = (uint32_t)(at[i] & index_mask);
        ((uint32_t *)sample->lengths.data)[first + i] = lengths[i];
    }
}

gw_status gw_leap(const gw_scheme *scheme, gw_sample *sample, gw_error *err) {
    gw_sampled_nodes *nodes = &sample->subgraph.nodes[scheme->walks.legs->to];
    nodes->count = nodes->ends[0] = (uint32_t)(sample->size * (scheme->walks.length + 1));
    nodes->numbered = true;
    GW_TRY(gw_buffer_reserve(&nodes->slots, nodes->count, sizeof(uint32_t), err));
    GW_TRY(gw_buffer_reserve(&sample->lengths, sample->size, sizeof(uint32_t), err));
    gw_share(sample->size, TOGETHER, leap_together, &(leaping){scheme, sample});
    return GW_OK;
}

#include "sampler/leaps.h"

#include "base/crew.h"
#include "sampler/node2vec.h"

/* Walkers that go together: enough to cover the latency, and few enough to stay cached. Only some
 * of node2vec's search at once, so it takes more. */
enum { FIRST_ORDER_TOGETHER = 96, TOGETHER = 256 };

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
           packing_of(csr, NULL).begin_shift + gw_bit_width(gw_csr_edges(csr)) < 64;
}

/* A damaged index or degree is cut to its width, and so cannot lead outside the edges. */
static int64_t leap_to(packing by, uint32_t slot) {
    uint64_t begin = by.offsets[slot], degree = by.offsets[slot + 1] - begin;
    uint64_t index = (by.indices ? by.indices[slot] : slot) & ((1ULL << by.index_bits) - 1);
    return (int64_t)(begin << by.begin_shift |
                     (degree << by.index_bits & ((1ULL << by.begin_shift) - 1)) | index);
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
        stretch->keys[e] = leap_to(by, stretch->sources[e]);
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
    GW_TRY(gw_derivation_check_room(from, gw_csr_edges(from->csr) * sizeof(uint64_t), err));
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

/* Some walkers of a sample. */
typedef struct {
    packing by;
    const int64_t *leaps;
    size_t count, length;
    uint32_t *walks;
    int64_t at[TOGETHER];
    uint32_t steps[TOGETHER];
    gw_random random[TOGETHER];
} flock;

static inline gw_node_list row_of(const flock *walkers, int64_t leap) {
    packing by = walkers->by;
    return (gw_node_list){walkers->leaps + (leap >> by.begin_shift),
                          ((uint64_t)leap & ((1ULL << by.begin_shift) - 1)) >> by.index_bits};
}

/* At a dead end, the walker's own place. */
static inline const int64_t *draw(flock *walkers, size_t i) {
    gw_node_list row = row_of(walkers, walkers->at[i]);
    const int64_t *drawn =
        (const int64_t *)row.items + gw_random_below(&walkers->random[i], row.count);
    __builtin_prefetch(drawn);
    return row.count > 0 ? drawn : &walkers->at[i];
}

static inline void note_place(flock *walkers, size_t i, size_t step) {
    walkers->walks[i * (walkers->length + 1) + step] =
        (uint32_t)((uint64_t)walkers->at[i] & ((1ULL << walkers->by.index_bits) - 1));
}

GW_SPECIALISED void take_first_order_steps(flock *walkers, size_t steps) {
    const int64_t *next[TOGETHER];
    for (size_t step = 0; step < steps; step++) {
        for (size_t i = 0; i < walkers->count; i++) {
            note_place(walkers, i, step);
            next[i] = draw(walkers, i);
            walkers->steps[i] += next[i] != &walkers->at[i];
        }
        for (size_t i = 0; i < walkers->count; i++)
            walkers->at[i] = *next[i];
    }
    for (size_t i = 0; i < walkers->count; i++)
        note_place(walkers, i, steps);
}

/* Each walker goes at its own pace, so that every round is a full one. */
GW_SPECIALISED void take_second_order_steps(flock *walkers, gw_biases biases) {
    int64_t before[TOGETHER], drawn[TOGETHER];
    const int64_t *next[TOGETHER];
    uint8_t going[TOGETHER], asking[TOGETHER], verdicts[TOGETHER], tries[TOGETHER] = {0};
    gw_probe probes[TOGETHER];
    memcpy(before, walkers->at, sizeof before);
    take_first_order_steps(walkers, 1);
    size_t count = 0;
    for (size_t i = 0; i < walkers->count; i++) {
        for (size_t step = 2; walkers->steps[i] == 0 && step <= walkers->length; step++)
            note_place(walkers, i, step);
        going[count] = (uint8_t)i;
        count += walkers->steps[i] > 0;
    }
    for (size_t left; count > 0; count = left) {
        size_t asked = left = 0;
        for (size_t g = 0; g < count; g++)
            next[g] = draw(walkers, going[g]);
        for (size_t g = 0; g < count; g++) {
            size_t i = going[g];
            gw_node_list near = row_of(walkers, before[i]);
            drawn[g] = *next[g];
            verdicts[g] =
                (uint8_t)gw_node2vec_judge(biases, drawn[g] == before[i], &walkers->random[i]);
            probes[asked] = gw_node2vec_probe(near.items, near.count, sizeof(int64_t), drawn[g]);
            asking[asked] = (uint8_t)g;
            asked += gw_node2vec_must_ask(verdicts[g]);
        }
        gw_search_together(probes, asked, sizeof(int64_t));
        for (size_t a = 0; a < asked; a++)
            verdicts[asking[a]] =
                (uint8_t)gw_node2vec_settle(verdicts[asking[a]], &probes[a], sizeof(int64_t));
        for (size_t g = 0; g < count; g++) {
            size_t i = going[g];
            if (verdicts[g] == GW_TAKEN || ++tries[i] == GW_NODE2VEC_TRIES) {
                if (verdicts[g] != GW_TAKEN)
                    drawn[g] = gw_node2vec_weigh(biases, row_of(walkers, walkers->at[i]),
                                                 row_of(walkers, before[i]), before[i],
                                                 sizeof(int64_t), &walkers->random[i]);
                before[i] = walkers->at[i];
                walkers->at[i] = drawn[g];
                tries[i] = 0;
                note_place(walkers, i, ++walkers->steps[i]);
            }
            going[left] = (uint8_t)i;
            left += walkers->steps[i] < walkers->length;
        }
    }
}

typedef struct {
    const gw_scheme *scheme;
    gw_sample *sample;
} leaping;

static void leap_together(void *context, size_t first, size_t end) {
    const gw_scheme *scheme = ((const leaping *)context)->scheme;
    gw_sample *sample = ((const leaping *)context)->sample;
    const gw_leg *leg = scheme->walks.legs;
    size_t length = scheme->walks.length;
    flock walkers = {packing_of(leg->drawn.csr, &scheme->manifest->node_types[leg->to]),
                     (const int64_t *)scheme->walks.leaps->columns->data, end - first, length,
                     (uint32_t *)sample->subgraph.nodes[leg->to].slots.data + first * (length + 1)};
    for (size_t i = 0; i < walkers.count; i++) {
        walkers.at[i] =
            leap_to(walkers.by, ((const uint32_t *)sample->work[GW_WALK_AT].data)[first + i]);
        walkers.random[i] = gw_walk_random(sample, first + i);
    }
    if (gw_walks_look_back(&scheme->walks) && length > 1)
        take_second_order_steps(&walkers, gw_biases_of(&scheme->walks));
    else
        take_first_order_steps(&walkers, length);
    memcpy((uint32_t *)sample->lengths.data + first, walkers.steps,
           walkers.count * sizeof(uint32_t));
}

gw_status gw_leap(const gw_scheme *scheme, gw_sample *sample, gw_error *err) {
    gw_sampled_nodes *nodes = &sample->subgraph.nodes[scheme->walks.legs->to];
    nodes->count = nodes->ends[0] = (uint32_t)(sample->size * (scheme->walks.length + 1));
    nodes->numbered = true;
    GW_TRY(gw_buffer_reserve(&nodes->slots, nodes->count, sizeof(uint32_t), err));
    GW_TRY(gw_buffer_reserve(&sample->lengths, sample->size, sizeof(uint32_t), err));
    gw_share(sample->size, gw_walks_look_back(&scheme->walks) ? TOGETHER : FIRST_ORDER_TOGETHER,
             leap_together, &(leaping){scheme, sample});
    return GW_OK;
}

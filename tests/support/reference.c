#include "tests/support/reference.h"

typedef struct {
    const graph *g;
    const gw_batch *batch;
    int64_t *degrees, *position_of, *last_taken_by;
    int64_t nodes, edges, expansions;
} sampling;

static void add_node(sampling *state, int64_t node) {
    CHECK(state->nodes < state->batch->num_nodes && state->batch->n_id[state->nodes] == node);
    if (state->position_of[node] < 0)
        state->position_of[node] = state->nodes;
    state->nodes++;
}

static void expand(sampling *state, int64_t position, int64_t fanout, bool replace) {
    const gw_batch *batch = state->batch;
    int64_t node = batch->n_id[position], degree = state->degrees[node];
    bool repeats = replace && fanout >= 0;
    int64_t count = fanout < 0 || degree == 0 || (!repeats && degree < fanout) ? degree : fanout;
    state->expansions++;
    for (; count > 0; count--, state->edges++) {
        CHECK(state->edges < batch->num_edges);
        int64_t edge = batch->e_id[state->edges];
        CHECK(edge >= 0 && edge < state->g->edges && state->g->destinations[edge] == node);
        CHECK(repeats || state->last_taken_by[edge] != state->expansions);
        state->last_taken_by[edge] = state->expansions;
        int64_t source = state->g->sources[edge];
        if (state->position_of[source] < 0)
            add_node(state, source);
        CHECK(batch->edge_index[state->edges] == state->position_of[source]);
        CHECK(batch->edge_index[batch->num_edges + state->edges] == position);
    }
}

void check_against_reference(const graph *g, const gw_sample_options *options, const int64_t *seeds,
                             const gw_batch *batch) {
    int64_t *space = calloc((size_t)(2 * g->nodes + g->edges), sizeof *space);
    sampling state = {g, batch, space, space + g->nodes, space + 2 * g->nodes};
    memset(state.position_of, -1, (size_t)g->nodes * sizeof *space);
    for (int64_t edge = 0; edge < g->edges; edge++)
        state.degrees[g->destinations[edge]]++;
    for (int64_t i = 0; i < batch->batch_size; i++)
        add_node(&state, seeds ? seeds[batch->input_id[i]] : batch->input_id[i]);
    CHECK(batch->num_hops == options->num_hops && batch->node_offsets[1] == state.nodes);
    for (int64_t hop = 0, expanded = 0; hop < options->num_hops; hop++) {
        int64_t position = options->resample ? 0 : expanded;
        for (expanded = state.nodes; position < expanded; position++)
            expand(&state, position, options->fanouts[hop], options->replace);
        CHECK(batch->node_offsets[hop + 2] == state.nodes &&
              batch->edge_offsets[hop + 1] == state.edges);
    }
    CHECK(state.nodes == batch->num_nodes && state.edges == batch->num_edges);
    for (int64_t i = 0; i < batch->num_nodes; i++) {
        const float *row = (const float *)batch->tensors[0].array.data + i * g->width;
        CHECK(memcmp(row, g->x + batch->n_id[i] * g->width, (size_t)g->width * sizeof *row) == 0);
        CHECK(((const int64_t *)batch->tensors[1].array.data)[i] == g->y[batch->n_id[i]]);
    }
    free(space);
}

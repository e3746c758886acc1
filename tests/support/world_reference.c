/* The samplers once more, serially and by scanning the edge lists as they were given. */
#include <math.h>

#include "tests/support/reference.h"
#include "tests/support/world.h"

enum { MAX_NODES = 1 << 16 };

typedef struct {
    const world *w;
    const gw_loader_options *options;
    const gw_batch *batch;
    bool disjoint;
    size_t link_type;
    int64_t nodes[MAX_WORLD_TYPES], edges[MAX_WORLD_TYPES], seeds;
    int64_t *trees[MAX_WORLD_TYPES];
} sampling;

static sampling begin(const world *w, const gw_loader_options *options, const gw_batch *batch) {
    return (sampling){w, options, batch, options->sample.disjoint || options->sample.time.tensor,
                      options->type && strcmp(options->type, "writes") == 0 ? WRITES : CITES};
}

static bool uses(const sampling *state, const char *time) {
    const char *tensor = state->options->sample.time.tensor;
    return tensor && strcmp(tensor, time) == 0;
}

static const int64_t *link_of(const sampling *state, int64_t i) {
    return state->options->seeds + 2 * state->batch->input_id[i % state->batch->batch_size];
}

static long double seed_time(const sampling *state, int64_t owner) {
    const gw_array *times = &state->options->seed_times;
    int64_t input = state->batch->input_id[owner];
    return !times->data             ? state->w->nodes->born[state->options->seeds[input]]
           : times->dtype == GW_F64 ? (long double)((const double *)times->data)[input]
                                    : (long double)((const int64_t *)times->data)[input];
}

static long double edge_time(const sampling *state, size_t type, int64_t edge) {
    const world_edges *list = &state->w->edges[type];
    return uses(state, "time")
               ? (long double)list->time[edge]
               : (long double)state->w->nodes[list->source].born[list->sources[edge]];
}

static bool is_in_time(const sampling *state, long double time, int64_t owner) {
    const gw_time_options *rule = &state->options->sample.time;
    long double own = seed_time(state, owner);
    return (rule->strictly_before ? time < own : time <= own) &&
           (rule->window == 0 || time >= own - rule->window);
}

static bool is_hidden(const sampling *state, size_t type, int64_t edge, int64_t owner) {
    const world_edges *list = &state->w->edges[type];
    gw_hide hide = state->options->kind == GW_LINKS ? state->options->links.hide : GW_HIDE_NOTHING;
    size_t reverse = state->link_type == WRITES ? REV_WRITES : CITES;
    for (int64_t i = 0; i < state->batch->batch_size && hide != GW_HIDE_NOTHING; i++) {
        const int64_t *link = link_of(state, i), from = list->sources[edge],
                      to = list->destinations[edge];
        if ((state->disjoint && i != owner) ||
            (uses(state, "time") && list->time[edge] != seed_time(state, i)))
            continue;
        if ((type == state->link_type && from == link[0] && to == link[1]) ||
            (hide == GW_HIDE_BOTH_WAYS && type == reverse && from == link[1] && to == link[0]))
            return true;
    }
    return false;
}

static bool may_draw(const sampling *state, size_t type, int64_t edge, int64_t node,
                     int64_t owner) {
    const world_edges *list = &state->w->edges[type];
    const gw_sample_options *options = &state->options->sample;
    return list->destinations[edge] == node && (!options->weights || list->weight[edge] > 0) &&
           (!options->time.tensor || is_in_time(state, edge_time(state, type, edge), owner)) &&
           !is_hidden(state, type, edge, owner);
}

static int64_t add_node(sampling *state, size_t type, int64_t node, int64_t tree, int64_t owner) {
    const gw_batch_nodes *nodes = &state->batch->node_types[type];
    int64_t at = state->nodes[type]++;
    CHECK(at < nodes->count && at < MAX_NODES && nodes->n_id[at] == node);
    CHECK(state->disjoint ? nodes->batch[at] == owner : !nodes->batch);
    state->trees[type][at] = state->disjoint ? tree : 0;
    return at;
}

static int64_t find_or_add(sampling *state, size_t type, int64_t node, int64_t tree,
                           int64_t owner) {
    for (int64_t at = 0; at < state->nodes[type]; at++)
        if (state->batch->node_types[type].n_id[at] == node && state->trees[type][at] == tree)
            return at;
    return add_node(state, type, node, tree, owner);
}

static void expand(sampling *state, size_t type, int64_t position, int64_t fanout) {
    const world_edges *list = &state->w->edges[type];
    const gw_batch_nodes *nodes = &state->batch->node_types[list->destination];
    const gw_batch_edges *edges = &state->batch->edge_types[type];
    const gw_sample_options *options = &state->options->sample;
    int64_t node = nodes->n_id[position], owner = nodes->batch ? nodes->batch[position] : 0;
    int64_t degree = 0, first = state->edges[type];
    for (int64_t edge = 0; edge < list->count; edge++)
        degree += may_draw(state, type, edge, node, owner);
    bool repeats = options->replace && fanout >= 0 && !options->time.latest;
    int64_t count = fanout < 0 || degree == 0 || (!repeats && degree < fanout) ? degree : fanout;
    long double oldest = INFINITY;
    for (int64_t e = first; e < first + count; e++, state->edges[type]++) {
        CHECK(e < edges->count && edges->e_id[e] >= 0 && edges->e_id[e] < list->count);
        int64_t edge = edges->e_id[e];
        CHECK(may_draw(state, type, edge, node, owner));
        for (int64_t before = first; before < e && !repeats; before++)
            CHECK(edges->e_id[before] != edge);
        CHECK(edges->edge_index[e] == find_or_add(state, list->source, list->sources[edge],
                                                  state->trees[list->destination][position],
                                                  owner));
        CHECK(edges->edge_index[edges->count + e] == position);
        oldest = fminl(oldest, edge_time(state, type, edge));
    }
    int64_t newer = 0, newer_taken = 0;
    for (int64_t edge = 0; edge < list->count && options->time.latest; edge++)
        newer += may_draw(state, type, edge, node, owner) && edge_time(state, type, edge) > oldest;
    for (int64_t e = first; e < first + count && options->time.latest; e++)
        newer_taken += edge_time(state, type, edges->e_id[e]) > oldest;
    CHECK(newer == newer_taken);
}

static void check_negative(const sampling *state, int64_t i, const int64_t ends[2]) {
    const gw_link_options *links = &state->options->links;
    const world_edges *list = &state->w->edges[state->link_type];
    int64_t owner = i % state->batch->batch_size;
    CHECK(!links->triplet || ends[0] == link_of(state, i)[0]);
    for (int end = links->triplet; end < 2 && uses(state, "born"); end++) {
        long double born = state->w->nodes[end ? list->destination : list->source].born[ends[end]];
        CHECK(born < seed_time(state, owner) + !state->options->sample.time.strictly_before);
    }
    CHECK(links->unchecked || list->source != list->destination || ends[0] != ends[1]);
    for (int64_t e = 0; e < list->count && !links->unchecked; e++)
        CHECK(list->sources[e] != ends[0] || list->destinations[e] != ends[1] ||
              (uses(state, "time") && list->time[e] > seed_time(state, owner)));
}

static void plant_links(sampling *state) {
    const gw_batch *batch = state->batch;
    const world_edges *list = &state->w->edges[state->link_type];
    const size_t types[] = {list->source, list->destination};
    int64_t size = batch->batch_size, pairs = batch->num_pairs, tree = 0;
    CHECK(pairs == size + (int64_t)ceil(state->options->links.negatives * (double)size));
    bool *is_end = calloc(2 * MAX_NODES, sizeof *is_end);
    for (int end = 0; end < 2; end++)
        for (int64_t i = 0; i < pairs; i++) {
            int64_t ends[2], position = batch->edge_label_index[end * pairs + i];
            for (int e = 0; e < 2; e++)
                ends[e] = batch->node_types[types[e]].n_id[batch->edge_label_index[e * pairs + i]];
            if (i < size)
                CHECK(ends[end] == link_of(state, i)[end]);
            else
                check_negative(state, i, ends);
            is_end[types[end] * MAX_NODES + (size_t)ends[end]] = true;
            if (state->disjoint && end == 0 && i >= size && state->options->links.triplet)
                CHECK(position == i % size);
            else if (state->disjoint)
                CHECK(position == add_node(state, types[end], ends[end], tree++, i % size));
        }
    for (int64_t node = 0; node < 2 * MAX_NODES && !state->disjoint; node++)
        if (is_end[node])
            add_node(state, (size_t)(node / MAX_NODES), node % MAX_NODES, 0, 0);
    free(is_end);
}

static void check_rows(const world *w, const gw_batch *batch) {
    for (size_t t = 0; t < w->types; t++) {
        const gw_batch_nodes *nodes = &batch->node_types[t];
        const gw_batch_edges *edges = &batch->edge_types[t];
        for (int64_t i = 0; i < nodes->count; i++)
            CHECK(memcmp((const float *)nodes->tensors->array.data + i * w->width,
                         w->nodes[t].x + nodes->n_id[i] * w->width,
                         (size_t)w->width * sizeof(float)) == 0);
        for (int64_t e = 0; e < edges->count; e++)
            CHECK(((const float *)edges->tensors->array.data)[e] ==
                  w->edges[t].weight[edges->e_id[e]]);
    }
}

static int64_t fanout_of(const gw_sample_options *options, size_t type, int hop) {
    bool own = type == WRITES && options->num_typed_fanouts > 0;
    return (own ? options->typed_fanouts->fanouts : options->fanouts)[hop];
}

void check_world_batch(const world *w, const gw_loader_options *options, const gw_batch *batch) {
    sampling state = begin(w, options, batch);
    int64_t *trees = malloc(MAX_WORLD_TYPES * MAX_NODES * sizeof *trees);
    CHECK(batch->num_node_types == w->types && batch->num_edge_types == w->types);
    for (size_t t = 0; t < MAX_WORLD_TYPES; t++)
        state.trees[t] = trees + t * MAX_NODES;
    if (options->kind == GW_LINKS)
        plant_links(&state);
    for (int64_t i = 0; i < batch->batch_size && options->kind == GW_NODES; i++)
        add_node(&state, options->seed_types ? options->seed_types[batch->input_id[i]] : PAPER,
                 options->seeds[batch->input_id[i]], i, i);
    for (int64_t i = 0; i < batch->batch_size && options->sample.time.tensor; i++)
        CHECK(seed_time(&state, i) ==
              (batch->seed_time.dtype == GW_F64
                   ? (long double)((const double *)batch->seed_time.data)[i]
                   : (long double)((const int64_t *)batch->seed_time.data)[i]));
    for (int hop = 0; hop <= options->sample.num_hops; hop++) {
        for (size_t t = 0; t < w->types; t++)
            CHECK(batch->node_types[t].offsets[hop + 1] == state.nodes[t] &&
                  batch->edge_types[t].offsets[hop] == state.edges[t]);
        for (size_t t = 0; t < w->types && hop < options->sample.num_hops; t++) {
            const int64_t *offsets = batch->node_types[w->edges[t].destination].offsets;
            for (int64_t at = options->sample.resample ? 0 : offsets[hop]; at < offsets[hop + 1];
                 at++)
                expand(&state, t, at, fanout_of(&options->sample, t, hop));
        }
    }
    for (size_t t = 0; t < w->types; t++)
        CHECK(batch->node_types[t].count == state.nodes[t] &&
              batch->edge_types[t].count == state.edges[t]);
    check_rows(w, batch);
    free(trees);
}

static int64_t position_of(const gw_batch_nodes *nodes, int64_t node) {
    for (int64_t at = 0; at < nodes->count; at++)
        if (nodes->n_id[at] == node)
            return at;
    return -1;
}

void check_induced(const world *w, const gw_loader_options *options, const gw_batch *batch) {
    sampling state = begin(w, options, batch);
    for (size_t t = 0; t < w->types; t++) {
        const world_edges *list = &w->edges[t];
        const gw_batch_edges *edges = &batch->edge_types[t];
        const int64_t *destinations = edges->edge_index + edges->count;
        int64_t expected = 0;
        for (int64_t edge = 0; edge < list->count; edge++) {
            int64_t from = position_of(&batch->node_types[list->source], list->sources[edge]);
            int64_t to =
                position_of(&batch->node_types[list->destination], list->destinations[edge]);
            if (from < 0 || to < 0 || is_hidden(&state, t, edge, 0))
                continue;
            int64_t e = 0;
            while (e < edges->count && edges->e_id[e] != edge)
                e++;
            CHECK(e < edges->count && edges->edge_index[e] == from && destinations[e] == to);
            expected++;
        }
        CHECK(edges->count == expected);
        for (int64_t e = 1; e < edges->count; e++)
            CHECK(destinations[e - 1] <= destinations[e]);
    }
    check_rows(w, batch);
}

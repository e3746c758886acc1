#include "tests/support/lots.h"

static void draw_times(gw_random *random, lots *drawn, gw_loader_options *options) {
    bool of_edges = one_in(random, 2);
    options->sample.time =
        (gw_time_options){of_edges ? "time" : "born", one_in(random, 2), one_in(random, 2),
                          one_in(random, 2) * (of_edges ? 1.5 : 12)};
    if (of_edges || options->kind == GW_LINKS || options->seed_types || one_in(random, 2))
        options->seed_times = of_edges ? gw_vector(GW_F64, drawn->real_times, SEEDS)
                                       : gw_vector(GW_I64, drawn->whole_times, SEEDS);
}

gw_loader_options draw_options(const world *w, gw_random *random, lots *drawn) {
    const int64_t choices[] = {-1, 0, 1, 2, 3, 5, 10};
    for (size_t i = 0; i < 6; i++)
        drawn->fanouts[i / 3][i % 3] = choices[gw_random_below(random, GW_COUNT(choices))];
    gw_loader_options options =
        world_options(w, drawn->fanouts[0], (int)gw_random_below(random, 4));
    gw_sample_options *sample = &options.sample;
    drawn->typed = (gw_typed_fanouts){"writes", drawn->fanouts[1]};
    sample->typed_fanouts = &drawn->typed;
    sample->num_typed_fanouts = w->types > 1 && one_in(random, 2);
    sample->seed = gw_random_next(random);
    options.seeds = drawn->seeds;
    options.num_seeds = SEEDS;
    options.kind = one_in(random, 2) ? GW_LINKS : GW_NODES;
    const world_edges *list = &w->edges[w->types > 1 && one_in(random, 2) ? WRITES : CITES];
    for (size_t i = 0; i < SEEDS; i++) {
        size_t edge = gw_random_below(random, (uint64_t)list->count);
        drawn->real_times[i] = list->time[edge];
        drawn->whole_times[i] = BORN_FROM + MOMENTS / 2 + (int64_t)gw_random_below(random, MOMENTS);
        drawn->types[i] = one_in(random, 2) ? AUTHOR : PAPER;
        drawn->seeds[i] = options.kind == GW_LINKS ? drawn->seeds[i] : (int64_t)edge % 7;
        if (options.kind == GW_LINKS) {
            drawn->seeds[2 * i] = list->sources[edge];
            drawn->seeds[2 * i + 1] = list->destinations[edge];
        }
    }
    if (options.kind == GW_LINKS) {
        options.type = list == &w->edges[WRITES] ? "writes" : "cites";
        options.links = (gw_link_options){(double)gw_random_below(random, 3), one_in(random, 2),
                                          one_in(random, 4), (gw_hide)gw_random_below(random, 3)};
        options.links.negatives /= options.links.triplet ? 1 : 1.5;
    } else if (w->types > 1 && one_in(random, 3)) {
        options.seed_types = drawn->types;
    }
    uint64_t law = gw_random_below(random, 5);
    sample->labor = law == 0;
    sample->weights = law == 1 ? "weight" : NULL;
    if (law == 2 || law == 3)
        draw_times(random, drawn, &options);
    sample->replace = !sample->labor && one_in(random, 3);
    sample->disjoint = !sample->labor && one_in(random, 4);
    sample->resample = one_in(random, 4);
    return options;
}

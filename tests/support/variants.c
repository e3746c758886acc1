#include "tests/support/variants.h"

gw_loader_options variant(const world *w, int number) {
    static const int64_t fanouts[] = {4, 3};
    static const double moment = TIME_FROM + 3;
    static const char *const path[] = {"cites", "rev_writes", "writes"};
    gw_loader_options options = world_options(w, fanouts, 2);
    gw_sample_options *sample = &options.sample;
    options.batch_size = number == 3 ? 3 : 20;
    options.max_batches = BATCHES;
    options.shuffle = GW_SHUFFLE_UNIFORM;
    sample->weights = number == 1 || number == 7 || number == 11 ? "weight" : NULL;
    sample->labor = number == 2;
    sample->subgraph = number == 3 ? GW_INDUCED : number == 4 ? GW_BIDIRECTIONAL : GW_DIRECTIONAL;
    sample->time.tensor = number == 5 ? "born" : number == 6 || number == 9 ? "time" : NULL;
    if (number == 6)
        options.seed_times = (gw_array){(void *)&moment, GW_F64};
    if (number >= 7 && number <= 9) {
        options.kind = GW_LINKS;
        options.type = w->types > 1 ? "writes" : "cites";
        options.links = (gw_link_options){2, number == 8};
        options.batch_size = 6;
    } else if (number == 10 || number == 11) {
        options.sample = (gw_sample_options){.weights = sample->weights};
        options.kind = GW_WALKS;
        options.batch_size = 100;
        options.walks = number == 10 ? (gw_walk_options){6, .metapath = {path, w->types}}
                                     : (gw_walk_options){4, 1, 0.1, 8, {path, 1}};
    } else if (number >= 12 && w->types == 1) {
        sample->num_hops = 0;
        options.kind = number == 12 ? GW_CLUSTERS : GW_SAINT;
        options.batch_size = number == 12 ? 2 : 200;
        options.walks = (gw_walk_options){2, .coverage = 0.3};
    }
    return options;
}

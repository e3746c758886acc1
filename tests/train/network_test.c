#include <math.h>

#include "tests/support/support.h"
#include "train/links.h"
#include "train/loss.h"
#include "train/weights.h"

SUITE(network);

enum { NODES = 400, FEATURES = 4, OUTPUTS = 3 };

static double loss_of(gw_network *network, const gw_batch *batch, const gw_examples *examples) {
    GW_SCOPED(gw_tally) tally = {0};
    OK(gw_network_forward(network, batch, (gw_noise){0.25F, 0.1F, gw_random_seed(3)}, &err));
    if (network->model->objective == GW_SINGLE_LABEL)
        OK(gw_judge_classes(network, examples, &tally, &err));
    else if (network->model->objective == GW_MULTI_LABEL)
        OK(gw_judge_labels(network, examples, &tally, &err));
    else
        OK(gw_judge_links(network, NULL, &tally, &err));
    return tally.counts.loss / tally.counts.decisions;
}

static void check_gradients(gw_model *model, const gw_batch *batch, const gw_examples *examples) {
    GW_SCOPED(gw_network) network = {model, 2};
    loss_of(&network, batch, examples);
    OK(gw_network_backward(&network, &err));
    double error = 0, norm = 0;
    for (size_t i = 0; i < model->num_parameters; i++) {
        float *weight = (float *)model->parameters.data + i, original = *weight, step = 2e-4F;
        *weight = original + step;
        double above = loss_of(&network, batch, examples);
        *weight = original - step;
        double slope = (above - loss_of(&network, batch, examples)) / (2 * step);
        *weight = original;
        error = fmax(error, fabs(slope - ((float *)network.gradients.data)[i]));
        norm = fmax(norm, fabs(slope));
    }
    cr_assert(norm > 0.02 && error < 0.01 * norm, "model %d, objective %d: off by %g of %g",
              model->architecture, model->objective, error, norm);
}

Test(network, gradients_match_finite_differences) {
    graph g = random_graph(NODES, 2000, FEATURES, 1);
    gw_store *store = store_of(&g);
    float degrees[NODES];
    int32_t classes[NODES];
    int8_t labels[NODES][OUTPUTS];
    OK(gw_store_gcn_degrees(store, degrees, NULL, &err));
    for (size_t node = 0; node < NODES; node++) {
        classes[node] = g.x[FEATURES * node] > 0;
        for (size_t c = 0; c < OUTPUTS; c++)
            labels[node][c] =
                (int8_t)((node + c) % 5 ? g.x[FEATURES * node + c] > 0.5 : GW_NO_LABEL);
    }
    gw_loader_options options = loading((int64_t[]){4, 3, 2}, 3, 300);
    options.sample.num_tensors = options.sample.num_borrowed = 1;
    options.sample.borrowed = &(gw_tensor){"degrees", gw_vector(GW_F32, degrees, NODES)};
    for (gw_objective objective = GW_SINGLE_LABEL; objective <= GW_LINK_PREDICTION; objective++) {
        options.kind = objective == GW_LINK_PREDICTION ? GW_LINKS : GW_NODES;
        options.links.negatives = objective == GW_LINK_PREDICTION;
        gw_loader *loader = make_loader(store, options);
        gw_batch *batch = next_batch(loader);
        gw_examples examples = {.labels.data =
                                    objective == GW_SINGLE_LABEL ? (void *)classes : labels};
        for (gw_architecture kind = GW_SAGE; kind <= GW_GCN; kind++) {
            GW_SCOPED(gw_model) model = {kind, objective, .normalize = true, .num_layers = 3};
            OK(gw_model_allocate(&model, (size_t[]){FEATURES, 6, 5, OUTPUTS}, &err));
            gw_model_initialize(&model, gw_random_seed(1));
            for (size_t i = 0; i < model.num_parameters; i++) /* no bias of 0, on ReLU's kink */
                ((float *)model.parameters.data)[i] += 0.1F;
            check_gradients(&model, batch, &examples);
        }
        gw_batch_release(batch);
        gw_loader_free(loader);
    }
    gw_store_close(store);
}

Test(network, a_batch_with_all_neighbours_gives_what_inference_does) {
    graph g = random_graph(NODES, 2000, FEATURES, 2);
    gw_store *store = store_of(&g);
    float degrees[NODES], inferred[50 * OUTPUTS];
    OK(gw_store_gcn_degrees(store, degrees, NULL, &err));
    gw_loader_options options = loading((int64_t[]){-1, -1}, 2, 50);
    options.sample.num_tensors = options.sample.num_borrowed = 1;
    options.sample.borrowed = &(gw_tensor){"degrees", gw_vector(GW_F32, degrees, NODES)};
    gw_batch *batch;
    OK(gw_store_batch(store, &options, &batch, &err));
    for (gw_architecture kind = GW_SAGE; kind <= GW_GCN; kind++) {
        GW_SCOPED(gw_model) model = {kind, .num_layers = 2};
        GW_SCOPED(gw_network) network = {&model, 2};
        GW_SCOPED(gw_bundle) bundle = {0};
        OK(gw_model_allocate(&model, (size_t[]){FEATURES, 70, OUTPUTS}, &err));
        gw_model_initialize(&model, gw_random_seed(1));
        OK(gw_network_forward(&network, batch, (gw_noise){0}, &err));
        OK(gw_bundle_add_weights(&bundle, &model, "", model.parameters.data, &err));
        OK(gw_bundle_write(&bundle, "weights", &err));
        OK(gw_infer(store, &(gw_infer_options){"weights", .out = "z", .replace = true},
                    &(gw_array){0}, &err));
        gw_store *changed = open_store("g.gw", (gw_store_options){0});
        OK(gw_store_gather(changed, "z", batch->n_id, 50, inferred, &err));
        gw_store_close(changed);
        for (size_t i = 0; i < GW_COUNT(inferred); i++)
            cr_assert_float_eq(((float *)gw_network_last(&network)->outputs.data)[i], inferred[i],
                               1e-6);
    }
    gw_batch_release(batch);
    gw_store_close(store);
}

Test(network, sparse_products_equal_dense_ones_at_every_width) {
    enum { DEPTH = GW_SPARSE_DEPTH, WIDEST = 30 * GW_LANES };
    static _Alignas(64) float a[DEPTH][DEPTH], b[DEPTH][WIDEST], c[DEPTH][WIDEST];
    uint64_t masks[DEPTH], transposed[DEPTH];
    gw_random random = gw_random_seed(1);
    for (size_t k = 0; k < DEPTH; k++) {
        masks[k] = transposed[k] = gw_random_next(&random);
        for (size_t j = 0; j < WIDEST; j++)
            a[k][j % DEPTH] = b[k][j] = (float)gw_random_below(&random, 9);
    }
    gw_transpose_masks(transposed);
    for (size_t width = GW_LANES; width <= WIDEST; width += GW_LANES) {
        memset(c, 0, sizeof c);
        gw_add_sparse_product(&(gw_sparse){*a, transposed, DEPTH, 1, DEPTH},
                              (gw_matrix){*b, WIDEST}, width, (gw_matrix){*c, WIDEST});
        size_t wrong = 0;
        for (size_t i = 0; i < DEPTH; i++)
            for (size_t j = 0; j < WIDEST; j++) {
                float sum = 0;
                for (size_t k = 0; k < DEPTH && j < width; k++)
                    sum += masks[k] >> i & 1 ? a[k][i] * b[k][j] : 0;
                wrong += sum != c[i][j];
            }
        cr_assert_eq(wrong, 0, "at width %zu", width);
    }
}

Test(network, metrics_follow_their_definitions) {
    const float scores[][6] = {{-2, -0.0F, 0, 1, 1, 3}, {-1, 2, 5, 5, 5, 5}, {1, 1, 1, 1, 1, 1}};
    const bool truths[][6] = {{0, 1, 0, 0, 1, 1}, {1, 0, 0, 0, 0, 0}, {1, 1, 1, 1, 1, 1}};
    GW_SCOPED(gw_tally) tally = {.ranks = true};
    OK(gw_tally_reserve(&tally, 18, &err));
    for (size_t i = 0; i < 18; i++)
        gw_tally_decide(&tally, i % 3, scores[i % 3][i / 3], truths[i % 3][i / 3]);
    gw_scores result = gw_tally_scores(&tally, GW_MULTI_LABEL);
    /* The first label wins 7 of its 9 pairs, the second none, and the third has no pairs. */
    cr_assert_float_eq(result.roc_auc, 7.0 / 9 / 2, 1e-12);
    /* 8 true positives, 6 false ones and 2 misses. */
    cr_assert_float_eq(result.micro_f1, 16.0 / 24, 1e-12);
    cr_assert_float_eq(result.accuracy, 10.0 / 18, 1e-12);
    cr_assert(isnan(result.mrr));
}

Test(network, links_are_ranked_against_the_ends_of_negatives) {
    float outputs[] = {1, 2, 3, 2, 0, -1}, gradient[6];
    /* The links are 0>1 and 5>4, and the negatives 2>3 and 4>0. */
    gw_batch batch = {.batch_size = 2,
                      .n_id = (int64_t[]){0, 1, 2, 3, 4, 5},
                      .num_pairs = 4,
                      .edge_label_index = (int64_t[]){0, 5, 2, 4, 1, 4, 3, 0}};
    gw_model model = {.num_layers = 1, .layers = {{.out = 1}}};
    gw_network network = {&model, .batch = &batch, .layers = {{6, .outputs = {outputs}}},
                          .output_gradient = {gradient}};
    GW_SCOPED(gw_tally) tally = {.ranks = true};
    GW_SCOPED(gw_rivals) rivals = {0};
    OK(gw_judge_links(&network, &rivals, &tally, &err));
    gw_scores scores = gw_tally_scores(&tally, GW_LINK_PREDICTION);
    /* Node 1 comes after node 2 and ties with node 3; node 4 comes first. */
    cr_assert_float_eq(scores.mrr, (1 / 2.5 + 1) / 2, 1e-12);
    cr_assert_float_eq(scores.roc_auc, 1.5 / 4, 1e-12);
}

#include <math.h>

#include "graphwell_train.h"
#include "tests/support/support.h"
#include "train/loss.h"
#include "train/sage.h"

SUITE(train);

static double loss_of(gw_sage *model, const gw_batch *batch, const int32_t *labels) {
    gw_score score = {0};
    OK(gw_sage_forward(model, batch, 0.25F, gw_random_seed(3), &err));
    gw_sage_layer *last = gw_sage_last(model);
    gw_cross_entropy(last->outputs.data, last->rows, last->out, labels, batch->input_id,
                     last->gradient.data, &score);
    return score.loss / (double)score.count;
}

Test(train, gradients_match_finite_differences) {
    graph g = random_graph(400, 2000, 4, 1);
    gw_store *store = store_of(&g);
    gw_loader *loader = make_loader(store, loading((int64_t[]){4, 3, 2}, 3, 150));
    gw_batch *batch = next_batch(loader);
    int32_t labels[400];
    for (int i = 0; i < 400; i++)
        labels[i] = g.x[4L * i] > 0;
    GW_SCOPED(gw_sage) model = {0};
    OK(gw_sage_create(&model, (gw_sage_shape){4, 6, 3, 3}, 2, gw_random_seed(1), &err));
    loss_of(&model, batch, labels);
    OK(gw_sage_backward(&model, batch, &err));
    double error = 0, norm = 0;
    for (size_t i = 0; i < model.num_parameters; i++) {
        float *weight = (float *)model.parameters.data + i, original = *weight, step = 5e-4F;
        *weight = original + step;
        double above = loss_of(&model, batch, labels);
        *weight = original - step;
        double slope = (above - loss_of(&model, batch, labels)) / (2 * step);
        *weight = original;
        error = fmax(error, fabs(slope - ((float *)model.gradients.data)[i]));
        norm = fmax(norm, fabs(slope));
    }
    cr_assert(norm > 0.05 && error < 5e-4, "off by %g, with slopes up to %g", error, norm);
    gw_batch_release(batch);
    gw_loader_free(loader);
    gw_store_close(store);
}

static gw_status train(const char *path, gw_store_options settings, gw_train_options options,
                       gw_train_result *result) {
    gw_store *store = open_store(path, settings);
    gw_status status = gw_train(store, &options, result, &err);
    gw_store_close(store);
    return status;
}

Test(train, learns_the_same_on_any_threads_and_budget) {
    OK(gw_generate("files", &(gw_generate_options){.num_nodes = 30000, .features = 100}, &err));
    import_generated("g.gw", (gw_import_options){0});
    gw_train_options options = gw_train_defaults();
    options.fanouts = (int64_t[]){4, 3};
    options.epochs = 2;
    options.batch_size = 100;
    options.hidden = 32;
    gw_train_result one, other;
    OK(train("g.gw", (gw_store_options){.threads = 1}, options, &one));
    OK(train("g.gw", (gw_store_options){10 * GW_MIB, 3}, options, &other));
    cr_assert(one.test_accuracy > 0.85 && one.classes == 8, "%f", one.test_accuracy);
    cr_assert(one.best.loss == other.best.loss && one.test_accuracy == other.test_accuracy);
    cr_assert_gt(other.best.loading.read_bytes, 0);
}

Test(train, reaches_78_percent_on_cora) {
    gw_input tensors[] = {{"x", shared_data("cora/features.npy")},
                          {"y", shared_data("cora/labels.npy")}};
    gw_input splits[] = {{"train", shared_data("cora/train.npy")},
                         {"val", shared_data("cora/val.npy")},
                         {"test", shared_data("cora/test.npy")}};
    gw_import_options cora = {.edges.path = shared_data("cora/edges.csv"),
                              .tensors = tensors,
                              .num_tensors = 2,
                              .splits = splits,
                              .num_splits = 3};
    OK(gw_import("cora", &cora, &err));
    gw_train_options options = gw_train_defaults();
    double mean = 0;
    for (; options.seed < 5; options.seed++) {
        gw_train_result result;
        OK(train("cora", (gw_store_options){.threads = 1}, options, &result));
        mean += result.test_accuracy / 5;
    }
    cr_assert_geq(mean, 0.78, "%f", mean);
}

Test(train, makes_a_split_where_the_store_has_none) {
    graph g = random_graph(500, 500, 2, 1);
    for (int64_t node = 0; node < g.nodes; node++)
        g.y[node] = node < 100 ? -1 : g.x[2 * node] > 0;
    gw_store_close(store_of(&g));
    gw_train_options options = gw_train_defaults();
    options.batch_size = 10;
    gw_train_result result;
    OK(train("g.gw", (gw_store_options){0}, options, &result));
    cr_assert(result.best.loading.batches == 24 && result.test_accuracy > 0.85);
}

Test(train, unusable_data_is_named) {
    graph g = random_graph(50, 200, 2, 1);
    double halves[50] = {0.5}, missing[50] = {NAN, -1}, plain[50] = {0, 1};
    gw_input tensors[] = {import_options(&g).tensors[0],
                          import_options(&g).tensors[1],
                          {"halves", .array = gw_vector(GW_F64, halves, 50)},
                          {"missing", .array = gw_vector(GW_F64, missing, 50)},
                          {"plain", .array = gw_vector(GW_F64, plain, 50)}};
    gw_import_options importing = {
        import_options(&g).edges, .tensors = tensors, .num_tensors = 5,
        .splits = &(gw_input){"train", .array = gw_vector(GW_I64, g.y, 2)}, .num_splits = 1};
    OK(gw_import("g.gw", &importing, &err));
    const char *const cases[][3] = {{"x", "halves", "node 0 has the label 0.5"},
                                    {"x", "missing", "has no node with a label"},
                                    {"x", "x", "has 2 values for each node"},
                                    {"missing", "y", "'missing' holds NaN"},
                                    {"absent", "y", "has no tensor 'absent'"}};
    gw_train_options options = gw_train_defaults();
    gw_train_result result;
    for (size_t c = 0; c < GW_COUNT(cases); c++) {
        options.features = cases[c][0];
        options.labels = cases[c][1];
        cr_assert(train("g.gw", (gw_store_options){0}, options, &result) != GW_OK &&
                      strstr(err.message, cases[c][2]),
                  "%s", err.message);
    }
    options.features = options.labels = "plain";
    OK(train("g.gw", (gw_store_options){0}, options, &result));
    cr_assert(result.best.train_accuracy == 1 && isnan(result.test_accuracy));
}

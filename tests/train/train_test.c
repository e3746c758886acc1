#include <math.h>
#include <stdatomic.h>
#include <unistd.h>

#include "graphwell_train.h"
#include "tests/support/support.h"

SUITE(train);

static gw_train_result result;

static gw_status train(gw_store_options settings, gw_train_options options) {
    gw_store *store = open_store("g.gw", settings);
    gw_status status = gw_train(store, &options, &result, &err);
    gw_store_close(store);
    return status;
}

static gw_status infer(gw_store_options settings, gw_infer_options options) {
    gw_store *store = open_store("g.gw", settings);
    gw_status status = gw_infer(store, &options, &(gw_array){0}, &err);
    gw_store_close(store);
    return status;
}

static const gw_store_options roomy = {.threads = 1};

static bool have_same_bytes(const char *path, const char *other) {
    size_t bytes, other_bytes;
    const char *data = read_file(path, &bytes), *other_data = read_file(other, &other_bytes);
    return bytes == other_bytes && memcmp(data, other_data, bytes) == 0;
}

static gw_train_options import_communities(int64_t nodes) {
    static const int64_t fanouts[] = {4, 3};
    OK(gw_generate("files", &(gw_generate_options){.num_nodes = nodes, .features = 100}, &err));
    import_generated("g.gw", (gw_import_options){0});
    gw_train_options options = gw_train_defaults();
    options.fanouts = fanouts;
    options.epochs = 2;
    options.batch_size = 100;
    options.hidden = 32;
    return options;
}

Test(train, learns_and_infers_the_same_on_any_threads_and_budget) {
    gw_train_options options = import_communities(30000);
    for (; options.architecture <= GW_GCN; options.architecture++) {
        options.save = "one";
        OK(train(roomy, options));
        cr_assert_gt(result.test.accuracy, options.architecture == GW_SAGE ? 0.85 : 0.65);
        cr_assert_eq(result.outputs, 8);
        options.save = "other";
        OK(train((gw_store_options){10 * GW_MIB, 3}, options));
        cr_assert(have_same_bytes("one", "other") && result.best.loading.read_bytes > 0);
        gw_infer_options inference = {"one", .objective = GW_LINK_PREDICTION, .predictions = "a"};
        OK(infer(roomy, inference));
        inference.predictions = "b";
        OK(infer((gw_store_options){3 * GW_MIB, 3}, inference));
        cr_assert(have_same_bytes("a", "b"));
    }
}

static bool stop_soon(void *stopped, const char *stage, int64_t done, int64_t total) {
    (void)stage, (void)total;
    *(atomic_bool *)stopped = done > 0;
    return done == 0;
}

/* A fast machine could finish before it is first asked whether to go on. */
static void await_stop(void *stopped, const gw_epoch *epoch) {
    (void)epoch;
    while (!*(atomic_bool *)stopped)
        usleep(1000);
}

Test(train, a_checkpoint_resumes_exactly) {
    gw_train_options options = import_communities(20000);
    options.epochs = 6;
    options.batch_size = 1; /* An epoch is then long enough to be stopped in the middle. */
    options.input_dropout = 0.1F;
    options.checkpoint = "whole";
    OK(train(roomy, options));
    gw_train_result expected = result;
    options.checkpoint = "pieces";
    options.epochs = 1;
    OK(train(roomy, options));
    options.epochs = 6;
    options.progress = stop_soon;
    options.on_epoch = await_stop;
    for (int stop = 0; stop < 2; stop++) {
        atomic_bool stopped = false;
        options.context = &stopped;
        FAILS(train(roomy, options), GW_ECANCELED, "canceled");
    }
    options.progress = NULL;
    options.on_epoch = NULL;
    OK(train((gw_store_options){.threads = 2}, options));
    cr_assert(have_same_bytes("whole", "pieces"));
    cr_assert(result.test.loss == expected.test.loss && result.best.epoch == expected.best.epoch);
    OK(infer(roomy, (gw_infer_options){"pieces", .out = "scores"}));

    options.hidden = 16;
    FAILS(train(roomy, options), GW_EINVAL,
          "'convs.0.lin_l.weight' has the shape [32, 100], but the model needs [16, 100]");
    options.seed = 1;
    FAILS(train(roomy, options), GW_EINVAL, "made with seed '0', and this run has '1'");
    cr_assert(have_same_bytes("whole", "pieces"));
    FAILS(infer(roomy, (gw_infer_options){"whole", "scores", .out = "z"}), GW_EINVAL,
          "takes 100 features, but 'scores' has 8");
}

Test(train, makes_a_split_where_the_store_has_none) {
    graph g = random_graph(500, 500, 2, 1);
    for (int64_t node = 0; node < g.nodes; node++)
        g.y[node] = node < 100 ? -1 : g.x[2 * node] > 0.5;
    gw_store_close(store_of(&g));
    gw_train_options options = gw_train_defaults();
    options.batch_size = 10;
    OK(train(roomy, options));
    cr_assert(result.best.loading.batches == 24 && result.best.metric == GW_ROC_AUC);
    cr_assert(result.test.accuracy > 0.85 && result.test.roc_auc > 0.95);
}

Test(train, learns_several_labels_at_once) {
    graph g = random_graph(2000, 2000, 3, 1);
    float *labels = allot(6000, sizeof *labels);
    for (size_t i = 0; i < 6000; i++)
        labels[i] = i % 7 ? (float)(g.x[i] > 0.4) : NAN;
    gw_import_options importing = import_options(&g);
    importing.tensors =
        (gw_input[]){importing.tensors[0], {"y", .array = {labels, GW_F32, 2, {2000, 3}}}};
    OK(gw_import("g.gw", &importing, &err));
    gw_train_options options = gw_train_defaults();
    options.batch_size = 100;
    options.save = "weights";
    OK(train(roomy, options));
    cr_assert(result.best.metric == GW_MICRO_F1 && result.outputs == 3);
    cr_assert(result.test.micro_f1 > 0.9 && result.test.roc_auc > 0.98, "%f", result.test.micro_f1);
    OK(infer(roomy, (gw_infer_options){"weights", .nodes = (int64_t[]){7}, 1, .predictions = "p"}));
    cr_assert(strncmp(read_file("p", NULL), "id,0,1,2\n7,", 11) == 0);
}

Test(train, unusable_data_is_named) {
    graph g = random_graph(50, 200, 2, 1);
    double halves[50] = {0.5}, missing[50] = {NAN, -1}, plain[50] = {0, 1}, stray[50] = {0, 999},
           negative[50] = {0, -2}, signs[50] = {1, -1};
    gw_import_options importing = import_options(&g);
    gw_input tensors[] = {importing.tensors[0],
                          importing.tensors[1],
                          {"halves", .array = gw_vector(GW_F64, halves, 50)},
                          {"missing", .array = gw_vector(GW_F64, missing, 50)},
                          {"stray", .array = gw_vector(GW_F64, stray, 50)},
                          {"negative", .array = gw_vector(GW_F64, negative, 50)},
                          {"signs", .array = gw_vector(GW_F64, signs, 50)},
                          {"plain", .array = gw_vector(GW_F64, plain, 50)}};
    importing.tensors = tensors;
    importing.num_tensors = GW_COUNT(tensors);
    importing.splits = (gw_input[]){{"train", .array = gw_vector(GW_I64, g.y, 2)},
                                    {"none", .array = gw_vector(GW_I64, g.y, 0)}};
    importing.num_splits = 2;
    OK(gw_import("g.gw", &importing, &err));
    const char *const cases[][4] = {{"x", "halves", NULL, "node 0 has the label 0.5"},
                                    {"x", "negative", NULL, "label -2 in 'negative', which is out"},
                                    {"x", "stray", NULL, "node 1 has the label 999"},
                                    {"x", "signs", NULL, "every label in 'signs' is 1"},
                                    {"x", "missing", NULL, "has no node with a label"},
                                    {"x", "x", NULL, "a whole number from 0 to 1"},
                                    {"x", "y", "none", "the split 'none' is empty"},
                                    {"missing", "y", NULL, "'missing' holds NaN for node 0"},
                                    {"absent", "y", NULL, "has no tensor 'absent'"}};
    gw_train_options options = gw_train_defaults();
    for (size_t c = 0; c < GW_COUNT(cases); c++) {
        options.features = cases[c][0];
        options.labels = cases[c][1];
        options.validation = cases[c][2];
        cr_assert(train(roomy, options) != GW_OK && strstr(err.message, cases[c][3]), "%s",
                  err.message);
    }
    options.features = options.labels = "plain";
    options.save = "absent/weights";
    FAILS(train(roomy, options), GW_ENOENT, "cannot be written");
    options.save = "weights";
    OK(train(roomy, options));
    cr_assert(result.best.train.accuracy == 1 && isnan(result.test.accuracy));
    FAILS(infer(roomy, (gw_infer_options){"weights", "missing", .out = "h"}), GW_ERANGE,
          "'missing' holds NaN or an infinite value for node 0");
    options.load = "weights";
    options.labels = "stray";
    FAILS(train(roomy, options), GW_ERANGE, "a whole number from 0 to 1");
}

Test(train, predicts_links_that_it_never_saw) {
    graph g = make_graph(600, 3000, 30);
    for (int64_t e = 0; e < g.edges; e++) { /* within 30 groups, which the features hint at */
        g.sources[e] = e % g.nodes;
        g.destinations[e] = (e + 30 * (int64_t)(1 + gw_hash((uint64_t)e) % 19)) % g.nodes;
        g.x[g.sources[e] * g.width + e % 30] = 3;
    }
    gw_import_options importing = import_options(&g);
    importing.undirected = true;
    importing.edge_splits = (gw_input[]){{"val", "0.05"}, {"test", "0.1"}};
    importing.num_edge_splits = 2;
    OK(gw_import("g.gw", &importing, &err));
    gw_train_options options = gw_train_defaults();
    options.objective = GW_LINK_PREDICTION;
    options.hidden = 32;
    options.batch_size = 200;
    options.epochs = 6;
    options.checkpoint = "whole";
    OK(train(roomy, options));
    cr_assert(result.test.roc_auc > 0.9 && result.test.mrr > 0.25, "%f and %f", result.test.roc_auc,
              result.test.mrr);
    options.checkpoint = "pieces";
    for (options.epochs = 3; options.epochs <= 6; options.epochs += 3)
        OK(train((gw_store_options){.threads = 2}, options));
    cr_assert(have_same_bytes("whole", "pieces"));
    options.validation = "absent";
    FAILS(train(roomy, options), GW_ENAME, "'absent'");
}

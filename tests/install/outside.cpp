// A C++ program outside the project: builds a store from arrays and trains on it.
#include <graphwell_train.h>

#include <cstdio>
#include <vector>

int main(int argc, char **argv) {
    std::vector<int64_t> edges{0, 1, 2, 3, 1, 0, 3, 2}, labels{0, 0, 1, 1}, seeds{0, 2};
    std::vector<float> features{-1, -1, 1, 1};
    const gw_input tensors[] = {{"x", nullptr, {features.data(), GW_F32, 2, {4, 1}}, false},
                                {"y", nullptr, {labels.data(), GW_I64, 1, {4}}, false}};
    const gw_input split{"train", nullptr, {seeds.data(), GW_I64, 1, {2}}, false};
    gw_import_options options{};
    options.edges.array = {edges.data(), GW_I64, 2, {2, 4}};
    options.tensors = tensors;
    options.num_tensors = 2;
    options.splits = &split;
    options.num_splits = 1;

    gw_error err{};
    gw_store *store = nullptr;
    const gw_train_options training = gw_train_defaults();
    gw_train_result result{};
    const bool trained = argc == 2 && gw_import(argv[1], &options, &err) == GW_OK &&
                         gw_store_open(argv[1], nullptr, &store, &err) == GW_OK &&
                         gw_train(store, &training, &result, &err) == GW_OK;
    gw_store_close(store);
    std::printf("%s\n", trained ? "trained from C++" : err.message);
    return trained && result.best.train.accuracy == 1 ? 0 : 1;
}

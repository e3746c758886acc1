/* Opens a store and loops over two epochs of batches, as a trainer of your own would.
 *
 *   cc batches.c $(pkg-config --cflags --libs graphwell) -o batches && ./batches g.gw */
#include <graphwell.h>
#include <inttypes.h>
#include <stdio.h>

/* Stands in for a model: sums the first feature over the edges into the seeds. */
static double consume(const gw_batch *batch) {
    const gw_array *x = &batch->tensors[0].array;
    const int64_t *sources = batch->edge_index;
    double sum = 0;
    for (int64_t e = 0; e < batch->edge_offsets[1]; e++) {
        const char *row = (const char *)x->data + (size_t)sources[e] * gw_array_row_bytes(x);
        float feature;
        gw_convert_to_float(row, x->dtype, 1, &feature);
        sum += feature;
    }
    return sum;
}

static gw_status run_epoch(gw_loader *loader, gw_error *err) {
    int64_t epoch = gw_loader_tell(loader).epoch;
    double sum = 0;
    gw_batch *batch;
    gw_status status;
    while ((status = gw_loader_next(loader, &batch, err)) == GW_OK && batch) {
        sum += consume(batch);
        gw_batch_release(batch);
    }
    gw_report report = gw_loader_report(loader);
    printf("epoch %" PRId64 ": %" PRId64 " batches, %" PRId64 " nodes, sum %.3f, in %.3f s\n",
           epoch, report.batches, report.nodes, sum, report.seconds);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s STORE\n", argv[0]);
        return 2;
    }
    const int64_t fanouts[] = {15, 10, 5};
    const char *const tensors[] = {"x"};
    gw_loader_options options = {
        .sample = {.fanouts = fanouts, .num_hops = 3, .tensors = tensors, .num_tensors = 1},
        .split = "train",
        .batch_size = 1024,
        .shuffle = GW_SHUFFLE_UNIFORM,
    };
    gw_error err;
    gw_store *store = NULL;
    gw_loader *loader = NULL;
    gw_status status = gw_store_open(argv[1], NULL, &store, &err);
    if (status == GW_OK)
        status = gw_loader_create(store, &options, &loader, &err);
    for (int epoch = 0; epoch < 2 && status == GW_OK; epoch++)
        status = run_epoch(loader, &err);
    if (status != GW_OK)
        fprintf(stderr, "%s\n", err.message);
    gw_loader_free(loader);
    gw_store_close(store);
    return status != GW_OK;
}

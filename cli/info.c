#include <inttypes.h>

#include "cli/commands.h"

enum { BAR_WIDTH = 40 };

static const char *order_name(const gw_store_info *info) {
    return info->order == GW_ORDER_METIS ? "metis" : "input";
}

static double cut_share(const gw_store_info *info) {
    return info->num_edges ? (double)info->cut_edges / (double)info->num_edges : 0;
}

static int64_t least_degree(int bin) {
    return bin ? (int64_t)1 << (bin - 1) : 0;
}

void print_contents(const gw_store_info *info) {
    printf("nodes       %s", format_count(info->num_nodes).text);
    if (info->ids)
        printf(", with ids from %" PRId64 " to %" PRId64 "; a node's index is the rank of its id",
               info->ids[0], info->ids[info->num_nodes - 1]);
    printf("\nedges       %s, %s\n", format_count(info->num_edges).text,
           info->directed ? "directed" : "undirected");
    printf("order       %s, in %s part%s; %.1f%% of the edges are cut\n", order_name(info),
           format_count(info->parts).text, info->parts == 1 ? "" : "s", 100 * cut_share(info));
    printf("size        %s, of which %s topology\n", gw_format_size(info->total_bytes).text,
           gw_format_size(info->topology_bytes).text);
    for (const gw_tensor *tensor = info->tensors; tensor < info->tensors + info->num_tensors;
         tensor++) {
        const gw_array *array = &tensor->array;
        printf("tensor      %s: %s [", tensor->name, gw_dtype_name(array->dtype));
        for (int d = 0; d < array->ndim; d++)
            printf("%s%" PRId64, d ? ", " : "", array->shape[d]);
        printf("], %s\n", gw_format_size((size_t)array->shape[0] * gw_array_row_bytes(array)).text);
    }
    for (const gw_split *split = info->splits; split < info->splits + info->num_splits; split++)
        printf("split       %s: %s nodes, %s without in-edges\n", split->name,
               format_count(split->count).text, format_count(split->without_in_edges).text);
}

static void print_histogram(const gw_store_info *info) {
    int64_t most = 0;
    for (int bin = 0; bin < GW_DEGREE_BINS; bin++)
        most = info->degree_bins[bin] > most ? info->degree_bins[bin] : most;
    printf("in-degree   at most %s\n", format_count(info->max_degree).text);
    for (int bin = 0; most > 0 && bin < GW_DEGREE_BINS && least_degree(bin) <= info->max_degree;
         bin++) {
        char range[48];
        snprintf(range, sizeof range, bin < 2 ? "%" PRId64 : "%" PRId64 "-%" PRId64,
                 least_degree(bin), least_degree(bin + 1) - 1);
        printf("  %-15s %13s ", range, format_count(info->degree_bins[bin]).text);
        for (int64_t mark = 0; mark * most < info->degree_bins[bin] * BAR_WIDTH; mark++)
            putchar('#');
        putchar('\n');
    }
}

json_t *contents_json(const gw_store_info *info) {
    json_t *tensors = json_object(), *splits = json_object(), *histogram = json_array();
    for (const gw_tensor *tensor = info->tensors; tensor < info->tensors + info->num_tensors;
         tensor++) {
        json_t *shape = json_array();
        for (int d = 0; d < tensor->array.ndim; d++)
            json_array_append_new(shape, json_integer(tensor->array.shape[d]));
        json_object_set_new(
            tensors, tensor->name,
            json_pack("{ss so}", "dtype", gw_dtype_name(tensor->array.dtype), "shape", shape));
    }
    for (const gw_split *split = info->splits; split < info->splits + info->num_splits; split++)
        json_object_set_new(splits, split->name,
                            json_pack("{sI sI}", "nodes", (json_int_t)split->count,
                                      "without_in_edges", (json_int_t)split->without_in_edges));
    for (int bin = 0; bin < GW_DEGREE_BINS && least_degree(bin) <= info->max_degree; bin++)
        json_array_append_new(histogram,
                              json_pack("{sI sI sI}", "from", (json_int_t)least_degree(bin), "to",
                                        (json_int_t)least_degree(bin + 1) - 1, "nodes",
                                        (json_int_t)info->degree_bins[bin]));
    return json_pack("{si sI sI sb sb ss sI sI sf sI sI sI so so so}", "format_version",
                     info->format_version, "nodes", (json_int_t)info->num_nodes, "edges",
                     (json_int_t)info->num_edges, "directed", info->directed, "ids_are_indices",
                     !info->ids, "order", order_name(info), "parts", (json_int_t)info->parts,
                     "cut_edges", (json_int_t)info->cut_edges, "edge_cut", cut_share(info), "bytes",
                     (json_int_t)info->total_bytes, "topology_bytes",
                     (json_int_t)info->topology_bytes, "max_degree", (json_int_t)info->max_degree,
                     "degree_histogram", histogram, "tensors", tensors, "splits", splits);
}

gw_status info_command(command_line line, gw_error *err) {
    loading settings = WORKLOAD_LOADING;
    const option options[] = {BATCH_OPTIONS(settings), LOADING_OPTIONS(settings)};
    SCOPED_STORE store = NULL;
    SCOPED_LOADER loader = NULL;
    TRY(open_store(parse_arguments(line, options, COUNT(options)), &settings, &store, err));
    const gw_store_info *info = gw_store_describe(store);
    settings.tensors = default_features(store);
    gw_status status = create_loader(store, &settings, &loader, err);
    if (status != GW_ENOMEM) /* A budget that is too small is one of the things to tell. */
        TRY(status);
    gw_report report = loader ? gw_loader_report(loader) : (gw_report){0};
    if (console.json) {
        json_t *result = contents_json(info);
        json_object_set_new(result, "plan", loader ? plan_json(&report.plan) : json_null());
        return print_json(result, err);
    }
    print_contents(info);
    print_histogram(info);
    if (loader)
        print_plan(&report.plan);
    else
        printf("plan        none: %s\n", err->message);
    return GW_OK;
}

/* What a store holds, as text and as JSON. */
#include <inttypes.h>

#include "cli/commands.h"

enum { BAR_WIDTH = 40, NAMES_SHOWN = 8 };

static const char *order_name(const gw_store_info *info) {
    return info->node_types->order == GW_ORDER_METIS ? "metis" : "input";
}

static int64_t cut_edges(const gw_store_info *info) {
    int64_t cut = 0;
    for (size_t t = 0; t < info->num_edge_types; t++)
        cut += info->edge_types[t].cut_edges;
    return cut;
}

static double cut_share(const gw_store_info *info) {
    return info->num_edges ? (double)cut_edges(info) / (double)info->num_edges : 0;
}

static int64_t least_degree(int bin) {
    return bin ? (int64_t)1 << (bin - 1) : 0;
}

static bool has_types(const gw_store_info *info) {
    return info->num_node_types > 1 || info->num_edge_types > 1;
}

/* Users' text must not steer the terminal. */
static void print_text(const char *before, const char *text) {
    gw_error cleaned;
    gw_fail(&cleaned, GW_OK, "%.40s", text);
    printf("%s%s", before, cleaned.message);
}

static void print_names(const char *what, gw_texts names) {
    if (names.count > 0)
        printf("; %zu %s", names.count, what);
    for (size_t i = 0; i < names.count && i <= NAMES_SHOWN; i++)
        print_text(i ? ", " : ": ", i < NAMES_SHOWN ? names.items[i] : "...");
}

/* Its bytes are -1 if it is not known. */
static gw_residency residency_of(gw_store *store, const char *type, const char *name) {
    char full[2 * GW_MAX_NAME + 2];
    gw_residency residency = {0, -1, -1};
    gw_mapped *tensor = NULL;
    snprintf(full, sizeof full, "%s:%s", type ? type : "", name);
    if (type && gw_store_map(store, full, GW_MODE_READ, &tensor, NULL) == GW_OK)
        gw_mapped_residency(tensor, &residency, NULL);
    gw_mapped_close(tensor, NULL);
    return residency;
}

/* type is that of node tensors whose residency is wanted, or NULL. */
static void print_tensors(gw_store *store, const char *type, const gw_tensor_info *tensors,
                          size_t count) {
    for (const gw_tensor_info *tensor = tensors; tensor < tensors + count; tensor++) {
        const gw_array *array = &tensor->array;
        printf("  tensor    %s: %s [", tensor->name, gw_dtype_name(array->dtype));
        for (int d = 0; d < array->ndim; d++)
            printf("%s%" PRId64, d ? ", " : "", array->shape[d]);
        printf("], %s", gw_format_size(tensor->bytes).text);
        if (tensor->stored != array->dtype)
            printf(" as %s", gw_dtype_name(tensor->stored));
        gw_residency residency = residency_of(store, type, tensor->name);
        if (residency.resident >= 0)
            printf(", %s resident", gw_format_size((size_t)residency.resident).text);
        if (residency.shared >= 0)
            printf(", %s shared", gw_format_size((size_t)residency.shared).text);
        printf("%s", tensor->unsealed ? ", unsealed" : "");
        print_names("columns", array->ndim > 1 ? tensor->columns : (gw_texts){0});
        print_names("categories", tensor->categories);
        putchar('\n');
    }
}

static void print_nodes(gw_store *store, size_t position, bool detailed) {
    const gw_store_info *info = gw_store_describe(store);
    const gw_node_type_info *type = &info->node_types[position];
    printf("nodes       %s%s%s, %s isolated", has_types(info) ? type->name : "",
           has_types(info) ? ": " : "", format_count(type->count).text,
           format_count(type->isolated).text);
    if ((type->ids || type->string_ids) && type->count > 0) {
        char digits[24];
        print_text(type->ids ? "; ids from " : "; string ids from ",
                   gw_store_id(store, position, 0, digits));
        print_text(" to ", gw_store_id(store, position, type->count - 1, digits));
        printf(", and a node's index is the rank of its id");
    }
    putchar('\n');
    print_tensors(store, detailed ? type->name : NULL, type->tensors, type->num_tensors);
    for (const gw_split *split = type->splits; split < type->splits + type->num_splits; split++)
        printf("  split     %s: %s nodes, %s without in-edges\n", split->name,
               format_count(split->count).text, format_count(split->without_in_edges).text);
}

static void print_histogram(const gw_edge_type_info *type) {
    int64_t most = 0;
    for (int bin = 0; bin < GW_DEGREE_BINS; bin++)
        most = type->degree_bins[bin] > most ? type->degree_bins[bin] : most;
    printf("  in-degree at most %s\n", format_count(type->max_degree).text);
    for (int bin = 0; most > 0 && bin < GW_DEGREE_BINS && least_degree(bin) <= type->max_degree;
         bin++) {
        char range[48];
        snprintf(range, sizeof range, bin < 2 ? "%" PRId64 : "%" PRId64 "-%" PRId64,
                 least_degree(bin), least_degree(bin + 1) - 1);
        printf("    %-15s %13s ", range, format_count(type->degree_bins[bin]).text);
        double share = (double)type->degree_bins[bin] / (double)most;
        for (int mark = 0; mark < share * BAR_WIDTH; mark++)
            putchar('#');
        putchar('\n');
    }
}

static void print_edges(const gw_store_info *info, const gw_edge_type_info *type) {
    printf("edges       %s%s%s, %s; %s repeats, %s self-loops\n", has_types(info) ? type->name : "",
           has_types(info) ? ": " : "", format_count(type->count).text,
           type->directed ? "directed" : "undirected", format_count(type->repeats).text,
           format_count(type->self_loops).text);
    print_tensors(NULL, NULL, type->tensors, type->num_tensors);
    for (size_t s = 0; s < type->num_splits; s++)
        printf("  split     %s: %s edges\n", type->splits[s].name,
               format_count(type->splits[s].count).text);
}

void print_contents(gw_store *store, bool detailed) {
    const gw_store_info *info = gw_store_describe(store);
    for (size_t t = 0; t < info->num_node_types; t++)
        print_nodes(store, t, detailed);
    for (size_t t = 0; t < info->num_edge_types; t++) {
        print_edges(info, &info->edge_types[t]);
        if (detailed)
            print_histogram(&info->edge_types[t]);
    }
    int64_t parts = info->node_types->parts;
    printf("order       %s, in %s part%s; %.1f%% of the edges are cut\n", order_name(info),
           format_count(parts).text, parts == 1 ? "" : "s", 100 * cut_share(info));
    printf("size        %s, of which %s topology\n", gw_format_size(info->total_bytes).text,
           gw_format_size(info->topology_bytes).text);
    if (info->num_shards > 0)
        printf("shard       %d of %d, counting from 0\n", info->shard, info->num_shards);
}

static json_t *bytes_json(int64_t bytes) {
    return bytes < 0 ? NULL : json_integer(bytes);
}

static json_t *texts_json(gw_texts texts) {
    json_t *list = texts.count ? json_array() : NULL;
    for (size_t i = 0; i < texts.count; i++)
        json_array_append_new(list, json_string(texts.items[i]));
    return list;
}

static json_t *tensors_json(gw_store *store, const char *type, const gw_tensor_info *tensors,
                            size_t count) {
    json_t *all = json_object();
    for (const gw_tensor_info *tensor = tensors; tensor < tensors + count; tensor++) {
        json_t *shape = json_array();
        for (int d = 0; d < tensor->array.ndim; d++)
            json_array_append_new(shape, json_integer(tensor->array.shape[d]));
        gw_residency residency = residency_of(store, type, tensor->name);
        json_object_set_new(
            all, tensor->name,
            json_pack("{ss sb so* so* ss so sI so* so*}", "stored", gw_dtype_name(tensor->stored),
                      "unsealed", tensor->unsealed, "resident", bytes_json(residency.resident),
                      "shared", bytes_json(residency.shared), "dtype",
                      gw_dtype_name(tensor->array.dtype), "shape", shape, "bytes",
                      (json_int_t)tensor->bytes, "columns", texts_json(tensor->columns),
                      "categories", texts_json(tensor->categories)));
    }
    return all;
}

static json_t *nodes_json(gw_store *store, const gw_node_type_info *type) {
    json_t *splits = json_object();
    for (const gw_split *split = type->splits; split < type->splits + type->num_splits; split++)
        json_object_set_new(splits, split->name,
                            json_pack("{sI sI}", "nodes", (json_int_t)split->count,
                                      "without_in_edges", (json_int_t)split->without_in_edges));
    return json_pack("{sI sI sb sb so so}", "nodes", (json_int_t)type->count, "isolated",
                     (json_int_t)type->isolated, "ids_are_indices", !type->ids && !type->string_ids,
                     "string_ids", type->string_ids, "tensors",
                     tensors_json(store, type->name, type->tensors, type->num_tensors), "splits",
                     splits);
}

static json_t *edges_json(const gw_edge_type_info *type) {
    json_t *splits = json_object(), *histogram = json_array();
    for (size_t s = 0; s < type->num_splits; s++)
        json_object_set_new(splits, type->splits[s].name,
                            json_pack("{sI}", "edges", (json_int_t)type->splits[s].count));
    for (int bin = 0; bin < GW_DEGREE_BINS && least_degree(bin) <= type->max_degree; bin++)
        json_array_append_new(histogram,
                              json_pack("{sI sI sI}", "from", (json_int_t)least_degree(bin), "to",
                                        (json_int_t)least_degree(bin + 1) - 1, "nodes",
                                        (json_int_t)type->degree_bins[bin]));
    return json_pack(
        "{sI sb sI sI sI so so so}", "edges", (json_int_t)type->count, "directed", type->directed,
        "repeats", (json_int_t)type->repeats, "self_loops", (json_int_t)type->self_loops,
        "max_degree", (json_int_t)type->max_degree, "degree_histogram", histogram, "edge_tensors",
        tensors_json(NULL, NULL, type->tensors, type->num_tensors), "edge_splits", splits);
}

/* The members of a type that is the only one stand at the top, and several go under key. */
static void add_type(json_t *result, const char *key, size_t count, const char *name,
                     json_t *type) {
    if (count == 1) {
        json_object_update_new(result, type);
        return;
    }
    if (!json_object_get(result, key))
        json_object_set_new(result, key, json_object());
    json_object_set_new(json_object_get(result, key), name, type);
}

json_t *contents_json(gw_store *store) {
    const gw_store_info *info = gw_store_describe(store);
    json_t *result = json_pack(
        "{si sI sI ss sI sI sf sI sI}", "format_version", info->format_version, "nodes",
        (json_int_t)info->num_nodes, "edges", (json_int_t)info->num_edges, "order",
        order_name(info), "parts", (json_int_t)info->node_types->parts, "cut_edges",
        (json_int_t)cut_edges(info), "edge_cut", cut_share(info), "bytes",
        (json_int_t)info->total_bytes, "topology_bytes", (json_int_t)info->topology_bytes);
    if (info->num_shards > 0)
        json_object_update_new(
            result, json_pack("{si si}", "shard", info->shard, "shards", info->num_shards));
    for (size_t t = 0; t < info->num_node_types; t++)
        add_type(result, "node_types", info->num_node_types, info->node_types[t].name,
                 nodes_json(store, &info->node_types[t]));
    for (size_t t = 0; t < info->num_edge_types; t++)
        add_type(result, "edge_types", info->num_edge_types, info->edge_types[t].name,
                 edges_json(&info->edge_types[t]));
    return result;
}

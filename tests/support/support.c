#include "tests/support/support.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/npy.h"

gw_error err;

static char checkout[PATH_MAX], scratch[PATH_MAX + 64];

typedef struct allotment {
    struct allotment *next;
    _Alignas(16) char data[];
} allotment;

static allotment *allotments;

void enter_scratch(void) {
    cr_assert(getcwd(checkout, sizeof checkout));
    /* Not /tmp, which is often a tmpfs without direct I/O. */
    snprintf(scratch, sizeof scratch, "%s/graphwell-test-XXXXXX", getenv("TMPDIR") ?: "/var/tmp");
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

void leave_scratch(void) {
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    for (allotment *next; allotments; allotments = next) {
        next = allotments->next;
        free(allotments);
    }
}

void *allot(size_t count, size_t item_bytes) {
    allotment *block = calloc(1, sizeof *block + count * item_bytes);
    if (!block)
        abort();
    block->next = allotments;
    allotments = block;
    return block->data;
}

char *formatted(const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = allot(bytes, 1);
    vsnprintf(text, bytes, format, again);
    va_end(again);
    va_end(arguments);
    return text;
}

void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

void write_npy(const char *path, gw_array array) {
    char header[320];
    gw_npy_format_header(&array, header, sizeof header);
    FILE *file = fopen(path, "w");
    cr_assert(file);
    fwrite(header, 1, sizeof header, file);
    fwrite(array.data, gw_array_row_bytes(&array), (size_t)array.shape[0], file);
    cr_assert(fclose(file) == 0);
}

char *read_file(const char *path, size_t *bytes) {
    FILE *file = fopen(path, "r");
    cr_assert(file && fseek(file, 0, SEEK_END) == 0, "cannot read %s", path);
    size_t size = (size_t)ftell(file);
    char *data = allot(size + 1, 1);
    rewind(file);
    cr_assert(fread(data, 1, size, file) == size && fclose(file) == 0);
    if (bytes)
        *bytes = size;
    return data;
}

void flip_byte(const char *path, long offset, int mask) {
    FILE *file = fopen(path, "r+");
    cr_assert(file && fseek(file, offset, SEEK_SET) == 0);
    int byte = fgetc(file);
    cr_assert(fseek(file, offset, SEEK_SET) == 0 && fputc(byte ^ mask, file) >= 0 &&
              fclose(file) == 0);
}

int count_entries(const char *directory) {
    DIR *listing = opendir(directory);
    int count = -2;
    while (listing && readdir(listing))
        count++;
    cr_assert(listing && closedir(listing) == 0);
    return count;
}

const char *checkout_file(const char *name) {
    char *path = allot(2, PATH_MAX);
    sprintf(path, "%s/%s", checkout, name);
    return path;
}

const char *shared_data(const char *name) {
    char relative[PATH_MAX];
    snprintf(relative, sizeof relative, "../shared/data/%s", name);
    const char *path = checkout_file(relative);
    if (access(path, R_OK) != 0)
        cr_skip_test("%s is absent", relative);
    return path;
}

bool has_direct_io(const char *store) {
    gw_store *opened;
    gw_status status = gw_store_open(store, &(gw_store_options){.io = GW_IO_DIRECT}, &opened, &err);
    gw_store_close(opened);
    return status == GW_OK;
}

static size_t read_status(const char *key) {
    FILE *file = fopen("/proc/self/status", "r");
    char line[256];
    size_t kib = 0;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            kib = strtoull(line + strlen(key), NULL, 10);
    cr_assert(file && fclose(file) == 0 && kib > 0);
    return kib * GW_KIB;
}

size_t peak_memory_growth(void) {
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("the sanitizer's own memory hides the library's");
#endif
    static size_t base;
    size_t growth = gw_minus(read_status("VmHWM:"), base);
    write_text("/proc/self/clear_refs", "5");
    base = read_status("VmRSS:");
    return growth;
}

void check_uniform(const int64_t *counts, size_t cells) {
    double mean = 0, statistic = 0, freedom = (double)cells - 1;
    for (size_t i = 0; i < cells; i++)
        mean += (double)counts[i] / (double)cells;
    for (size_t i = 0; i < cells; i++)
        statistic += pow((double)counts[i] - mean, 2) / mean;
    cr_assert(mean >= 10 && fabs(statistic - freedom) < 5 * sqrt(2 * freedom),
              "chi-squared is %.1f for %zu cells with a mean of %.1f", statistic, cells, mean);
}

graph make_graph(int64_t nodes, int64_t edges, int64_t width) {
    graph g = {nodes,
               edges,
               allot((size_t)edges, 2 * sizeof(int64_t)),
               .width = width,
               .x = allot((size_t)(nodes * width), sizeof(float)),
               .y = allot((size_t)nodes, sizeof(int64_t))};
    g.destinations = g.sources + edges;
    for (int64_t i = 0; i < nodes * width; i++)
        g.x[i] = (float)(gw_hash((uint64_t)i) % 2001) / 1000 - 1;
    for (int64_t node = 0; node < nodes; node++)
        g.y[node] = node % 7;
    return g;
}

graph random_graph(int64_t nodes, int64_t edges, int64_t width, uint64_t seed) {
    graph g = make_graph(nodes, edges, width);
    gw_random random = gw_random_seed(seed);
    for (int64_t end = 0; end < 2 * edges; end++) {
        double lot = gw_random_unit(&random);
        g.sources[end] = (int64_t)(lot * lot * 0.95 * (double)nodes) * 7919 % nodes;
    }
    return g;
}

gw_import_options import_options(const graph *g) {
    gw_input *inputs = allot(2, sizeof *inputs);
    inputs[0] = (gw_input){"x", .array = {g->x, GW_F32, 2, {g->nodes, g->width}}};
    inputs[1] = (gw_input){"y", .array = {g->y, GW_I64, 1, {g->nodes}}};
    return (gw_import_options){
        .edges.array = {g->sources, GW_I64, 2, {2, g->edges}}, .tensors = inputs, .num_tensors = 2};
}

gw_store *open_store(const char *path, gw_store_options options) {
    gw_store *store;
    OK(gw_store_open(path, &options, &store, &err));
    return store;
}

gw_store *store_of(const graph *g) {
    gw_import_options options = import_options(g);
    options.parts = g->nodes / 64 + 1;
    OK(gw_import("g.gw", &options, &err));
    return open_store("g.gw", (gw_store_options){0});
}

void import_generated(const char *path, gw_import_options options) {
    options.edges.path = "files/edges.npy";
    options.tensors = (gw_input[]){{"x", "files/x.npy"}, {"y", "files/y.npy"}};
    options.num_tensors = 2;
    options.splits = (gw_input[]){
        {"train", "files/train.npy"}, {"val", "files/val.npy"}, {"test", "files/test.npy"}};
    options.num_splits = 3;
    OK(gw_import(path, &options, &err));
}

gw_loader_options loading(const int64_t *fanouts, int hops, int64_t batch_size) {
    static const char *const tensors[] = {"x", "y"};
    return (gw_loader_options){
        .sample = {fanouts, hops, .edge_ids = true, .tensors = tensors, .num_tensors = 2},
        .batch_size = batch_size,
        .shuffle = GW_SHUFFLE_UNIFORM};
}

gw_loader *make_loader(gw_store *store, gw_loader_options options) {
    gw_loader *loader;
    OK(gw_loader_create(store, &options, &loader, &err));
    return loader;
}

gw_batch *next_batch(gw_loader *loader) {
    gw_batch *batch;
    if (gw_loader_next(loader, &batch, &err) != GW_OK)
        cr_assert_fail("%s", err.message);
    return batch;
}

static int compare_triples(const void *a, const void *b) {
    const int64_t *left = a, *right = b;
    for (int i = 0; i < 3; i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

int64_t *list_edges(gw_store *store) {
    const gw_store_info *info = gw_store_describe(store);
    gw_loader *loader =
        make_loader(store, (gw_loader_options){{(int64_t[]){-1}, 1, .edge_ids = true}});
    int64_t *edges = allot((size_t)info->num_edges, 3 * sizeof *edges), *end = edges;
    for (gw_batch *batch; (batch = next_batch(loader)); gw_batch_release(batch))
        for (int64_t e = 0; e < batch->num_edges; e++) {
            const int64_t *ids = batch->ids ?: batch->n_id;
            *end++ = ids[batch->edge_index[e]];
            *end++ = ids[batch->edge_index[batch->num_edges + e]];
            *end++ = batch->e_id[e];
        }
    gw_loader_free(loader);
    cr_assert_eq(end - edges, 3 * info->num_edges);
    qsort(edges, (size_t)info->num_edges, 3 * sizeof *edges, compare_triples);
    return edges;
}

static uint64_t hash_more(uint64_t hash, const void *data, int64_t count, size_t item_bytes) {
    return data ? XXH3_64bits_withSeed(data, (size_t)count * item_bytes, hash) : hash;
}

uint64_t hash_batch(const gw_batch *batch) {
    uint64_t hash = hash_more((uint64_t)batch->number, batch->node_offsets, batch->num_hops + 2, 8);
    hash = hash_more(hash, batch->edge_offsets, batch->num_hops + 1, 8);
    hash = hash_more(hash, batch->n_id, batch->num_nodes, 8);
    hash = hash_more(hash, batch->ids, batch->num_nodes, 8);
    hash = hash_more(hash, batch->edge_index, batch->num_edges, 16);
    hash = hash_more(hash, batch->e_id, batch->num_edges, 8);
    hash = hash_more(hash, batch->input_id, batch->batch_size, 8);
    for (const gw_tensor *t = batch->tensors; t < batch->tensors + batch->num_tensors; t++)
        hash = hash_more(hash, t->array.data, batch->num_nodes, gw_array_row_bytes(&t->array));
    return hash;
}

uint64_t hash_epoch(gw_loader *loader) {
    uint64_t hash = 0;
    for (gw_batch *batch; (batch = next_batch(loader)); gw_batch_release(batch))
        hash += hash_batch(batch);
    return hash;
}

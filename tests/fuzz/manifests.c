/* Edits the manifest of a kept store, seals it again, and uses whatever then opens. An input is the
 * store's name, and lines that each give the Nth value of the manifest another: "N JSON", "N =M"
 * for a copy of the Mth, or "N" for none. Text that starts with { is a whole manifest. */
#include <dirent.h>
#include <jansson.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "store/manifest.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_EDITS = 8 };

typedef struct {
    json_t *parent, *value;
    const char *key; /* or NULL, and then: */
    size_t index;
} place;

static bool find_place(json_t *parent, size_t *left, place *found) {
    void *member = json_object_iter(parent);
    for (size_t index = 0; member || index < json_array_size(parent); index++) {
        *found = member
                     ? (place){parent, json_object_iter_value(member), json_object_iter_key(member)}
                     : (place){parent, json_array_get(parent, index), NULL, index};
        if ((*left)-- == 0 || find_place(found->value, left, found))
            return true;
        member = json_object_iter_next(parent, member);
    }
    return false;
}

static bool find_numbered(json_t *root, gw_text number, place *found) {
    size_t left = 0;
    for (const char *c = number.start; c < number.end; c++)
        left = (left * 10 + (*c & 15U)) % 1000;
    return find_place(root, &left, found);
}

static void edit(json_t *root, gw_text line) {
    place at, from;
    if (!find_numbered(root, fuzz_cut(&line, " "), &at))
        return;
    json_t *value = line.start < line.end && *line.start == '='
                        ? find_numbered(root, (gw_text){line.start + 1, line.end}, &from)
                              ? json_deep_copy(from.value)
                              : NULL
                        : json_loadb(line.start, gw_text_length(line), JSON_DECODE_ANY, NULL);
    if (at.key)
        value ? json_object_set_new(at.parent, at.key, value) : json_object_del(at.parent, at.key);
    else
        value ? json_array_set_new(at.parent, at.index, value)
              : json_array_remove(at.parent, at.index);
}

/* Makes a folder of links to the store's arrays, and returns its manifest. */
static json_t *prepare(const char *name) {
    char kept[PATH_MAX], link[PATH_MAX];
    snprintf(kept, sizeof kept, "%s/%s", fuzz_stores, name);
    DIR *listing = mkdir(name, 0700) == 0 ? opendir(kept) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        snprintf(kept, sizeof kept, "%s/%s/%s", fuzz_stores, name, entry->d_name);
        snprintf(link, sizeof link, "%s/%s", name, entry->d_name);
        REQUIRE(!strstr(link, ".npy") || symlink(kept, link) == 0, "%s\n", link);
    }
    if (listing)
        closedir(listing);
    snprintf(kept, sizeof kept, "%s/%s/" GW_MANIFEST_FILE, fuzz_stores, name);
    json_t *root = json_load_file(kept, 0, NULL);
    REQUIRE(root && json_object_del(root, "checksum") == 0, "%s\n", kept);
    return root;
}

static void write_sealed(const char *store, gw_text text) {
    char path[64], seal[GW_MANIFEST_SEAL_BYTES + 1];
    text.end--; /* The seal has the closing brace. */
    snprintf(path, sizeof path, "%s/" GW_MANIFEST_FILE, store);
    snprintf(seal, sizeof seal, GW_MANIFEST_SEAL, XXH3_64bits(text.start, gw_text_length(text)));
    fuzz_write_file(path, text, gw_text_of(seal));
}

static void take_batch(gw_store *store, gw_loader_options options) {
    gw_error err = {0};
    gw_batch *batch;
    options.sample.fanouts = (int64_t[]){-1, 2};
    options.sample.num_hops = 2;
    options.sample.edge_ids = true;
    if (fuzz_succeeded(gw_store_batch(store, &options, &batch, &err), &err))
        gw_batch_release(batch);
}

static void use_nodes(gw_store *store, size_t type) {
    const gw_node_type_info *nodes = &gw_store_describe(store)->node_types[type];
    char digits[24], names[GW_MAX_TENSORS][2 * sizeof(gw_name)];
    const char *tensors[GW_MAX_TENSORS], *id = gw_store_id(store, type, nodes->count - 1, digits);
    size_t count = gw_min(nodes->num_tensors, GW_MAX_TENSORS);
    gw_error err = {0};
    if (id)
        fuzz_succeeded(
            gw_store_index_texts(store, nodes->name, (gw_texts){&id, 1}, &(int64_t){0}, &err),
            &err);
    for (size_t t = 0; t < count; t++) {
        snprintf(names[t], sizeof *names, "%s:%s", nodes->name, nodes->tensors[t].name);
        tensors[t] = names[t];
    }
    take_batch(store, (gw_loader_options){{.tensors = tensors, .num_tensors = count},
                                          .type = nodes->name,
                                          .split = nodes->num_splits ? nodes->splits->name : NULL});
}

static void use(const char *path, bool held_out) {
    gw_resources resources = {64 * GW_MIB, 1};
    gw_store_options options = {resources.memory, 1, GW_IO_MMAP, .held_out = held_out};
    gw_error err = {0};
    gw_store *store;
    if (!fuzz_succeeded(gw_store_open(path, &options, &store, &err), &err))
        return;
    fuzz_accepted++;
    const gw_store_info *info = gw_store_describe(store);
    for (size_t t = 0; t < info->num_node_types; t++)
        use_nodes(store, t);
    const gw_edge_type_info *edges = info->edge_types;
    take_batch(store, (gw_loader_options){.kind = GW_LINKS,
                                          .type = edges->name,
                                          .split = edges->num_splits ? edges->splits->name : NULL});
    fuzz_remove("out");
    fuzz_succeeded(gw_export(store, "out", &resources, &err), &err);
    gw_store_close(store);
}

static void run(gw_text input) {
    gw_text name = fuzz_cut(&input, "\n");
    int first = name.start < name.end ? (unsigned char)*name.start : 't';
    const char *store = first == 'd' ? "dense" : first == 's' ? "sparse" : "typed";
    json_auto_t *root = prepare(store);
    if (input.start < input.end && *input.start == '{') {
        write_sealed(store, input);
    } else {
        for (int edits = 0; edits < MAX_EDITS && input.start < input.end; edits++)
            edit(root, fuzz_cut(&input, "\n"));
        char *text = json_dumps(root, JSON_COMPACT);
        write_sealed(store, gw_text_of(text));
        free(text);
    }
    use(store, gw_text_length(name) % 2 == 0);
}

static const fuzz_seed seeds[] = {
    SEED("dense\n"),
    SEED("sparse\n"),
    SEED("typed\n"),
    SEED("typed.\n"),
    SEED("dense\n4 \"other\"\n"),
    SEED("sparse\n4 =4\n999 4294967294\n998 null\n997 -1\n996 [0,9223372036854775807]\n"),
    SEED("typed\n120 =120\n999 {\"widened\":1}\n998 \"int8\"\n997 true\n"),
};

const fuzz_target fuzz_manifests = {"manifests", run, seeds, GW_COUNT(seeds)};

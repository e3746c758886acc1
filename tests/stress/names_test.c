/* A name in one file cannot reach outside its folder. */
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zip.h>

#include "store/manifest.h"
#include "tests/support/files.h"

SUITE(names);

/* Spellings of a file beside the folder "d", until NULL. */
static const char *outside(size_t way, const char *name) {
    static const char *const ways[] = {"..", "./..", "sub/../..", ".*", ".[.]", "../"};
    char here[PATH_MAX];
    return way > GW_COUNT(ways)
               ? NULL
               : formatted("%s/%s", way < GW_COUNT(ways) ? ways[way] : getcwd(here, sizeof here),
                           name);
}

static void make_folders(void) {
    cr_assert(mkdir("d", 0777) == 0 && mkdir("d/sub", 0777) == 0);
}

static gw_status import_yaml(const char *path) {
    write_text("d/metadata.yaml", formatted("graph: {edges: [{path: '%s'}]}", path));
    return import_anew((gw_import_options){.from = "d"});
}

Test(names, in_yaml) {
    make_folders();
    write_text("e.csv", "0,1\n");
    write_text("d/sub/e.csv", "1,0\n");
    OK(import_yaml("sub/e.csv"));
    for (size_t way = 0; outside(way, "e.csv"); way++)
        cr_assert_neq(import_yaml(outside(way, "e.csv")), GW_OK, "%s", outside(way, "e.csv"));
    FAILS(import_yaml("../e.csv"), GW_EFORMAT, "is not a path inside the dataset's folder");
    FAILS(import_yaml("..:1,2"), GW_ENOENT, "d/..:1,2");
    cr_assert(mkfifo("d/pipe", 0666) == 0);
    FAILS(import_yaml("pipe"), GW_EINVAL, "is a pipe or device");
}

/* Joined to its archive's path by a colon, this member's name is that of a file outside. */
Test(names, in_an_archive) {
    const int64_t pairs[][2] = {{0, 1}, {1, 2}, {2, 0}};
    make_folders();
    cr_assert(mkdir("d/raw", 0777) == 0 && mkdir("d/raw/edge_index_dict.npz:", 0777) == 0);
    write_npy("inner", (gw_array){(void *)pairs, GW_I64, 2, {3, 2}});
    write_text("e", "5,6\n");
    zip_t *archive = zip_open("d/raw/edge_index_dict.npz", ZIP_CREATE, NULL);
    zip_file_add(archive, "/../../../e.npy", zip_source_file(archive, "inner", 0, -1), 0);
    cr_assert(zip_close(archive) == 0);
    cr_assert_neq(import_anew((gw_import_options){.from = "d"}), GW_OK);
    OK(import_anew((gw_import_options){{.path = "d/raw/edge_index_dict.npz"}}));
    cr_assert_str_eq(exported("edges.csv"), "src,dst\n0,1\n1,2\n2,0\n");
    cr_assert(access("e.npy", F_OK) != 0);
}

Test(names, in_an_index_of_shards) {
    gw_safetensors_contents contents = {&(gw_tensor){"x", gw_vector(GW_U8, "a", 1)}, 1};
    gw_safetensors *set;
    make_folders();
    OK(gw_safetensors_write("x.safetensors", &contents, &err));
    for (size_t way = 0; outside(way, "x.safetensors"); way++) {
        write_text("d/model.safetensors.index.json",
                   formatted("{\"weight_map\":{\"x\":\"%s\"}}", outside(way, "x.safetensors")));
        cr_assert_neq(gw_safetensors_open("d", &set, &err), GW_OK, "way %zu", way);
    }
}

/* Names become those of files when a store is opened, changed or exported. */
Test(names, in_a_manifest) {
    graph g = random_graph(10, 20, 1, 1);
    gw_store *store = store_of(&g);
    gw_store_close(store);
    cr_assert(link("g.gw/edges0.offsets.npy", "edges0.offsets.npy") == 0);
    size_t bytes;
    char *text = read_file("g.gw/manifest.json", &bytes);
    text[bytes - GW_MANIFEST_SEAL_BYTES] = '\0';
    const char *const names[] = {"\"edges0.offsets.npy\"", "\"x\"", "\"node\"", "\"to\""};
    for (size_t n = 0; n < GW_COUNT(names); n++) {
        const char *name = strstr(text, names[n]) + 1;
        for (int reaches = 0; reaches < 2; reaches++) {
            const char *body =
                formatted("%.*s%s%s", (int)(name - text), text, reaches ? "../" : "", name);
            write_text("g.gw/manifest.json",
                       formatted("%s" GW_MANIFEST_SEAL, body, XXH3_64bits(body, strlen(body))));
            cr_assert_eq(gw_store_open("g.gw", NULL, &store, &err), reaches ? GW_EFORMAT : GW_OK);
            gw_store_close(store);
        }
    }
}

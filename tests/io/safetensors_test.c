#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/files.h"
#include "tests/support/support.h"

SUITE(safetensors);

static const float weights[6] = {1, 2, 3, 4, 5, 6};
static const int64_t step = 7;
static const uint8_t flags[3] = {1, 0, 1};
static const gw_tensor tensors[] = {{"flags", {(void *)flags, GW_BOOL, 1, {3}}},
                                    {"none", {NULL, GW_BF16, 2, {0, 4}}},
                                    {"step", {(void *)&step, GW_I64, 0}},
                                    {"w \"é\"", {(void *)weights, GW_F32, 2, {2, 3}}}};
static const gw_metadata note = {"note", "a\nb"};

static void check_round_trip(const char *path) {
    gw_safetensors *set;
    OK(gw_safetensors_open(path, &set, &err));
    cr_assert_eq(set->num_tensors, GW_COUNT(tensors));
    cr_assert_str_eq(gw_safetensors_metadata(set, "note"), note.value);
    for (size_t t = 0; t < GW_COUNT(tensors); t++) {
        const gw_array *given = &tensors[t].array;
        const gw_safetensor *found;
        char data[sizeof weights];
        OK(gw_safetensors_find(set, tensors[t].name, &found, &err));
        cr_assert(found == &set->tensors[t] && found->offset % gw_dtype_size(given->dtype) == 0);
        cr_assert(found->array.dtype == given->dtype && found->array.ndim == given->ndim);
        cr_assert_arr_eq(found->array.shape, given->shape, sizeof given->shape);
        OK(gw_safetensors_read(set, found, data, &err));
        if (given->data) {
            cr_assert_arr_eq(data, given->data, found->bytes);
            cr_assert_arr_eq(read_file(found->path, NULL) + found->offset, data, found->bytes);
        }
    }
    gw_safetensors_close(set);
}

Test(safetensors, files_and_shards_read_back_and_replace_the_old) {
    gw_safetensors_contents contents = {tensors, GW_COUNT(tensors), &note, 1};
    cr_assert(mkdir("one", 0777) == 0 && mkdir("many", 0777) == 0);
    OK(gw_safetensors_write("one/model.safetensors", &contents, &err));
    check_round_trip("one");
    const size_t cases[][2] = {{12, 2}, {12, 2}, {1, 3}, {0, 1}}; /* a limit, and the shards */
    for (size_t c = 0; c < GW_COUNT(cases); c++) {
        contents.shard_bytes = cases[c][0];
        OK(gw_safetensors_write("many/model.safetensors.index.json", &contents, &err));
        check_round_trip("many");
        cr_assert_eq(count_entries("many"), (int)cases[c][1] + 1);
    }
    contents.tensors = (gw_tensor[]){tensors[0], tensors[0], tensors[1], tensors[2]};
    FAILS(gw_safetensors_write("one/model.safetensors", &contents, &err), GW_EINVAL,
          "'flags' is taken");
    check_round_trip("one/model.safetensors");
    cr_assert_eq(count_entries("one"), 1);
}

Test(safetensors, a_killed_write_is_cleared_and_other_files_stay) {
    static const char endings[] = "-00001-of-00009.safetensors\0.txt\0-00001-of-00001.safetensors";
    gw_safetensors_contents contents = {tensors, GW_COUNT(tensors), &note, 1};
    cr_assert(mkdir("set", 0777) == 0);
    OK(gw_safetensors_write("set/model.safetensors.index.json", &contents, &err));
    write_bytes("set/.model.safetensors.index.json.journal", endings, sizeof endings);
    const char *const names[] = {"set/model-00001-of-00009.safetensors", "set/model.txt",
                                 "set/model-00002-of-00009.safetensors"};
    for (size_t n = 0; n < GW_COUNT(names); n++)
        write_bytes(names[n], "", 0);
    OK(gw_safetensors_write("set/model.safetensors.index.json", &contents, &err));
    check_round_trip("set/model.safetensors.index.json");
    for (size_t n = 0; n < GW_COUNT(names); n++)
        cr_assert_eq(access(names[n], F_OK) == 0, n > 0, "%s", names[n]);
    cr_assert(access("set/model-v1-00001-of-00001.safetensors", F_OK) == 0);
    cr_assert_eq(count_entries("set"), 4);
}

/* Single quotes stand for double ones. */
static void write_json(const char *path, const char *json, bool as_header, size_t data_bytes) {
    FILE *file = fopen(path, "wb");
    uint64_t length = strlen(json);
    cr_assert(file && (!as_header || fwrite(&length, sizeof length, 1, file) == 1));
    for (size_t i = 0; i < length + data_bytes; i++)
        fputc(i >= length ? 0 : json[i] == '\'' ? '"' : json[i], file);
    fclose(file);
}

#define BYTES(name, shape, span)                                                                   \
    "'" name "':{'dtype':'U8','shape':" shape ",'data_offsets':" span "}"

Test(safetensors, an_unknown_dtype_leaves_the_others_usable) {
    write_json(
        "f", "{'a':{'dtype':'F4','shape':[2],'data_offsets':[0,1]}," BYTES("b", "[3]", "[1,4]") "}",
        true, 4);
    gw_safetensors *set;
    const gw_safetensor *found;
    OK(gw_safetensors_open("f", &set, &err));
    cr_assert(set->num_tensors == 2 && set->tensors[0].array.shape[0] == 2);
    FAILS(gw_safetensors_find(set, "a", &found, &err), GW_EINVAL, "the dtype F4");
    FAILS(gw_safetensors_find(set, "c", &found, &err), GW_ENAME, "no tensor 'c'");
    OK(gw_safetensors_find(set, "b", &found, &err));
    gw_safetensors_close(set);
}

Test(safetensors, malformed_files_are_named) {
    const char *const headers[][2] = {
        {"{" BYTES("a", "[5]", "[0,5]") "}", "is cut short"},
        {"{" BYTES("a", "[3]", "[0,4]") "}", "U8 (3,) needs 3"},
        {"{" BYTES("a", "[-4]", "[0,4]") "}", "the shape of 'a'"},
        {"{" BYTES("a", "[3]", "[1,4]") "}", "after a gap"},
        {"{" BYTES("a", "[3]", "[0,3]") "}", "1 bytes after"},
        {"{" BYTES("a", "[3]", "[0,3]") "," BYTES("b", "[2]", "[2,4]") "}", "overlaps"},
        {"{" BYTES("a", "[2]", "[0,2]") "," BYTES("a", "[2]", "[2,4]") "}", "duplicate"},
        {"{'a':1}", "lacks a dtype"}};
    const char *const indexes[][2] = {{"{'weight_map':{'a':'../f'}}", "no file in its folder"},
                                      {"{'weight_map':{'a':'/f'}}", "no file in its folder"},
                                      {"{'weight_map':{'a':'d/../../f'}}", "no file in its folder"},
                                      {"{'weight_map':{'b':'f'}}", "which lacks it"},
                                      {"{}", "no weight_map"}};
    gw_safetensors *set;
    for (size_t c = 0; c < GW_COUNT(headers); c++) {
        write_json("f", headers[c][0], true, 4);
        FAILS(gw_safetensors_open("f", &set, &err), GW_EFORMAT, headers[c][1]);
    }
    write_json("f", "{" BYTES("a", "[4]", "[0,4]") "}", true, 4);
    for (size_t c = 0; c < GW_COUNT(indexes); c++) {
        write_json("m.safetensors.index.json", indexes[c][0], false, 0);
        FAILS(gw_safetensors_open("m.safetensors.index.json", &set, &err), GW_EFORMAT,
              indexes[c][1]);
    }
    write_text("f", "plain text");
    FAILS(gw_safetensors_open("f", &set, &err), GW_EFORMAT, "not in safetensors format");
}

#include <jansson.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zip.h>

#include "tests/support/support.h"

SUITE(cli);

static const char *output, *messages;

static int run(const char *arguments) {
    char line[512];
    snprintf(line, sizeof line, "\"$GRAPHWELL\" %s >stdout 2>stderr", arguments);
    pid_t child;
    int status = 0;
    cr_assert(getenv("GRAPHWELL"), "GRAPHWELL must name the command, as make test does");
    cr_assert(posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", line, NULL}, environ) ==
              0);
    cr_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
    output = read_file("stdout", NULL);
    messages = read_file("stderr", NULL);
    return WEXITSTATUS(status);
}

static double number_in(const json_t *object, const char *key) {
    cr_assert(json_is_number(json_object_get(object, key)), "no %s in %s", key, output);
    return json_number_value(json_object_get(object, key));
}

static double run_for(const char *arguments, const char *key) {
    cr_assert_eq(run(arguments), 0, "%s: %s", arguments, messages);
    json_auto_t *result = json_loads(output, 0, NULL);
    return number_in(result, key);
}

static void make_store(void) {
    cr_assert_eq(run("generate d --nodes 9000 --edges 90000"), 0, "%s", messages);
    cr_assert_eq(
        run_for("import g --edges d/edges.npy --node x=d/x.npy --node y=d/y.npy --json "
                "--split train=d/train.npy --split valid=d/val.npy --split test=d/test.npy",
                "nodes"),
        9000);
}

Test(cli, the_main_job_runs_end_to_end) {
    make_store();
    cr_assert_eq(run_for("info g --json", "edges"), 90000);
    cr_assert(run("info g") == 0 && strstr(output, "in-degree") &&
              strstr(output, "edges are cut") && strstr(output, "all in memory"));
    cr_assert(run("info g --memory 1M") == 0 && strstr(output, "and the budget is 1.00 MiB"));
    cr_assert(run("verify g") == 0 && strstr(output, "intact"));
    cr_assert_gt(run_for("train g --epochs 40 --hidden 32 --json", "test_accuracy"), 0.75);
    cr_assert(strstr(messages, "epoch  10  loss") && strstr(messages, "val"));
    cr_assert_eq(run_for("bench g --job sample --fanouts 0 --batch-size 50 --batches 2 --json",
                         "nodes_per_batch"),
                 50);
    cr_assert_gt(run_for("bench g --job train --fanouts 2,2 --json", "ms_per_batch"), 0);
    cr_assert(run("bench g") == 0 && strstr(output, "bottleneck"));
}

Test(cli, bench_runs_every_combination) {
    make_store();
    cr_assert_eq(run("bench g --memory 64K,32M,1G --threads 1,2 --batch-size 8 --disk no --json"),
                 0, "%s", messages);
    json_auto_t *result = json_loads(output, 0, NULL);
    const json_t *runs = json_object_get(result, "runs");
    const size_t budgets[] = {64 * GW_KIB, 32 * GW_MIB, GW_GIB};
    cr_assert_eq(json_array_size(runs), 6);
    for (size_t r = 0; r < 6; r++) {
        const json_t *each = json_array_get(runs, r);
        cr_assert((size_t)number_in(each, "budget") == budgets[r / 2] &&
                  number_in(each, "threads") == (double)(1 + r % 2));
        cr_assert_eq(json_object_get(each, "error") != NULL, r < 2);
        cr_assert(!json_object_get(each, "disk"));
        if (r >= 2)
            cr_assert_eq(number_in(each, "nodes_per_batch"),
                         number_in(json_array_get(runs, 5), "nodes_per_batch"));
    }
    cr_assert(run("bench g --memory 64K,1G --io auto,mmap") == 0 && strstr(output, "failed: ") &&
              strstr(output, "ms a batch"));
    cr_assert(run("bench g --memory 32K,64K") == 1 && strstr(messages, "64.0 KiB") && !*output);
    double steps = run_for("bench g --job walk --length 5 --json", "steps_per_second");
    json_auto_t *walked = json_loads(output, 0, NULL);
    steps *= number_in(json_object_get(walked, "report"), "seconds");
    cr_assert(steps > 5 * 8900 && steps < 5 * 9000 + 1, "%f",
              steps); /* A few nodes are isolated. */
}

Test(cli, bench_measures_the_disk_and_empties_its_cache) {
    make_store();
    if (!has_direct_io("g"))
        cr_skip_test("no direct I/O here");
    const char *const sizes = "read_bytes_per_batch";
    cr_assert_eq(run_for("bench g --warm --json", sizes), 0);
    double read = run_for("bench g --cold --disk yes --json", sizes);
    cr_assert_gt(read, 9000 * 16 * sizeof(float)); /* half of x */
    json_auto_t *result = json_loads(output, 0, NULL);
    const json_t *disk = json_object_get(result, "disk");
    double at_its_rate = 1e3 * read / number_in(disk, "sequential_bytes_per_second");
    cr_assert_float_eq(number_in(disk, "share_of_sequential") * number_in(result, "ms_per_batch"),
                       at_its_rate, at_its_rate / 1e6);
    cr_assert_gt(number_in(disk, "random_reads_per_second"), 0);
    cr_assert(run("bench g --disk yes") == 0 && strstr(output, "of the sequential rate"));
}

Test(cli, sample_writes_the_loaders_batches) {
    make_store();
    write_text("seeds.txt", "8\n5\n8\n");
    cr_assert_eq(run_for("sample g --seeds - --batch-size 1 --out a --json <seeds.txt", "batches"),
                 3);
    cr_assert_eq(run_for("sample g --seeds seeds.txt --fanouts 3,-1 --out b --json", "batches"), 1);
    gw_store *store = open_store("g", (gw_store_options){0});
    gw_sample_options options = loading((int64_t[]){3, -1}, 2, 0).sample;
    gw_batch *batch;
    OK(gw_store_sample(store, (int64_t[]){8, 5, 8}, 3, &options, &batch, &err));
    const gw_tensor fields[] = {
        {"n_id.npy", gw_vector(GW_I64, batch->n_id, (size_t)batch->num_nodes)},
        {"e_id.npy", gw_vector(GW_I64, batch->e_id, (size_t)batch->num_edges)},
        {"edge_index.npy", {batch->edge_index, GW_I64, 2, {2, batch->num_edges}}},
        {"x.npy", batch->tensors[0].array}};
    zip_t *archive = zip_open("b/batch-000000.npz", ZIP_RDONLY, NULL);
    for (size_t f = 0; f < GW_COUNT(fields); f++) {
        size_t bytes;
        write_npy("expected", fields[f].array);
        const char *expected = read_file("expected", &bytes);
        char *stored = allot(bytes + 1, 1);
        zip_file_t *member = zip_fopen(archive, fields[f].name, 0);
        cr_assert(member && (size_t)zip_fread(member, stored, bytes + 1) == bytes);
        cr_assert(memcmp(stored, expected, bytes) == 0 && zip_fclose(member) == 0);
    }
    zip_discard(archive);
    gw_batch_release(batch);
    gw_store_close(store);
    cr_assert(run("sample g --out b") == 1 && strstr(messages, "batch-000000.npz: already exists"));
}

Test(cli, text_from_a_file_cannot_steer_the_terminal) {
    write_text("e.csv", "src,dst,kind\n\33[2Ja,\xff\x9b,\xc2\x9b\33\"x\n");
    const char *const commands[] = {"import g --edges e.csv", "info g", "info g --json"};
    for (size_t c = 0; c < GW_COUNT(commands); c++) {
        cr_assert_eq(run(commands[c]), 0, "%s", messages);
        cr_assert(!strpbrk(output, "\33\x9b\xff") && !strpbrk(messages, "\33\x9b\xff"));
    }
    cr_assert(strstr(output, "\"\\u009B\\u001B\\\"x\""), "%s", output);
}

Test(cli, a_mistake_gets_one_line_and_a_failing_exit) {
    write_text("e.csv", "0,1\n1,oops\n");
    const char *const cases[][2] = {
        {"import g --edges e.csv", "graphwell: e.csv:2: 'oops' is not a node id"},
        {"import g", "--edges is missing"},
        {"import g --from a --from b", "--from is given twice"},
        {"import g --edges e.csv --num-nodes -1", "--num-nodes takes [TYPE=]N, not '-1'"},
        {"import g --edges e.csv --node x.npy", "NAME=FILE"},
        {"info", "STORE is missing"},
        {"info g --colour", "--colour is not an option"},
        {"train g", "g: cannot open"},
        {"bench g --memory lots", "--memory takes a size"},
        {"bench g --memory 1G,lots", "not 'lots'"},
        {"bench g --cold --warm", "does not go with"},
        {"bench g --fanouts 5,", "--fanouts takes"},
        {"bench g --io fast", "auto|mmap|direct"},
    };
    for (size_t c = 0; c < GW_COUNT(cases); c++) {
        cr_assert(run(cases[c][0]) != 0 && strstr(messages, cases[c][1]), "%s: %s", cases[c][0],
                  messages);
        cr_assert(!*output && strchr(messages, '\n')[1] == '\0' && count_entries(".") == 3);
    }
    cr_assert(run("sample --help") == 0 && strstr(output, "example:"));
}

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"

static const struct {
    usage about;
    gw_status (*run)(command_line line, gw_error *err);
} commands[] = {
    {{"import", "STORE", "Build a store from an edge list, with tensors and splits.",
      "g.gw --edges edges.csv --node x=features.npy --node y=labels.npy --split train=train.npy"},
     import_command},
    {{"info", "STORE", "Describe a store, and how a budget would be spent on it.",
      "g.gw --memory 4G"},
     info_command},
    {{"verify", "STORE", "Check every byte of a store.", "g.gw"}, verify_command},
    {{"sample", "STORE", "Write mini-batches as .npz files.",
      "g.gw --seeds train --fanouts 10,10 --out batches"},
     sample_command},
    {{"train", "STORE", "Train GraphSAGE to classify nodes.",
      "g.gw --hidden 256 --fanouts 15,10,5"},
     train_command},
    {{"bench", "STORE", "Time sampling, loading or training.", "g.gw --job load --memory 4G"},
     bench_command},
    {{"generate", "DIR", "Write a synthetic graph with learnable labels, ready for import.",
      "data --workload P"},
     generate_command},
};

static void print_overview(FILE *stream) {
    fputs("usage: graphwell COMMAND [options]\n\n", stream);
    for (size_t i = 0; i < COUNT(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].about.name, commands[i].about.summary);
    fputs("\ngraphwell COMMAND --help gives its options and an example.\n", stream);
}

static int finish(gw_status status, gw_error *error) {
    clear_progress();
    if (status == GW_OK && fflush(stdout) != 0)
        status = gw_fail(error, GW_EIO, "cannot write to standard output");
    if (status == GW_OK)
        return EXIT_SUCCESS;
    fprintf(stderr, "graphwell: %s\n", error->message);
    if (caught_signal())
        raise(caught_signal()); /* so that a calling shell stops too */
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    gw_error error;
    for (size_t i = 0; i < COUNT(commands); i++)
        if (strcmp(name, commands[i].about.name) == 0) {
            catch_interrupts();
            return finish(
                commands[i].run((command_line){argc - 1, argv + 1, &commands[i].about}, &error),
                &error);
        }
    if (strcmp(name, "--version") == 0) {
        puts("graphwell " GW_VERSION);
        return EXIT_SUCCESS;
    }
    bool asked =
        strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0;
    if (!asked && *name) {
        gw_fail(&error, GW_EINVAL, "'%s' is not a command", name);
        fprintf(stderr, "graphwell: %s\n", error.message);
    }
    print_overview(asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : 2;
}

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"

static command *commands;

void add_command(command *added) {
    command **link = &commands;
    while (*link && strcmp((*link)->about.name, added->about.name) < 0)
        link = &(*link)->next;
    added->next = *link;
    *link = added;
}

static void print_overview(FILE *stream) {
    fputs("usage: graphwell COMMAND [options]\n\n", stream);
    for (const command *each = commands; each; each = each->next)
        fprintf(stream, "  %-10s %s\n", each->about.name, each->about.summary);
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
    for (const command *each = commands; each; each = each->next)
        if (strcmp(name, each->about.name) == 0) {
            catch_interrupts();
            return finish(each->run((command_line){argc - 1, argv + 1, &each->about}, &error),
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

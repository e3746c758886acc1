/* Ctrl-C for the command. How soon it stops is measured in bench/. */
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/stress.h"

SUITE(interrupts);

static bool catches_interrupts(pid_t process) {
    char path[32], line[256];
    unsigned long long caught = 0;
    sprintf(path, "/proc/%d/status", process);
    FILE *status = fopen(path, "r");
    bool is_command = false;
    while (status && fgets(line, sizeof line, status)) {
        is_command |= strcmp(line, "Name:\tgraphwell\n") == 0;
        caught = strncmp(line, "SigCgt:", 7) == 0 ? strtoull(line + 7, NULL, 16) : caught;
    }
    cr_assert(status && fclose(status) == 0);
    return is_command && caught >> (SIGINT - 1) & 1;
}

/* The command must not end by itself. Its standard input stays open and silent. */
static void interrupt(const char *arguments, double seconds) {
    char line[256];
    snprintf(line, sizeof line, "exec \"$GRAPHWELL\" %s 0<>silence >stdout 2>stderr", arguments);
    pid_t child;
    int ending;
    cr_assert(posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", line, NULL}, environ) ==
              0);
    for (; !catches_interrupts(child); usleep(1000))
        cr_assert(waitpid(child, NULL, WNOHANG) == 0, "%s: %s", arguments,
                  read_file("stderr", NULL));
    usleep((useconds_t)(seconds * 1e6));
    cr_assert(kill(child, SIGINT) == 0 && waitpid(child, &ending, 0) == child);
    cr_assert(WIFSIGNALED(ending) && WTERMSIG(ending) == SIGINT, "%s: %s", arguments,
              read_file("stderr", NULL));
}

Test(interrupts, endless_commands_stop_and_leave_nothing) {
    OK(gw_generate("files",
                   &(gw_generate_options){.num_nodes = 1000, .num_edges = 4000, .features = 4},
                   &err));
    import_generated("g.gw", (gw_import_options){0});
    cr_assert(mkfifo("silence", 0666) == 0);
    const char *const commands[] = {
        "import new.gw --edges -",
        "import g.gw --node z=-",
        "train g.gw --epochs 1000000000 --save weights",
        "walk g.gw --walks 1000000 --out walks.txt",
        "sample g.gw --saint --batches 1 --coverage 1000000 --out batches",
    };
    const int entries = count_entries(".") + 2, in_store = count_entries("g.gw");
    gw_random random = gw_random_seed(1);
    size_t trials = scaled(1, 10) * GW_COUNT(commands);
    for (size_t trial = 0; trial < trials; trial++) {
        const char *command = commands[trial % GW_COUNT(commands)];
        interrupt(command, 0.1 * gw_random_unit(&random));
        cr_assert(strstr(read_file("stderr", NULL), "canceled") && count_entries(".") == entries &&
                      count_entries("g.gw") == in_store,
                  "%s", command);
    }
    report_counts("%zu interrupts", trials);
}

#pragma once

#include "cli/loading.h"
#include "cli/report.h"

typedef struct command {
    usage about;
    gw_status (*run)(command_line line, gw_error *err);
    struct command *next;
} command;

void add_command(command *added);

/* Ends a command's file: its function, then its name, operand, summary and example. */
#define COMMAND(function, ...)                                                                     \
    __attribute__((constructor)) static void add_##function(void) {                                \
        static command added = {{__VA_ARGS__}, function};                                          \
        add_command(&added);                                                                       \
    }

/* What a store holds, for import and info. */
void print_contents(gw_store *store, bool detailed);
json_t *contents_json(gw_store *store);

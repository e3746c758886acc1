/* Command lines, read from a table of options that also makes the help. */
#pragma once

#include <stdio.h>

#include "graphwell.h"

#define TRY(call)                                                                                  \
    do {                                                                                           \
        gw_status tried = (call);                                                                  \
        if (tried != GW_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Takes an option's value, or says that it is not of the option's form. A further argument right
 * after it is passed as continued: a shell makes those from a pattern. */
typedef struct {
    bool (*take)(void *context, char *text, bool continued);
    void *context;
} option_call;

typedef struct {
    int64_t items[GW_MAX_HOPS];
    int count;
} number_list;

/* What an option's target points to. */
typedef enum {
    FLAG,     /* bool */
    TEXT,     /* const char * */
    NATURAL,  /* int64_t, from 0 */
    POSITIVE, /* int64_t, from 1 */
    SMALL,    /* int, from 1 */
    REAL,     /* float */
    SIZE,     /* size_t */
    CHOICE,   /* int: the position among the words of value, as in "auto|mmap|direct" */
    NUMBERS,  /* number_list, from "15,10,5" */
    CALL,     /* option_call, each time */
} option_kind;

typedef struct {
    const char *name, *value;
    option_kind kind;
    void *target;
    const char *help;
} option;

typedef struct {
    const char *name, *operand, *summary, *example;
} usage;

typedef struct {
    int argc;
    char **argv; /* from the command's name on */
    const usage *about;
} command_line;

/* Returns what was expected, or NULL if the text is that. */
const char *read_option_value(const option *given, char *text);

/* Reads the options and the one operand. Ends the program after --help or a mistake. */
const char *parse_arguments(command_line line, const option *options, size_t count);

/* Gives an option's target this value. Ends the program if it is not of the option's form. */
void parse_value(command_line line, const option *given, char *text);

_Noreturn void fail_usage(command_line line, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

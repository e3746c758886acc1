#include "cli/arguments.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_OPTIONS = 64, FIRST_CODE = 256, USAGE_EXIT = 2 };

void fail_usage(command_line line, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    gw_error error;
    gw_fail(&error, GW_EINVAL, "%s", cause);
    fprintf(stderr, "graphwell: %s (see graphwell %s --help)\n", error.message, line.about->name);
    exit(USAGE_EXIT);
}

static _Noreturn void print_help(const usage *about, const option *options, size_t count) {
    printf("usage: graphwell %s %s [options]\n\n%s\n\n", about->name, about->operand,
           about->summary);
    for (const option *each = options; each < options + count; each++) {
        char form[64];
        snprintf(form, sizeof form, "--%s %s", each->name, each->value ? each->value : "");
        printf("  %-33s %s\n", form, each->help);
    }
    printf("\nexample:\n  graphwell %s %s\n", about->name, about->example);
    exit(EXIT_SUCCESS);
}

static bool read_integer(const char *text, int64_t least, int64_t most, int64_t *value) {
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && !errno && *value >= least && *value <= most;
}

static bool read_choice(const char *text, const char *choices, int *position) {
    for (*position = 0; *choices; ++*position) {
        size_t length = strcspn(choices, "|");
        if (strlen(text) == length && strncasecmp(text, choices, length) == 0)
            return true;
        choices += length + (choices[length] == '|');
    }
    return false;
}

static bool read_numbers(const char *text, number_list *list) {
    for (list->count = 0; list->count < GW_MAX_HOPS; text++) {
        char *end;
        list->items[list->count++] = strtoll(text, &end, 10);
        if (end == text || *end != ',')
            return end != text && !*end;
        text = end;
    }
    return false;
}

static bool call(const option *given, char *text, bool continued) {
    const option_call *target = given->target;
    return target->take(target->context, text, continued);
}

const char *read_option_value(const option *given, char *text) {
    int64_t number;
    char *end;
    switch (given->kind) {
    case FLAG:
        *(bool *)given->target = true;
        return NULL;
    case TEXT:
        *(const char **)given->target = text;
        return NULL;
    case NATURAL:
        return read_integer(text, 0, INT64_MAX, given->target) ? NULL : "a whole number from 0";
    case POSITIVE:
        return read_integer(text, 1, INT64_MAX, given->target) ? NULL : "a whole number from 1";
    case SMALL:
        if (!read_integer(text, 1, INT_MAX, &number))
            return "a whole number from 1";
        *(int *)given->target = (int)number;
        return NULL;
    case REAL:
        *(float *)given->target = strtof(text, &end);
        return end != text && !*end && isfinite(*(float *)given->target) ? NULL : "a number";
    case SIZE:
        return gw_parse_size(text, given->target, NULL) == GW_OK ? NULL
                                                                 : "a size such as 512M or 4G";
    case CHOICE:
        return read_choice(text, given->value, given->target) ? NULL : given->value;
    case NUMBERS:
        return read_numbers(text, given->target) ? NULL : "up to 32 numbers, as in 15,10,5";
    default:
        return call(given, text, false) ? NULL : given->value;
    }
}

void parse_value(command_line line, const option *given, char *text) {
    const char *expected = read_option_value(given, text);
    if (expected)
        fail_usage(line, "--%s takes %s, not '%s'", given->name, expected, text);
}

const char *parse_arguments(command_line line, const option *options, size_t count) {
    struct option known[MAX_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0; i < count; i++)
        known[i + 1] =
            (struct option){options[i].name, options[i].kind != FLAG, NULL, FIRST_CODE + (int)i};
    bool seen[MAX_OPTIONS] = {0};
    const option *given = NULL;
    const char *operand = NULL;
    for (int code; (code = getopt_long(line.argc, line.argv, "-:h", known, NULL)) != -1;) {
        if (code == 'h')
            print_help(line.about, options, count);
        if (code == 1 && operand && !(given && given->kind == CALL && call(given, optarg, true)))
            fail_usage(line, "'%s' is one argument too many", optarg);
        if (code == 1) {
            given = operand ? given : NULL;
            operand = operand ? operand : optarg;
            continue;
        }
        if (code < FIRST_CODE)
            fail_usage(line, code == ':' ? "%s needs a value" : "%s is not an option",
                       line.argv[optind - 1]);
        given = &options[code - FIRST_CODE];
        /* Taking the last of two files would drop the first in silence. */
        if (given->kind == TEXT && seen[code - FIRST_CODE])
            fail_usage(line, "--%s is given twice", given->name);
        seen[code - FIRST_CODE] = true;
        parse_value(line, given, optarg);
    }
    if (!operand && optind < line.argc) /* after "--" */
        operand = line.argv[optind++];
    if (!operand)
        fail_usage(line, "%s is missing", line.about->operand);
    if (optind < line.argc)
        fail_usage(line, "'%s' is one argument too many", line.argv[optind]);
    return operand;
}

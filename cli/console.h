/* Progress on standard error, Ctrl-C, and JSON on standard output. */
#pragma once

#include <jansson.h>

#include "cli/arguments.h"

typedef struct {
    bool json, quiet;
} console_settings;

extern console_settings console;

#define CONSOLE_OPTIONS                                                                            \
    {"json", NULL, FLAG, &console.json, "print the result as JSON"}, {                             \
        "quiet", NULL, FLAG, &console.quiet, "show no progress"                                    \
    }

#define RESOURCE_OPTIONS(settings)                                                                 \
    {"memory", "SIZE", SIZE, &(settings).memory, "budget (default: 80% of the free memory)"}, {    \
        "threads", "N", SMALL, &(settings).threads, "default: all CPUs"                            \
    }

/* From now on, Ctrl-C makes show_progress return false. A job that has not stopped within a second
 * is ended as by a kill, which loses nothing, unless the program says to wait for it. */
void catch_interrupts(void);
void wait_after_interrupts(void);
int caught_signal(void);

/* A gw_progress_fn. */
bool show_progress(void *context, const char *stage, int64_t done, int64_t total);
void clear_progress(void);

/* A line on standard error, unless quiet. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Takes the value over. */
gw_status print_json(json_t *value, gw_error *err);

/* null for NaN. */
json_t *json_number(double value);

typedef struct {
    char text[32];
} count_text;

count_text format_count(int64_t count); /* "2,450,000" */

double now(void);

#include "cli/console.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define TERMINAL_INTERVAL 0.1 /* seconds between updates */
#define LOG_INTERVAL 10.0
#define PATIENCE_NS 800000000

console_settings console;

static volatile sig_atomic_t caught;
static bool line_is_open; /* guarded by stderr's lock */

static timer_t second_interrupt;
static volatile sig_atomic_t is_impatient;

static void remember_signal(int number) {
    caught = number;
    if (is_impatient && number == SIGINT)
        timer_settime(second_interrupt, 0, &(struct itimerspec){.it_value.tv_nsec = PATIENCE_NS},
                      NULL);
}

void catch_interrupts(void) {
    /* A second Ctrl-C ends the program at once. */
    struct sigaction action = {.sa_handler = remember_signal,
                               .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* A write past ulimit -f then fails like any other. */
    struct sigevent again = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGINT};
    is_impatient = timer_create(CLOCK_MONOTONIC, &again, &second_interrupt) == 0;
}

void wait_after_interrupts(void) {
    is_impatient = false;
}

int caught_signal(void) {
    return caught;
}

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void clear_progress(void) {
    flockfile(stderr);
    if (line_is_open)
        fputs("\r\033[K", stderr);
    line_is_open = false;
    funlockfile(stderr);
}

/* The rate is that since the stage began, in whatever it counts. */
static void print_pace(int64_t done, int64_t total, double rate) {
    static const char *const units[] = {"", "K", "M", "G"};
    size_t unit = (size_t)fmin(fmax(log10(rate) / 3, 0), 3);
    fprintf(stderr, ", %.3g%s/s", rate / pow(1000, (double)unit), units[unit]);
    double left = ceil((double)(total - done) / rate);
    if (total > done)
        fprintf(stderr, left < 120 ? ", %.0f s left" : ", %.0f min left",
                left < 120 ? left : left / 60);
}

bool show_progress(void *context, const char *stage, int64_t done, int64_t total) {
    (void)context;
    static double last, began;
    static const char *current;
    static int64_t done_at_start, latest;
    bool terminal = isatty(STDERR_FILENO);
    last = last > 0 ? last : now();
    if (stage != current || done < latest) {
        current = stage;
        began = now();
        done_at_start = done;
    }
    latest = done;
    if (!console.quiet && now() - last >= (terminal ? TERMINAL_INTERVAL : LOG_INTERVAL)) {
        last = now();
        flockfile(stderr);
        clear_progress();
        fputs(stage, stderr);
        if (total > 0)
            fprintf(stderr, " %.0f%%", fmin(100 * (double)done / (double)total, 100));
        if (done > done_at_start)
            print_pace(done, total, (double)(done - done_at_start) / (last - began));
        fputs(terminal ? "" : "\n", stderr);
        line_is_open = terminal;
        funlockfile(stderr);
    }
    return !caught;
}

void note(const char *format, ...) {
    if (console.quiet)
        return;
    va_list arguments;
    va_start(arguments, format);
    flockfile(stderr);
    clear_progress();
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    funlockfile(stderr);
    va_end(arguments);
}

gw_status print_json(json_t *value, gw_error *err) {
    /* In ASCII, users' text cannot steer a terminal. */
    size_t flags = JSON_INDENT(2) | JSON_REAL_PRECISION(10) | JSON_ENSURE_ASCII;
    int result = json_dumpf(value, stdout, flags);
    json_decref(value);
    putchar('\n');
    return result == 0 ? GW_OK : gw_fail(err, GW_EIO, "cannot write the result as JSON");
}

json_t *json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

count_text format_count(int64_t count) {
    char digits[24];
    count_text grouped;
    char *end = grouped.text;
    for (int i = 0, length = sprintf(digits, "%" PRId64, count); i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    *end = '\0';
    return grouped;
}

#include "tests/support/stress.h"

#include <stdarg.h>

bool stressing(void) {
    return getenv("GRAPHWELL_STRESS");
}

void report_counts(const char *format, ...) {
    char counts[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(counts, sizeof counts, format, arguments);
    va_end(arguments);
    if (!criterion_current_test) /* under ThreadSanitizer */
        fprintf(stderr, "%s\n", counts);
    else if (stressing())
        fprintf(stderr, "%s/%s: %s\n", criterion_current_suite->name, criterion_current_test->name,
                counts);
}

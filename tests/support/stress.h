/* Tests that have a quick form, for make test, and a long one, for make stress. */
#pragma once

#include "tests/support/support.h"

/* Whether this is the long form: GRAPHWELL_STRESS is set. */
bool stressing(void);

static inline size_t scaled(size_t quick, size_t stress) {
    return stressing() ? stress : quick;
}

/* In the long form, prints a line of counts under the test's name. */
void report_counts(const char *format, ...) __attribute__((format(printf, 1, 2)));

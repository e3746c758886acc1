#include <math.h>

#include "tests/support/support.h"
#include "text/values.h"

SUITE(values);

Test(values, the_quick_reader_rounds_as_the_c_library_does) {
    gw_random random = gw_random_seed(1);
    size_t read = 0;
    for (int trial = 0; trial < 200000; trial++) {
        char text[64] = "";
        double value = (gw_random_unit(&random) - 0.5) *
                       pow(10, (double)gw_random_below(&random, 16) - 8),
               got;
        snprintf(text, 40, trial % 2 ? "%.*e" : "%.*f", (int)gw_random_below(&random, 19), value);
        bool narrow = trial % 3 == 0;
        const char *end = gw_scan_real(text, narrow, &got);
        read += end != NULL;
        if (end && (*end ||
                    (narrow ? (float)got != (float)strtod(text, NULL) : got != strtod(text, NULL))))
            cr_assert_fail("%s was read as %.17g", text, got);
    }
    cr_assert_gt(read, 140000);
}

Test(values, dates_are_unix_seconds) {
    const struct {
        const char *text;
        double seconds;
    } dates[] = {{"2024-03-01", 1709251200},
                 {"2024/3/1", 1709251200},
                 {"1 Mar 2024", 1709251200},
                 {"March 1, 2024", 1709251200},
                 {"2024-03-01 00:01", 1709251260},
                 {"2024-03-01 1:00:00 PM", 1709298000},
                 {"2024-03-01T02:00:01+02:00", 1709251201},
                 {"2024-03-01T00:00:00.250+0000", 1709251200.25},
                 {"1969-12-31T23:59:59.500000000Z", -0.5}};
    double value;
    for (size_t i = 0; i < GW_COUNT(dates); i++)
        cr_assert(gw_text_to_number(gw_text_of(dates[i].text), (gw_notation){0}, &value) &&
                      value == dates[i].seconds,
                  "%s", dates[i].text);
    const char *const refused[] = {
        "01/02/2024", "24-03-01", "2023-02-29", "2024-03-01T00:00:00.123456789", "0x10", "1,234"};
    for (size_t i = 0; i < GW_COUNT(refused); i++)
        cr_assert(!gw_text_to_number(gw_text_of(refused[i]), (gw_notation){0}, &value), "%s",
                  refused[i]);
}

/* Parsers of one short text: a field's value, a heading, a size, a name, an option's value. */
#include <math.h>

#include "cli/sampling.h"
#include "formats/arrays.h"
#include "formats/folder.h"
#include "store/names.h"
#include "tests/fuzz/fuzz.h"
#include "text/headings.h"
#include "text/values.h"

enum { MAX_TEXT = 600, SPARE = 8 };

static void check_numbers(gw_text text) {
    char printed[32];
    int64_t whole, whole_again;
    double real, again;
    gw_notation notation = {0};
    gw_notation_learn(&notation, text);
    gw_value_kind kind = gw_value_kind_of(text);
    if (gw_text_to_integer(text, &whole)) {
        REQUIRE(kind == GW_WHOLE || kind == GW_DIGITS, "kind %d\n", kind);
        gw_text plain = {printed, gw_print_integer(whole, printed)};
        REQUIRE(gw_text_to_integer(plain, &whole_again) && whole_again == whole, "\n");
        REQUIRE(!gw_text_to_number(text, (gw_notation){0}, &real) || real == (double)whole, "\n");
    }
    if (gw_text_to_number(text, notation, &real) && !isnan(real)) {
        gw_text plain = {printed, gw_print_real(real, false, printed)};
        REQUIRE(gw_text_to_number(plain, (gw_notation){0}, &again) && again == real, "\n");
        fuzz_accepted++;
    }
}

/* Whatever the fast scanners accept, they must read as the C library does. */
static void check_scanners(const char *text) {
    char *end;
    uint64_t natural;
    const char *scanned = gw_scan_natural(text, &natural);
    REQUIRE(!scanned || (strtoull(text, &end, 10) == natural && end == scanned), "\n");
    for (int narrow = 0; narrow < 2; narrow++) {
        double real;
        if (!(scanned = gw_scan_real(text, narrow, &real)) || (*scanned | ' ') == 'x')
            continue;
        REQUIRE(narrow ? strtof(text, &end) == (float)real : strtod(text, &end) == real, "\n");
        REQUIRE(end == scanned, "\n");
    }
}

/* A field that is written is no formula, and reads back the same under any separator. */
static void check_escape(const char *text) {
    for (const char *separator = ",;|\t "; *separator && *text; separator++) {
        char line[2 * MAX_TEXT + 4];
        gw_text field;
        gw_fields fields = {&field, 1};
        size_t length = gw_csv_escape(text, line);
        REQUIRE(!strchr("=+-@\t\r", line[*line == '"']), "%s\n", line);
        gw_fields_split((gw_text){line, line + length}, &(gw_dialect){*separator, '\n'}, &fields);
        REQUIRE(fields.count == 1 && !fields.fault, "%s\n", line);
        REQUIRE(gw_text_equal(gw_text_unescape(field), gw_text_of(text)), "%s\n", text);
    }
}

static void check_names(const char *text) {
    gw_error err;
    gw_long_name type;
    gw_array layout;
    size_t bytes;
    gw_heading heading = gw_heading_read(gw_text_of(text));
    REQUIRE(heading.name.start <= heading.name.end && heading.space.start <= heading.space.end,
            "\n");
    gw_mask_split(heading.name);
    gw_folder_edge_type(text);
    gw_raw_layout(text, &layout);
    if (fuzz_succeeded(gw_name_check(GW_NODE_TENSOR, gw_name_split(text, &type), &err), &err))
        REQUIRE(!strchr(gw_name_split(text, &type), '/'), "\n");
    if (fuzz_succeeded(gw_parse_size(text, &bytes, &err), &err))
        REQUIRE(gw_parse_size(gw_format_size(bytes).text, &bytes, &err) == GW_OK || bytes >> 61,
                "%s\n", err.message);
}

static void check_options(char *text) {
    static sampling settings;
    union {
        number_list list;
        int64_t number;
    } target;
    for (option_kind kind = FLAG; kind < CALL; kind++)
        read_option_value(&(option){"name", "auto|yes|no", kind, &target}, text);
    settings.num_typed = 0;
    settings.typed[0].fanouts.count = 0;
    take_typed_fanouts(&settings, text, false);
}

static void run(gw_text input) {
    size_t length = gw_min(gw_text_length(input), MAX_TEXT);
    char *text = calloc(length + 1, 1), *padded = calloc(length + SPARE, 1);
    REQUIRE(text && padded, "\n");
    check_numbers(input);
    check_scanners(memcpy(padded, input.start, length));
    check_escape(memcpy(text, input.start, length));
    check_names(text);
    check_options(text);
    free(text);
    free(padded);
}

static const fuzz_seed seeds[] = {
    SEED("7"),
    SEED("-7.000e+00"),
    SEED("9223372036854775807"),
    SEED("1.234,5"),
    SEED("1,234.5"),
    SEED("0.30000001192092896"),
    SEED("1e-22"),
    SEED("N/A"),
    SEED("true"),
    SEED("-inf"),
    SEED("2015-01-01T10:20:30.123456+01:00"),
    SEED("25/12/2024 3:04 PM"),
    SEED("Jan 2, 2020"),
    SEED("2-Feb-2001 10:00 UTC"),
    SEED("1.5 GiB"),
    SEED("float32x128"),
    SEED("15,10,-1"),
    SEED("cites=5,5"),
    SEED("paper:x"),
    SEED("a___r___b"),
    SEED(":START_ID(Person)"),
    SEED("Person.id"),
    SEED("train_mask"),
    SEED("Unnamed: 0"),
    SEED("'=1+\"2\""),
    SEED("caf\xc3\xa9 \xc2\x9b\x1b[2J \xe2\x80\xa8 \xf0\x9f\x99\x82")};

const fuzz_target fuzz_values = {"values", run, seeds, GW_COUNT(seeds)};

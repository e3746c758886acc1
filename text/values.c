#include "text/values.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "base/common.h"

enum { MAX_NUMBER = 400 };

static bool take(gw_text *text, const char *choices) {
    bool found = text->start < text->end && *text->start && strchr(choices, *text->start);
    text->start += found;
    return found;
}

/* Appends digits to *value and counts them. Stops early if the value would not fit. */
static int take_digits(gw_text *text, unsigned __int128 *value) {
    int count = 0;
    for (; *value >> 120 == 0 && take(text, "0123456789"); count++)
        *value = *value * 10 + (unsigned)(text->start[-1] - '0');
    return count;
}

bool gw_text_to_integer(gw_text text, int64_t *value) {
    bool negative = take(&text, "+-") && text.start[-1] == '-';
    unsigned __int128 digits = 0, exponent = 0;
    if (take_digits(&text, &digits) == 0)
        return false;
    int decimals = take(&text, ".") ? take_digits(&text, &digits) : 0;
    bool scientific = take(&text, "eE");
    if (scientific)
        take(&text, "+");
    /* A spreadsheet's 1.23457E+11 has lost its last digits, and 1.000 may mean a thousand. */
    if ((scientific && take_digits(&text, &exponent) == 0) || text.start != text.end ||
        exponent > (unsigned)decimals || (decimals == 3 && !scientific && digits > 0))
        return false;
    for (int shift = decimals - (int)exponent; shift > 0; shift--, digits /= 10)
        if (digits % 10 != 0)
            return false;
    /* So has a float of more than 53 bits. */
    if (digits > (scientific ? (uint64_t)1 << 53 : (uint64_t)INT64_MAX + negative))
        return false;
    *value = (int64_t)(negative ? -(uint64_t)digits : (uint64_t)digits);
    return true;
}

/* The host program's locale must not change what a file means. */
static locale_t plain_locale;

static void make_plain_locale(void) {
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* glibc's is static */
}

static locale_t c_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain_locale);
    return plain_locale;
}

static bool copy_text(gw_text text, char copy[static MAX_NUMBER]) {
    size_t length = gw_text_length(text);
    if (length >= MAX_NUMBER || memchr(text.start, 0, length))
        return false;
    *(char *)mempcpy(copy, text.start, length) = '\0';
    return true;
}

static bool is_one_of(gw_text text, const char *const *words) {
    for (size_t length = gw_text_length(text); *words; words++)
        if (strlen(*words) == length && strncasecmp(*words, text.start, length) == 0)
            return true;
    return false;
}

static bool is_missing(gw_text text) {
    return text.start == text.end ||
           is_one_of(text, (const char *[]){"nan", "-nan", "na", "n/a", "null", "\\n", NULL});
}

static bool read_truth(gw_text text, double *value) {
    *value = is_one_of(text, (const char *[]){"true", "yes", NULL});
    return *value != 0 || is_one_of(text, (const char *[]){"false", "no", NULL});
}

/* Before a decimal mark, the other mark can only stand between thousands. */
static void drop_thousands(char *number, char decimal_mark) {
    const char *decimals = strchr(number, decimal_mark), mark = decimal_mark == '.' ? ',' : '.';
    char *out = number;
    for (const char *c = number; *c; c++)
        if (*c != mark || !decimals || c > decimals || (decimals - c) % 4 != 0)
            *out++ = *c;
    *out = '\0';
}

static bool read_real(gw_text text, bool decimal_comma, double *value) {
    char copy[MAX_NUMBER], *end;
    if (!copy_text(text, copy) || strpbrk(copy, "xX("))
        return false;
    drop_thousands(copy, decimal_comma ? ',' : '.');
    char *comma = strchr(copy, ','), *point = strchr(copy, '.');
    /* Among decimal commas, the point of 1.234 may mark thousands. */
    if (decimal_comma && point && (comma || strspn(point + 1, "0123456789") == 3))
        return false;
    if (decimal_comma && comma)
        *comma = '.';
    *value = strtod_l(copy, &end, c_locale());
    return end != copy && !*end && (isfinite(*value) || strpbrk(copy, "nN"));
}

static const char *read_first_of(const char *text, const char *const *formats, struct tm *time) {
    for (; *formats; formats++) {
        struct tm trial = *time;
        const char *end = strptime_l(text, *formats, &trial, c_locale());
        if (end) {
            *time = trial;
            return end;
        }
    }
    return NULL;
}

/* Returns the end of the time of day, or text itself if there is none. */
static const char *read_clock(const char *text, struct tm *time, double *fraction) {
    static const char *const clocks[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", NULL};
    const char *end = *text && strchr("Tt ,", *text) ? read_first_of(text + 1, clocks, time) : NULL;
    if (!end)
        return text;
    if (*end == '.') {
        /* A double holds today's seconds to the microsecond, and no finer. */
        char *after;
        *fraction = strtod_l(end, &after, c_locale());
        end = after - end > 7 && end + 7 + strspn(end + 7, "0") < after ? end : after;
    }
    return read_first_of(end, (const char *[]){" %z", " UTC", " GMT", NULL}, time) ?: end;
}

/* Day and month must not be open to be taken for each other. Without a zone, a time is UTC. */
static bool read_date(gw_text text, gw_notation notation, double *seconds) {
    static const char *const by_year[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", NULL};
    static const char *const by_name[] = {"%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", NULL};
    static const char *const by_day[] = {"%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", NULL};
    static const char *const by_month[] = {"%m/%d/%Y", "%m-%d-%Y", NULL};
    char copy[MAX_NUMBER];
    struct tm time = {0};
    double fraction = 0;
    if (!copy_text(text, copy))
        return false;
    const char *end =
        read_first_of(copy, strspn(copy, "0123456789") == 4 ? by_year : by_name, &time);
    if (!end && notation.day_first != notation.month_first)
        end = read_first_of(copy, notation.day_first ? by_day : by_month, &time);
    if (!end || *read_clock(end, &time, &fraction) || time.tm_year < 100 - 1900)
        return false;
    int day = time.tm_mday;
    long zone = time.tm_gmtoff;
    *seconds = (double)(timegm(&time) - zone) + fraction;
    return time.tm_mday == day; /* timegm turns 30 February into March */
}

/* 01/02/2024 and its kin. */
static bool resembles_date(gw_text text) {
    int groups = 0;
    char mark = 0;
    for (; groups < 3; groups++) {
        unsigned __int128 number = 0;
        int digits = take_digits(&text, &number);
        if (digits < 1 || digits > 4 || digits == 3)
            return false;
        if (groups < 2 && !(take(&text, "/.-") && (!mark || mark == text.start[-1])))
            return false;
        mark = text.start[-1];
    }
    return text.start == text.end || take(&text, " T");
}

bool gw_text_to_number(gw_text text, gw_notation notation, double *value) {
    *value = NAN;
    return is_missing(text) || read_real(text, notation.decimal_comma, value) ||
           read_truth(text, value) || read_date(text, notation, value);
}

void gw_notation_learn(gw_notation *notation, gw_text value) {
    const char *comma = memchr(value.start, ',', gw_text_length(value));
    double number;
    notation->decimal_comma |= comma && read_real(value, true, &number) &&
                               (value.end - comma != 4 || fabs(number) < 1 || fabs(number) >= 1000);
    if (!resembles_date(value))
        return;
    bool day = read_date(value, (gw_notation){.day_first = true}, &number);
    bool month = read_date(value, (gw_notation){.month_first = true}, &number);
    notation->day_first |= day && !month;
    notation->month_first |= month && !day;
}

/* 1 234,5 and 1'234.5, with any kind of space. They are not read, but nor are they categories. */
static bool resembles_number(gw_text text) {
    static const char *const marks[] = {"\u00a0", "\u202f", "'", "\u2019", " "};
    unsigned __int128 number = 0;
    take(&text, "+-");
    int digits = take_digits(&text, &number), groups = 0;
    bool plain_space = text.start < text.end && *text.start == ' ';
    for (size_t m = 0; m < GW_COUNT(marks) && groups == 0 && digits >= 1 && digits <= 3; m++)
        for (size_t length = strlen(marks[m]);
             gw_text_length(text) > length && memcmp(text.start, marks[m], length) == 0; groups++) {
            text.start += length;
            if (take_digits(&text, &number) != 3)
                return false;
        }
    bool decimals = take(&text, ".,") && take_digits(&text, &number) > 0;
    return groups > 0 && text.start == text.end && (decimals || !plain_space);
}

gw_value_kind gw_value_kind_of(gw_text text) {
    int64_t whole;
    double real;
    if (is_missing(text))
        return GW_MISSING;
    const char *digit = text.start;
    while (digit < text.end && isdigit((unsigned char)*digit))
        digit++;
    bool fits = gw_text_to_integer(text, &whole);
    if (digit == text.end && (!fits || (*text.start == '0' && digit > text.start + 1)))
        return GW_DIGITS;
    return fits                                                               ? GW_WHOLE
           : read_real(text, false, &real) || read_real(text, true, &real)    ? GW_REAL
           : resembles_number(text)                                           ? GW_REAL
           : read_truth(text, &real)                                          ? GW_TRUTH
           : resembles_date(text) || read_date(text, (gw_notation){0}, &real) ? GW_DATE
                                                                              : GW_WORD;
}

char *gw_print_integer(int64_t value, char *out) {
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    *out = '-';
    out += value < 0;
    char *end = out + 1;
    for (uint64_t power = 10; power <= rest; power *= 10) /* 10^19 fits, and is above any rest. */
        end++;
    for (char *digit = end; digit > out; rest /= 10)
        *--digit = (char)('0' + rest % 10);
    return end;
}

char *gw_print_real(double value, bool narrow, char *out) {
    locale_t previous = uselocale(c_locale());
    int length, digits = narrow ? 6 : 15;
    do
        length = snprintf(out, 32, "%.*g", digits, value);
    while (digits++ < 17 &&
           (narrow ? strtof(out, NULL) != (float)value : strtod(out, NULL) != value));
    uselocale(previous);
    return out + length;
}

/* Whether a double that may be off by two units in the last place could round to another float. */
static bool is_near_float_tie(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return ((bits + 4 - (1U << 28)) & ((1U << 29) - 1)) <= 8;
}

/* Digits below 2^53 and powers of ten up to 22 are exact, so one operation rounds correctly
 * (Clinger, 1990). */
const char *gw_scan_real(const char *start, bool narrow, double *value) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    uint64_t digits = 0, exponent = 0;
    const char *first = start + (*start == '-'), *point = gw_scan_digits(first, &digits);
    const char *end = *point == '.' ? gw_scan_digits(point + 1, &digits) : point;
    int64_t decimals = end > point ? end - point - 1 : 0, count = point - first + decimals;
    if (count == 0 || count > 19)
        return NULL;
    if ((*end | ' ') == 'e') {
        const char *sign = end + 1, *from = sign + (*sign == '-' || *sign == '+');
        end = gw_scan_digits(from, &exponent);
        if (end == from || end > from + 3)
            return NULL;
        decimals += *sign == '-' ? (int64_t)exponent : -(int64_t)exponent;
    }
    size_t power = (size_t)labs(decimals);
    if (power >= GW_COUNT(powers))
        return NULL;
    double size = decimals < 0 ? (double)digits * powers[power] : (double)digits / powers[power];
    *value = first > start ? -size : size;
    return digits >> 53 && (!narrow || is_near_float_tie(size)) ? NULL : end;
}

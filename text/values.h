/* What a field says: a number, a truth value or a date. */
#pragma once

#include <string.h>

#include "text/fields.h"

typedef enum {
    GW_MISSING, /* empty, NaN, NA, N/A or null */
    GW_WHOLE,
    GW_DIGITS, /* with leading zeros, or too many for 64 bits */
    GW_REAL,   /* with a point or a comma */
    GW_TRUTH,  /* true, false, yes or no */
    GW_DATE,   /* in any spelling, even one that is refused */
    GW_WORD,
    GW_VALUE_KINDS
} gw_value_kind;

gw_value_kind gw_value_kind_of(gw_text text);

/* Reads a whole number, also as spreadsheets and numpy.savetxt write it: 7, +7, 7.0, 7.00e+00. */
bool gw_text_to_integer(gw_text text, int64_t *value);

/* Also reads truth values as 0 and 1, what is missing as NaN, and dates as Unix seconds. */
bool gw_text_to_number(gw_text text, gw_notation notation, double *value);

/* 0,5 shows a decimal comma and 25/12/2024 the day first, but 1,234 and 01/02/2024 show nothing. */
void gw_notation_learn(gw_notation *notation, gw_text value);

/* These write at most 32 bytes, and return their end. A real gets the fewest digits that read back
 * as the same double, or the same float if it is narrow. */
char *gw_print_integer(int64_t value, char *out);
char *gw_print_real(double value, bool narrow, char *out);

/* ---- Plain numbers, straight from a buffer that has eight bytes to spare ---- */

/* Adds digits to *value, which may overflow. Returns their end. */
static inline const char *gw_scan_digits(const char *c, uint64_t *value) {
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    for (unsigned count = 8; count == 8; c += count) {
        uint64_t word;
        memcpy(&word, c, sizeof word);
        word ^= 0x3030303030303030;
        uint64_t others = ((word + 0x7676767676767676) | word) & 0x8080808080808080;
        count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
        if (count == 0)
            break;
        /* Neighbouring digits are joined in pairs, then fours, then eights. */
        word <<= 64 - 8 * count;
        word = (word * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
        word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
        *value = *value * scales[count] + ((word * (10000ULL << 32 | 1)) >> 32);
    }
    return c;
}

/* Up to 18 digits with no leading zero. Returns their end, or NULL. */
static inline const char *gw_scan_natural(const char *start, uint64_t *value) {
    *value = 0;
    const char *end = gw_scan_digits(start, value);
    size_t length = (size_t)(end - start);
    return length - 1 >= 18 || (*start == '0' && length > 1) ? NULL : end;
}

/* A number with a decimal point, if it is simple enough to be rounded exactly here: to a float
 * if narrow is set. Returns its end, or NULL. */
const char *gw_scan_real(const char *start, bool narrow, double *value);

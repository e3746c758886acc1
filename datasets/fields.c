#include "datasets/fields.h"

#include <string.h>

static bool is_blank(const char *c, char separator) {
    return *c == ' ' || *c == '\r' || (*c == '\t' && separator != '\t');
}

static gw_text trim(gw_text text, char separator) {
    while (text.start < text.end && is_blank(text.start, separator))
        text.start++;
    while (text.start < text.end && is_blank(text.end - 1, separator))
        text.end--;
    return text;
}

static gw_text unquote(gw_text text) {
    if (gw_text_length(text) >= 2 && *text.start == '"' && text.end[-1] == '"')
        return trim((gw_text){text.start + 1, text.end - 1}, ' ');
    return text;
}

/* A spreadsheet's error value starts like a comment, but its row is data. */
static bool starts_comment(gw_text line) {
    static const char *const errors[] = {"#N/A",   "#REF!", "#DIV/0!", "#VALUE!",
                                         "#NAME?", "#NUM!", "#NULL!"};
    if (*line.start != '#')
        return *line.start == '%';
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if ((size_t)gw_text_length(line) >= strlen(errors[i]) &&
            memcmp(line.start, errors[i], strlen(errors[i])) == 0)
            return false;
    return true;
}

void gw_fields_split(gw_text line, char separator, gw_fields *fields) {
    fields->count = fields->used = 0;
    for (;;) {
        line = trim(line, separator);
        bool may_comment = fields->count == 0 || separator == ' ';
        if (may_comment && (line.start == line.end || starts_comment(line)))
            return;
        const char *end = line.start;
        bool starts_quoted = end < line.end && *end == '"';
        for (bool quoted = false; end < line.end; end++) {
            quoted ^= starts_quoted && *end == '"';
            if (!quoted && (separator == ' ' ? is_blank(end, ' ') : *end == separator))
                break;
        }
        gw_text field = unquote(trim((gw_text){line.start, end}, separator));
        if (fields->count < GW_MAX_FIELDS)
            fields->items[fields->count] = field;
        fields->count++;
        if (field.start < field.end)
            fields->used = fields->count;
        if (end == line.end)
            return;
        line.start = end + 1;
    }
}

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
    if (digits > (scientific ? (uint64_t)1 << 53 : (uint64_t)INT64_MAX))
        return false;
    *value = negative ? -(int64_t)digits : (int64_t)digits;
    return true;
}

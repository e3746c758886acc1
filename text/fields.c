#include "text/fields.h"

#include <string.h>

#include "base/common.h"
#include "base/csv.h"

static bool is_padding(char c, const gw_dialect *dialect) {
    return c == ' ' || (c == '\r' && dialect->newline != c) ||
           (c == '\t' && dialect->separator != c);
}

static bool ends_field(char c, const gw_dialect *dialect) {
    return c == dialect->newline ||
           (dialect->separator == ' ' ? is_padding(c, dialect) : c && c == dialect->separator);
}

gw_text gw_text_line(gw_text rest, char newline) {
    const char *end = memchr(rest.start, newline, gw_text_length(rest));
    gw_text line = {rest.start, end ? end : rest.end};
    line.end -= line.end > line.start && line.end[-1] == '\r';
    return line;
}

gw_text gw_text_trim(gw_text text) {
    while (text.start < text.end && (*text.start == ' ' || *text.start == '\t'))
        text.start++;
    while (text.start < text.end && (text.end[-1] == ' ' || text.end[-1] == '\t'))
        text.end--;
    return text;
}

/* A spreadsheet's error value starts like a comment, but its row is data. */
static bool is_error_value(gw_text rest) {
    static const char *const errors[] = {"#N/A",   "#REF!", "#DIV/0!", "#VALUE!",
                                         "#NAME?", "#NUM!", "#NULL!"};
    for (size_t i = 0; i < GW_COUNT(errors); i++)
        if (gw_text_length(rest) >= strlen(errors[i]) &&
            memcmp(rest.start, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

static bool starts_comment(gw_text rest, const gw_dialect *dialect, bool starts_line) {
    if ((*rest.start != '#' && *rest.start != '%') || is_error_value(rest))
        return false;
    if (!dialect->text_width || rest.start + 1 == rest.end || strchr("#% \t\r\n", rest.start[1]))
        return true;
    gw_dialect plain = *dialect;
    gw_fields after = {0};
    plain.text_width = 0;
    if (starts_line)
        gw_fields_split((gw_text){rest.start + 1, rest.end}, &plain, &after);
    return starts_line && after.count != dialect->text_width;
}

/* Returns what follows the closing quote. */
static const char *read_quoted(gw_text rest, gw_text *field, gw_fields *fields) {
    const char *c = rest.start + 1;
    while ((c = memchr(c, '"', (size_t)(rest.end - c))) && c + 1 < rest.end && c[1] == '"')
        c += 2;
    *field = (gw_text){rest.start + 1, c ? c : rest.end, true};
    fields->open = !c;
    fields->fault = c ? fields->fault : "a quote is never closed";
    return c ? c + 1 : rest.end;
}

static const char *read_field(gw_text rest, const gw_dialect *dialect, gw_text *field,
                              gw_fields *fields) {
    bool quoted = rest.start < rest.end && *rest.start == '"';
    const char *start = quoted ? read_quoted(rest, field, fields) : rest.start, *stop = start;
    while (stop < rest.end && !ends_field(*stop, dialect))
        stop++;
    const char *end = stop;
    while (end > start && is_padding(end[-1], dialect))
        end--;
    if (!quoted)
        *field = (gw_text){start, end};
    else if (end > start)
        fields->fault = "text follows a closing quote";
    return stop;
}

const char *gw_fields_split(gw_text rest, const gw_dialect *dialect, gw_fields *fields) {
    *fields = (gw_fields){fields->items, fields->capacity};
    for (;; rest.start++) {
        while (rest.start < rest.end && is_padding(*rest.start, dialect))
            rest.start++;
        if ((fields->count == 0 || dialect->separator == ' ') &&
            (rest.start == rest.end || *rest.start == dialect->newline ||
             starts_comment(rest, dialect, fields->count == 0)))
            break;
        gw_text field;
        rest.start = read_field(rest, dialect, &field, fields);
        if (fields->count < fields->capacity)
            fields->items[fields->count] = field;
        fields->count++;
        fields->used = field.start < field.end ? fields->count : fields->used;
        if (rest.start == rest.end || *rest.start == dialect->newline)
            break;
    }
    const char *end = memchr(rest.start, dialect->newline, gw_text_length(rest));
    return end ? end + 1 : rest.end;
}

gw_text gw_text_unescape(gw_text field) {
    if (!field.quoted)
        return field;
    field.start += gw_csv_needs_guard(field.start, gw_text_length(field)) && *field.start == '\'';
    char *out = (char *)field.start;
    for (const char *c = field.start; c < field.end; c += 1 + (out[-1] == '"'))
        *out++ = *c;
    return (gw_text){field.start, out};
}

GW_DISPATCHED static size_t count_bytes(const char *text, size_t length, char byte) {
    enum { RUN = 224 }; /* so that each run's count fits in a byte */
    size_t total = 0, at = 0;
    for (; at + RUN <= length; at += RUN) {
        uint8_t count = 0;
        for (size_t i = 0; i < RUN; i++)
            count = (uint8_t)(count + (text[at + i] == byte));
        total += count;
    }
    for (; at < length; at++)
        total += text[at] == byte;
    return total;
}

size_t gw_text_count(gw_text text, char byte) {
    return count_bytes(text.start, gw_text_length(text), byte);
}

bool gw_text_equal(gw_text a, gw_text b) {
    return gw_text_length(a) == gw_text_length(b) &&
           (a.start == a.end || memcmp(a.start, b.start, gw_text_length(a)) == 0);
}

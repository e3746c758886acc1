#include "text/separator.h"

#include <ctype.h>
#include <string.h>

#include "base/common.h"
#include "text/values.h"

typedef struct {
    size_t lines, splits; /* that are not blank, and that have several fields */
    size_t width, votes;  /* the commonest count of fields, and its support */
    bool splits_last;
    bool joins_numbers; /* a first field reads "1 2", so blanks separate too */
    bool digits_only;   /* in every line but the first */
} trial;

bool gw_starts_with_digit(gw_text text) {
    text = gw_text_trim(text);
    while (text.start < text.end && *text.start && strchr("\"+-", *text.start))
        text.start++;
    return text.start < text.end && isdigit((unsigned char)*text.start);
}

static bool consists_of(gw_text text, const char *bytes) {
    while (text.start < text.end && *text.start && strchr(bytes, *text.start))
        text.start++;
    return text.start == text.end;
}

static trial try_separator(gw_text rest, gw_dialect dialect) {
    trial found = {.digits_only = true};
    size_t counts[GW_SAMPLE_ROWS], first_numeric = SIZE_MAX;
    while (rest.start < rest.end && found.lines < GW_SAMPLE_ROWS) {
        gw_text first, record = rest;
        gw_fields fields = {&first, 1};
        record.end = rest.start = gw_fields_split(rest, &dialect, &fields);
        if (fields.used == 0)
            continue;
        if (first_numeric == SIZE_MAX && gw_starts_with_digit(record))
            first_numeric = found.lines;
        found.digits_only &= found.lines == 0 || consists_of(record, "0123456789 \t\r\n");
        found.joins_numbers |= !first.quoted && memchr(first.start, ' ', gw_text_length(first)) &&
                               consists_of(first, "0123456789 ");
        found.splits += found.splits_last = fields.count > 1 && !fields.fault;
        counts[found.lines++] = fields.count;
    }
    /* Titles come first and faults anywhere, so a tie goes to the first numbers, or the later line.
     */
    for (size_t line = 0; line < found.lines; line++) {
        if (line > 0 && counts[line] == counts[line - 1])
            continue;
        size_t votes = 0;
        for (size_t other = 0; other < found.lines; other++)
            votes += counts[other] == counts[line] ? 2U + (other == first_numeric) : 0;
        if (votes >= found.votes) {
            found.votes = votes;
            found.width = counts[line];
        }
    }
    return found;
}

/* Whether blanks part the lines into columns, as in "0.5 1.25" or "7 cat", and not a name into
 * words. The first line may be a header. */
static bool has_columns(gw_text rest, const gw_dialect *dialect, trial blanks) {
    size_t rows = 0, numeric = 0, keyed = 0;
    for (size_t line = 0; line < blanks.lines;) {
        gw_text items[16], whole = gw_text_trim(gw_text_line(rest, dialect->newline));
        gw_fields fields = {items, GW_COUNT(items)};
        rest.start = gw_fields_split(rest, dialect, &fields);
        if (fields.used == 0 || (line++ == 0 && blanks.lines > 1))
            continue;
        if (gw_value_kind_of(whole) == GW_DATE)
            return false;
        size_t count = gw_min(fields.count, fields.capacity), numbers = 0;
        for (size_t c = 0; c < count; c++)
            numbers += gw_value_kind_of(items[c]) < GW_DATE;
        rows++;
        numeric += 2 * numbers > count;
        keyed += fields.count == blanks.width && gw_value_kind_of(items[0]) == GW_WHOLE;
    }
    return 2 * numeric > rows || keyed == rows;
}

size_t gw_choose_separator(gw_text head, bool list, gw_dialect *dialect) {
    gw_dialect tried = *dialect;
    tried.separator = dialect->separator = ' ';
    trial blanks = try_separator(head, tried), best = {0};
    /* The comma comes last, since it may be a decimal mark. */
    for (const char *separator = "\t;|,"; *separator; separator++) {
        tried.separator = *separator;
        trial found = try_separator(head, tried);
        bool likely = found.width > 1 && (found.splits_last || 2 * found.splits >= found.lines);
        if (likely && !found.joins_numbers && found.votes > best.votes) {
            best = found;
            dialect->separator = *separator;
        }
    }
    /* Among plain numbers, tabs and spaces may be mixed and repeated. */
    if (dialect->separator == '\t' && best.digits_only && blanks.votes > best.votes)
        dialect->separator = ' ';
    if (dialect->separator != ' ')
        return best.width;
    if (!list || (blanks.width > 1 && has_columns(head, dialect, blanks)))
        return blanks.width;
    dialect->separator = 0;
    return blanks.lines > 0;
}

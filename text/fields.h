/* The fields of one record of a text table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *start, *end;
    bool quoted; /* The quotes themselves are left out. */
} gw_text;

static inline size_t gw_text_length(gw_text text) {
    return (size_t)(text.end - text.start);
}

static inline gw_text gw_text_of(const char *text) {
    return (gw_text){text, text + strlen(text)};
}

/* The arguments for "%.*s": as much of the text as suits a message. */
#define GW_SHOWN(text) (int)(gw_text_length(text) < 60 ? gw_text_length(text) : 60), (text).start

/* What a file's values have shown beyond doubt. */
typedef struct {
    bool decimal_comma, day_first, month_first;
} gw_notation;

typedef struct {
    char separator; /* ' ' stands for any run of blanks, and 0 for none: a line is one field */
    char newline;
    gw_notation notation;
    /* If rows begin with text, their width: a line of so many fields that begins "#tag" is a row.
     * Otherwise 0, and any line that begins with # or % is a comment. */
    size_t text_width;
} gw_dialect;

typedef struct {
    gw_text *items; /* the caller's; without padding */
    size_t capacity;
    size_t count;      /* may pass capacity */
    size_t used;       /* up to the last that is not empty; 0 for a blank line or a comment */
    const char *fault; /* NULL, or what is wrong with the quotes */
    bool open;         /* the text ended inside quotes */
} gw_fields;

/* Splits the first record of rest, which quotes may spread over lines. Returns the next one. */
const char *gw_fields_split(gw_text rest, const gw_dialect *dialect, gw_fields *fields);

/* The first line of rest, without its ending. */
gw_text gw_text_line(gw_text rest, char newline);

gw_text gw_text_trim(gw_text text);

/* Undoes a quoted field's escapes, in place. */
gw_text gw_text_unescape(gw_text field);

size_t gw_text_count(gw_text text, char byte);
bool gw_text_equal(gw_text a, gw_text b);

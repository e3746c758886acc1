/* The fields of one line of a text table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *start, *end;
} gw_text;

static inline int gw_text_length(gw_text text) {
    return (int)(text.end - text.start);
}

enum { GW_MAX_FIELDS = 256 };

typedef struct {
    gw_text items[GW_MAX_FIELDS]; /* without quotes or padding */
    size_t count;                 /* may pass GW_MAX_FIELDS */
    size_t used;                  /* up to the last that is not empty; 0 for a blank or a comment */
} gw_fields;

/* A separator of ' ' stands for any run of blanks. */
void gw_fields_split(gw_text line, char separator, gw_fields *fields);

/* Reads a whole number, also as spreadsheets and numpy.savetxt write it: 7, +7, 7.0, 7.00e+00. */
bool gw_text_to_integer(gw_text text, int64_t *value);

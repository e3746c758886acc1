#include "datasets/edge_columns.h"

#include <ctype.h>
#include <stdio.h>

static gw_role role_of(const gw_preview *table, size_t column) {
    return gw_preview_column(table, column)->heading.role;
}

/* pandas writes its index as a first column without a name. */
static bool is_ignored(const gw_preview *table, size_t column) {
    return role_of(table, column) == GW_ROLE_IGNORED ||
           (gw_preview_has_header(table) && column == 0 && table->width > 2 &&
            gw_text_length(gw_preview_column(table, 0)->heading.name) == 0);
}

static gw_value_kind usual_kind(const gw_preview *table, size_t column) {
    const uint32_t *kinds = gw_preview_column(table, column)->kinds;
    gw_value_kind usual = GW_WHOLE;
    for (gw_value_kind kind = GW_WHOLE; kind < GW_VALUE_KINDS; kind++)
        usual = kinds[kind] > kinds[usual] ? kind : usual;
    return usual == GW_DIGITS ? GW_WHOLE : usual;
}

/* Counts the columns that have one of these roles, and gives the first two. */
static size_t find_roles(const gw_preview *table, unsigned roles, size_t found[static 2]) {
    size_t count = 0;
    for (size_t c = 0; c < table->width; c++)
        if (roles >> role_of(table, c) & 1 && !is_ignored(table, c) &&
            (gw_preview_has_header(table) || table->width == 2 ||
             usual_kind(table, c) != GW_DATE) &&
            count++ < 2)
            found[count - 1] = c;
    return count;
}

static bool find_named_ends(const gw_preview *table, size_t ends[static 2]) {
    size_t sources[2] = {0}, destinations[2] = {0};
    size_t ways = find_roles(table, 1U << GW_ROLE_SOURCE, sources) *
                  find_roles(table, 1U << GW_ROLE_DESTINATION, destinations);
    ends[0] = sources[0];
    ends[1] = destinations[0];
    unsigned nodes = 1U << GW_ROLE_ENTITY | 1U << GW_ROLE_OTHER_ID;
    unsigned attributes = 1U << GW_ROLE_LABEL | 1U << GW_ROLE_MASK | 1U << GW_ROLE_SPLIT |
                          1U << GW_ROLE_TIME | 1U << GW_ROLE_ATTRIBUTE;
    return ways > 0 ? ways == 1
                    : find_roles(table, ~0U, ends) == 2 || find_roles(table, nodes, ends) == 2 ||
                          find_roles(table, ~attributes, ends) == 2;
}

/* In triples, the middle column has words that are no ids, and the last looks like the first. */
static bool may_be_triples(const gw_preview *table, const size_t ends[static 2]) {
    return ends[1] + 1 < table->width && usual_kind(table, ends[1]) == GW_WORD &&
           usual_kind(table, ends[1] + 1) == usual_kind(table, ends[0]) &&
           gw_preview_overlap(table, ends[0], ends[1]) == 0;
}

static gw_status find_ends(const gw_preview *table, size_t ends[static 2], gw_error *err) {
    const char *row = table->head.start + table->skipped;
    if (gw_preview_has_header(table) && !find_named_ends(table, ends))
        return gw_preview_fail(table, table->header.start, err,
                               "under the header '%.*s', which of the %zu columns hold the ids is "
                               "unclear; choose them with --columns",
                               (int)gw_min(gw_text_length(table->header), 200), table->header.start,
                               table->width);
    if (!gw_preview_has_header(table) &&
        (find_roles(table, ~0U, ends) < 2 || may_be_triples(table, ends)))
        return gw_preview_fail(
            table, row, err,
            "column 2 holds '%.*s', which may be a relation and not a destination; say "
            "which with --columns 1,3,relation=2 or --columns 1,2",
            GW_SHOWN(gw_preview_cell(table, 0, 1)));
    return GW_OK;
}

static bool has_attribute(const gw_edge_columns *columns, const char *name) {
    for (size_t a = 0; a < columns->num_attributes; a++)
        if (strcmp(columns->attributes[a].name, name) == 0)
            return true;
    return false;
}

/* A heading becomes a valid name, and the usual ones do not depend on letter case. */
static void make_name(const gw_preview *table, size_t column, const gw_edge_columns *columns,
                      gw_name name) {
    snprintf(name, sizeof(gw_name), "%.100s", gw_column_name_of(table, column).text);
    bool usual = role_of(table, column) != GW_ROLE_UNKNOWN;
    for (char *c = name; *c; c++)
        usual &= c == name || !(islower((unsigned char)c[-1]) && isupper((unsigned char)*c));
    for (char *c = name; *c; c++) {
        char inner[] = {'_', *c, 0};
        if (!gw_name_is_valid(inner + (c == name)))
            *c = '_';
        else if (usual)
            *c = (char)tolower(*c);
    }
    if (has_attribute(columns, name) || gw_name_check(GW_EDGE_TENSOR, name, NULL) != GW_OK)
        sprintf(name + strlen(name), "_%zu", column + 1);
}

static gw_status add_attribute(const gw_preview *table, size_t column, gw_text name,
                               gw_edge_columns *columns, gw_error *err) {
    bool taken = column == columns->ends[0] || column == columns->ends[1];
    for (size_t a = 0; a < columns->num_attributes; a++)
        taken |= columns->attributes[a].column == column;
    if (taken)
        return gw_fail(err, GW_EINVAL, "%s: column %zu is chosen twice", table->parts->path,
                       column + 1);
    if (columns->num_attributes == GW_MAX_ATTRIBUTES)
        return gw_fail(
            err, GW_ERANGE,
            "%s: has more edge attributes than the limit of %d; choose some with --columns",
            table->parts->path, GW_MAX_ATTRIBUTES);
    char *own = columns->attributes[columns->num_attributes].name;
    if (name.start < name.end)
        snprintf(own, sizeof(gw_name), "%.*s", (int)gw_text_length(name), name.start);
    else
        make_name(table, column, columns, own);
    columns->attributes[columns->num_attributes++].column = column;
    return GW_OK;
}

/* Takes the two ends off the front of the list, if it starts with them. */
static gw_status choose_ends(const gw_preview *table, const char **list, size_t ends[static 2],
                             gw_error *err) {
    const char *rest = *list, *whole = *list;
    gw_choice first = {.left_out = true}, second;
    if (rest)
        GW_TRY(gw_choice_next(table, &rest, &first, err));
    if (first.left_out || gw_text_length(first.name) > 0)
        return find_ends(table, ends, err);
    second = (gw_choice){.first = first.last, .last = first.last};
    if (first.first == first.last && rest)
        GW_TRY(gw_choice_next(table, &rest, &second, err));
    if (second.first == first.first || first.last > first.first + 1 ||
        second.last != second.first || second.left_out)
        return gw_fail(err, GW_EINVAL,
                       "'%s' does not start with two different columns, as in 'from,to' or '1,2'",
                       whole);
    ends[0] = first.first;
    ends[1] = second.first;
    *list = rest;
    return GW_OK;
}

/* KONECT's first line is "% sym|asym|bip ...", and its columns are always the same. */
static bool is_konect(const gw_preview *table, const char *kind) {
    char word[8] = "", line[32];
    snprintf(line, sizeof line, "%.*s", (int)gw_min(gw_text_length(table->head), sizeof line),
             table->head.start);
    return sscanf(line, "%%%*[ \t]%7s", word) == 1 && strcmp(word, kind) == 0;
}

/* LDBC's files are called person_knows_person_0_0.csv. */
static void name_type(const gw_preview *table, gw_edge_columns *columns) {
    gw_text from = gw_preview_column(table, columns->ends[0])->heading.space;
    gw_text to = gw_preview_column(table, columns->ends[1])->heading.space;
    if (from.start == from.end || to.start == to.end)
        return;
    const char *name = strrchr(table->parts->path, '/');
    name = name ? name + 1 : table->parts->path;
    gw_text first = {name, strchrnul(name, '_')}, relation = {first.end + !!*first.end};
    relation.end = strchrnul(relation.start, '_');
    if (!gw_same_name(first, from) || !*relation.end)
        relation = gw_text_of("to");
    snprintf(columns->type.text, sizeof columns->type.text, "%.*s:%.*s:%.*s", GW_SHOWN(from),
             GW_SHOWN(relation), GW_SHOWN(to));
}

gw_status gw_edge_columns_find(const gw_preview *table, const char *selection,
                               gw_edge_columns *columns, gw_error *err) {
    *columns = (gw_edge_columns){.undirected = is_konect(table, "sym")};
    if (table->width < 2)
        return gw_preview_fail(table, table->head.start + table->skipped, err,
                               "expected 2 fields, but the rows have 1");
    GW_TRY(choose_ends(table, &selection, columns->ends, err));
    bool left_out[GW_MAX_TEXT_COLUMNS] = {0};
    while (selection) {
        gw_choice choice;
        GW_TRY(gw_choice_next(table, &selection, &choice, err));
        for (size_t c = choice.first; c <= choice.last; c++)
            if (!(left_out[c] = choice.left_out))
                GW_TRY(add_attribute(table, c, choice.name, columns, err));
    }
    static const char *const konect_names[] = {"", "", "weight", "time"};
    bool konect = columns->undirected || is_konect(table, "asym") || is_konect(table, "bip");
    for (size_t c = 0, chosen = columns->num_attributes; chosen == 0 && c < table->width; c++)
        if (c != columns->ends[0] && c != columns->ends[1] && !left_out[c] && !is_ignored(table, c))
            GW_TRY(add_attribute(
                table, c, gw_text_of(konect_names[konect && c < GW_COUNT(konect_names) ? c : 0]),
                columns, err));
    if (is_konect(table, "bip"))
        strcpy(columns->type.text, "left:to:right");
    name_type(table, columns);
    return GW_OK;
}

#include "datasets/selection.h"

#include <stdio.h>

static bool find_column(const gw_preview *table, gw_text text, size_t *column) {
    text = gw_text_trim(text);
    for (int exact = 1; exact >= 0 && text.start < text.end; exact--)
        for (*column = 0; *column < table->width; ++*column) {
            gw_text name = gw_preview_column(table, *column)->heading.name;
            if (exact ? gw_text_equal(name, text)
                      : name.start < name.end && *text.start != '-' && gw_same_name(name, text))
                return true;
        }
    int64_t number;
    if (!gw_text_to_integer(text, &number) || number < 1 || (size_t)number > table->width)
        return false;
    *column = (size_t)number - 1;
    return true;
}

static bool find_range(const gw_preview *table, gw_text text, gw_choice *choice) {
    if (find_column(table, text, &choice->first)) {
        choice->last = choice->first;
        return true;
    }
    for (const char *dash = text.start; dash < text.end; dash++)
        if (*dash == '-' && find_column(table, (gw_text){text.start, dash}, &choice->first) &&
            find_column(table, (gw_text){dash + 1, text.end}, &choice->last))
            return choice->first <= choice->last;
    return false;
}

gw_status gw_choice_next(const gw_preview *table, const char **list, gw_choice *choice,
                         gw_error *err) {
    gw_text entry = {*list, strchrnul(*list, ',')};
    *list = *entry.end ? entry.end + 1 : NULL;
    entry = gw_text_trim(entry);
    *choice = (gw_choice){{entry.start, entry.start}};
    if (find_range(table, entry, choice))
        return GW_OK;
    const char *equals = memchr(entry.start, '=', gw_text_length(entry));
    choice->left_out = !equals && *entry.start == '-';
    choice->name.end = equals ? equals : entry.start;
    entry.start = equals ? equals + 1 : entry.start + choice->left_out;
    if (find_range(table, entry, choice))
        return GW_OK;
    return gw_fail(err, GW_EINVAL, "%s: has no column '%.*s' among its %zu%s%.*s",
                   table->parts->path, GW_SHOWN(entry), table->width,
                   gw_preview_has_header(table) ? ": " : "",
                   (int)gw_min(gw_text_length(table->header), 300), table->header.start);
}

gw_status gw_choose_column(const gw_preview *table, const char *list, size_t *column,
                           gw_error *err) {
    gw_choice choice;
    const char *rest = list;
    GW_TRY(gw_choice_next(table, &rest, &choice, err));
    *column = choice.first;
    if (rest || choice.last != choice.first || choice.left_out)
        return gw_fail(err, GW_EINVAL, "%s: '%s' should name one column", table->parts->path, list);
    return GW_OK;
}

gw_column_name gw_column_name_of(const gw_preview *table, size_t column) {
    gw_text heading = gw_preview_column(table, column)->heading.name;
    gw_column_name name;
    if (heading.start < heading.end)
        snprintf(name.text, sizeof name.text, "%.*s", (int)gw_text_length(heading), heading.start);
    else
        snprintf(name.text, sizeof name.text, "column%zu", column + 1);
    return name;
}

#include "text/headings.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/common.h"

static bool is_filler(char c) {
    return (unsigned char)c < 128 && !isalnum((unsigned char)c);
}

bool gw_same_name(gw_text a, gw_text b) {
    for (;; a.start++, b.start++) {
        while (a.start < a.end && is_filler(*a.start))
            a.start++;
        while (b.start < b.end && is_filler(*b.start))
            b.start++;
        if (a.start == a.end || b.start == b.end)
            return a.start == a.end && b.start == b.end;
        if (tolower((unsigned char)*a.start) != tolower((unsigned char)*b.start))
            return false;
    }
}

/* Whether name is one of stems followed by one of endings. Both lists are split by '|'. */
static bool is_among(gw_text name, const char *stems, const char *endings) {
    for (const char *stem = stems; stem; stem = strchr(stem, '|'), stem += !!stem)
        for (const char *ending = endings; ending;
             ending = strchr(ending, '|'), ending += !!ending) {
            char word[48], *end = mempcpy(word, stem, strcspn(stem, "|"));
            end = mempcpy(end, ending, strcspn(ending, "|"));
            if (gw_same_name(name, (gw_text){word, end}))
                return true;
        }
    return false;
}

const char *gw_mask_split(gw_text name) {
    static const char *const splits[][2] = {{"train", "train|training|istrain"},
                                            {"val", "val|valid|validation|isval|isvalid"},
                                            {"test", "test|istest"}};
    for (size_t s = 0; s < GW_COUNT(splits); s++)
        if (is_among(name, splits[s][1], "|mask"))
            return splits[s][0];
    return NULL;
}

static bool ends_in_id(gw_text name) {
    const char *end = name.end;
    return gw_text_length(name) > 2 && strncasecmp(end - 2, "id", 2) == 0 &&
           (is_filler(end[-3]) || (end[-2] == 'I' && islower((unsigned char)end[-3])));
}

static gw_role role_of(gw_text name) {
    static const char node_endings[] = "|id|node|nodeid|vertex|name|idx";
    static const struct {
        gw_role role;
        const char *stems, *endings;
    } words[] = {
        {GW_ROLE_IGNORED, "unnamed0", ""},
        {GW_ROLE_SOURCE, "src|source|from|start|head|u|subject", node_endings},
        {GW_ROLE_DESTINATION, "dst|dest|destination|target|tgt|to|end|tail|v|object", node_endings},
        {GW_ROLE_ID, "id|nid|node|vertex|index|idx", "|id|index"},
        {GW_ROLE_LABEL, "y|label|class", ""},
        {GW_ROLE_SPLIT, "split", ""},
        {GW_ROLE_TIME, "time|timestamp|ts|t|date|datetime|creationdate|createdat", ""},
        {GW_ROLE_ATTRIBUTE,
         "weight|w|rating|score|value|count|sign|relation|rel|predicate|type|category", ""},
    };
    for (size_t w = 0; w < GW_COUNT(words); w++)
        if (is_among(name, words[w].stems, words[w].endings))
            return words[w].role;
    if (gw_mask_split(name))
        return GW_ROLE_MASK;
    while (name.end > name.start &&
           (isdigit((unsigned char)name.end[-1]) || is_filler(name.end[-1])))
        name.end--;
    if (ends_in_id(name))
        return GW_ROLE_OTHER_ID;
    if (is_among(name,
                 "id|node|vertex|name|user|item|paper|author|entity|protein|gene|citing|cited",
                 "|id|a|b"))
        return GW_ROLE_ENTITY;
    return GW_ROLE_UNKNOWN;
}

/* Neo4j writes name:TYPE(space){options}. */
static bool read_typed(gw_text text, gw_heading *heading) {
    const char *colon = memchr(text.start, ':', gw_text_length(text)), *end = colon;
    if (!colon)
        return false;
    while (end < text.end && !strchr("({[", *end))
        end++;
    gw_text type = {colon + 1, end};
    *heading = (gw_heading){role_of((gw_text){text.start, colon}), {text.start, colon}, {end, end}};
    const char *close = memchr(end, ')', (size_t)(text.end - end));
    if (close && *end == '(')
        heading->space = (gw_text){end + 1, close};
    static const struct {
        const char *type, *name;
        gw_role role;
    } types[] = {{"startid", "source", GW_ROLE_SOURCE},
                 {"endid", "target", GW_ROLE_DESTINATION},
                 {"id", "id", GW_ROLE_ID},
                 {"label", "label", GW_ROLE_LABEL},
                 {"type", "relation", GW_ROLE_ATTRIBUTE},
                 {"ignore", "ignore", GW_ROLE_IGNORED}};
    for (size_t t = 0; t < GW_COUNT(types); t++)
        if (is_among(type, types[t].type, "")) {
            heading->role = types[t].role;
            heading->name = colon > text.start ? heading->name : gw_text_of(types[t].name);
            return true;
        }
    return is_among(
        type, "int|long|short|byte|float|double|boolean|char|string|date|datetime|localdatetime",
        "");
}

gw_heading gw_heading_read(gw_text text) {
    gw_heading heading;
    if (read_typed(text, &heading))
        return heading;
    /* LDBC writes Person.id, and pandas numbers the second as Person.id.1. */
    const char *dot = memmem(text.start, gw_text_length(text), ".id", 3);
    if (dot && dot > text.start && isupper((unsigned char)*text.start) &&
        (dot + 3 == text.end || dot[3] == '.'))
        return (gw_heading){GW_ROLE_ENTITY, text, {text.start, dot}};
    return (gw_heading){role_of(text), text, {text.end, text.end}};
}

#include "io/json.h"

#include <errno.h>

enum { MAX_DEPTH = 64, MAX_VALUES = 1 << 21 };

/* Jansson spends up to 300 bytes on a value that takes three to write. */
static gw_status check_size(const char *path, const char *text, size_t length, gw_error *err) {
    int depth = 0, values = 0;
    bool quoted = false;
    for (size_t i = 0; i < length; i++) {
        quoted ^= text[i] == '"';
        if (quoted) {
            i += text[i] == '\\';
            continue;
        }
        bool opens = text[i] == '{' || text[i] == '[';
        if ((depth += opens - (text[i] == '}' || text[i] == ']')) > MAX_DEPTH)
            return gw_fail(err, GW_ERANGE, "%s: its JSON is nested past the limit of %d levels",
                           path, MAX_DEPTH);
        if ((values += opens || text[i] == ',') > MAX_VALUES)
            return gw_fail(err, GW_ERANGE, "%s: its JSON has more values than the limit of %d",
                           path, MAX_VALUES);
    }
    return GW_OK;
}

typedef struct {
    const char *next, *end;
    bool starved;
} feed;

/* Jansson overlooks some failed allocations and goes on with a byte missing, and it clears errno
 * for each number. So it gets one byte at a time, and none after such a failure. */
static size_t feed_byte(void *byte, size_t room, void *context) {
    (void)room;
    feed *text = context;
    text->starved |= errno == ENOMEM;
    if (text->starved || text->next == text->end)
        return 0;
    *(char *)byte = *text->next++;
    return 1;
}

gw_status gw_json_parse(const char *path, const char *text, size_t length, json_t **out,
                        gw_error *err) {
    GW_TRY(check_size(path, text, length, err));
    json_error_t problem;
    feed rest = {text, text + length};
    errno = 0;
    *out = json_load_callback(feed_byte, &rest, JSON_REJECT_DUPLICATES, &problem);
    if (rest.starved || errno == ENOMEM)
        return gw_fail_errno(err, ENOMEM, path, "read");
    if (json_is_object(*out))
        return GW_OK;
    return gw_fail(err, GW_EFORMAT, "%s:%d: its JSON is malformed: %s", path,
                   *out ? 1 : problem.line, *out ? "it is a list" : problem.text);
}

/* Threads parse blocks of the file side by side. A line belongs to the block where it starts. */
#include "datasets/id_text.h"

#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "datasets/dialect.h"
#include "datasets/fields.h"
#include "graph/ids.h"

#define BLOCK_BYTES (256 * GW_KIB)

bool gw_universe_index(const gw_universe *universe, int64_t *id, char cause[static 512]) {
    int64_t index = gw_ids_index(universe->ids, universe->count, *id);
    if (index >= 0)
        *id = index;
    else if (universe->ids)
        snprintf(cause, 512, "no node has the id %" PRId64, *id);
    else
        snprintf(cause, 512, "node %" PRId64 " is outside [0, %" PRIu64 "), %s", *id,
                 universe->count, universe->why);
    return index >= 0;
}

typedef struct {
    size_t count;
    char text[1 + BLOCK_BYTES + GW_MAX_LINE + 1];
    int64_t ids[BLOCK_BYTES / 2 + 2];
} block_space;

typedef struct {
    const gw_file *file;
    gw_id_text_options options;
    gw_dialect dialect;
    gw_per_thread spaces;
} parsing;

/* Reads up to 18 digits without a leading zero. Returns their end, or NULL. */
static inline const char *read_plain_id(const char *start, int64_t *id) {
    const char *c = start;
    uint64_t value = 0;
    for (; (unsigned)(*c - '0') < 10; c++)
        value = value * 10 + (uint64_t)(*c - '0');
    *id = (int64_t)value;
    return c == start || c - start > 18 || (*start == '0' && c - start > 1) ? NULL : c;
}

/* The usual edge: two plain numbers and one separator. Returns the next line, or NULL. */
static inline const char *read_plain_edge(const gw_dialect *dialect, const char *c, int64_t *ids) {
    if (!(c = read_plain_id(c, &ids[dialect->columns[0]])) ||
        (*c != dialect->separator && !(dialect->separator == ' ' && *c == '\t')) ||
        !(c = read_plain_id(c + 1, &ids[dialect->columns[1]])))
        return NULL;
    c += *c == '\r' && dialect->newline == '\n';
    return *c == dialect->newline ? c + 1 : NULL;
}

static bool read_id(const parsing *job, gw_text field, int64_t *id, char *cause) {
    int length = (int)gw_min((size_t)gw_text_length(field), 60);
    bool padded = length > 1 && field.start[0] == '0' && (unsigned)(field.start[1] - '0') < 10;
    if (length == 0)
        sprintf(cause, "a node id is missing");
    else if (!gw_text_to_integer(field, id))
        sprintf(cause, "'%.*s' is not a node id, which must be a plain 64-bit integer", length,
                field.start);
    else if (padded && !job->options.universe)
        sprintf(cause,
                "'%.*s' has leading zeros, so it may be a name; if it is a node's number, "
                "give the number of nodes",
                length, field.start);
    else
        return true;
    return false;
}

/* Returns how many ids the line has, or -1 with the cause. */
static int read_line(const parsing *job, gw_text line, int64_t *ids, char *cause) {
    const gw_dialect *dialect = &job->dialect;
    if ((size_t)gw_text_length(line) >= GW_MAX_LINE)
        return sprintf(cause, "the line is past the limit of %zu bytes", GW_MAX_LINE), -1;
    gw_fields fields;
    gw_fields_split(line, dialect->separator, &fields);
    if (fields.used == 0)
        return 0;
    size_t last = gw_max(dialect->columns[0], dialect->columns[dialect->width - 1]);
    size_t least = gw_max(dialect->least_fields, last + 1);
    if (fields.count < least || fields.used > dialect->most_fields) {
        sprintf(cause, "expected %zu fields, but '%.*s' has %zu", least,
                (int)gw_min((size_t)gw_text_length(line) - (line.end[-1] == '\r'), 60), line.start,
                fields.count);
        return -1;
    }
    for (size_t i = 0; i < dialect->width; i++)
        if (!read_id(job, fields.items[dialect->columns[i]], &ids[i], cause))
            return -1;
    return (int)dialect->width;
}

static gw_status parse_block(void *context, size_t block, int thread, gw_error *err) {
    const parsing *job = context;
    const gw_dialect dialect = job->dialect;
    const gw_universe *universe = job->options.universe;
    block_space *space = gw_per_thread_at(&job->spaces, thread);
    uint64_t start = dialect.data_offset + block * BLOCK_BYTES;
    size_t bytes = gw_min(job->file->size - start, BLOCK_BYTES + GW_MAX_LINE), before = block > 0;
    char *text = space->text + 1, cause[512];
    text[-1] = text[bytes] = dialect.newline;
    GW_TRY(gw_file_read(job->file, start - before, text - before, bytes + before, err));
    const char *end = text + gw_min(bytes, BLOCK_BYTES);
    const char *line = (char *)rawmemchr(text - 1, dialect.newline) + 1;
    bool plain = dialect.width == 2 && dialect.least_fields == 2 &&
                 dialect.columns[0] + dialect.columns[1] == 1;
    int64_t *ids = space->ids;
    while (line < end) {
        const char *next = plain ? read_plain_edge(&dialect, line, ids) : NULL;
        int count = 2;
        if (!next || next > text + bytes) {
            next = (char *)rawmemchr(line, dialect.newline) + 1;
            count = read_line(job, (gw_text){line, next - 1}, ids, cause);
        }
        gw_status status = count < 0 ? GW_EFORMAT : GW_OK;
        for (int i = 0; universe && i < count && status == GW_OK; i++)
            if ((universe->ids || (uint64_t)ids[i] >= universe->count) &&
                !gw_universe_index(universe, &ids[i], cause))
                status = GW_ERANGE;
        if (status != GW_OK)
            return gw_fail_at_line(job->file, dialect.newline, start + (uint64_t)(line - text), err,
                                   status, "%s", cause);
        ids += count;
        line = next;
    }
    space->count = (size_t)(ids - space->ids);
    return GW_OK;
}

static gw_status pass_block(void *context, size_t block, int thread, gw_error *err) {
    (void)block;
    const parsing *job = context;
    const block_space *space = gw_per_thread_at(&job->spaces, thread);
    return job->options.take(job->options.context, space->ids, space->count, err);
}

gw_status gw_id_text_read(const gw_file *file, gw_id_text_options options, gw_task *task,
                          gw_error *err) {
    parsing job = {.file = file, .options = options};
    GW_TRY(gw_dialect_detect(file, options.width, options.columns, &job.dialect, err));
    GW_TRY(gw_per_thread_create(&job.spaces, task->threads, sizeof(block_space), err));
    size_t blocks = gw_ceil_div(file->size - job.dialect.data_offset, BLOCK_BYTES);
    gw_status status =
        gw_task_loop(task, (gw_loop){"reading text", blocks, parse_block, pass_block, &job}, err);
    gw_per_thread_free(&job.spaces);
    return status;
}

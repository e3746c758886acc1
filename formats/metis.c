/* METIS: the header "n m [fmt [ncon]]", then a line for each vertex with its size, its weights and
 * its neighbours, which count from 1. A blank line is a vertex too. Lines may be of any length. */
#include <strings.h>

#include "base/random.h"
#include "formats/entries.h"
#include "io/appender.h"

enum { FROM, TO, WEIGHT, SIZE, VERTEX_WEIGHTS, ARRAYS, MAX_CONSTRAINTS = 1024 };

typedef struct {
    const char *path;
    gw_workspace space;
    gw_source *targets[ARRAYS]; /* NULL in a trial */
    gw_appender out[ARRAYS];

    uint64_t line, number, digits;
    bool comment;
    size_t fields; /* in this line so far */
    uint64_t header[4];
    bool has_header, sizes, edge_weights;
    uint64_t constraints, vertex, entries;

    uint64_t seen; /* in a trial: the vertices whose lines it has */
    uint64_t asymmetry;
    size_t first_fields;
    bool ragged;
} parsing;

static void parsing_free(parsing *job) {
    for (size_t i = 0; i < ARRAYS; i++)
        gw_appender_free(&job->out[i]);
}

static gw_status fail(const parsing *job, const char *cause, gw_error *err) {
    return gw_fail(err, GW_EFORMAT, "%s:%" PRIu64 ": %s", job->path, job->line + 1, cause);
}

static gw_status put(parsing *job, size_t array, uint64_t value, gw_error *err) {
    return job->targets[array] ? gw_appender_add(&job->out[array], &value, array <= TO ? 4 : 8, err)
                               : GW_OK;
}

static gw_status end_number(parsing *job, gw_error *err) {
    uint64_t number = job->number, field = job->fields++, leading = job->sizes + job->constraints;
    job->number = job->digits = 0;
    if (!job->has_header) {
        job->header[gw_min(field, 3)] = number;
        return GW_OK;
    }
    if (job->vertex >= job->header[0])
        return fail(job, "there are more vertices than the header says", err);
    if (field < leading)
        return put(job, field < job->sizes ? SIZE : VERTEX_WEIGHTS, number, err);
    if (job->edge_weights && (field - leading) % 2)
        return put(job, WEIGHT, number, err);
    if (--number >= job->header[0])
        return fail(job, "a neighbour is outside the vertices, which count from 1", err);
    job->entries++;
    if (number < job->seen)
        job->asymmetry += gw_hash(job->vertex << 32 | number) - gw_hash(number << 32 | job->vertex);
    GW_TRY(put(job, FROM, job->vertex, err));
    return put(job, TO, number, err);
}

static gw_status end_header(parsing *job, gw_error *err) {
    uint64_t format = job->header[2];
    if (job->fields < 2 || job->fields > 4 || job->header[0] > GW_MAX_NODES || format > 111 ||
        format % 100 > 11 || format % 10 > 1 || job->header[3] > MAX_CONSTRAINTS)
        return fail(job, "this is not a METIS header", err);
    job->has_header = true;
    job->sizes = format / 100;
    job->constraints = format / 10 % 10 ? gw_max(job->header[3], 1) : 0;
    job->edge_weights = format % 10;
    const bool used[ARRAYS] = {true, true, job->edge_weights, job->sizes, job->constraints > 0};
    for (size_t i = 0; i < ARRAYS && job->targets[i]; i++) {
        gw_array row = {NULL,
                        i <= TO ? GW_U32 : GW_I64,
                        i == VERTEX_WEIGHTS ? 2 : 1,
                        {0, (int64_t)job->constraints}};
        if (used[i])
            GW_TRY(gw_appender_open(&job->out[i], job->targets[i], row, job->path,
                                    job->space.directory, err));
    }
    return GW_OK;
}

static gw_status end_line(parsing *job, gw_error *err) {
    size_t leading = job->sizes + job->constraints;
    if (!job->comment && !job->has_header && job->fields > 0) {
        GW_TRY(end_header(job, err));
    } else if (!job->comment && job->has_header && job->vertex < job->header[0]) {
        if (job->fields < leading || (job->edge_weights && (job->fields - leading) % 2))
            return fail(job, "a weight is missing", err);
        job->first_fields = job->vertex++ ? job->first_fields : job->fields;
        job->ragged |= job->fields != job->first_fields;
    }
    job->line++;
    job->comment = false;
    job->fields = 0;
    return GW_OK;
}

static gw_status feed(parsing *job, const char *text, size_t length, gw_error *err) {
    for (const char *c = text; c < text + length; c++) {
        if ((unsigned)(*c - '0') < 10 && !job->comment && ++job->digits < 19) {
            job->number = job->number * 10 + (unsigned)(*c - '0');
            continue;
        }
        job->comment |= *c == '%' && job->fields + job->digits == 0;
        /* Bytes past ASCII before the header are a byte-order mark. */
        if (!job->comment && !(*c && strchr(" \t\r\n", *c)) && !(*c & 0x80 && job->line == 0))
            return fail(job, "a value is not a whole number from 0", err);
        if (job->digits > 0)
            GW_TRY(end_number(job, err));
        if (*c == '\n')
            GW_TRY(end_line(job, err));
    }
    return GW_OK;
}

static gw_status check_totals(const parsing *job, gw_error *err) {
    if (job->vertex != job->header[0] || job->entries != 2 * job->header[1])
        return gw_fail(err, GW_EFORMAT,
                       "%s:%" PRIu64 ": ends with %" PRIu64 " vertices and %" PRIu64
                       " neighbours, but its header says %" PRIu64 " and twice %" PRIu64,
                       job->path, job->line, job->vertex, job->entries, job->header[0],
                       job->header[1]);
    return GW_OK;
}

/* An edge list has lines of one length, and of two fields at least. Where that settles nothing, the
 * file's name does. */
bool gw_is_metis(const gw_preview *preview) {
    const char *path = preview->parts->path;
    bool named = strcasestr(path, ".graph") || strcasestr(path, ".metis");
    size_t length = gw_text_length(preview->head);
    parsing trial = {path};
    bool sound = feed(&trial, preview->head.start, length, NULL) == GW_OK;
    parsing again = {path, .seen = trial.vertex};
    sound = sound && feed(&again, preview->head.start, length, NULL) == GW_OK &&
            again.asymmetry == 0 &&
            (preview->whole ? check_totals(&again, NULL) == GW_OK
                            : again.entries <= 2 * again.header[1]);
    bool unlike_a_list = trial.ragged || (trial.vertex > 0 && trial.first_fields < 2);
    return trial.has_header && !preview->parts->next && sound + unlike_a_list + named >= 2;
}

gw_status gw_metis_read(gw_workspace space, const gw_part *part, gw_entries *entries,
                        gw_error *err) {
    GW_SCOPED(parsing)
    job = {part->path,
           space,
           {&entries->at[0], &entries->at[1], &entries->values, &entries->node_sizes,
            &entries->node_weights}};
    GW_SCOPED(gw_inflow) inflow = {0};
    GW_TRY(gw_part_stream(part, &inflow, err));
    char piece[64 * GW_KIB], last = '\n';
    for (size_t got = sizeof piece; got == sizeof piece;) {
        GW_TRY(gw_task_report(space.task, "reading bytes of text", (int64_t)inflow.consumed,
                              (int64_t)inflow.size, err));
        GW_TRY(gw_inflow_read(&inflow, piece, sizeof piece, &got, err));
        GW_TRY(feed(&job, piece, got, err));
        if (got > 0)
            last = piece[got - 1];
    }
    GW_TRY(feed(&job, "\n", last != '\n', err));
    /* An isolated last vertex has an empty line, which is lost with a file's final newline. */
    GW_TRY(
        feed(&job, "\n", job.vertex + 1 == job.header[0] && job.entries == 2 * job.header[1], err));
    GW_TRY(check_totals(&job, err));
    entries->shape[0] = entries->shape[1] = job.vertex;
    for (size_t i = 0; i < ARRAYS; i++)
        GW_TRY(gw_appender_close(&job.out[i], err));
    return GW_OK;
}

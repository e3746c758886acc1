#include "text/blocks.h"

#include "base/crew.h"
#include "text/separator.h"

enum { SPARE_BYTES = 16, MAX_HEADER_LINE = 64 };

typedef struct {
    gw_workspace space;
    const gw_preview *preview;
    gw_text_block_fn work, finish;
    void *context;
    size_t block_bytes;

    pthread_mutex_t reading; /* guards these */
    const gw_part *part;
    gw_inflow inflow;
    gw_buffer carried; /* the start of a record that the last block cut */
    size_t carried_bytes, next_number;
    uint64_t earlier_bytes, total_bytes;

    pthread_mutex_t finishing; /* and these */
    pthread_cond_t turn_passed;
    size_t turn;
    uint64_t line;
    gw_error failure;
    atomic_bool failed;
} streaming;

typedef struct {
    gw_text_block block;
    gw_buffer bytes;
    size_t number;
    bool starts_part;
    size_t skipped_lines;
    gw_error fault; /* that follows the text; without its file and line */
} parcel;

/* Where the last whole record ends. */
static const char *find_cut(gw_text text, const gw_dialect *dialect) {
    const char *last = memrchr(text.start, dialect->newline, gw_text_length(text));
    if (!last || !memchr(text.start, '"', gw_text_length(text)) ||
        gw_text_count((gw_text){text.start, last}, '"') % 2 == 0)
        return last ? last + 1 : text.start;
    for (text.end = last + 1; text.start < text.end;) {
        gw_fields fields = {0};
        const char *next = gw_fields_split(text, dialect, &fields);
        if (fields.open)
            break;
        text.start = next;
    }
    return text.start;
}

/* A later part may repeat the header. */
static const char *skip_header(const gw_preview *preview, gw_text text, gw_error *fault) {
    const char *row = text.start;
    for (size_t line = 0; row < text.end && line < MAX_HEADER_LINE; line++) {
        gw_text items[MAX_HEADER_LINE], rest = {row, text.end};
        gw_fields fields = {items, GW_COUNT(items)};
        row = gw_fields_split(rest, &preview->dialect, &fields);
        gw_text found = gw_text_line(rest, preview->dialect.newline);
        if (gw_preview_has_header(preview) && gw_text_equal(found, preview->header))
            return row;
        if (fields.used > 1 && gw_is_plain_header(items, gw_min(fields.used, GW_COUNT(items))))
            gw_fail(fault, GW_EFORMAT, "the header '%.*s' is not that of %s", GW_SHOWN(found),
                    preview->parts->path);
        if (fields.used > 1 || (fields.used > 0 && gw_starts_with_digit(found)))
            break;
    }
    return text.start;
}

static void skip_top(const streaming *job, const gw_part *part, parcel *out) {
    gw_text *text = &out->block.text;
    if (gw_text_length(*text) >= 3 && memcmp(text->start, "\xef\xbb\xbf", 3) == 0)
        text->start += 3;
    const char *row = part == job->preview->parts
                          ? text->start + gw_min(job->preview->skipped, gw_text_length(*text))
                          : skip_header(job->preview, *text, &out->fault);
    out->skipped_lines = gw_text_count((gw_text){text->start, row}, job->preview->dialect.newline);
    text->start = row;
    text->end = out->fault.status == GW_OK || job->inflow.cause ? text->end : row;
}

/* Reads until the block holds a whole record, and says whether the part has ended. */
static gw_status fill(streaming *job, parcel *out, size_t *length, bool *ended, gw_error *err) {
    const gw_dialect *dialect = &job->preview->dialect;
    size_t wanted = job->block_bytes + (out->starts_part ? job->preview->skipped : 0), got;
    for (*length = job->carried_bytes;; wanted = *length) {
        GW_TRY(gw_buffer_reserve(&out->bytes, *length + wanted + SPARE_BYTES, 1, err));
        char *text = out->bytes.data;
        if (job->carried_bytes > 0)
            memcpy(text, job->carried.data, job->carried_bytes);
        job->carried_bytes = 0;
        gw_error cause = {0};
        gw_status status = gw_inflow_read(&job->inflow, text + *length, wanted, &got, &cause);
        *length += got;
        *ended = status == GW_OK && got < wanted;
        if (*ended && *length > 0 && text[*length - 1] != dialect->newline)
            text[(*length)++] = dialect->newline;
        memset(text + *length, 0, SPARE_BYTES / 2);
        gw_text all = {text, text + *length};
        out->block.text = *ended ? all : (gw_text){text, find_cut(all, dialect)};
        if (status != GW_OK && job->inflow.cause)
            gw_fail(&out->fault, status, "the archive is truncated or corrupt: %s",
                    job->inflow.cause);
        else if (status == GW_OK && out->block.text.end == text && *length > GW_MAX_LINE)
            gw_fail(&out->fault, GW_EFORMAT,
                    "the line is past the limit of %s, or a quote is never closed",
                    gw_format_size(GW_MAX_LINE).text);
        else if (status != GW_OK || *ended || out->block.text.end > text)
            return gw_fail_with(err, &cause);
        if (out->fault.status != GW_OK)
            return GW_OK;
    }
}

static gw_status read_block(streaming *job, parcel *out, gw_error *err) {
    const gw_part *part = job->part;
    size_t length = 0;
    bool ended = false;
    out->block.path = part->path;
    out->fault.status = GW_OK;
    if ((out->starts_part = !job->inflow.file.path))
        GW_TRY(gw_part_stream(part, &job->inflow, err));
    GW_TRY(fill(job, out, &length, &ended, err));
    job->carried_bytes = length - gw_text_length(out->block.text);
    GW_TRY(gw_buffer_reserve(&job->carried, job->carried_bytes, 1, err));
    memcpy(job->carried.data, out->block.text.end, job->carried_bytes);
    if (out->starts_part)
        skip_top(job, part, out);
    double share = (double)job->inflow.consumed / (double)gw_max(job->inflow.size, 1);
    GW_TRY(gw_task_report(job->space.task, "reading bytes of text",
                          (int64_t)job->earlier_bytes + (int64_t)(share * (double)part->size),
                          (int64_t)job->total_bytes, err));
    if (ended || out->fault.status != GW_OK) {
        gw_inflow_free(&job->inflow);
        job->earlier_bytes += part->size;
        job->part = out->fault.status == GW_OK ? part->next : NULL;
    }
    return GW_OK;
}

static gw_status finish_block(streaming *job, parcel *done, gw_error *err) {
    done->block.first_line = done->starts_part ? 1 + done->skipped_lines : job->line;
    job->line = done->block.first_line + done->block.lines;
    /* Damage that a checksum finds may have garbled the text, and is the better explanation. */
    if (done->fault.status != GW_OK)
        return gw_fail(err, done->fault.status, "%s:%" PRIu64 ": %s", done->block.path, job->line,
                       done->fault.message);
    return job->finish(job->context, &done->block, err);
}

static bool take_block(streaming *job, parcel *next, gw_error *error) {
    pthread_mutex_lock(&job->reading);
    bool taken = job->part && !job->failed;
    next->number = job->next_number;
    job->next_number += taken;
    if (taken && read_block(job, next, error) != GW_OK)
        job->part = NULL;
    pthread_mutex_unlock(&job->reading);
    return taken;
}

static void stream_blocks(void *context, size_t thread, size_t end) {
    (void)end;
    streaming *job = context;
    parcel own = {.block.thread = (int)thread};
    for (gw_error error = {0}; take_block(job, &own, &error);) {
        if (error.status == GW_OK) {
            own.block.lines = gw_text_count(own.block.text, job->preview->dialect.newline);
            job->work(job->context, &own.block, &error);
        }
        pthread_mutex_lock(&job->finishing);
        while (job->turn != own.number)
            pthread_cond_wait(&job->turn_passed, &job->finishing);
        if (!job->failed && (error.status != GW_OK || finish_block(job, &own, &error) != GW_OK)) {
            job->failure = error;
            job->failed = true;
        }
        job->turn++;
        pthread_cond_broadcast(&job->turn_passed);
        pthread_mutex_unlock(&job->finishing);
    }
    gw_buffer_free(&own.bytes);
}

gw_status gw_blocks_read(gw_workspace space, const gw_preview *preview, gw_text_block_fn work,
                         gw_text_block_fn finish, void *context, gw_error *err) {
    size_t block_bytes =
        gw_clamp(space.memory / 128 / (size_t)space.task->threads, 32 * GW_KIB, 256 * GW_KIB);
    streaming job = {space,
                     preview,
                     work,
                     finish,
                     context,
                     block_bytes,
                     .reading = PTHREAD_MUTEX_INITIALIZER,
                     .part = preview->parts,
                     .finishing = PTHREAD_MUTEX_INITIALIZER,
                     .turn_passed = PTHREAD_COND_INITIALIZER};
    for (const gw_part *part = preview->parts; part; part = part->next)
        job.total_bytes += part->size;
    gw_share_in_team(preview->whole ? 1 : (size_t)space.task->threads, stream_blocks, &job);
    gw_inflow_free(&job.inflow);
    gw_buffer_free(&job.carried);
    return gw_fail_with(err, &job.failure);
}

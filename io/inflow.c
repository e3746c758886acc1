#include "io/inflow.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>
#include <zlib.h>
#include <zstd.h>

#define INPUT_BYTES (128 * GW_KIB)
#define GZIP_ONLY (16 + MAX_WBITS)

/* For a library that failed, after errno was cleared. */
static gw_status refuse(const gw_file *file, const char *what, const char *cause, gw_error *err) {
    return errno == ENOMEM || errno == EIO || errno == EMFILE || errno == ENFILE
               ? gw_fail_errno(err, errno, file->path, "unpack")
               : gw_fail(err, GW_EFORMAT, "%s: %s: %s", file->path, what, cause);
}

gw_status gw_zip_open(const gw_file *file, zip_t **archive, gw_error *err) {
    /* libzip seeks, and closes the descriptor, so it gets one of its own. */
    GW_SCOPED(gw_file) own = {0};
    GW_TRY(gw_file_reopen(&own, file, O_RDONLY, err));
    int descriptor = fcntl(own.fd, F_DUPFD_CLOEXEC, 0), code = 0;
    if (descriptor < 0)
        return gw_fail_errno(err, errno, file->path, "open");
    errno = 0;
    if ((*archive = zip_fdopen(descriptor, 0, &code)))
        return GW_OK;
    close(descriptor);
    zip_error_t cause;
    zip_error_init_with_code(&cause, code);
    gw_status status =
        refuse(file, "the zip archive is truncated or corrupt", zip_error_strerror(&cause), err);
    zip_error_fini(&cause);
    return status;
}

static gw_status open_member(gw_inflow *inflow, const char *name, gw_error *err) {
    zip_stat_t about;
    GW_TRY(gw_zip_open(&inflow->file, &inflow->archive, err));
    char what[128];
    snprintf(what, sizeof what, "cannot read '%.100s'", name);
    errno = 0;
    if (zip_stat(inflow->archive, name, 0, &about) != 0 ||
        !(inflow->member = zip_fopen(inflow->archive, name, 0)))
        return refuse(&inflow->file, what, zip_strerror(inflow->archive), err);
    inflow->size = about.size;
    return GW_OK;
}

gw_status gw_inflow_open(gw_inflow *inflow, const gw_file *file, const char *member,
                         gw_error *err) {
    GW_TRY(gw_file_copy(&inflow->file, file, err));
    uint32_t magic = 0;
    GW_TRY(gw_file_read(file, 0, &magic, gw_min(sizeof magic, file->size), err));
    bool gzip = (magic & 0xffff) == 0x8b1f;
    bool zstd = magic == ZSTD_MAGICNUMBER ||
                (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
    inflow->size = file->size;
    inflow->packed = member || gzip || zstd;
    if (member)
        return open_member(inflow, member, err);
    if ((gzip && (!(inflow->gzip = calloc(1, sizeof(z_stream))) ||
                  inflateInit2(inflow->gzip, GZIP_ONLY) != Z_OK)) ||
        (zstd && !(inflow->zstd = ZSTD_createDCtx())))
        return gw_fail(err, GW_ENOMEM, "%s: no memory to unpack it", file->path);
    return inflow->packed ? gw_buffer_reserve(&inflow->input, INPUT_BYTES, 1, err) : GW_OK;
}

void gw_inflow_free(gw_inflow *inflow) {
    if (inflow->gzip)
        inflateEnd(inflow->gzip);
    free(inflow->gzip);
    ZSTD_freeDCtx(inflow->zstd);
    if (inflow->member)
        zip_fclose(inflow->member);
    if (inflow->archive)
        zip_discard(inflow->archive);
    gw_buffer_free(&inflow->input);
    gw_file_free(&inflow->file);
    *inflow = (gw_inflow){0};
}

static gw_status read_plain(gw_inflow *inflow, void *data, size_t bytes, size_t *got,
                            gw_error *err) {
    bytes = gw_min(bytes, inflow->size - inflow->consumed);
    GW_TRY(gw_file_read(&inflow->file, inflow->consumed, data, bytes, err));
    inflow->consumed += *got = bytes;
    return GW_OK;
}

/* Not gzread, which takes a damaged header of a later member for the end of the file. */
static void step_gzip(gw_inflow *inflow, ZSTD_inBuffer *in, ZSTD_outBuffer *out) {
    z_stream *stream = inflow->gzip;
    while (!inflow->within_frame && in->pos < in->size && !((const char *)in->src)[in->pos])
        in->pos++; /* Tapes pad with zeros. */
    if (!inflow->within_frame && in->pos == in->size)
        return;
    stream->next_in = (Bytef *)in->src + in->pos;
    stream->avail_in = (uInt)(in->size - in->pos);
    stream->next_out = (Bytef *)out->dst + out->pos;
    stream->avail_out = (uInt)gw_min(out->size - out->pos, GW_GIB);
    int code = inflate(stream, Z_NO_FLUSH);
    in->pos = in->size - stream->avail_in;
    out->pos = (size_t)(stream->next_out - (Bytef *)out->dst);
    inflow->within_frame = code != Z_STREAM_END;
    if (code == Z_STREAM_END)
        inflateReset(stream);
    else if (code != Z_OK && code != Z_BUF_ERROR)
        inflow->cause = stream->msg ? stream->msg : zError(code);
}

static void step_zstd(gw_inflow *inflow, ZSTD_inBuffer *in, ZSTD_outBuffer *out) {
    size_t code = ZSTD_decompressStream(inflow->zstd, out, in);
    inflow->within_frame = code != 0;
    inflow->cause = ZSTD_isError(code) ? ZSTD_getErrorName(code) : NULL;
}

static gw_status unpack(gw_inflow *inflow, void *data, size_t bytes, size_t *got, gw_error *err) {
    for (ZSTD_outBuffer out = {data, bytes}; *got < bytes && !inflow->cause; *got = out.pos) {
        if (inflow->input_start == inflow->input_end) {
            GW_TRY(read_plain(inflow, inflow->input.data, INPUT_BYTES, &inflow->input_end, err));
            inflow->input_start = 0;
        }
        if (inflow->input_end == 0 && !inflow->within_frame)
            break;
        ZSTD_inBuffer in = {inflow->input.data, inflow->input_end, inflow->input_start};
        (inflow->gzip ? step_gzip : step_zstd)(inflow, &in, &out);
        inflow->input_start = in.pos;
        if (in.size == 0 && out.pos == *got && inflow->within_frame && !inflow->cause)
            inflow->cause = "it ends early";
    }
    return GW_OK;
}

static void read_member(gw_inflow *inflow, char *data, size_t bytes, size_t *got) {
    for (zip_int64_t moved = 1; *got < bytes && moved > 0;) {
        moved = zip_fread(inflow->member, data + *got, bytes - *got);
        if (moved < 0)
            inflow->cause = zip_file_strerror(inflow->member);
        else
            *got += (size_t)moved;
    }
    inflow->consumed += *got;
}

gw_status gw_inflow_read(gw_inflow *inflow, void *data, size_t bytes, size_t *got, gw_error *err) {
    *got = 0;
    errno = 0;
    if (inflow->member)
        read_member(inflow, data, bytes, got);
    else
        GW_TRY((inflow->packed ? unpack : read_plain)(inflow, data, bytes, got, err));
    return inflow->cause
               ? refuse(&inflow->file, "the archive is truncated or corrupt", inflow->cause, err)
               : GW_OK;
}

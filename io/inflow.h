/* A file's bytes from front to back, unpacked if it is gzip or zstd, or one member of a zip. */
#pragma once

#include "base/buffer.h"
#include "io/file.h"

/* Starts as {0}. */
typedef struct {
    gw_file file;
    uint64_t consumed; /* of the file, or of the member */
    uint64_t size;     /* likewise */
    bool packed;
    const char *cause; /* of a failure, if the data is at fault */

    struct z_stream_s *gzip;
    struct ZSTD_DCtx_s *zstd;
    struct zip *archive;
    struct zip_file *member;
    gw_buffer input;
    size_t input_start, input_end;
    bool within_frame;
} gw_inflow;

/* member is a name in a zip archive, or NULL. */
gw_status gw_inflow_open(gw_inflow *inflow, const gw_file *file, const char *member, gw_error *err);

/* Fills data unless the end comes first. Only reading to the end checks the checksums. *got is
 * set even on failure. */
gw_status gw_inflow_read(gw_inflow *inflow, void *data, size_t bytes, size_t *got, gw_error *err);
void gw_inflow_free(gw_inflow *inflow);

/* Release the archive with zip_discard. */
gw_status gw_zip_open(const gw_file *file, struct zip **archive, gw_error *err);

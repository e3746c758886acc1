/* The files behind a path that a user wrote: one file, a pattern, a folder of parts, a pipe, or
 * "-" for standard input. Any of them may be followed by ":SELECTION". */
#pragma once

#include "base/arena.h"
#include "io/inflow.h"
#include "io/rows.h"

typedef struct gw_part {
    const char *path;
    const char *member; /* of a zip archive that holds one file */
    gw_file copy;       /* of a pipe, which could be read only once */
    uint64_t size;
    struct gw_part *next;
} gw_part;

/* Appends the path's files to *parts, and sets *selection if it has one. */
gw_status gw_parts_find(gw_workspace space, gw_arena *arena, const char *path, gw_part **parts,
                        const char **selection, gw_error *err);

/* Appends just the file of that name. A name from a publisher's folder must not be taken for a
 * pattern, since ".*" matches "..". */
gw_status gw_parts_add(gw_arena *arena, const char *path, gw_part **parts, gw_error *err);

/* Whether a name that one file gives for another stays in their folder. That goes by its spelling
 * alone: download caches link their files to others elsewhere. */
bool gw_stays_in_folder(const char *name);

void gw_parts_append(gw_part **parts, gw_part *more);
void gw_parts_close(gw_part *parts);

gw_status gw_part_open(const gw_part *part, gw_file *file, gw_error *err);
gw_status gw_part_stream(const gw_part *part, gw_inflow *inflow, gw_error *err);

/* The part's bytes in a file that can be read anywhere: itself, or an unpacked temporary copy. */
gw_status gw_part_unpack(gw_workspace space, const gw_part *part, gw_file *file, gw_error *err);

/* Reads the first bytes, unpacked. A fault further on than the start is left to the full read. */
gw_status gw_part_peek(const gw_part *part, void *data, size_t bytes, size_t *got, bool *whole,
                       gw_error *err);

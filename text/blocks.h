/* A table's text in blocks of whole records, which threads parse side by side. */
#pragma once

#include "text/preview.h"

typedef struct {
    gw_text text; /* writable; it ends in a newline, and eight more bytes may be read */
    size_t lines; /* in text */
    int thread;
    const char *path;
    uint64_t first_line; /* of the block in its file; known only to finish */
} gw_text_block;

typedef gw_status (*gw_text_block_fn)(void *context, const gw_text_block *block, gw_error *err);

/* Calls work for each block in parallel, and then finish on the same thread, in order. */
gw_status gw_blocks_read(gw_workspace space, const gw_preview *preview, gw_text_block_fn work,
                         gw_text_block_fn finish, void *context, gw_error *err);

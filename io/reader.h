/* Reading many pieces of stored arrays at once, ahead of their use. */
#pragma once

#include "io/array_file.h"

typedef struct {
    const gw_array_file *file;
    uint64_t offset; /* in the file; like length, a multiple of GW_PAGE. May pass the file's end. */
    size_t length;
    const char *data; /* set by the reader; readable from wait until release */
} gw_extent;

/* The most files in one request: a batch's tensors, and its nodes' indices and ids. */
enum { GW_REQUEST_FILES = GW_MAX_TENSORS + 2 };

/* Extents ascend within a file, and those of one file are adjacent in the list. */
typedef struct {
    gw_extent *extents;
    size_t count;
} gw_request;

/* Requests in flight. They are submitted, awaited and released in turn, slot after slot. */
enum { GW_READER_SLOTS = 4 };

/* One thread at a time may use a reader. */
typedef struct gw_reader gw_reader;
struct gw_reader {
    gw_status (*submit)(gw_reader *reader, int slot, gw_request request, gw_error *err);
    gw_status (*wait)(gw_reader *reader, int slot, gw_error *err);
    void (*release)(gw_reader *reader, int slot);
    void (*destroy)(gw_reader *reader);
};

/* io_uring with O_DIRECT, for requests of at most slot_bytes. */
gw_status gw_reader_create_direct(size_t slot_bytes, gw_reader **out, gw_error *err);

/* A mapping, with MADV_WILLNEED at submission. Released pages leave the page cache. */
gw_status gw_reader_create_mapped(gw_reader **out, gw_error *err);

/* Tries a direct read of file: containers often forbid io_uring, and file systems O_DIRECT. */
gw_status gw_reader_probe_direct(const gw_array_file *file, gw_error *err);

/* Writes a CSR's files from sorted edges, and counts what the manifest says of them. */
#pragma once

#include "base/sort.h"
#include "graph/csr.h"
#include "io/rows.h"

/* Marks a generated reverse, so that it sorts after the same edge as listed. */
#define GW_GENERATED ((uint64_t)1 << 63)

typedef struct {
    gw_workspace space;
    const gw_file *directory;
    size_t type;               /* for the files' names */
    const gw_array *bounds[2]; /* of the sources' parts, and of the destinations' */
    int64_t input_rows;
    uint64_t nodes[2]; /* how many of each there are */
} gw_csr_target;

/* Starts as {0}. */
typedef struct {
    gw_csr_target target;
    gw_csr *csr;
    unsigned bits; /* a key is destination << bits | source */
    bool merges;   /* of the edges with one key, only the first is kept */
    gw_array_writer offsets, neighbors, edge_ids;
    uint64_t written, last_key;
    uint64_t row, row_start, part; /* of the row being written */
} gw_csr_writer;

gw_status gw_csr_writer_open(gw_csr_writer *writer, gw_csr_target target, gw_csr *csr,
                             gw_error *err);

/* A record's value is its row in the input. This is a gw_sorted_fn. */
gw_status gw_csr_writer_append(void *writer, const gw_record *records, size_t count, gw_error *err);
gw_status gw_csr_writer_close(gw_csr_writer *writer, gw_error *err);
void gw_csr_writer_free(gw_csr_writer *writer);

/* What the tests share: a scratch directory, small random graphs, and checks on batches. */
#pragma once

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "base/random.h"
#include "graphwell.h"
#include "io/array_file.h"

/* Each test runs in a process and a fresh directory of its own. */
void enter_scratch(void);
void leave_scratch(void);

/* All suites have one timeout, long enough for make stress. Criterion leaks if they differ. */
#define SUITE(name) TestSuite(name, .init = enter_scratch, .fini = leave_scratch, .timeout = 3600)

extern gw_error err;

#define OK(call) cr_assert_eq((call), GW_OK, "%s: %s", #call, err.message)

#define FAILS(call, expected, words)                                                               \
    do {                                                                                           \
        err.message[0] = '\0';                                                                     \
        gw_status got = (call);                                                                    \
        cr_assert_eq(got, expected, "%s gave %d: %s", #call, got, err.message);                    \
        cr_assert(strstr(err.message, words), "'%s' lacks '%s'", err.message, words);              \
    } while (0)

/* Zeroed memory that lasts until the test ends. */
void *allot(size_t count, size_t item_bytes);
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2))); /* likewise */

void write_text(const char *path, const char *text);
void write_npy(const char *path, gw_array array);
char *read_file(const char *path, size_t *bytes);
void flip_byte(const char *path, long offset, int mask);
int count_entries(const char *directory);

const char *checkout_file(const char *name);

/* The path of a file under shared/data, beside the checkout. Skips the test if it is absent. */
const char *shared_data(const char *name);

bool has_direct_io(const char *store);

/* The process's peak memory since the last call, above what it held then. Skips under ASan. */
size_t peak_memory_growth(void);

/* Pearson's statistic lies within five standard deviations of its mean. */
void check_uniform(const int64_t *counts, size_t cells);

typedef struct {
    int64_t nodes, edges;
    int64_t *sources, *destinations; /* one block: [2][edges] */
    int64_t width;
    float *x;
    int64_t *y;
} graph;

graph make_graph(int64_t nodes, int64_t edges, int64_t width);

/* Directed, with hubs, repeats, self-loops and isolated nodes. */
graph random_graph(int64_t nodes, int64_t edges, int64_t width, uint64_t seed);

gw_import_options import_options(const graph *g);
gw_store *open_store(const char *path, gw_store_options options);

/* Imports with default settings as "g.gw", and opens that. */
gw_store *store_of(const graph *g);

/* Imports the generator's files from directory "files" as path. */
void import_generated(const char *path, gw_import_options options);

/* Every node as a seed, with x, y and e_id. */
gw_loader_options loading(const int64_t *fanouts, int hops, int64_t batch_size);
gw_loader *make_loader(gw_store *store, gw_loader_options options);
gw_batch *next_batch(gw_loader *loader);

/* All edges of a store, as [edges][3]: source, destination and e_id, sorted. */
int64_t *list_edges(gw_store *store);

uint64_t hash_batch(const gw_batch *batch);

/* The sum of those over the rest of the epoch. */
uint64_t hash_epoch(gw_loader *loader);

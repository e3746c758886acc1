/* Targets for fuzzing: each takes any bytes, and aborts if a parser mishandles them. libFuzzer
 * drives them under `make fuzz`, and seeded mutations do under `make test`. They work in the
 * current directory. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "base/common.h"
#include "graphwell.h"
#include "text/fields.h"

typedef struct {
    const char *bytes;
    size_t length;
} fuzz_seed;

#define SEED(literal)                                                                              \
    { literal, sizeof(literal) - 1 }

typedef struct {
    const char *name;
    void (*run)(gw_text input);
    const fuzz_seed *seeds;
    size_t num_seeds;
} fuzz_target;

extern const fuzz_target fuzz_values, fuzz_tables, fuzz_arrays, fuzz_matrices, fuzz_folders,
    fuzz_manifests;

/* Where tests/store/version-1 is. */
extern const char *fuzz_stores;

/* How many inputs were accepted, which shows that they get past the first checks. */
extern size_t fuzz_accepted;

/* NULL if there is none. */
const fuzz_target *fuzz_target_named(const char *name);

/* Runs one input, and checks that it leaves no file open. No file may outgrow a few MiB, as on a
 * full disk, since a few bytes can rightly declare billions of nodes. */
void fuzz_run(const fuzz_target *target, gw_text input);

/* Gives each seed, and then each with its files as they lie on disk, framing and all. */
void fuzz_visit_seeds(const fuzz_target *target, void (*visit)(gw_text seed, void *context),
                      void *context);

#define REQUIRE(condition, ...)                                                                    \
    ((condition) ? (void)0 : (fprintf(stderr, #condition ": " __VA_ARGS__), abort()))

/* A failure has a message, which is one line of printable UTF-8. Returns whether status is OK. */
bool fuzz_succeeded(gw_status status, const gw_error *err);
void fuzz_check_printable(const char *text);

/* Cuts rest at the first mark, and returns what came before. */
gw_text fuzz_cut(gw_text *rest, const char *mark);

/* ---- Cases: files, and what each is for ----
 *
 *     edges e.csv             A section starts "ROLE FILE NAME SELECTION", and "@@" starts the
 * next. 1,2                     So that mutations get past lengths and checksums, contents are
 * framed
 *     @@node a.npz/x.npy x    as the file's name suggests: a .npy or .safetensors header is its
 *     {'descr': ...           first line, .gz and .zst are compressed, and a.npz/ is an archive.
 */
#define FUZZ_FOLDER "case"

enum { FUZZ_SECTIONS = 24, FUZZ_WORD = 160 };

typedef struct {
    char role[FUZZ_WORD], name[FUZZ_WORD], selection[FUZZ_WORD];
    char file[2 * FUZZ_WORD]; /* under FUZZ_FOLDER; empty if it has none */
    gw_text contents;
} fuzz_section;

/* Empties FUZZ_FOLDER and writes the files there. Returns the number of sections. */
size_t fuzz_write_case(gw_text input, fuzz_section sections[static FUZZ_SECTIONS]);

void fuzz_write_file(const char *path, gw_text first, gw_text second);
gw_text fuzz_read_file(const char *path); /* Release its start with free(). */
void fuzz_remove(const char *path);

/* The roles are in imports.c. */
void fuzz_import(gw_text input);

#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define MAX_FILE_BYTES (2 * GW_MIB)

const char *fuzz_stores;
size_t fuzz_accepted;

const fuzz_target *fuzz_target_named(const char *name) {
    const fuzz_target *all[] = {&fuzz_values,   &fuzz_tables,  &fuzz_arrays,
                                &fuzz_matrices, &fuzz_folders, &fuzz_manifests};
    for (size_t i = 0; i < GW_COUNT(all); i++)
        if (strcmp(all[i]->name, name) == 0)
            return all[i];
    return NULL;
}

static int count_descriptors(void) {
    int count = 0;
    for (int fd = 0; fd < 32; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

void fuzz_run(const fuzz_target *target, gw_text input) {
    if (target == &fuzz_values) {
        target->run(input); /* It opens nothing, and these checks would take most of its time. */
        return;
    }
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MAX_FILE_BYTES, usual.rlim_max});
    int descriptors = count_descriptors();
    target->run(input);
    REQUIRE(count_descriptors() == descriptors, "a file is left open\n");
    setrlimit(RLIMIT_FSIZE, &usual);
}

/* A section's line says where its framed file is, and that file takes the place of the rest. */
static void visit_framed(gw_text seed, void (*visit)(gw_text, void *), void *context) {
    fuzz_section sections[FUZZ_SECTIONS];
    const fuzz_section *first = sections;
    if (fuzz_write_case(seed, sections) == 0 || !*first->file)
        return;
    gw_text framed = fuzz_read_file(first->file);
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    fprintf(stream, "%s %s %s %s\n", first->role, strrchr(first->file, '/') + 1,
            *first->name ? first->name : "-", first->selection);
    fwrite(framed.start, 1, gw_text_length(framed), stream);
    fclose(stream);
    if (!gw_text_equal(framed, first->contents))
        visit((gw_text){text, text + length}, context);
    free((void *)framed.start);
    free(text);
}

void fuzz_visit_seeds(const fuzz_target *target, void (*visit)(gw_text seed, void *context),
                      void *context) {
    for (const fuzz_seed *seed = target->seeds; seed < target->seeds + target->num_seeds; seed++) {
        gw_text text = {seed->bytes, seed->bytes + seed->length};
        visit(text, context);
        if (target == &fuzz_arrays)
            visit_framed(text, visit, context);
    }
}

void fuzz_check_printable(const char *text) {
    json_auto_t *valid = json_string(text);
    REQUIRE(valid, "%s\n", text);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        REQUIRE(*c >= ' ' && *c != 0x7f && !(*c == 0xc2 && c[1] < 0xa0), "%s\n", text);
}

bool fuzz_succeeded(gw_status status, const gw_error *err) {
    if (status == GW_OK)
        return true;
    REQUIRE(err->status == status && *err->message, "status %d\n", status);
    fuzz_check_printable(err->message);
    if (getenv("GRAPHWELL_FUZZ_VERBOSE"))
        fprintf(stderr, "%s\n", err->message);
    return false;
}

gw_text fuzz_cut(gw_text *rest, const char *mark) {
    const char *found = memmem(rest->start, gw_text_length(*rest), mark, strlen(mark));
    gw_text before = {rest->start, found ?: rest->end};
    rest->start = found ? found + strlen(mark) : rest->end;
    return before;
}

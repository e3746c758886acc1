#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>
#include <zlib.h>
#include <zstd.h>

#include "tests/fuzz/fuzz.h"

enum { MAX_CONTENTS = 1 << 14 };

typedef struct {
    char bytes[2 * MAX_CONTENTS];
    size_t length;
} framed;

void fuzz_write_file(const char *path, gw_text first, gw_text second) {
    FILE *file = fopen(path, "we");
    if (!file)
        return; /* A case may give one name to a file and a folder. */
    fwrite(first.start, 1, gw_text_length(first), file);
    fwrite(second.start, 1, gw_text_length(second), file);
    fclose(file);
}

gw_text fuzz_read_file(const char *path) {
    struct stat about;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    REQUIRE(fd >= 0 && fstat(fd, &about) == 0, "%s\n", path);
    char *bytes = malloc((size_t)about.st_size + 1);
    REQUIRE(bytes && read(fd, bytes, (size_t)about.st_size) == about.st_size, "%s\n", path);
    close(fd);
    return (gw_text){bytes, bytes + about.st_size};
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

void fuzz_remove(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static bool ends_with(const char *text, const char *ending) {
    return strcmp(text + gw_minus(strlen(text), strlen(ending)), ending) == 0;
}

static void append(framed *out, const void *bytes, size_t length) {
    memcpy(out->bytes + out->length, bytes, length);
    out->length += length;
}

static size_t gzip(gw_text text, framed *out) {
    z_stream stream = {(Bytef *)text.start, (uInt)gw_text_length(text),
                       .next_out = (Bytef *)out->bytes, .avail_out = sizeof out->bytes};
    deflateInit2(&stream, 1, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY);
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return stream.total_out;
}

/* Contents that already have their frame are left as they are. */
static void frame(const char *name, gw_text contents, framed *out) {
    int first = contents.start < contents.end ? (unsigned char)*contents.start : 0;
    bool npy = ends_with(name, ".npy");
    out->length = 0;
    if (first == '{' && (npy || ends_with(name, ".safetensors"))) {
        gw_text header = fuzz_cut(&contents, "\n");
        uint64_t length = gw_text_length(header) + 1;
        append(out, "\x93NUMPY\1\0", npy ? 8 : 0);
        append(out, &length, npy ? 2 : 8);
        append(out, header.start, length - 1);
        append(out, "\n", 1);
    }
    if (first != '\x1f' && ends_with(name, ".gz"))
        out->length = gzip(contents, out);
    else if (first != '\x28' && ends_with(name, ".zst"))
        out->length = ZSTD_compress(out->bytes, sizeof out->bytes, contents.start,
                                    gw_text_length(contents), 1);
    else
        append(out, contents.start, gw_text_length(contents));
}

static void add_member(const char *path, const char *member, const framed *contents) {
    zip_t *archive = zip_open(path, ZIP_CREATE, NULL);
    if (!archive)
        return;
    zip_source_t *source = zip_source_buffer(archive, contents->bytes, contents->length, 0);
    zip_int64_t index = zip_file_add(archive, member, source, ZIP_FL_OVERWRITE);
    if (index < 0)
        zip_source_free(source);
    else
        zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0);
    if (zip_close(archive) != 0)
        zip_discard(archive);
}

static void write_section(fuzz_section *section, const char *name) {
    static framed contents;
    const char *archive = strstr(name, ".npz/") ?: strstr(name, ".zip/");
    snprintf(section->file, sizeof section->file, FUZZ_FOLDER "/%.*s",
             (int)(archive ? (size_t)(archive + 4 - name) : strlen(name)), name);
    for (char *dots; (dots = strstr(section->file, ".."));)
        *dots = '_';
    for (char *slash = section->file; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(section->file, 0700);
    }
    frame(name, section->contents, &contents);
    if (archive)
        add_member(section->file, archive + 5, &contents);
    else
        fuzz_write_file(section->file, (gw_text){contents.bytes, contents.bytes + contents.length},
                        gw_text_of(""));
}

/* "-" stands for none. */
static void take_word(gw_text *line, char word[static FUZZ_WORD]) {
    gw_text text = fuzz_cut(line, " ");
    size_t length = gw_text_equal(text, gw_text_of("-")) ? 0 : gw_text_length(text);
    *(char *)mempcpy(word, text.start, gw_min(length, FUZZ_WORD - 1)) = '\0';
}

size_t fuzz_write_case(gw_text input, fuzz_section sections[static FUZZ_SECTIONS]) {
    size_t count = 0;
    fuzz_remove(FUZZ_FOLDER);
    mkdir(FUZZ_FOLDER, 0700);
    input.end = input.start + gw_min(gw_text_length(input), MAX_CONTENTS);
    for (; count < FUZZ_SECTIONS && input.start < input.end; count++) {
        fuzz_section *section = &sections[count];
        char file[FUZZ_WORD];
        section->contents = fuzz_cut(&input, "@@");
        gw_text line = fuzz_cut(&section->contents, "\n");
        take_word(&line, section->role);
        take_word(&line, file);
        take_word(&line, section->name);
        take_word(&line, section->selection);
        *section->file = '\0';
        if (*file)
            write_section(section, file);
    }
    return count;
}

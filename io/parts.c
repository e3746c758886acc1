#include "io/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE_BYTES (256 * GW_KIB)
enum { POLL_MS = 50 };

typedef struct {
    gw_workspace space;
    gw_arena *arena;
    gw_part **end;
} finding;

static gw_status name_file(gw_file *file, const char *path, gw_error *err) {
    char *copy = strdup(path);
    if (!copy)
        return gw_fail_errno(err, ENOMEM, path, "open");
    free(file->path);
    file->path = copy;
    return GW_OK;
}

static gw_status copy_pipe(gw_workspace space, int pipe, gw_part *part, gw_error *err) {
    GW_SCOPED(gw_buffer) piece = {0};
    GW_TRY(gw_buffer_reserve(&piece, PIECE_BYTES, 1, err));
    GW_TRY(gw_file_temporary(&part->copy, space.directory, err));
    for (;;) {
        GW_TRY(gw_task_report(space.task, "reading input", (int64_t)part->size, 0, err));
        if (poll(&(struct pollfd){pipe, POLLIN}, 1, POLL_MS) == 0)
            continue;
        ssize_t got = read(pipe, piece.data, PIECE_BYTES);
        if (got == 0)
            return name_file(&part->copy, part->path, err);
        if (got < 0 && errno != EINTR && errno != EAGAIN)
            return gw_fail_errno(err, errno, part->path, "read");
        if (got > 0)
            GW_TRY(gw_file_write(&part->copy, part->size, piece.data, (size_t)got, err));
        part->copy.size = part->size += got > 0 ? (size_t)got : 0;
    }
}

static gw_status add_part(finding *job, const char *path, gw_error *err) {
    bool standard = strcmp(path, "-") == 0;
    gw_part *part = *job->end = gw_arena_new(job->arena, 1, sizeof *part, err);
    if (!part ||
        !(part->path = gw_arena_format(job->arena, err, "%s", standard ? "standard input" : path)))
        return GW_ENOMEM;
    job->end = &part->next;
    if (standard)
        return copy_pipe(job->space, STDIN_FILENO, part, err);
    struct stat about;
    if (stat(path, &about) != 0)
        return gw_fail_errno(err, errno, path, "open");
    if (!S_ISFIFO(about.st_mode)) {
        part->size = (uint64_t)about.st_size;
        return GW_OK;
    }
    int pipe = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (pipe < 0)
        return gw_fail_errno(err, errno, path, "open");
    gw_status status = copy_pipe(job->space, pipe, part, err);
    close(pipe);
    return status;
}

/* Spark and Hadoop leave _SUCCESS and hidden checksum files beside the parts. */
static gw_status add_entry(const gw_file *folder, const char *name, void *context, gw_error *err) {
    finding *job = context;
    if (strchr("._", *name))
        return GW_OK;
    const char *path = gw_arena_format(job->arena, err, "%s/%s", folder->path, name);
    return path ? add_part(job, path, err) : GW_ENOMEM;
}

static int compare_naturally(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static gw_status add_path(finding *job, const char *path, bool *exists, gw_error *err) {
    struct stat about = {0};
    *exists = strcmp(path, "-") == 0 || stat(path, &about) == 0;
    if (S_ISDIR(about.st_mode)) {
        GW_SCOPED(gw_file) folder = {0};
        gw_part **start = job->end;
        GW_TRY(gw_file_open(&folder, NULL, path, O_RDONLY | O_DIRECTORY, err));
        GW_TRY(gw_directory_visit(&folder, add_entry, job, err));
        return *start ? GW_OK : gw_fail(err, GW_EINVAL, "%s: is a directory with no files", path);
    }
    if (*exists)
        return add_part(job, path, err);
    glob_t matches = {0};
    gw_status status = GW_OK;
    *exists = glob(path, GLOB_NOSORT, NULL, &matches) == 0;
    if (*exists)
        qsort((void *)matches.gl_pathv, matches.gl_pathc, sizeof(char *), compare_naturally);
    for (size_t i = 0; *exists && i < matches.gl_pathc && status == GW_OK; i++)
        status = add_part(job, matches.gl_pathv[i], err);
    globfree(&matches);
    return status;
}

gw_status gw_parts_find(gw_workspace space, gw_arena *arena, const char *path, gw_part **parts,
                        const char **selection, gw_error *err) {
    while (*parts)
        parts = &(*parts)->next;
    finding job = {space, arena, parts};
    char *name = gw_arena_format(arena, err, "%s", path);
    if (!name)
        return GW_ENOMEM;
    /* The longest name that exists is the file's, since both halves may hold colons. */
    for (char *colon = name + strlen(name); colon; colon = strrchr(name, ':')) {
        bool exists;
        *colon = '\0';
        GW_TRY(add_path(&job, name, &exists, err));
        if (exists && path[colon - name])
            *selection = path + (colon - name) + 1;
        if (exists)
            return GW_OK;
    }
    return add_part(&job, path, err);
}

gw_status gw_parts_add(gw_arena *arena, const char *path, gw_part **parts, gw_error *err) {
    GW_SCOPED(gw_file) file = {0};
    GW_TRY(gw_file_open(&file, NULL, path, O_RDONLY, err));
    gw_part *part = gw_arena_new(arena, 1, sizeof *part, err);
    if (!part || !(part->path = gw_arena_format(arena, err, "%s", path)))
        return GW_ENOMEM;
    part->size = file.size;
    gw_parts_append(parts, part);
    return GW_OK;
}

bool gw_stays_in_folder(const char *name) {
    for (const char *step = name; step; step = strchr(step, '/'), step += !!step)
        if (strcspn(step, "/") == 2 && strncmp(step, "..", 2) == 0)
            return false;
    return name && *name && *name != '/';
}

void gw_parts_append(gw_part **parts, gw_part *more) {
    while (*parts)
        parts = &(*parts)->next;
    *parts = more;
}

void gw_parts_close(gw_part *parts) {
    for (; parts; parts = parts->next)
        gw_file_free(&parts->copy);
}

gw_status gw_part_open(const gw_part *part, gw_file *file, gw_error *err) {
    return part->copy.path ? gw_file_copy(file, &part->copy, err)
                           : gw_file_open(file, NULL, part->path, O_RDONLY, err);
}

gw_status gw_part_stream(const gw_part *part, gw_inflow *inflow, gw_error *err) {
    GW_SCOPED(gw_file) file = {0};
    GW_TRY(gw_part_open(part, &file, err));
    return gw_inflow_open(inflow, &file, part->member, err);
}

gw_status gw_part_unpack(gw_workspace space, const gw_part *part, gw_file *file, gw_error *err) {
    GW_SCOPED(gw_inflow) inflow = {0};
    GW_SCOPED(gw_buffer) piece = {0};
    GW_TRY(gw_part_stream(part, &inflow, err));
    if (!inflow.packed)
        return gw_file_copy(file, &inflow.file, err);
    GW_TRY(gw_workspace_check_room(space, inflow.size, part->path, err));
    GW_TRY(gw_buffer_reserve(&piece, PIECE_BYTES, 1, err));
    GW_TRY(gw_file_temporary(file, space.directory, err));
    for (size_t got = PIECE_BYTES; got == PIECE_BYTES; file->size += got) {
        GW_TRY(gw_task_report(space.task, "unpacking bytes", (int64_t)inflow.consumed,
                              (int64_t)inflow.size, err));
        GW_TRY(gw_inflow_read(&inflow, piece.data, PIECE_BYTES, &got, err));
        GW_TRY(gw_file_write(file, file->size, piece.data, got, err));
    }
    return name_file(file, part->path, err);
}

gw_status gw_part_peek(const gw_part *part, void *data, size_t bytes, size_t *got, bool *whole,
                       gw_error *err) {
    GW_SCOPED(gw_inflow) inflow = {0};
    GW_TRY(gw_part_stream(part, &inflow, err));
    gw_status status = gw_inflow_read(&inflow, data, bytes, got, err);
    *whole = status == GW_OK && *got < bytes;
    return inflow.cause && *got >= gw_min(bytes, GW_KIB) ? GW_OK : status;
}

#include "io/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* path names what is being written, for messages. */
static gw_status open_draft(gw_replacement *replacement, const char *path, gw_error *err) {
    snprintf(replacement->draft_name, sizeof replacement->draft_name, ".%s" GW_REPLACEMENT_ENDING,
             replacement->name);
    gw_file *directory = &replacement->directory, *file = &replacement->file;
    do { /* The lock may be on a draft that its writer has since published. */
        gw_file_free(file);
        GW_TRY(gw_file_open(file, directory, replacement->draft_name,
                            O_WRONLY | O_CREAT | O_NOFOLLOW, err));
        GW_TRY(gw_file_lock(file, path, err));
    } while (!gw_file_is_at(file, directory, replacement->draft_name));
    replacement->locked = true;
    return ftruncate(file->fd, 0) == 0 ? GW_OK : gw_fail_errno(err, errno, file->path, "empty");
}

gw_status gw_replacement_begin(gw_replacement *replacement, const char *path, gw_error *err) {
    char target[PATH_MAX];
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode))
        return gw_fail(err, GW_EINVAL, "%s: is there already, and is not a regular file", path);
    /* A link stays one, and what it leads to is replaced. */
    if (!realpath(path, target) && snprintf(target, sizeof target, "%s", path) >= PATH_MAX)
        return gw_fail_errno(err, ENAMETOOLONG, path, "create");
    const char *slash = strrchr(target, '/'), *name = slash ? slash + 1 : target;
    if (!*name || strlen(name) > NAME_MAX)
        return gw_fail_errno(err, *name ? ENAMETOOLONG : ENOENT, path, "create");
    memcpy(replacement->name, name, strlen(name) + 1);
    GW_TRY(
        gw_file_open(&replacement->directory, NULL, dirname(target), O_RDONLY | O_DIRECTORY, err));
    return open_draft(replacement, path, err);
}

gw_status gw_replacement_begin_in(gw_replacement *replacement, const gw_file *directory,
                                  const char *name, gw_error *err) {
    snprintf(replacement->name, sizeof replacement->name, "%s", name);
    GW_TRY(gw_file_copy(&replacement->directory, directory, err));
    return open_draft(replacement, directory->path, err);
}

gw_status gw_replacement_append(gw_replacement *replacement, const void *data, size_t bytes,
                                gw_error *err) {
    replacement->bytes += bytes;
    return gw_file_write(&replacement->file, replacement->bytes - bytes, data, bytes, err);
}

gw_status gw_replacement_publish(gw_replacement *replacement, gw_error *err) {
    int folder = replacement->directory.fd;
    GW_TRY(gw_file_sync(&replacement->file, err));
    if (renameat(folder, replacement->draft_name, folder, replacement->name) != 0)
        return gw_fail_errno(err, errno, replacement->file.path, "rename");
    replacement->locked = false;
    return gw_file_sync(&replacement->directory, err);
}

void gw_replacement_free(gw_replacement *replacement) {
    if (replacement->locked)
        unlinkat(replacement->directory.fd, replacement->draft_name, 0);
    gw_file_free(&replacement->file);
    gw_file_free(&replacement->directory);
    *replacement = (gw_replacement){0};
}

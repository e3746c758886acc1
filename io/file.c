#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

gw_status gw_file_open(gw_file *file, const gw_file *directory, const char *name, int flags,
                       gw_error *err) {
    char *path;
    if (asprintf(&path, "%s%s%s", directory ? directory->path : "", directory ? "/" : "", name) < 0)
        return gw_fail_errno(err, ENOMEM, name, "open");
    /* O_NONBLOCK, so that a named pipe is refused below and not waited for. */
    int fd =
        openat(directory ? directory->fd : AT_FDCWD, name, flags | O_CLOEXEC | O_NONBLOCK, 0666);
    struct stat about;
    gw_status status;
    if (fd < 0 || fstat(fd, &about) != 0 || fcntl(fd, F_SETFL, flags) != 0) {
        status = gw_fail_errno(err, errno, path, flags & O_CREAT ? "create" : "open");
    } else if (!S_ISREG(about.st_mode) && !(flags & O_DIRECTORY)) {
        status = gw_fail(err, GW_EINVAL, "%s: is %s, not a regular file", path,
                         S_ISDIR(about.st_mode) ? "a directory" : "a pipe or device");
    } else {
        *file = (gw_file){path, fd, (uint64_t)about.st_size};
        return GW_OK;
    }
    if (fd >= 0)
        close(fd);
    free(path);
    return status;
}

gw_status gw_file_temporary(gw_file *file, const char *directory, gw_error *err) {
    /* Not O_TMPFILE, which network and overlay file systems may lack. */
    char *path;
    if (asprintf(&path, "%s/.graphwell-XXXXXX", directory) < 0)
        return gw_fail_errno(err, ENOMEM, directory, "create a temporary file");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0) {
        gw_status status = gw_fail_errno(err, errno, directory, "create a temporary file");
        free(path);
        return status;
    }
    unlink(path);
    *file = (gw_file){.path = path, .fd = fd};
    return GW_OK;
}

void gw_file_reopen_direct(gw_file *direct, const gw_file *file) {
    char name[64];
    snprintf(name, sizeof name, "/proc/self/fd/%d", file->fd);
    if (gw_file_open(direct, NULL, name, O_RDWR | O_DIRECT, NULL) != GW_OK)
        return;
    direct->size = UINT64_MAX;
    char *path = strdup(file->path);
    if (path) {
        free(direct->path);
        direct->path = path;
    }
}

void gw_file_free(gw_file *file) {
    if (file->path)
        close(file->fd);
    free(file->path);
    *file = (gw_file){0};
}

gw_status gw_file_read(const gw_file *file, uint64_t offset, void *data, size_t bytes,
                       gw_error *err) {
    for (size_t done = 0; done < bytes;) {
        ssize_t moved = pread(file->fd, (char *)data + done, bytes - done, (off_t)(offset + done));
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0)
            return gw_fail(err, GW_EFORMAT, "%s: ends early, at byte %" PRIu64, file->path,
                           offset + done);
        else if (errno != EINTR)
            return gw_fail_errno(err, errno, file->path, "read");
    }
    return GW_OK;
}

gw_status gw_file_write(const gw_file *file, uint64_t offset, const void *data, size_t bytes,
                        gw_error *err) {
    for (size_t done = 0; done < bytes;) {
        ssize_t moved =
            pwrite(file->fd, (const char *)data + done, bytes - done, (off_t)(offset + done));
        if (moved >= 0)
            done += (size_t)moved;
        else if (errno != EINTR)
            return gw_fail_errno(err, errno, file->path, "write");
    }
    return GW_OK;
}

gw_status gw_file_sync(const gw_file *file, gw_error *err) {
    return fsync(file->fd) == 0 ? GW_OK : gw_fail_errno(err, errno, file->path, "flush");
}

gw_status gw_directory_free_space(const char *directory, size_t *bytes, gw_error *err) {
    struct statvfs about;
    if (statvfs(directory, &about) != 0)
        return gw_fail_errno(err, errno, directory, "measure free space");
    *bytes = about.f_bavail * about.f_frsize;
    return GW_OK;
}

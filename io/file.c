#include "io/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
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
    bool in_memory = !directory;
    directory = directory ? directory : "memory";
    char *path;
    if (asprintf(&path, "%s/.graphwell-XXXXXX", directory) < 0)
        return gw_fail_errno(err, ENOMEM, directory, "create a temporary file");
    int fd = in_memory ? memfd_create("graphwell", MFD_CLOEXEC)
                       : openat(AT_FDCWD, directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    /* Network file systems lack O_TMPFILE. There, a kill just now leaves an empty file. */
    if (fd < 0 && errno == EOPNOTSUPP && (fd = mkostemp(path, O_CLOEXEC)) >= 0)
        unlink(path);
    if (fd < 0) {
        gw_status status = gw_fail_errno(err, errno, directory, "create a temporary file");
        free(path);
        return status;
    }
    *file = (gw_file){.path = path, .fd = fd};
    return GW_OK;
}

gw_status gw_file_copy(gw_file *copy, const gw_file *file, gw_error *err) {
    int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return gw_fail_errno(err, errno, file->path, "open");
    *copy = (gw_file){strdup(file->path), fd, file->size};
    if (copy->path)
        return GW_OK;
    close(fd);
    return gw_fail_errno(err, ENOMEM, file->path, "open");
}

gw_status gw_file_reopen(gw_file *again, const gw_file *file, int flags, gw_error *err) {
    char name[64];
    snprintf(name, sizeof name, "/proc/self/fd/%d", file->fd);
    if (gw_file_open(again, NULL, name, flags, NULL) != GW_OK)
        return gw_fail_errno(err, errno, file->path, "open");
    char *path = strdup(file->path);
    if (!path) {
        gw_file_free(again);
        return gw_fail_errno(err, ENOMEM, file->path, "open");
    }
    free(again->path);
    again->path = path;
    return GW_OK;
}

void gw_file_reopen_direct(gw_file *direct, const gw_file *file) {
    if (gw_file_reopen(direct, file, O_RDWR | O_DIRECT, NULL) == GW_OK)
        direct->size = UINT64_MAX;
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

void gw_file_request(const gw_file *file, uint64_t offset, uint64_t bytes) {
    /* One call reads no more than the device's read-ahead, which may be as low as this. */
    for (uint64_t done = 0, piece = 128 * GW_KIB; done < bytes; done += piece)
        posix_fadvise(file->fd, (off_t)(offset + done), (off_t)gw_min(bytes - done, piece),
                      POSIX_FADV_WILLNEED);
}

void gw_file_discard(const gw_file *file, uint64_t offset, uint64_t bytes) {
    if (bytes >= 256 * GW_KIB) /* A smaller hole costs more time than reading it did. */
        fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                  (off_t)bytes);
}

void gw_file_start_sync(const gw_file *file, uint64_t offset, uint64_t bytes) {
    sync_file_range(file->fd, (off_t)offset, (off_t)bytes, SYNC_FILE_RANGE_WRITE);
}

gw_status gw_file_sync(const gw_file *file, gw_error *err) {
    return fsync(file->fd) == 0 ? GW_OK : gw_fail_errno(err, errno, file->path, "flush");
}

bool gw_file_is_at(const gw_file *file, const gw_file *directory, const char *name) {
    struct stat opened, named;
    return fstat(file->fd, &opened) == 0 &&
           fstatat(directory ? directory->fd : AT_FDCWD, name, &named, 0) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

void gw_file_unlock(const gw_file *file) {
    if (file->path)
        flock(file->fd, LOCK_UN);
}

gw_status gw_file_lock(const gw_file *file, const char *what, gw_error *err) {
    if (flock(file->fd, LOCK_EX | LOCK_NB) == 0)
        return GW_OK;
    return errno == EWOULDBLOCK ? gw_fail(err, GW_EEXIST, "%s: another job is writing it", what)
                                : gw_fail_errno(err, errno, what, "lock");
}

gw_status gw_directory_visit(const gw_file *directory, gw_entry_fn visit, void *context,
                             gw_error *err) {
    struct dirent **entries;
    int count = scandirat(directory->fd, ".", &entries, NULL, versionsort);
    if (count < 0)
        return gw_fail_errno(err, errno, directory->path, "list");
    gw_status status = GW_OK;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (status == GW_OK && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            status = visit(directory, name, context, err);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

gw_status gw_directory_free_space(const char *directory, size_t *bytes, gw_error *err) {
    struct statvfs about;
    if (statvfs(directory, &about) != 0)
        return gw_fail_errno(err, errno, directory, "measure free space");
    *bytes = about.f_bavail * about.f_frsize;
    return GW_OK;
}

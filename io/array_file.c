#include "io/array_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/task.h"
#include "io/npy.h"

gw_status gw_array_file_open(gw_array_file *file, const gw_file *directory, gw_error *err) {
    GW_TRY(gw_file_open(&file->file, directory, file->name, O_RDONLY, err));
    uint64_t expected = GW_PAGE + gw_array_file_bytes(file);
    if (file->file.size != expected)
        return gw_fail(err, GW_EFORMAT, "%s: has %" PRIu64 " bytes, expected %" PRIu64,
                       file->file.path, file->file.size, expected);
    char *mapping = mmap(NULL, expected, PROT_READ, MAP_SHARED, file->file.fd, 0);
    if (mapping == MAP_FAILED)
        return gw_fail_errno(err, errno, file->file.path, "map");
    /* Only arrays that fit in memory are read through this mapping, and sampling is bound by TLB
     * misses, so large reads into huge pages are right for them. */
    madvise(mapping, expected, MADV_HUGEPAGE);
    file->array.data = mapping + GW_PAGE;
    gw_file_open(&file->direct, directory, file->name, O_RDONLY | O_DIRECT, NULL);
    return GW_OK;
}

void gw_array_file_free(gw_array_file *file) {
    if (file->array.data)
        munmap((char *)file->array.data - GW_PAGE, file->file.size);
    file->array.data = NULL;
    gw_file_free(&file->file);
    gw_file_free(&file->direct);
}

void gw_array_file_release_pages(const gw_array_file *file) {
    madvise((char *)file->array.data - GW_PAGE, file->file.size, MADV_DONTNEED);
}

static gw_status start_hash(XXH3_state_t **hash, gw_error *err) {
    *hash = XXH3_createState();
    if (!*hash)
        return gw_fail(err, GW_ENOMEM, "no memory for a checksum");
    XXH3_64bits_reset(*hash);
    return GW_OK;
}

static gw_status hash_data(const gw_file *file, XXH3_state_t *hash, gw_task *task, gw_error *err) {
    GW_SCOPED(gw_buffer) piece = {0};
    GW_TRY(gw_buffer_reserve(&piece, 256, GW_KIB, err));
    for (uint64_t offset = GW_PAGE, bytes; offset < file->size; offset += bytes) {
        bytes = gw_min(piece.bytes, file->size - offset);
        GW_TRY(gw_task_check(task, err));
        GW_TRY(gw_file_read(file, offset, piece.data, bytes, err));
        XXH3_64bits_update(hash, piece.data, bytes);
        task->done += (int64_t)bytes;
    }
    return GW_OK;
}

gw_status gw_array_file_hash(const gw_array_file *file, gw_task *task, uint64_t *checksum,
                             gw_error *err) {
    XXH3_state_t *hash;
    GW_TRY(start_hash(&hash, err));
    gw_status status = hash_data(&file->file, hash, task, err);
    *checksum = XXH3_64bits_digest(hash);
    XXH3_freeState(hash);
    return status;
}

gw_status gw_array_file_verify(const gw_array_file *file, gw_task *task, gw_error *err) {
    char header[GW_PAGE], expected[GW_PAGE];
    GW_TRY(gw_file_read(&file->file, 0, header, GW_PAGE, err));
    gw_npy_format_header(&file->array, expected, GW_PAGE);
    if (memcmp(header, expected, GW_PAGE) != 0)
        return gw_fail(err, GW_EFORMAT, "%s: is damaged: its header differs from the manifest",
                       file->file.path);
    uint64_t checksum;
    GW_TRY(gw_array_file_hash(file, task, &checksum, err));
    if (checksum != file->checksum && !file->unsealed)
        return gw_fail(err, GW_EFORMAT,
                       "%s: is damaged: its checksum is %016" PRIx64 ", expected %016" PRIx64,
                       file->file.path, checksum, file->checksum);
    return GW_OK;
}

size_t gw_array_writer_bytes(size_t budget) {
    /* Aligned writes of 2 MiB leave huge pages in the cache, ready to be mapped as such. */
    return budget >= 128 * GW_MIB ? GW_HUGE_PAGE : 64 * GW_KIB;
}

gw_file_name gw_array_file_fresh_name(const gw_file *directory, const char *stem, bool numbered) {
    gw_file_name name;
    unsigned number = 0;
    do
        snprintf(name.text, sizeof name.text, "%s%.*u.npy", stem, (int)numbered, number++);
    while (faccessat(directory->fd, name.text, F_OK, AT_SYMLINK_NOFOLLOW) == 0);
    return name;
}

static gw_status start_writer(gw_array_writer *writer, gw_array row, size_t budget,
                              gw_array_file *result, gw_error *err) {
    *result = (gw_array_file){.array = row};
    result->array.data = NULL;
    *writer = (gw_array_writer){.result = result, .pending_bytes = GW_PAGE};
    GW_TRY(start_hash(&writer->hash, err));
    return gw_buffer_zeros(&writer->pending, gw_array_writer_bytes(budget), 1, err);
}

gw_status gw_array_writer_open_temporary(gw_array_writer *writer, const char *directory,
                                         gw_array row, size_t budget, gw_array_file *result,
                                         gw_error *err) {
    GW_TRY(start_writer(writer, row, budget, result, err));
    return gw_file_temporary(&writer->file, directory, err);
}

gw_status gw_array_writer_open(gw_array_writer *writer, const gw_file *directory, const char *name,
                               gw_array row, size_t budget, gw_array_file *result, gw_error *err) {
    GW_TRY(start_writer(writer, row, budget, result, err));
    snprintf(result->name, sizeof result->name, "%s", name);
    return gw_file_open(&writer->file, directory, name, O_WRONLY | O_CREAT | O_EXCL, err);
}

static gw_status write_out(gw_array_writer *writer, const void *data, size_t bytes, gw_error *err) {
    GW_TRY(gw_file_write(&writer->file, writer->flushed_bytes, data, bytes, err));
    gw_file_start_sync(&writer->file, writer->flushed_bytes, bytes);
    writer->flushed_bytes += bytes;
    writer->pending_bytes = 0;
    return GW_OK;
}

gw_status gw_array_writer_append(gw_array_writer *writer, const void *data, size_t bytes,
                                 gw_error *err) {
    size_t capacity = writer->pending.bytes;
    for (size_t done = 0, length; done < bytes; done += length) {
        const char *piece = (const char *)data + done;
        length = gw_min(bytes - done, capacity - writer->pending_bytes);
        XXH3_64bits_update(writer->hash, piece, length);
        if (length < capacity) {
            memcpy((char *)writer->pending.data + writer->pending_bytes, piece, length);
            piece = writer->pending.data;
        }
        if ((writer->pending_bytes += length) == capacity)
            GW_TRY(write_out(writer, piece, capacity, err));
    }
    return GW_OK;
}

gw_status gw_array_writer_close(gw_array_writer *writer, size_t rows, gw_error *err) {
    gw_array_file *result = writer->result;
    GW_TRY(write_out(writer, writer->pending.data, writer->pending_bytes, err));
    result->array.shape[0] = (int64_t)rows;
    result->checksum = XXH3_64bits_digest(writer->hash);
    char header[GW_PAGE];
    gw_npy_format_header(&result->array, header, GW_PAGE);
    GW_TRY(gw_file_write(&writer->file, 0, header, GW_PAGE, err));
    gw_array_writer_free(writer);
    return GW_OK;
}

void gw_array_writer_free(gw_array_writer *writer) {
    gw_file_free(&writer->file);
    gw_buffer_free(&writer->pending);
    XXH3_freeState(writer->hash);
    writer->hash = NULL;
}

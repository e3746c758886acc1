/* Reads through the page cache. A request maps just the stretch of each file that it touches, so
 * that neither pages nor page tables pile up behind a sweep. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/reader.h"

/* One MADV_WILLNEED reads no more than the device's read-ahead, which may be as low as this. */
#define ADVICE_BYTES (128 * GW_KIB)

enum { MAX_FILES = GW_MAX_TENSORS + 2 };

typedef struct {
    const gw_file *file;
    char *data;
    uint64_t offset;
    size_t length;
} view;

typedef struct {
    gw_request request;
    view views[MAX_FILES];
    size_t num_views;
} slot_state;

typedef struct {
    gw_reader reader;
    slot_state slots[GW_READER_SLOTS];
} mapped_reader;

static int advise(const char *data, size_t length, int advice) {
    size_t skew = (uintptr_t)data % (size_t)getpagesize();
    return madvise((char *)data - skew, length + skew, advice);
}

static gw_status map_extents(slot_state *slot, gw_extent *first, const gw_extent *last,
                             gw_error *err) {
    const gw_file *file = &first->file->file;
    uint64_t offset = first->offset - first->offset % (size_t)getpagesize();
    size_t length = last->offset + last->length - offset;
    char *data = mmap(NULL, length, PROT_READ, MAP_SHARED, file->fd, (off_t)offset);
    if (data == MAP_FAILED)
        return gw_fail_errno(err, errno, file->path, "map");
    slot->views[slot->num_views++] = (view){file, data, offset, length};
    madvise(data, length, MADV_RANDOM); /* A fault must not read the gaps. */
    for (gw_extent *extent = first; extent <= last; extent++) {
        extent->data = data + (extent->offset - offset);
        for (size_t done = 0; done < extent->length; done += ADVICE_BYTES)
            advise(extent->data + done, gw_min(extent->length - done, ADVICE_BYTES), MADV_WILLNEED);
    }
    return GW_OK;
}

static gw_status submit(gw_reader *reader, int number, gw_request request, gw_error *err) {
    slot_state *slot = &((mapped_reader *)reader)->slots[number];
    slot->request = request;
    for (size_t first = 0, i = 0; i < request.count; i++)
        if (i + 1 == request.count || request.extents[i + 1].file != request.extents[i].file) {
            GW_TRY(map_extents(slot, &request.extents[first], &request.extents[i], err));
            first = i + 1;
        }
    return GW_OK;
}

static gw_status wait_for_slot(gw_reader *reader, int number, gw_error *err) {
    gw_request request = ((mapped_reader *)reader)->slots[number].request;
    /* Populating saves the faults and turns a SIGBUS into an error. Before Linux 5.14 it is
     * refused with EINVAL, and the faults do the waiting. */
    for (const gw_extent *extent = request.extents; extent < request.extents + request.count;
         extent++)
        if (advise(extent->data, extent->length, MADV_POPULATE_READ) != 0 && errno == EFAULT)
            return gw_fail_errno(err, EIO, extent->file->file.path, "read");
    return GW_OK;
}

static void release(gw_reader *reader, int number) {
    slot_state *slot = &((mapped_reader *)reader)->slots[number];
    for (; slot->num_views > 0; slot->num_views--) {
        const view *used = &slot->views[slot->num_views - 1];
        munmap(used->data, used->length);
        posix_fadvise(used->file->fd, (off_t)used->offset, (off_t)used->length,
                      POSIX_FADV_DONTNEED);
    }
}

static void destroy(gw_reader *reader) {
    for (int slot = 0; slot < GW_READER_SLOTS; slot++)
        release(reader, slot);
    free(reader);
}

gw_status gw_reader_create_mapped(gw_reader **out, gw_error *err) {
    mapped_reader *self = gw_new(1, sizeof *self, err);
    if (!self)
        return GW_ENOMEM;
    self->reader = (gw_reader){submit, wait_for_slot, release, destroy};
    *out = &self->reader;
    return GW_OK;
}

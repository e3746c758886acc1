/* Reads through the page cache. A request maps just the stretch of each file that it touches, so
 * that neither pages nor page tables pile up behind a sweep.
 *
 * Filling the page cache takes more processor time than the disk takes to deliver. So a large
 * request is loaded by a thread of its own, and a stretch that is wanted almost whole is read in
 * huge pages. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/task.h"
#include "io/reader.h"

#define THREAD_BYTES (512 * GW_KIB)

typedef struct {
    const gw_file *file;
    char *data;
    uint64_t offset;
    size_t length;
    bool dense;
    gw_request pieces;
} view;

typedef struct {
    view views[GW_REQUEST_FILES];
    size_t num_views;
    pthread_t thread;
    bool threaded;
    const gw_file *unreadable;
} slot_state;

typedef struct {
    gw_reader reader;
    slot_state slots[GW_READER_SLOTS];
} mapped_reader;

static int advise(const char *data, size_t length, int advice) {
    size_t skew = (uintptr_t)data % (size_t)getpagesize();
    return madvise((char *)data - skew, length + skew, advice);
}

/* Adds the bytes wanted to *total. */
static gw_status map_pieces(slot_state *slot, gw_request pieces, size_t *total, gw_error *err) {
    const gw_extent *first = pieces.extents, *last = first + pieces.count - 1;
    const gw_file *file = &first->file->file;
    uint64_t offset = first->offset - first->offset % (size_t)getpagesize();
    size_t length = last->offset + last->length - offset, wanted = 0;
    char *data = mmap(NULL, length, PROT_READ, MAP_SHARED, file->fd, (off_t)offset);
    if (data == MAP_FAILED)
        return gw_fail_errno(err, errno, file->path, "map");
    for (gw_extent *extent = pieces.extents; extent <= last; extent++) {
        extent->data = data + (extent->offset - offset);
        wanted += extent->length;
    }
    bool dense = length >= GW_HUGE_PAGE && wanted >= length / 4 * 3 &&
                 madvise(data, length, MADV_HUGEPAGE) == 0;
    madvise(data, length, MADV_RANDOM); /* A fault must not read ahead. */
    slot->views[slot->num_views++] = (view){file, data, offset, length, dense, pieces};
    *total += wanted;
    return GW_OK;
}

static void announce(const slot_state *slot) {
    for (const view *each = slot->views; each < slot->views + slot->num_views; each++)
        for (size_t i = 0; i < each->pieces.count && !each->dense; i++)
            gw_file_request(each->file, each->pieces.extents[i].offset,
                            each->pieces.extents[i].length);
}

/* Populating saves the faults and turns a SIGBUS into an error. Before Linux 5.14 it is refused
 * with EINVAL, and the faults do the waiting. */
static void populate(slot_state *slot) {
    for (const view *each = slot->views; each < slot->views + slot->num_views; each++)
        for (size_t i = 0; i < each->pieces.count; i++) {
            const gw_extent *extent = &each->pieces.extents[i];
            if (advise(extent->data, extent->length, MADV_POPULATE_READ) != 0 && errno == EFAULT)
                slot->unreadable = each->file;
        }
}

static void *load(void *slot) {
    announce(slot);
    populate(slot);
    return NULL;
}

static gw_status submit(gw_reader *reader, int number, gw_request request, gw_error *err) {
    slot_state *slot = &((mapped_reader *)reader)->slots[number];
    size_t bytes = 0;
    for (size_t first = 0, i = 0; i < request.count; i++)
        if (i + 1 == request.count || request.extents[i + 1].file != request.extents[i].file) {
            GW_TRY(map_pieces(slot, (gw_request){request.extents + first, i + 1 - first}, &bytes,
                              err));
            first = i + 1;
        }
    slot->threaded =
        bytes >= THREAD_BYTES && gw_thread_start(&slot->thread, load, slot, NULL) == GW_OK;
    if (!slot->threaded)
        announce(slot);
    return GW_OK;
}

static gw_status wait_for_slot(gw_reader *reader, int number, gw_error *err) {
    slot_state *slot = &((mapped_reader *)reader)->slots[number];
    if (slot->threaded)
        pthread_join(slot->thread, NULL);
    else
        populate(slot);
    slot->threaded = false;
    return slot->unreadable ? gw_fail_errno(err, EIO, slot->unreadable->path, "read") : GW_OK;
}

static void release(gw_reader *reader, int number) {
    slot_state *slot = &((mapped_reader *)reader)->slots[number];
    if (slot->threaded)
        pthread_join(slot->thread, NULL);
    slot->threaded = false;
    for (; slot->num_views > 0; slot->num_views--) {
        const view *used = &slot->views[slot->num_views - 1];
        munmap(used->data, used->length);
        /* Only whole huge pages are evicted, so this takes the one shared with the last request. */
        uint64_t start = used->offset - used->offset % GW_HUGE_PAGE;
        posix_fadvise(used->file->fd, (off_t)start, (off_t)(used->offset + used->length - start),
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

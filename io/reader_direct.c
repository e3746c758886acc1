/* Reads with io_uring and O_DIRECT into a staging buffer, past the page cache. */
#include <errno.h>
#include <liburing.h>
#include <stdlib.h>

#include "io/reader.h"

enum { DEPTH = 256, SUBMIT_TOGETHER = 32 };
#define MAX_READ (2 * GW_MIB)

typedef struct {
    const gw_extent *extent;
    size_t begin, end; /* what is left to read of it */
    int slot;
} pending_read;

typedef struct {
    gw_request request;
    size_t next_extent, next_byte; /* not yet handed to the kernel */
    size_t in_flight;
} slot_state;

typedef struct {
    gw_reader reader;
    struct io_uring ring;
    gw_buffer staging;
    size_t slot_bytes;
    slot_state slots[GW_READER_SLOTS];
    int oldest;
    pending_read reads[DEPTH], *idle[DEPTH];
    size_t num_idle;
    gw_error failure;
} direct_reader;

static void queue_read(direct_reader *self, pending_read *read) {
    /* The ring has an entry for each of reads, so it is never full. */
    struct io_uring_sqe *entry = io_uring_get_sqe(&self->ring);
    const gw_extent *extent = read->extent;
    io_uring_prep_read(entry, extent->file->direct.fd, (char *)extent->data + read->begin,
                       (unsigned)(read->end - read->begin), extent->offset + read->begin);
    io_uring_sqe_set_data(entry, read);
}

static void queue_waiting_reads(direct_reader *self) {
    for (int age = 0; age < GW_READER_SLOTS; age++) {
        int number = (self->oldest + age) % GW_READER_SLOTS;
        slot_state *slot = &self->slots[number];
        while (slot->next_extent < slot->request.count && self->num_idle > 0) {
            const gw_extent *extent = &slot->request.extents[slot->next_extent];
            pending_read *read = self->idle[--self->num_idle];
            *read = (pending_read){extent, slot->next_byte,
                                   gw_min(extent->length, slot->next_byte + MAX_READ), number};
            slot->next_byte = read->end % extent->length;
            slot->next_extent += slot->next_byte == 0;
            slot->in_flight++;
            queue_read(self, read);
            if (io_uring_sq_ready(&self->ring) >= SUBMIT_TOGETHER)
                io_uring_submit(&self->ring);
        }
    }
}

static void complete_read(direct_reader *self, pending_read *read, int result) {
    const gw_file *file = &read->extent->file->direct;
    read->begin += result > 0 ? (size_t)result : 0;
    bool whole = read->begin == read->end || read->extent->offset + read->begin >= file->size;
    if (!whole && (result > 0 || result == -EINTR || result == -EAGAIN)) {
        queue_read(self, read);
        return;
    }
    if (result < 0)
        gw_fail_errno(&self->failure, -result, read->extent->file->file.path, "read directly");
    else if (!whole)
        gw_fail(&self->failure, GW_EFORMAT, "%s: ends early, at byte %" PRIu64,
                read->extent->file->file.path, read->extent->offset + read->begin);
    self->slots[read->slot].in_flight--;
    self->idle[self->num_idle++] = read;
}

/* Hands queued reads to the kernel and takes in the finished ones. */
static gw_status exchange(direct_reader *self, unsigned wait_for, gw_error *err) {
    int result = io_uring_submit_and_wait(&self->ring, wait_for);
    if (result < 0 && result != -EINTR && result != -EAGAIN)
        return gw_fail_errno(err, -result, "io_uring", "submit reads");
    for (struct io_uring_cqe *done; io_uring_peek_cqe(&self->ring, &done) == 0;) {
        complete_read(self, io_uring_cqe_get_data(done), done->res);
        io_uring_cqe_seen(&self->ring, done);
    }
    return GW_OK;
}

static gw_status submit(gw_reader *reader, int slot, gw_request request, gw_error *err) {
    direct_reader *self = (direct_reader *)reader;
    const char *place = (char *)self->staging.data + (size_t)slot * self->slot_bytes;
    for (gw_extent *extent = request.extents; extent < request.extents + request.count; extent++) {
        if (!extent->file->direct.path)
            return gw_fail(err, GW_EIO, "%s: cannot be opened with O_DIRECT",
                           extent->file->file.path);
        extent->data = place;
        place += extent->length;
    }
    self->slots[slot] = (slot_state){.request = request};
    queue_waiting_reads(self);
    return exchange(self, 0, err);
}

static gw_status wait_for_slot(gw_reader *reader, int number, gw_error *err) {
    direct_reader *self = (direct_reader *)reader;
    const slot_state *slot = &self->slots[number];
    for (;;) {
        queue_waiting_reads(self);
        bool done = slot->in_flight == 0 && slot->next_extent == slot->request.count;
        GW_TRY(exchange(self, done ? 0 : (unsigned)gw_clamp(slot->in_flight, 1, 8), err));
        if (done || self->failure.status != GW_OK)
            return gw_fail_with(err, &self->failure);
    }
}

static void release(gw_reader *reader, int slot) {
    ((direct_reader *)reader)->oldest = (slot + 1) % GW_READER_SLOTS;
}

static void destroy(gw_reader *reader) {
    direct_reader *self = (direct_reader *)reader;
    /* The device may still be writing to the staging buffer. */
    while (self->num_idle < DEPTH && exchange(self, 1, NULL) == GW_OK)
        continue;
    io_uring_queue_exit(&self->ring);
    gw_buffer_free(&self->staging);
    free(self);
}

gw_status gw_reader_create_direct(size_t slot_bytes, gw_reader **out, gw_error *err) {
    direct_reader *self = gw_new(1, sizeof *self, err);
    if (!self)
        return GW_ENOMEM;
    int result = io_uring_queue_init(DEPTH, &self->ring, 0);
    if (result < 0) {
        free(self);
        return gw_fail_errno(err, -result, "io_uring", "start");
    }
    self->reader = (gw_reader){submit, wait_for_slot, release, destroy};
    self->slot_bytes = gw_round_up(gw_max(slot_bytes, GW_BUFFER_PAGED), GW_PAGE);
    for (; self->num_idle < DEPTH; self->num_idle++)
        self->idle[self->num_idle] = &self->reads[self->num_idle];
    gw_status status = gw_buffer_reserve(&self->staging, GW_READER_SLOTS, self->slot_bytes, err);
    if (status != GW_OK) {
        destroy(&self->reader);
        return status;
    }
    gw_buffer_keep_from_children(&self->staging);
    *out = &self->reader;
    return GW_OK;
}

gw_status gw_reader_probe_direct(const gw_array_file *file, gw_error *err) {
    gw_reader *reader = NULL;
    gw_status status = gw_reader_create_direct(GW_PAGE, &reader, err);
    if (!reader)
        return status;
    gw_extent header = {.file = file, .length = GW_PAGE};
    status = submit(reader, 0, (gw_request){&header, 1}, err);
    if (status == GW_OK)
        status = wait_for_slot(reader, 0, err);
    destroy(reader);
    return status;
}

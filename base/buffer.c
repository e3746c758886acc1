#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool is_mapped(size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
    (void)bytes;
    return false; /* The sanitizer guards only the heap. */
#else
    return bytes >= GW_BUFFER_PAGED;
#endif
}

static gw_status no_memory(size_t count, size_t item_bytes, gw_error *err) {
    return gw_fail(err, GW_ENOMEM, "no memory for %zu items of %zu bytes", count, item_bytes);
}

static void *resize_mapping(const gw_buffer *old, size_t bytes) {
    void *data = is_mapped(old->bytes) ? mremap(old->data, old->bytes, bytes, MREMAP_MAYMOVE)
                                       : mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED)
        return NULL;
    if (bytes >= GW_HUGE_PAGE)
        madvise(data, bytes, MADV_HUGEPAGE);
    return data;
}

gw_status gw_buffer_reserve(gw_buffer *buffer, size_t count, size_t item_bytes, gw_error *err) {
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > SIZE_MAX / 2)
        return no_memory(count, item_bytes, err);
    if (buffer->data && bytes <= buffer->bytes)
        return GW_OK;
    size_t alignment = bytes >= GW_BUFFER_PAGED ? (size_t)getpagesize() : 64;
    /* The kernel aligns only whole numbers of huge pages to a huge page. */
    bytes = gw_round_up(gw_max(bytes, 1), bytes >= 4 * GW_HUGE_PAGE ? GW_HUGE_PAGE : alignment);
    void *data = is_mapped(bytes) ? resize_mapping(buffer, bytes) : aligned_alloc(alignment, bytes);
    if (!data)
        return no_memory(count, item_bytes, err);
    if (buffer->data && !is_mapped(buffer->bytes)) {
        memcpy(data, buffer->data, buffer->bytes);
        free(buffer->data);
    }
    *buffer = (gw_buffer){data, bytes};
    return GW_OK;
}

gw_status gw_buffer_grow(gw_buffer *buffer, size_t count, size_t item_bytes, gw_error *err) {
    size_t bytes;
    if (buffer->data && !__builtin_mul_overflow(count, item_bytes, &bytes) &&
        bytes <= buffer->bytes)
        return GW_OK;
    return gw_buffer_reserve(buffer, count + count / 8, item_bytes, err);
}

gw_status gw_buffer_zeros(gw_buffer *buffer, size_t count, size_t item_bytes, gw_error *err) {
    gw_buffer_free(buffer);
    GW_TRY(gw_buffer_reserve(buffer, count, item_bytes, err));
    if (buffer->data && !is_mapped(buffer->bytes))
        memset(buffer->data, 0, buffer->bytes);
    return GW_OK;
}

void gw_buffer_trim(gw_buffer *buffer, size_t bytes) {
    bytes = gw_round_up(gw_max(bytes, GW_BUFFER_PAGED), (size_t)getpagesize());
    if (is_mapped(buffer->bytes) && bytes < buffer->bytes &&
        munmap((char *)buffer->data + bytes, buffer->bytes - bytes) == 0)
        buffer->bytes = bytes;
}

void gw_buffer_keep_from_children(const gw_buffer *buffer) {
    if (is_mapped(buffer->bytes))
        madvise(buffer->data, buffer->bytes, MADV_DONTFORK);
}

void gw_buffer_free(gw_buffer *buffer) {
    if (is_mapped(buffer->bytes))
        munmap(buffer->data, buffer->bytes);
    else
        free(buffer->data);
    *buffer = (gw_buffer){0};
}

gw_status gw_per_thread_create(gw_per_thread *buffers, int threads, size_t bytes, gw_error *err) {
    buffers->stride = gw_round_up(bytes, 64);
    return gw_buffer_zeros(&buffers->all, (size_t)threads, buffers->stride, err);
}

void gw_per_thread_free(gw_per_thread *buffers) {
    gw_buffer_free(&buffers->all);
}

void *gw_new(size_t count, size_t item_bytes, gw_error *err) {
    void *items = calloc(gw_max(count, 1), item_bytes);
    if (!items)
        no_memory(count, item_bytes, err);
    return items;
}

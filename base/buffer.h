/* Growable blocks of memory. Large ones are mapped, so that they get huge pages and really leave
 * the process when freed: malloc's arenas would keep them, beyond the budget. */
#pragma once

#include "base/common.h"
#include "base/error.h"

/* Starts as {0}. data is 64-byte aligned, and page-aligned from GW_BUFFER_PAGED bytes. */
typedef struct {
    void *data;
    size_t bytes;
} gw_buffer;

#define GW_BUFFER_PAGED (64 * GW_KIB)

/* Makes room for count items and keeps the contents. data is not NULL afterwards. */
gw_status gw_buffer_reserve(gw_buffer *buffer, size_t count, size_t item_bytes, gw_error *err);

/* The same with spare room, for a buffer that grows again and again. */
gw_status gw_buffer_grow(gw_buffer *buffer, size_t count, size_t item_bytes, gw_error *err);

/* Replaces the contents with count items of zeros. */
gw_status gw_buffer_zeros(gw_buffer *buffer, size_t count, size_t item_bytes, gw_error *err);

/* Gives back the pages past the first bytes. */
void gw_buffer_trim(gw_buffer *buffer, size_t bytes);

/* For the target of direct reads, which copy-on-write after a fork could lose. */
void gw_buffer_keep_from_children(const gw_buffer *buffer);

void gw_buffer_free(gw_buffer *buffer);

/* One buffer for each thread of a team. */
typedef struct {
    gw_buffer all;
    size_t stride;
} gw_per_thread;

gw_status gw_per_thread_create(gw_per_thread *buffers, int threads, size_t bytes, gw_error *err);
void gw_per_thread_free(gw_per_thread *buffers);

static inline void *gw_per_thread_at(const gw_per_thread *buffers, int thread) {
    return (char *)buffers->all.data + (size_t)thread * buffers->stride;
}

/* calloc for a handle, with the error filled in when it returns NULL. */
void *gw_new(size_t count, size_t item_bytes, gw_error *err);

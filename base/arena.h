/* Small allocations that are all freed together. */
#pragma once

#include "base/error.h"

/* Starts as {0}. */
typedef struct {
    struct gw_arena_block *newest;
} gw_arena;

/* These return NULL, with the error filled in, if there is no memory. */
void *gw_arena_new(gw_arena *arena, size_t count, size_t item_bytes, gw_error *err); /* zeroed */
char *gw_arena_format(gw_arena *arena, gw_error *err, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void gw_arena_free(gw_arena *arena);

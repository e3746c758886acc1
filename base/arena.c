#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"

struct gw_arena_block {
    struct gw_arena_block *older;
    max_align_t data[];
};

void *gw_arena_new(gw_arena *arena, size_t count, size_t item_bytes, gw_error *err) {
    size_t size = gw_max(item_bytes, 1), head = gw_ceil_div(sizeof *arena->newest, size);
    struct gw_arena_block *block = gw_new(count + head, size, err);
    if (!block)
        return NULL;
    block->older = arena->newest;
    arena->newest = block;
    return block->data;
}

char *gw_arena_format(gw_arena *arena, gw_error *err, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = gw_arena_new(arena, bytes, 1, err);
    if (text)
        vsnprintf(text, bytes, format, again);
    va_end(again);
    va_end(arguments);
    return text;
}

void gw_arena_free(gw_arena *arena) {
    for (struct gw_arena_block *block; (block = arena->newest); free(block))
        arena->newest = block->older;
}

#include "base/arena.h"

#include <assert.h>
#include <stdlib.h>

struct mcr_arena_chunk {
    struct mcr_arena_chunk *older;
    size_t used;
    char bytes[3 * MCR_ARENA_BLOCK_MAX];
};

void *mcr_arena_alloc(struct mcr_arena *arena, size_t size)
{
    assert(size <= MCR_ARENA_BLOCK_MAX);
    size = roundup(size, 8);
    struct mcr_arena_chunk *chunk = arena->newest;
    if (!chunk || chunk->used + size > sizeof chunk->bytes) {
        chunk = malloc(sizeof *chunk);
        if (!chunk)
            return NULL;
        chunk->older = arena->newest;
        chunk->used = 0;
        arena->newest = chunk;
    }
    chunk->used += size;
    arena->used += size;
    return chunk->bytes + chunk->used - size;
}

void mcr_arena_free(struct mcr_arena *arena)
{
    while (arena->newest) {
        struct mcr_arena_chunk *chunk = arena->newest;
        arena->newest = chunk->older;
        free(chunk);
    }
    arena->used = 0;
}

/* Small blocks that stay where they are until all are freed together. All zeros is empty. */
#ifndef MCR_BASE_ARENA_H
#define MCR_BASE_ARENA_H

#include "base/compiler.h"

#define MCR_ARENA_BLOCK_MAX 32768

struct mcr_arena {
    struct mcr_arena_chunk *newest;
    size_t used; /* by all blocks */
};

/* Aligned to 8 bytes; NULL if there is no memory. */
MCR_CHECKED void *mcr_arena_alloc(struct mcr_arena *arena, size_t size);
void mcr_arena_free(struct mcr_arena *arena);

#endif

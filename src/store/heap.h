/*
 * The allocator under the pool: best fit, merging free neighbours. Leaves all grow at about the
 * same pace, so free lists per size would fill up with the sizes that they have outgrown.
 *
 * Only an empty chunk goes back to the kernel, so a sparse heap is defragmented, in rounds. One
 * first drains the sparse chunks: nothing more is allocated in them. Then the blocks' owner moves
 * them out, and the chunks are unmapped.
 */
#ifndef MCR_STORE_HEAP_H
#define MCR_STORE_HEAP_H

#include "base/compiler.h"
#include "mcr_config.h"

#define MCR_HEAP_BLOCK_MAX ((size_t)1 << 20)

/* A reservation holds for blocks up to this size: 80 KB by default, and more than any leaf. */
#define MCR_HEAP_RESERVED_BLOCK_MAX ((size_t)(MCR_STORAGE_LEVELS_MAX + 16) * 2560)

/* The most that a block takes beyond its size. */
#define MCR_HEAP_OVERHEAD 48

enum mcr_heap_need {
    MCR_HEAP_REQUIRED, /* draws on the reservation, and then on all the memory that there is */
    MCR_HEAP_OPTIONAL  /* leaves the reservation and the headroom alone */
};

/* Adds that much resident memory. The heap never shrinks below it. */
MCR_CHECKED bool mcr_heap_preallocate(size_t size);

/* From now on only a big heap gets huge pages. */
void mcr_heap_avoid_pauses(void);

/*
 * Makes sure that required blocks of that many bytes in all, with their overhead, can be had.
 * Any size but 0 also leaves room for removals, and headroom for the rest of the process.
 */
MCR_CHECKED bool mcr_heap_reserve(size_t size);

/* Lets malloc have a part of the reservation. False if none is left. */
MCR_CHECKED bool mcr_heap_yield(void);

/* Gives up what a large request reserved and did not use. */
void mcr_heap_trim(void);

/* Aligned to 16 bytes; NULL when there is no memory. */
MCR_CHECKED void *mcr_heap_alloc(size_t size, enum mcr_heap_need need);

/* `size` is the one that was asked for. */
void mcr_heap_free(void *memory, size_t size);

/* The bytes of all the chunks in use. */
size_t mcr_heap_size(void);

enum mcr_heap_step {
    MCR_HEAP_IDLE,  /* the heap is dense enough */
    MCR_HEAP_BUSY,  /* call again */
    MCR_HEAP_MOVING /* move each draining block, then call mcr_heap_end_moves */
};

/* Does the heap's part of a round, for one chunk. */
enum mcr_heap_step mcr_heap_defragment(void);
bool mcr_heap_is_draining(const void *memory);
void mcr_heap_end_moves(void);

#endif

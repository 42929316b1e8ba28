/* The store's memory, and the count of it. There is one pool in a process. */
#ifndef MCR_STORE_POOL_H
#define MCR_STORE_POOL_H

#include "store/heap.h"

/* What to reserve for one block. A large one may find the rest of a chunk too small. */
MCR_INLINE size_t mcr_pool_cost(size_t size)
{
    return (size > MCR_HEAP_RESERVED_BLOCK_MAX ? 2 * size : size) + MCR_HEAP_OVERHEAD;
}

MCR_CHECKED bool mcr_pool_preallocate(size_t size);

/* Call when loading is over, and clients would have to wait for whatever takes long. */
void mcr_pool_avoid_pauses(void);

/*
 * Makes sure that mcr_pool_alloc can give that many bytes in all, even if nothing is freed.
 * With 0 it provides only for removals, which may succeed when nothing else does.
 */
MCR_CHECKED bool mcr_pool_reserve(size_t size);

/* For what the store can do without. It never draws on a reservation; NULL if there is no more. */
MCR_CHECKED void *mcr_pool_try(size_t size);

/* Ends the process when there is no memory: half a change cannot be rolled back. */
MCR_CHECKED void *mcr_pool_alloc(size_t size);

void mcr_pool_free(void *memory, size_t size);

/* Whether a block lies in a chunk that is being drained. */
bool mcr_pool_should_move(const void *memory, size_t size);

/* Moves such a block if there is room, and leaves any other. Returns where it is now. */
MCR_CHECKED void *mcr_pool_move(void *memory, size_t size);

/* Judy takes its memory from malloc. This counts it. */
void mcr_pool_count_malloc(size_t old_size, size_t new_size);

/* Lets malloc have a part of the reservation. False if none is left. */
MCR_CHECKED bool mcr_pool_yield(void);

size_t mcr_pool_live_bytes(void);

/* "out of memory", with what is used and what is allowed. Valid until the next call. */
const char *mcr_pool_shortage(void);

/* Gives up what is reserved beyond the usual. Not for the middle of a request. */
void mcr_pool_trim(void);

#endif

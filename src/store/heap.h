/*
 * The allocator under the pool: best fit, merging free neighbours. Leaves all grow at about the
 * same pace, so free lists per size would fill up with the sizes that they have outgrown.
 */
#ifndef MCR_STORE_HEAP_H
#define MCR_STORE_HEAP_H

#include "base/compiler.h"

/* Adds that much resident memory, which mcr_heap_trim never gives back. */
MCR_CHECKED bool mcr_heap_preallocate(size_t size);

/* Makes sure that a free block of that size exists. */
MCR_CHECKED bool mcr_heap_reserve(size_t size);

/* Aligned to 16 bytes; NULL when there is no memory. */
MCR_CHECKED void *mcr_heap_alloc(size_t size);
void mcr_heap_free(void *memory);

/* Gives the pages of one large free block back to the kernel. */
void mcr_heap_trim(void);

#endif

/*
 * The address space under the heap, in chunks of one huge page.
 *
 * Spare chunks are mapped but untouched. They take no memory, yet they count against `ulimit -v`
 * and strict overcommit, so nothing can take them from the request that they were reserved for.
 */
#ifndef MCR_STORE_CHUNKS_H
#define MCR_STORE_CHUNKS_H

#include "base/pages.h"

#define MCR_CHUNK_SIZE MCR_HUGE_PAGE

/* Makes sure of that many spare chunks. It maps more only if `headroom` bytes then stay free. */
MCR_CHECKED bool mcr_chunks_reserve(size_t count, size_t headroom);

/* A spare chunk, or NULL if there is none. */
MCR_CHECKED void *mcr_chunks_take(void);

/* A chunk that leaves as many spare ones, and `headroom` bytes free. NULL if there is none. */
MCR_CHECKED void *mcr_chunks_take_extra(size_t headroom);

/* Unmaps the spare chunks beyond that many. */
void mcr_chunks_keep(size_t count);

size_t mcr_chunks_spare(void);

#endif

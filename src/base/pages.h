/* Whole pages from the kernel. They start as zeros and cost nothing until touched. */
#ifndef MCR_BASE_PAGES_H
#define MCR_BASE_PAGES_H

#include "base/compiler.h"

#define MCR_HUGE_PAGE ((size_t)2 << 20)

/* NULL when there is no memory. `huge` asks for huge pages, which spare a big table TLB misses. */
MCR_CHECKED void *mcr_pages_map(size_t size, bool huge);
void mcr_pages_unmap(void *pages, size_t size);

/* Maps at a huge page's boundary, if `headroom` bytes more could be mapped as well. Else NULL. */
MCR_CHECKED void *mcr_pages_map_aligned(size_t size, size_t headroom);

/* Says whether a range should have huge pages from now on. */
void mcr_pages_advise(void *pages, size_t size, bool huge);

/* Gives back the huge pages that lie wholly within the range. It stays mapped. */
void mcr_pages_release(void *from, size_t size);

/* The same for small pages. */
void mcr_pages_release_small(void *from, size_t size);

#endif

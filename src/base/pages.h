/* Whole pages from the kernel. They start as zeros and cost nothing until touched. */
#ifndef MCR_BASE_PAGES_H
#define MCR_BASE_PAGES_H

#include "base/compiler.h"

#define MCR_HUGE_PAGE ((size_t)2 << 20)

/* NULL when there is no memory. `huge` asks for huge pages, which spare a big table TLB misses. */
MCR_CHECKED void *mcr_pages_map(size_t size, bool huge);
void mcr_pages_unmap(void *pages, size_t size);

/* Gives back the huge pages that lie wholly within the range. It stays mapped. */
void mcr_pages_release(void *from, size_t size);

#endif

/* Whole pages from the kernel. They start as zeros and cost nothing until touched. */
#ifndef MCR_BASE_PAGES_H
#define MCR_BASE_PAGES_H

#include "base/compiler.h"

#define MCR_HUGE_PAGE ((size_t)2 << 20)

/* NULL when there is no memory. The pages are small ones. */
MCR_CHECKED void *mcr_pages_map(size_t size);
void mcr_pages_unmap(void *pages, size_t size);

/* Whether the limits on the address space would allow that much more. */
bool mcr_pages_have_room(size_t size);

/* Maps at a huge page's boundary, and promises no memory until it is touched. NULL on failure. */
MCR_CHECKED void *mcr_pages_map_aligned(size_t size);

/* The same, directly below such a mapping. False if that place is taken. */
MCR_CHECKED bool mcr_pages_map_below(char *pages, size_t size);

/* Says whether a range should have huge pages from now on. */
void mcr_pages_advise(void *pages, size_t size, bool huge);

/* Gives back the huge pages that lie wholly within the range. It stays mapped. */
void mcr_pages_release(void *from, size_t size);

/* The same for small pages. */
void mcr_pages_release_small(void *from, size_t size);

#endif

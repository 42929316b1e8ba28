/* The memory pool for counters. It is one a process, because Judy's allocation hooks are. */
#ifndef MCR_STORE_POOL_H
#define MCR_STORE_POOL_H

#include "base/compiler.h"

MCR_CHECKED bool mcr_pool_preallocate(size_t size);

/* Makes sure that allocations of that many bytes in all will succeed. */
MCR_CHECKED bool mcr_pool_reserve(size_t size);

/* NULL when there is no memory. */
MCR_CHECKED void *mcr_pool_try(size_t size);

/* Ends the process when there is no memory: half a change cannot be rolled back. */
MCR_CHECKED void *mcr_pool_alloc(size_t size);

void mcr_pool_free(void *memory, size_t size);
size_t mcr_pool_live_bytes(void);

/* Gives some free memory back to the kernel. */
void mcr_pool_trim(void);

#endif

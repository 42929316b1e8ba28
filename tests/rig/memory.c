/* Allocations that fail on demand. Those inside shared libraries are out of the linker's reach. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "faults.h"
#include "store/heap.h"

RIG_WRAP(malloc);
RIG_WRAP(calloc);
RIG_WRAP(realloc);
RIG_WRAP(mmap);
RIG_WRAP(fork);
RIG_WRAP(mcr_heap_reserve);
RIG_WRAP(mcr_heap_alloc);

void *__wrap_malloc(size_t size)
{
    return rig_fails(RIG_MALLOC, ENOMEM) ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return rig_fails(RIG_MALLOC, ENOMEM) ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return rig_fails(RIG_MALLOC, ENOMEM) ? NULL : __real_realloc(memory, size);
}

void *__wrap_mmap(void *at, size_t size, int protection, int flags, int fd, off_t offset)
{
    return rig_fails(RIG_PAGES, ENOMEM) ? MAP_FAILED
                                        : __real_mmap(at, size, protection, flags, fd, offset);
}

pid_t __wrap_fork(void)
{
    return rig_fails(RIG_FORK, ENOMEM) ? -1 : __real_fork();
}

bool __wrap_mcr_heap_reserve(size_t size)
{
    return !rig_fails(RIG_RESERVE, ENOMEM) && __real_mcr_heap_reserve(size);
}

void *__wrap_mcr_heap_alloc(size_t size, enum mcr_heap_need need)
{
    return rig_fails(RIG_BLOCK, ENOMEM) ? NULL : __real_mcr_heap_alloc(size, need);
}

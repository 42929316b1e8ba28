#include "store/pool.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/log.h"
#include "base/pages.h"

static size_t live_bytes;

bool mcr_pool_preallocate(size_t size)
{
    return mcr_heap_preallocate(size);
}

void mcr_pool_avoid_pauses(void)
{
    mcr_heap_avoid_pauses();
}

bool mcr_pool_reserve(size_t size)
{
    return mcr_heap_reserve(size);
}

/* Such a block has pages of its own. */
static bool is_large(size_t size)
{
    return size > MCR_HEAP_BLOCK_MAX;
}

static void *allocate(size_t size, enum mcr_heap_need need)
{
    void *memory = is_large(size) ? mcr_pages_map(size) : mcr_heap_alloc(size, need);
    if (memory)
        live_bytes += size;
    return memory;
}

void *mcr_pool_try(size_t size)
{
    return allocate(size, MCR_HEAP_OPTIONAL);
}

void *mcr_pool_alloc(size_t size)
{
    void *memory = allocate(size, MCR_HEAP_REQUIRED);
    while (!memory && is_large(size) && mcr_heap_yield())
        memory = allocate(size, MCR_HEAP_REQUIRED);
    if (!memory)
        mcr_die("%s", mcr_pool_shortage());
    return memory;
}

void mcr_pool_free(void *memory, size_t size)
{
    live_bytes -= size;
    if (is_large(size))
        mcr_pages_unmap(memory, size);
    else if (memory)
        mcr_heap_free(memory, size);
}

bool mcr_pool_should_move(const void *memory, size_t size)
{
    return memory && !is_large(size) && mcr_heap_is_draining(memory);
}

void *mcr_pool_move(void *memory, size_t size)
{
    if (!mcr_pool_should_move(memory, size))
        return memory;
    void *moved = mcr_pool_try(size);
    if (!moved)
        return memory;
    memcpy(moved, memory, size);
    mcr_pool_free(memory, size);
    return moved;
}

void mcr_pool_count_malloc(size_t old_size, size_t new_size)
{
    live_bytes += new_size - old_size;
}

bool mcr_pool_yield(void)
{
    return mcr_heap_yield();
}

size_t mcr_pool_live_bytes(void)
{
    return live_bytes;
}

static rlim_t limit_of(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

const char *mcr_pool_shortage(void)
{
    static char text[128];
    rlim_t space = limit_of(RLIMIT_AS);
    rlim_t data = limit_of(RLIMIT_DATA);
    size_t length = (size_t)snprintf(text, sizeof text, "out of memory with %zu MB of counters",
                                     live_bytes >> 20);
    if (MIN(space, data) != RLIM_INFINITY)
        (void)snprintf(text + length, sizeof text - length, ", under a limit of %zu MB (ulimit %s)",
                       (size_t)MIN(space, data) >> 20, space <= data ? "-v" : "-d");
    return text;
}

void mcr_pool_trim(void)
{
    mcr_heap_trim();
}

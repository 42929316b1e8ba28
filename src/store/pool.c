#include "store/pool.h"

#include <Judy.h>
#include <stdlib.h>

#include "base/log.h"
#include "store/heap.h"

/* AddressSanitizer sees overruns, stale pointers and leaks only in blocks from malloc. */
#if defined(__SANITIZE_ADDRESS__)
#define SANITIZED true
#elif defined(__has_feature)
#define SANITIZED __has_feature(address_sanitizer)
#else
#define SANITIZED false
#endif

static size_t live_bytes;

bool mcr_pool_preallocate(size_t size)
{
    return mcr_heap_preallocate(size);
}

bool mcr_pool_reserve(size_t size)
{
    return mcr_heap_reserve(size);
}

void *mcr_pool_try(size_t size)
{
    void *memory = SANITIZED ? malloc(size) : mcr_heap_alloc(size);
    if (memory)
        live_bytes += size;
    return memory;
}

void *mcr_pool_alloc(size_t size)
{
    void *memory = mcr_pool_try(size);
    if (!memory)
        mcr_die("out of memory with %zu bytes of counters", live_bytes);
    return memory;
}

void mcr_pool_free(void *memory, size_t size)
{
    live_bytes -= size;
    if (SANITIZED)
        free(memory);
    else if (memory)
        mcr_heap_free(memory);
}

size_t mcr_pool_live_bytes(void)
{
    return live_bytes;
}

void mcr_pool_trim(void)
{
    mcr_heap_trim();
}

/* libJudy calls these in place of its own, so no Judy function ever returns an error. */

__attribute__((visibility("default"))) Word_t JudyMalloc(Word_t words)
{
    return (Word_t)mcr_pool_alloc(words * sizeof(Word_t));
}

__attribute__((visibility("default"))) void JudyFree(Pvoid_t memory, Word_t words)
{
    mcr_pool_free(memory, words * sizeof(Word_t));
}

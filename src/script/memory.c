#include "script/memory.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "script/watchdog.h"

/* What precedes each allocation. */
struct block {
    LIST_ENTRY(block) link;
};

static LIST_HEAD(, block) blocks;
static size_t used;

static void *allocate(struct block *old, size_t size)
{
    struct block *block = NULL;
    if (size <= MCR_SCRIPT_MEMORY_MAX - used)
        block = old ? realloc(old, sizeof *block + size) : malloc(sizeof *block + size);
    if (!block) {
        free(old);
        mcr_watchdog_abort(MCR_SCRIPT_OUT_OF_MEMORY);
    }
    LIST_INSERT_HEAD(&blocks, block, link);
    used += size;
    return block + 1;
}

void *mcr_script_memory_resize(MCR_UNUSED void *unused, void *memory, size_t old_size, size_t size)
{
    struct block *old = memory ? (struct block *)memory - 1 : NULL;
    void *resized = NULL;
    mcr_watchdog_hold();
    if (old) {
        LIST_REMOVE(old, link);
        used -= old_size;
    }
    if (size > 0)
        resized = allocate(old, size);
    else
        free(old);
    mcr_watchdog_release();
    return resized;
}

size_t mcr_script_memory_used(void)
{
    return used;
}

void mcr_script_memory_free_all(void)
{
    for (struct block *block = LIST_FIRST(&blocks), *next; block; block = next) {
        next = LIST_NEXT(block, link);
        free(block);
    }
    LIST_INIT(&blocks);
    used = 0;
}

#include "script/memory.h"

#include <stdlib.h>
#include <string.h>

#include "base/queue.h"
#include "script/watchdog.h"

/* Every script makes a few small tables and strings, so small blocks are kept for the next. */
enum {
    GRAIN = 16,
    KEPT_CLASSES = 8, /* of sizes, a grain apart */
    KEPT_SIZE_MAX = 256 << 10,
};

/* What precedes each allocation. It stays in `blocks` while it is kept. */
struct block {
    LIST_ENTRY(block) link;
    struct block *next_kept[]; /* only while it is kept */
};

static LIST_HEAD(, block) blocks;
static size_t used;
static struct block *kept[KEPT_CLASSES];
static size_t kept_size;

static size_t class_of(size_t size)
{
    return (size - 1) / GRAIN;
}

/* Makes a block from NULL. It does not return if there is no memory. */
static struct block *reallocate(struct block *old, size_t size)
{
    if (old)
        LIST_REMOVE(old, link);
    struct block *block = realloc(old, sizeof *block + roundup(size, GRAIN));
    if (!block) {
        free(old);
        mcr_watchdog_abort(MCR_SCRIPT_OUT_OF_MEMORY);
    }
    LIST_INSERT_HEAD(&blocks, block, link);
    return block;
}

static struct block *allocate(size_t size)
{
    struct block *block = class_of(size) < KEPT_CLASSES ? kept[class_of(size)] : NULL;
    if (!block)
        return reallocate(NULL, size);
    kept[class_of(size)] = block->next_kept[0];
    kept_size -= roundup(size, GRAIN);
    return block;
}

static void release(struct block *block, size_t size)
{
    if (class_of(size) >= KEPT_CLASSES || kept_size >= KEPT_SIZE_MAX) {
        LIST_REMOVE(block, link);
        free(block);
        return;
    }
    block->next_kept[0] = kept[class_of(size)];
    kept[class_of(size)] = block;
    kept_size += roundup(size, GRAIN);
}

/* Without `memory`, Lua passes something else as the old size. */
void *mcr_script_memory_resize(MCR_UNUSED void *unused, void *memory, size_t old_size, size_t size)
{
    struct block *old = memory ? (struct block *)memory - 1 : NULL;
    struct block *block = NULL;
    mcr_watchdog_hold();
    if (old)
        used -= old_size;
    if (size > MCR_SCRIPT_MEMORY_MAX - used)
        mcr_watchdog_abort(MCR_SCRIPT_OUT_OF_MEMORY);
    used += size;
    if (size > 0)
        block = old ? reallocate(old, size) : allocate(size);
    else if (old)
        release(old, old_size);
    mcr_watchdog_release();
    return block ? block + 1 : NULL;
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
    memset(kept, 0, sizeof kept);
    used = kept_size = 0;
}

#include "store/heap.h"

#include <sys/queue.h>

#include "base/bytes.h"
#include "base/pages.h"

/*
 * A block starts with a word that holds its size and flags. A free block also has links and ends
 * with its size, so that the next block can find it. Each region ends with an empty used block.
 */
struct block {
    size_t tag;
    LIST_ENTRY(block) links;
};

enum {
    FREE = 1,
    AFTER_FREE = 2,
    RELEASED = 4, /* its pages are not resident */
    GRAIN = 16,
    TAG = sizeof(size_t),
    SMALLEST = 32,
    EXACT_BITS = 13, /* sizes below 2^13 have a bin each; above, eight bins share a doubling */
    EXACT_BINS = (1 << EXACT_BITS) / GRAIN,
    BINS = EXACT_BINS + 8 * 56,
    HUGE_FROM = 8 << 20, /* a smaller store would waste too much of its last huge page */
    REGION_MAX = 32 << 20,
};

static struct {
    LIST_HEAD(, block) bins[BINS];
    uint64_t filled[BINS / 64];
    size_t used;
    const char *kept;
    size_t kept_size;
} heap;

static size_t size_of(const struct block *block)
{
    return block->tag & -(size_t)GRAIN;
}

static struct block *block_at(void *from, ptrdiff_t offset)
{
    return (struct block *)((char *)from + offset);
}

static unsigned bin_of(size_t size)
{
    unsigned bits = mcr_bit_width(size);
    if (bits <= EXACT_BITS)
        return (unsigned)(size / GRAIN);
    return EXACT_BINS + 8 * (bits - EXACT_BITS - 1) + (size >> (bits - 4) & 7);
}

static void add_free(struct block *block, size_t size, size_t flags)
{
    struct block *next = block_at(block, (ptrdiff_t)size);
    unsigned bin = bin_of(size);
    block->tag = size | FREE | flags;
    ((size_t *)next)[-1] = size;
    next->tag |= AFTER_FREE;
    LIST_INSERT_HEAD(&heap.bins[bin], block, links);
    heap.filled[bin / 64] |= UINT64_C(1) << bin % 64;
}

static void remove_free(struct block *block)
{
    unsigned bin = bin_of(size_of(block));
    LIST_REMOVE(block, links);
    if (LIST_EMPTY(&heap.bins[bin]))
        heap.filled[bin / 64] &= ~(UINT64_C(1) << bin % 64);
}

static struct block *find_free(size_t size)
{
    unsigned bin = bin_of(size - 1) + 1;
    uint64_t wanted = UINT64_MAX << bin % 64;
    for (size_t word = bin / 64; word < BINS / 64; word++, wanted = UINT64_MAX)
        if (heap.filled[word] & wanted)
            return LIST_FIRST(&heap.bins[word * 64 + __builtin_ctzll(heap.filled[word] & wanted)]);
    return NULL;
}

static void add_region(char *region, size_t size)
{
    add_free(block_at(region, TAG), size - GRAIN, RELEASED);
}

static struct block *find_or_map(size_t size)
{
    struct block *block = find_free(size);
    if (block)
        return block;
    /* A quarter more puts the new block in a bin whose every size is enough. */
    size_t region_size = MAX(size + size / 4, MIN(heap.used / 4, (size_t)REGION_MAX));
    region_size = roundup(region_size, MCR_HUGE_PAGE);
    char *region = mcr_pages_map(region_size, heap.used >= HUGE_FROM);
    if (!region)
        return NULL;
    add_region(region, region_size);
    return find_free(size);
}

bool mcr_heap_preallocate(size_t size)
{
    char *region = mcr_pages_map(size, size >= HUGE_FROM);
    if (!region)
        return false;
    memset(region, 0, size);
    add_region(region, size);
    heap.kept = region;
    heap.kept_size = size;
    return true;
}

bool mcr_heap_reserve(size_t size)
{
    return find_or_map(size) != NULL;
}

void *mcr_heap_alloc(size_t size)
{
    size = MAX(roundup(size + TAG, GRAIN), (size_t)SMALLEST);
    struct block *block = find_or_map(size);
    if (!block)
        return NULL;
    remove_free(block);
    size_t spare = size_of(block) - size;
    if (spare >= SMALLEST) {
        add_free(block_at(block, (ptrdiff_t)size), spare, block->tag & RELEASED);
    } else {
        size += spare;
        block_at(block, (ptrdiff_t)size)->tag &= ~(size_t)AFTER_FREE;
    }
    block->tag = size;
    heap.used += size;
    return &block->links;
}

void mcr_heap_free(void *memory)
{
    struct block *block = block_at(memory, -TAG);
    size_t size = size_of(block);
    struct block *next = block_at(block, (ptrdiff_t)size);
    heap.used -= size;
    if (next->tag & FREE) {
        remove_free(next);
        size += size_of(next);
    }
    if (block->tag & AFTER_FREE) {
        block = block_at(block, -(ptrdiff_t)((size_t *)block)[-1]);
        remove_free(block);
        size += size_of(block);
    }
    add_free(block, size, 0);
}

void mcr_heap_trim(void)
{
    for (unsigned bin = bin_of(MCR_HUGE_PAGE); bin < BINS; bin++) {
        for (struct block *block = LIST_FIRST(&heap.bins[bin]); block;
             block = LIST_NEXT(block, links)) {
            if (block->tag & RELEASED || (uintptr_t)block - (uintptr_t)heap.kept < heap.kept_size)
                continue;
            block->tag |= RELEASED;
            mcr_pages_release(block + 1, size_of(block) - SMALLEST);
            return;
        }
    }
}

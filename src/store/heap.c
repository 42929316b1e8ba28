#include "store/heap.h"

#include <assert.h>

#include "base/bytes.h"
#include "base/queue.h"
#include "store/chunks.h"
#include "store/poison.h"

/*
 * A block starts with a word that holds its size and flags. A free block also has links and ends
 * with its size, so that the next block can find it.
 */
struct block {
    size_t tag;
    LIST_ENTRY(block) links;
};

/* A chunk's blocks follow this, and the last of them is an empty used one. */
struct chunk {
    STAILQ_ENTRY(chunk) link;
};
STAILQ_HEAD(chunk_list, chunk);

enum {
    FREE = 1,
    AFTER_FREE = 2,
    DRAINING = 4, /* as is its whole chunk; if free, it is in no bin */
    GRAIN = 16,
    TAG = sizeof(size_t),
    SMALLEST = 32,
    CHUNK_ROOM = MCR_CHUNK_SIZE - sizeof(struct chunk) - TAG,
    EXACT_BITS = 13, /* sizes below 2^13 have a bin each; above, eight bins share a doubling */
    EXACT_BINS = (1 << EXACT_BITS) / GRAIN,
    BINS = EXACT_BINS + 64,
    HUGE_FROM = 8 << 20, /* a smaller store would waste too much of its last huge page */
    HUGE_SERVING_FROM = 32 << 20,
    /* A chunk serves at least this much before it is too full for a block that was reserved. */
    CHUNK_YIELD = CHUNK_ROOM - MCR_HEAP_RESERVED_BLOCK_MAX * 9 / 8,
    REMOVAL_CHUNKS = 2, /* one for the heap, and one for malloc */
    IDLE_SPARE_CHUNKS = 8,
    RELEASE_FROM = 64 << 10, /* the free blocks that are worth a system call */
};

enum phase {
    RESTING,
    CHOOSING,
    MOVING,
    RELEASING
};

static struct {
    LIST_HEAD(, block) bins[BINS];
    uint64_t filled[BINS / 64];
    size_t used;
    size_t size;
    size_t least_size;
    bool avoids_pauses;
    struct chunk_list open;
    struct chunk_list draining;
} heap = {.open = STAILQ_HEAD_INITIALIZER(heap.open),
          .draining = STAILQ_HEAD_INITIALIZER(heap.draining)};

static struct {
    enum phase phase;
    size_t chunks_to_see;
    size_t bytes_to_move;
    size_t size_at_start;
    size_t drained_size;
    size_t futile_waste; /* what was left by a round that gained nothing */
} defrag;

MCR_SEES_POISON static size_t size_of(const struct block *block)
{
    return block->tag & -(size_t)GRAIN;
}

static struct block *block_at(const void *from, ptrdiff_t offset)
{
    return (struct block *)((const char *)from + offset);
}

static struct block *next_block(struct block *block)
{
    return block_at(block, (ptrdiff_t)size_of(block));
}

static struct block *first_block(struct chunk *chunk)
{
    return block_at(chunk, sizeof *chunk);
}

static size_t block_size_for(size_t size)
{
    return MAX(roundup(size + TAG, GRAIN), (size_t)SMALLEST);
}

static unsigned bin_of(size_t size)
{
    unsigned bits = mcr_bit_width(size);
    if (bits <= EXACT_BITS)
        return (unsigned)(size / GRAIN);
    return EXACT_BINS + 8 * (bits - EXACT_BITS - 1) + (size >> (bits - 4) & 7);
}

MCR_SEES_POISON static void add_to_bin(struct block *block)
{
    if (block->tag & DRAINING)
        return;
    unsigned bin = bin_of(size_of(block));
    LIST_INSERT_HEAD(&heap.bins[bin], block, links);
    heap.filled[bin / 64] |= UINT64_C(1) << bin % 64;
}

MCR_SEES_POISON static void remove_from_bin(struct block *block)
{
    if (block->tag & DRAINING)
        return;
    unsigned bin = bin_of(size_of(block));
    LIST_REMOVE(block, links);
    if (LIST_EMPTY(&heap.bins[bin]))
        heap.filled[bin / 64] &= ~(UINT64_C(1) << bin % 64);
}

MCR_SEES_POISON static void make_free(struct block *block, size_t size, size_t flags)
{
    struct block *next = block_at(block, (ptrdiff_t)size);
    block->tag = size | FREE | flags;
    ((size_t *)next)[-1] = size;
    next->tag |= AFTER_FREE;
    add_to_bin(block);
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

/* Clients' buffers need it, and so does a start that loads this store under the same limit. */
static size_t headroom(void)
{
    return ((size_t)8 << 20) + heap.size / 16;
}

static struct chunk *get_chunk(enum mcr_heap_need need)
{
    if (need == MCR_HEAP_OPTIONAL)
        return mcr_chunks_take_extra(headroom());
    return mcr_chunks_reserve(1, 0) ? mcr_chunks_take() : NULL;
}

/*
 * The first touch of a huge page can take milliseconds, but so does every fork of a big heap of
 * small pages. So while clients may be waiting, huge pages start later, but they do start.
 */
static bool wants_huge_pages(void)
{
    return MAX(heap.used, heap.least_size) >= (heap.avoids_pauses ? HUGE_SERVING_FROM : HUGE_FROM);
}

void mcr_heap_avoid_pauses(void)
{
    heap.avoids_pauses = true;
}

/* Makes the first `resident` bytes of the new chunk resident. */
static bool add_chunk(enum mcr_heap_need need, size_t resident)
{
    struct chunk *chunk = get_chunk(need);
    if (!chunk)
        return false;
    mcr_pages_advise(chunk, MCR_CHUNK_SIZE, wants_huge_pages());
    memset(chunk, 0, resident);
    mcr_poison_begin(first_block(chunk), CHUNK_ROOM + TAG);
    make_free(first_block(chunk), CHUNK_ROOM, 0);
    STAILQ_INSERT_TAIL(&heap.open, chunk, link);
    heap.size += MCR_CHUNK_SIZE;
    return true;
}

bool mcr_heap_preallocate(size_t size)
{
    /* Spare chunks are never refused for being more than the machine has, but this mapping is. */
    void *trial = mcr_pages_map(size);
    if (!trial)
        return false;
    mcr_pages_unmap(trial, size);
    heap.least_size = size;
    for (size_t done = 0; done < size; done += MCR_CHUNK_SIZE)
        if (!add_chunk(MCR_HEAP_REQUIRED, MIN(size - done, MCR_CHUNK_SIZE)))
            return false;
    return true;
}

bool mcr_heap_reserve(size_t size)
{
    return mcr_chunks_reserve(REMOVAL_CHUNKS + howmany(size, (size_t)CHUNK_YIELD),
                              size > 0 ? headroom() : 0);
}

bool mcr_heap_yield(void)
{
    void *chunk = mcr_chunks_take();
    mcr_pages_unmap(chunk, MCR_CHUNK_SIZE);
    return chunk != NULL;
}

void mcr_heap_trim(void)
{
    mcr_chunks_keep(IDLE_SPARE_CHUNKS);
}

MCR_SEES_POISON void *mcr_heap_alloc(size_t size, enum mcr_heap_need need)
{
    assert(size <= MCR_HEAP_BLOCK_MAX);
    size_t block_size = block_size_for(size);
    struct block *block = find_free(block_size);
    if (!block && add_chunk(need, 0))
        block = find_free(block_size);
    if (!block)
        return NULL;
    remove_from_bin(block);
    size_t rest = size_of(block) - block_size;
    if (rest >= SMALLEST) {
        make_free(block_at(block, (ptrdiff_t)block_size), rest, 0);
    } else {
        block_size += rest;
        next_block(block)->tag &= ~(size_t)AFTER_FREE;
    }
    block->tag = block_size;
    heap.used += block_size;
    mcr_unpoison(&block->links, size);
    return &block->links;
}

MCR_SEES_POISON void mcr_heap_free(void *memory, size_t size)
{
    struct block *block = block_at(memory, -TAG);
    assert(!(block->tag & FREE) && size_of(block) - block_size_for(size) < SMALLEST);
    mcr_poison(memory, size_of(block) - TAG);
    size_t draining = block->tag & DRAINING;
    size_t free_size = size_of(block);
    struct block *next = next_block(block);
    heap.used -= free_size;
    block->tag |= FREE; /* the tag may outlive a merge, and then still betrays a second free */
    if (next->tag & FREE) {
        remove_from_bin(next);
        free_size += size_of(next);
    }
    if (block->tag & AFTER_FREE) {
        block = block_at(block, -(ptrdiff_t)((size_t *)block)[-1]);
        remove_from_bin(block);
        free_size += size_of(block);
    }
    make_free(block, free_size, draining);
}

size_t mcr_heap_size(void)
{
    return heap.size;
}

static size_t waste(void)
{
    size_t needed = MAX(heap.used, heap.least_size);
    return heap.size > needed ? heap.size - needed : 0;
}

/* The newest chunk may be all but empty, which is no reason for a round. */
static bool is_worth_a_round(void)
{
    defrag.futile_waste = MIN(defrag.futile_waste, waste());
    return waste() > MCR_CHUNK_SIZE + MAX(heap.used / 5, defrag.futile_waste + heap.used / 16);
}

MCR_SEES_POISON static size_t used_in(struct chunk *chunk)
{
    size_t used = 0;
    for (struct block *block = first_block(chunk); size_of(block) > 0; block = next_block(block))
        if (!(block->tag & FREE))
            used += size_of(block);
    return used;
}

MCR_SEES_POISON static void drain(struct chunk *chunk)
{
    for (struct block *block = first_block(chunk); size_of(block) > 0; block = next_block(block)) {
        if (block->tag & FREE)
            remove_from_bin(block);
        block->tag |= DRAINING;
    }
}

/*
 * Drains the next chunk unless it is clearly fuller than the average. Blocks need a new place
 * before their old one is gone, so a round moves only about an eighth of the heap's size.
 */
static void choose_chunk(void)
{
    struct chunk *chunk = STAILQ_FIRST(&heap.open);
    STAILQ_REMOVE_HEAD(&heap.open, link);
    size_t average = heap.used / (heap.size / MCR_CHUNK_SIZE);
    size_t used = used_in(chunk);
    size_t open_size = heap.size - defrag.drained_size;
    if (used <= average + (CHUNK_ROOM - average) / 4 &&
        (heap.least_size <= MCR_CHUNK_SIZE || open_size >= heap.least_size + MCR_CHUNK_SIZE)) {
        drain(chunk);
        STAILQ_INSERT_TAIL(&heap.draining, chunk, link);
        defrag.drained_size += MCR_CHUNK_SIZE;
        defrag.bytes_to_move += used;
    } else {
        STAILQ_INSERT_TAIL(&heap.open, chunk, link);
    }
    if (--defrag.chunks_to_see == 0 || defrag.bytes_to_move > heap.size / 8)
        defrag.phase = defrag.bytes_to_move > 0 ? MOVING : RELEASING;
}

/* A chunk with a block that nobody moved stays in use, but without its free pages. */
MCR_SEES_POISON static void reopen(struct chunk *chunk)
{
    mcr_pages_advise(chunk, MCR_CHUNK_SIZE, false);
    for (struct block *block = first_block(chunk); size_of(block) > 0; block = next_block(block)) {
        block->tag &= ~(size_t)DRAINING;
        if (!(block->tag & FREE))
            continue;
        add_to_bin(block);
        if (size_of(block) >= RELEASE_FROM)
            mcr_pages_release_small(block + 1, size_of(block) - SMALLEST);
    }
    STAILQ_INSERT_TAIL(&heap.open, chunk, link);
}

MCR_SEES_POISON static void release_chunk(void)
{
    struct chunk *chunk = STAILQ_FIRST(&heap.draining);
    if (!chunk) {
        defrag.phase = RESTING;
        defrag.futile_waste = heap.size < defrag.size_at_start ? 0 : waste();
        return;
    }
    STAILQ_REMOVE_HEAD(&heap.draining, link);
    if (size_of(first_block(chunk)) < CHUNK_ROOM) {
        reopen(chunk);
        return;
    }
    mcr_poison_end(first_block(chunk), CHUNK_ROOM + TAG);
    mcr_pages_unmap(chunk, MCR_CHUNK_SIZE);
    heap.size -= MCR_CHUNK_SIZE;
}

enum mcr_heap_step mcr_heap_defragment(void)
{
    switch (defrag.phase) {
    case RESTING:
        if (!is_worth_a_round())
            return MCR_HEAP_IDLE;
        defrag.phase = CHOOSING;
        defrag.size_at_start = heap.size;
        defrag.chunks_to_see = heap.size / MCR_CHUNK_SIZE;
        defrag.bytes_to_move = 0;
        defrag.drained_size = 0;
        break;
    case CHOOSING:
        choose_chunk();
        break;
    case MOVING:
        return MCR_HEAP_MOVING;
    case RELEASING:
        release_chunk();
        break;
    }
    return MCR_HEAP_BUSY;
}

MCR_SEES_POISON bool mcr_heap_is_draining(const void *memory)
{
    return block_at(memory, -TAG)->tag & DRAINING;
}

void mcr_heap_end_moves(void)
{
    assert(defrag.phase == MOVING);
    defrag.phase = RELEASING;
}

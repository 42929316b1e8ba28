#include "store/names/texts.h"

#include <assert.h>

#include "store/pool.h"

enum {
    SPARE_NAMES_MAX = 7, /* a block that grows makes room for this many more like the new one */
    SPARE_BYTES_MAX = 512,
    MANY_USES_SIZE = MCR_BLOCK_IDS * sizeof(uint64_t),
    BLOCKS_PER_SWEEP = 32,
};

static struct mcr_text_page *page_of(const struct mcr_texts *texts, uint64_t id)
{
    return id / MCR_PAGE_IDS < texts->page_count ? texts->pages[id / MCR_PAGE_IDS] : NULL;
}

static struct mcr_text_block **slot_of(struct mcr_text_page *page, uint64_t id)
{
    return &page->blocks[id % MCR_PAGE_IDS / MCR_BLOCK_IDS];
}

static struct mcr_text_page *make_page(struct mcr_texts *texts, uint32_t id)
{
    size_t number = id / MCR_PAGE_IDS;
    if (number >= texts->page_count) {
        size_t count = number + 1 + number / 4;
        struct mcr_text_page **pages = mcr_pool_alloc(count * sizeof(void *));
        for (size_t i = 0; i < count; i++)
            pages[i] = i < texts->page_count ? texts->pages[i] : NULL;
        mcr_pool_free(texts->pages, texts->page_count * sizeof(void *));
        texts->pages = pages;
        texts->page_count = count;
    }
    if (!texts->pages[number]) {
        texts->pages[number] = mcr_pool_alloc(sizeof(struct mcr_text_page));
        memset(texts->pages[number], 0, sizeof(struct mcr_text_page));
    }
    return texts->pages[number];
}

static size_t text_size(const struct mcr_text_block *block)
{
    return block ? block->starts[MCR_BLOCK_IDS] : 0;
}

/* Moves a block, or makes one from NULL. */
static struct mcr_text_block *resize(struct mcr_text_block *old, size_t capacity)
{
    struct mcr_text_block *block = mcr_pool_alloc(sizeof *block + capacity);
    if (old) {
        memcpy(block, old, sizeof *old + text_size(old));
        mcr_pool_free(old, sizeof *old + old->capacity);
    } else {
        memset(block, 0, sizeof *block);
    }
    block->capacity = (uint16_t)capacity;
    return block;
}

/* Makes one text longer or shorter, by moving those after it. */
static void stretch(struct mcr_text_block *block, unsigned index, int change)
{
    size_t end = block->starts[index + 1];
    memmove(block->text + end + change, block->text + end, text_size(block) - end);
    for (unsigned later = index + 1; later <= MCR_BLOCK_IDS; later++)
        block->starts[later] = (uint16_t)(block->starts[later] + change);
}

void mcr_texts_add(struct mcr_texts *texts, uint32_t id, struct mcr_name name)
{
    assert(!mcr_texts_has(texts, id) && name.length <= MCR_NAME_SIZE_MAX);
    char room[MCR_PACKED_SIZE_MAX];
    name = mcr_name_pack(name, room);
    struct mcr_text_page *page = make_page(texts, id);
    struct mcr_text_block *block = *slot_of(page, id);
    unsigned index = id % MCR_BLOCK_IDS;
    if (!block || text_size(block) + name.length > block->capacity) {
        size_t vacant = MCR_BLOCK_IDS - 1 - (block ? __builtin_popcount(block->taken) : 0);
        size_t spare = MIN(name.length * MIN(vacant, SPARE_NAMES_MAX), SPARE_BYTES_MAX);
        block = *slot_of(page, id) = resize(block, text_size(block) + name.length + spare);
    }
    stretch(block, index, (int)name.length);
    memcpy(block->text + block->starts[index], name.text, name.length);
    block->taken |= UINT32_C(1) << index;
    page->chunk_counts[id % MCR_PAGE_IDS / MCR_CHUNK_IDS]++;
    page->count++;
    texts->count++;
    texts->longest = MAX(texts->longest, name.length);
}

static void remove_from_block(struct mcr_text_block **slot, unsigned index)
{
    struct mcr_text_block *block = *slot;
    stretch(block, index, block->starts[index] - block->starts[index + 1]);
    block->taken &= ~(UINT32_C(1) << index);
    if (block->taken == 0) {
        mcr_pool_free(block->many_uses, block->many_uses ? MANY_USES_SIZE : 0);
        mcr_pool_free(block, sizeof *block + block->capacity);
        *slot = NULL;
    } else if (block->capacity > 2 * text_size(block) + sizeof *block) {
        *slot = resize(block, text_size(block));
    }
}

void mcr_texts_remove(struct mcr_texts *texts, uint32_t id)
{
    struct mcr_text_page *page = page_of(texts, id);
    remove_from_block(slot_of(page, id), id % MCR_BLOCK_IDS);
    page->chunk_counts[id % MCR_PAGE_IDS / MCR_CHUNK_IDS]--;
    if (--page->count == 0) {
        mcr_pool_free(page, sizeof *page);
        texts->pages[id / MCR_PAGE_IDS] = NULL;
    }
    if (--texts->count == 0) {
        mcr_pool_free(texts->pages, texts->page_count * sizeof(void *));
        *texts = (struct mcr_texts){0};
    }
}

uint64_t mcr_texts_use(struct mcr_texts *texts, uint32_t id, int64_t change)
{
    struct mcr_text_block *block = mcr_texts_block(texts, id);
    unsigned index = id % MCR_BLOCK_IDS;
    if (!block->many_uses) {
        int64_t uses = block->uses[index] + change;
        assert(uses >= 0);
        if (uses <= UINT8_MAX)
            return block->uses[index] = (uint8_t)uses;
        block->many_uses = mcr_pool_alloc(MANY_USES_SIZE);
        for (unsigned i = 0; i < MCR_BLOCK_IDS; i++)
            block->many_uses[i] = block->uses[i];
    }
    assert((int64_t)block->many_uses[index] + change >= 0);
    return block->many_uses[index] += (uint64_t)change;
}

bool mcr_texts_has(const struct mcr_texts *texts, uint64_t id)
{
    struct mcr_text_page *page = page_of(texts, id);
    const struct mcr_text_block *block = page ? *slot_of(page, id) : NULL;
    return block && block->taken >> id % MCR_BLOCK_IDS & 1;
}

bool mcr_texts_first_from(const struct mcr_texts *texts, uint64_t *id)
{
    while (*id / MCR_PAGE_IDS < texts->page_count) {
        struct mcr_text_page *page = page_of(texts, *id);
        const struct mcr_text_block *block = page ? *slot_of(page, *id) : NULL;
        uint32_t later = block ? block->taken >> *id % MCR_BLOCK_IDS : 0;
        if (later) {
            *id += (unsigned)__builtin_ctz(later);
            return true;
        }
        *id = roundup(*id + 1, page ? MCR_BLOCK_IDS : MCR_PAGE_IDS);
    }
    return false;
}

size_t mcr_texts_need(const struct mcr_texts *texts, size_t count, size_t longest)
{
    size_t text = MCR_BLOCK_IDS * MAX(longest + 1, texts->longest) + SPARE_BYTES_MAX;
    size_t block = mcr_pool_cost(sizeof(struct mcr_text_block) + text);
    /* At worst each name opens a chunk of ids. Pages that have gone may be made again, too. */
    size_t pages = texts->page_count + count * MCR_CHUNK_IDS / MCR_PAGE_IDS + 1;
    /* The list of pages grows by a quarter each time, so all its copies add up to five of it. */
    size_t lists = 5 * mcr_pool_cost((pages + pages / 4) * sizeof(void *));
    return count * (block + mcr_pool_cost(MANY_USES_SIZE)) +
           MIN(count, pages) * mcr_pool_cost(sizeof(struct mcr_text_page)) + lists;
}

/* A block that moves leaves its spare room behind. */
static struct mcr_text_block *move_block(struct mcr_text_block *block)
{
    block->many_uses = mcr_pool_move(block->many_uses, MANY_USES_SIZE);
    size_t size = sizeof *block + text_size(block);
    struct mcr_text_block *moved = mcr_pool_should_move(block, size) ? mcr_pool_try(size) : NULL;
    if (!moved)
        return block;
    memcpy(moved, block, size);
    moved->capacity = (uint16_t)text_size(block);
    mcr_pool_free(block, sizeof *block + block->capacity);
    return moved;
}

bool mcr_texts_sweep(struct mcr_texts *texts, uint64_t *id)
{
    texts->pages = mcr_pool_move(texts->pages, texts->page_count * sizeof(void *));
    for (unsigned step = 0; step < BLOCKS_PER_SWEEP; step++) {
        if (!mcr_texts_first_from(texts, id))
            return true;
        struct mcr_text_page **page = &texts->pages[*id / MCR_PAGE_IDS];
        *page = mcr_pool_move(*page, sizeof **page);
        *slot_of(*page, *id) = move_block(*slot_of(*page, *id));
        *id = roundup(*id + 1, MCR_BLOCK_IDS);
    }
    return false;
}

unsigned mcr_texts_in_chunk(const struct mcr_texts *texts, uint32_t chunk)
{
    const struct mcr_text_page *page = page_of(texts, (uint64_t)chunk * MCR_CHUNK_IDS);
    return page ? page->chunk_counts[chunk % (MCR_PAGE_IDS / MCR_CHUNK_IDS)] : 0;
}

/*
 * From a name's id to its text and its count of uses. Ids are small, so that a leaf needs few bits
 * for them. Thirty-two neighbouring ids share a block, in which their texts lie end to end.
 */
#ifndef MCR_STORE_NAMES_TEXTS_H
#define MCR_STORE_NAMES_TEXTS_H

#include "store/names/packing.h"

enum {
    MCR_BLOCK_IDS = 32,
    MCR_CHUNK_IDS = 256, /* ids are handed out a chunk at a time */
    MCR_PAGE_IDS = 16384,
};

struct mcr_text_block {
    uint64_t *many_uses; /* replaces `uses` once one of those would overflow */
    uint32_t taken;      /* a bit for each id that has a text */
    uint16_t capacity;   /* of `text` */
    uint16_t starts[MCR_BLOCK_IDS + 1];
    uint8_t uses[MCR_BLOCK_IDS];
    char text[];
};

struct mcr_text_page {
    struct mcr_text_block *blocks[MCR_PAGE_IDS / MCR_BLOCK_IDS];
    uint16_t chunk_counts[MCR_PAGE_IDS / MCR_CHUNK_IDS];
    uint32_t count;
};

/* All zeros is empty. */
struct mcr_texts {
    struct mcr_text_page **pages;
    size_t page_count;
    uint64_t count;
    size_t longest; /* no text is longer */
};

/* The id must be vacant. Its name starts with no uses. */
void mcr_texts_add(struct mcr_texts *texts, uint32_t id, struct mcr_name name);
void mcr_texts_remove(struct mcr_texts *texts, uint32_t id);

/* Adds to a name's uses, and returns how many it then has. */
uint64_t mcr_texts_use(struct mcr_texts *texts, uint32_t id, int64_t change);

bool mcr_texts_has(const struct mcr_texts *texts, uint64_t id);

/* Moves `*id` to the first id from there on that has a text. False if none has. */
bool mcr_texts_first_from(const struct mcr_texts *texts, uint64_t *id);

/* The most that it allocates to add or use that many names of up to that length. */
size_t mcr_texts_need(const struct mcr_texts *texts, size_t count, size_t longest);

/* Moves some blocks, from `*id` on, out of draining chunks. True at the end. */
bool mcr_texts_sweep(struct mcr_texts *texts, uint64_t *id);

/* How many ids of a chunk have a text. */
unsigned mcr_texts_in_chunk(const struct mcr_texts *texts, uint32_t chunk);

/* The id must have a text. */
MCR_INLINE struct mcr_text_block *mcr_texts_block(const struct mcr_texts *texts, uint32_t id)
{
    return texts->pages[id / MCR_PAGE_IDS]->blocks[id % MCR_PAGE_IDS / MCR_BLOCK_IDS];
}

MCR_INLINE struct mcr_name mcr_texts_get_packed(const struct mcr_texts *texts, uint32_t id)
{
    const struct mcr_text_block *block = mcr_texts_block(texts, id);
    const uint16_t *start = &block->starts[id % MCR_BLOCK_IDS];
    return (struct mcr_name){block->text + start[0], (size_t)(start[1] - start[0])};
}

/* The id must have a text. names.h says for how long that is valid. */
MCR_INLINE struct mcr_name mcr_texts_get(const struct mcr_texts *texts, uint32_t id)
{
    return mcr_name_unpack(mcr_texts_get_packed(texts, id));
}

/* Reading a text waits for memory three times. For many ids, call each of these for all in turn. */
MCR_INLINE void mcr_texts_prefetch_block(const struct mcr_texts *texts, uint32_t id)
{
    __builtin_prefetch(&texts->pages[id / MCR_PAGE_IDS]->blocks[id % MCR_PAGE_IDS / MCR_BLOCK_IDS]);
}

MCR_INLINE void mcr_texts_prefetch_place(const struct mcr_texts *texts, uint32_t id)
{
    const uint16_t *start = &mcr_texts_block(texts, id)->starts[id % MCR_BLOCK_IDS];
    __builtin_prefetch(start);
    __builtin_prefetch(start + 1);
}

MCR_INLINE void mcr_texts_prefetch_text(const struct mcr_texts *texts, uint32_t id)
{
    struct mcr_name name = mcr_texts_get_packed(texts, id);
    __builtin_prefetch(name.text);
    /* memcmp waits for a whole vector's worth of bytes, even if the text is shorter. */
    __builtin_prefetch(name.text + MAX(name.length, 32) - 1);
}

#endif

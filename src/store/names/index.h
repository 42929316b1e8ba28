/*
 * From a name's text to its id: a hash table that holds only the id and some bits of the hash.
 * It is cut into shards of a few thousand names, so that growing never takes long.
 */
#ifndef MCR_STORE_NAMES_INDEX_H
#define MCR_STORE_NAMES_INDEX_H

#include "store/names/texts.h"

/* All zeros is empty. */
struct mcr_name_index {
    struct mcr_shard *shards; /* the directory, by a hash's first `bits` bits */
    unsigned bits;
};

/* Keyed with a random secret of the process, so that no outsider can choose names that collide. */
uint64_t mcr_name_hash(struct mcr_name name);

/* MCR_NO_NAME if it is not there. */
uint32_t mcr_name_index_find(const struct mcr_name_index *index, const struct mcr_texts *texts,
                             struct mcr_name name, uint64_t hash);

/* A name to find, and where its id goes. */
struct mcr_name_query {
    const struct mcr_name *name;
    mcr_level_t *id;
};

#define MCR_NAME_QUERIES_MAX 128

/* Finds up to MCR_NAME_QUERIES_MAX side by side, so that their cache misses overlap. */
void mcr_name_index_find_all(const struct mcr_name_index *index, const struct mcr_texts *texts,
                             const struct mcr_name_query *queries, size_t count);

/* Makes finding or adding that hash quick, a moment later. */
void mcr_name_index_prefetch(const struct mcr_name_index *index, uint64_t hash);

/* `texts` must have every id that the index has. */
void mcr_name_index_add(struct mcr_name_index *index, const struct mcr_texts *texts, uint32_t id,
                        uint64_t hash);
void mcr_name_index_remove(struct mcr_name_index *index, const struct mcr_texts *texts, uint32_t id,
                           uint64_t hash);

/* Sizes an empty index for that many names. */
void mcr_name_index_expect(struct mcr_name_index *index, uint64_t count);

/* The most that it allocates to add that many names to those that `texts` has. */
size_t mcr_name_index_need(const struct mcr_name_index *index, const struct mcr_texts *texts,
                           size_t count);

/* Moves the shard of `*hash` out of a draining chunk, and steps to the next. True at the end. */
bool mcr_name_index_sweep(struct mcr_name_index *index, uint64_t *hash);

void mcr_name_index_free(struct mcr_name_index *index);

#endif

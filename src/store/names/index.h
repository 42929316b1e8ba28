/*
 * From a name's text to its id: a hash table that holds only the id and one byte of the hash.
 * It is cut into shards of a few thousand names, so that growing never takes long.
 */
#ifndef MCR_STORE_NAMES_INDEX_H
#define MCR_STORE_NAMES_INDEX_H

#include "store/names/texts.h"

/* All zeros is empty. */
struct mcr_name_index {
    struct mcr_shard **shards; /* by a hash's first `bits` bits; neighbours may share a shard */
    unsigned bits;
};

/* Keyed with a random secret of the process, so that no outsider can choose names that collide. */
uint64_t mcr_name_hash(struct mcr_name name);

/* MCR_NO_NAME if it is not there. */
uint32_t mcr_name_index_find(const struct mcr_name_index *index, const struct mcr_texts *texts,
                             struct mcr_name name, uint64_t hash);

/* For many names at once: prefetch for all, then guess for all. A guess may be another's id. */
void mcr_name_index_prefetch(const struct mcr_name_index *index, uint64_t hash);
uint32_t mcr_name_index_guess(const struct mcr_name_index *index, uint64_t hash);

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

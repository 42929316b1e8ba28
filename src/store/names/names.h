/*
 * The names of a store. Each is kept once, under an id that stays the same while it is in use.
 * Every level of a counter that holds a name is one use, and a name goes with its last.
 */
#ifndef MCR_STORE_NAMES_NAMES_H
#define MCR_STORE_NAMES_NAMES_H

#include "store/cursor.h"
#include "store/names/index.h"

#define MCR_NAME_FAMILIES 64

/* All zeros is empty, and holds no memory. */
struct mcr_names {
    struct mcr_texts texts;
    struct mcr_name_index index;
    struct mcr_name_cache *cache;
    struct mcr_bookmarks *bookmarks;
    uint64_t dropped;    /* how many have gone; an id that was looked up holds until this changes */
    bool has_loaded_ids; /* some came from files, so one may have had another id before */
    uint32_t sketch_id;  /* of MCR_SKETCH_MARK plus one, or 0 */

    uint32_t next_ids[MCR_NAME_FAMILIES]; /* each in its family's chunk; at a chunk's start, none */
    uint32_t chunk_count;                 /* no later chunk is in use */
    uint32_t last_reused_chunk;
};

/* MCR_NO_NAME if it is not there. */
uint32_t mcr_names_find(struct mcr_names *names, struct mcr_name name);

/* Writes the ids into the keys of the cursors that have spellings. Their cache misses overlap. */
void mcr_names_resolve_all(struct mcr_names *names, struct mcr_cursor *const *cursors,
                           unsigned count);

/*
 * Adds a name that is not there, with no uses yet, and returns its id. Names that will share a
 * column should have close ids: it goes beside the id `neighbour` if there is room, and otherwise
 * beside the others of its `family`, which is any number.
 */
uint32_t mcr_names_add(struct mcr_names *names, struct mcr_name name, uint32_t neighbour,
                       uint64_t family);

/* Makes sure that the id stands for the name. False if either is tied to another. */
MCR_CHECKED bool mcr_names_bind(struct mcr_names *names, uint64_t id, struct mcr_name name);

/* Adds to a name's uses, or takes from them. A name that is left with none goes. */
void mcr_names_use(struct mcr_names *names, uint32_t id, int64_t change);
void mcr_names_use_key(struct mcr_names *names, struct mcr_key key, int64_t change);

/* Gives an id another text, which no id has. */
void mcr_names_rename(struct mcr_names *names, uint32_t id, struct mcr_name name);

/* Removes the names that were added or bound, and never used. */
void mcr_names_drop_unused(struct mcr_names *names);

/* The most that it allocates to add or use that many names of up to that length. */
size_t mcr_names_need(const struct mcr_names *names, size_t count, size_t longest);

/* How far a sweep has come. All zeros is the start. */
struct mcr_names_sweep {
    bool is_past_texts;
    uint64_t id;
    uint64_t hash;
};

/* Moves some blocks out of draining chunks. True at the end, which resets the sweep. */
bool mcr_names_sweep(struct mcr_names *names, struct mcr_names_sweep *sweep);

/* No name may be in use. */
void mcr_names_free(struct mcr_names *names);

/*
 * The id must be in use. Its text is valid until a name is added, goes or moves, or until
 * MCR_UNPACKED_NAMES_MAX more have been read.
 */
MCR_INLINE struct mcr_name mcr_names_text(const struct mcr_names *names, mcr_level_t id)
{
    return mcr_texts_get(&names->texts, (uint32_t)id);
}

#endif

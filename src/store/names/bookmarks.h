/*
 * Where the names at the ends of recent pages stood. A list goes by ids, so to go on after a key
 * it needs the ids that the key had when it was shown, even if its names have gone since.
 *
 * A bookmark holds no text and keeps no name alive. It lasts until newer ones push it out. The
 * table is shared with child processes, since they answer the long lists.
 */
#ifndef MCR_STORE_NAMES_BOOKMARKS_H
#define MCR_STORE_NAMES_BOOKMARKS_H

#include "store/key.h"

struct mcr_bookmarks;

/* NULL if there is no memory. The other functions take that for a table that keeps nothing. */
struct mcr_bookmarks *mcr_bookmarks_create(void);
void mcr_bookmarks_destroy(struct mcr_bookmarks *bookmarks);

void mcr_bookmarks_add(struct mcr_bookmarks *bookmarks, uint64_t hash, uint32_t id);

/* MCR_NO_NAME if there is none. */
uint32_t mcr_bookmarks_find(const struct mcr_bookmarks *bookmarks, uint64_t hash);

/* Says that a list has gone on from this bookmark, so it is among the first to be pushed out. */
void mcr_bookmarks_pass(struct mcr_bookmarks *bookmarks, uint64_t hash);

/* Whether the id is kept for a name with a bookmark, which gets it again if it comes back. */
bool mcr_bookmarks_reserve(const struct mcr_bookmarks *bookmarks, uint32_t id);

#endif

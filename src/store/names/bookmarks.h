/*
 * Where the names at the ends of recent pages stood. A list goes by ids, so to go on after a key
 * it needs the ids that the key had when it was shown, even if its names have gone since.
 *
 * A name that comes back usually gets its old id again. It does not if another name has taken that
 * id, or on a replica, where the primary chooses the ids. If a page then ends on it while a client
 * has yet to go on from the old place, nothing tells the two clients apart. The bookmark is then
 * in doubt, and places nobody until all those clients have been told so, or have stayed away for
 * ten minutes.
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

/* A page has ended on the name with that hash, so one more client may come. `now` is in ms. */
void mcr_bookmarks_add(struct mcr_bookmarks *bookmarks, uint64_t hash, uint32_t id, int64_t now);

/* One of those clients has come. A bookmark that awaits no more is among the first to go. */
void mcr_bookmarks_release(struct mcr_bookmarks *bookmarks, uint64_t hash);

/* The id at the end of the latest page, or MCR_NO_NAME. */
uint32_t mcr_bookmarks_find(const struct mcr_bookmarks *bookmarks, uint64_t hash);

bool mcr_bookmarks_is_in_doubt(const struct mcr_bookmarks *bookmarks, uint64_t hash, int64_t now);

/* Whether the id is kept for a name with a bookmark, which gets it again if it comes back. */
bool mcr_bookmarks_keep_id(const struct mcr_bookmarks *bookmarks, uint32_t id);

#endif
